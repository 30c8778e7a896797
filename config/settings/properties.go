package settings

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	javaprops "github.com/magiconair/properties"
)

// properties are a client.properties file. The options of its sasl.jaas.config are there too,
// each as jaas.NAME.
type properties map[string]string

var jaasOption = regexp.MustCompile(`([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)

func readProperties(path string) (properties, error) {
	p := properties{}
	if path == "" {
		return p, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("client properties: %w", err)
	}
	loader := javaprops.Loader{Encoding: javaprops.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(text + "\n"))
	if err != nil { // its text might quote a secret
		return nil, fmt.Errorf("%s is not a properties file: write each backslash twice", path)
	}
	for name, value := range parsed.Map() {
		p[name] = strings.TrimSpace(value)
	}
	for _, option := range jaasOption.FindAllStringSubmatch(p["sasl.jaas.config"], -1) {
		value := option[2] + option[3] + option[4]
		if unescaped, err := strconv.Unquote(`"` + value + `"`); err == nil {
			value = unescaped
		}
		p["jaas."+option[1]] = value
	}
	return p, nil
}

// first returns the value of the first name that has one. Java and librdkafka often differ.
func (p properties) first(names ...string) string {
	for _, name := range names {
		if p[name] != "" {
			return p[name]
		}
	}
	return ""
}

// readText reads a file without the byte-order mark, carriage returns and last newline that editors add.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	return strings.TrimRight(text, "\n"), err
}
