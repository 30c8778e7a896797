package slot

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestIsUTF8LooksAtEveryByte(t *testing.T) {
	for size := range 26 {
		for at := range size + 1 {
			for _, odd := range []string{"", "é", "\x80", "\xc3"} {
				text := strings.Repeat("a", at) + odd + strings.Repeat("z", size-at)
				require.Equal(t, utf8.ValidString(text), IsUTF8(text), "%q", text)
				require.Equal(t, utf8.ValidString(text), IsUTF8([]byte(text)), "%q", text)
			}
		}
	}
}
