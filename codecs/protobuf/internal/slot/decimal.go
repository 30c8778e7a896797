package slot

import (
	"math/big"

	"github.com/shopspring/decimal"

	"github.com/braid/braid/codecs/internal/scalar"
)

// Decimal reads an unscaled value in big-endian two's complement.
func Decimal(data []byte, scale int) (decimal.Decimal, error) {
	if len(data) > scalar.MaxNumberLength || max(scale, -scale) > decimal.MaxDecodeExponent {
		return decimal.Decimal{}, scalar.ErrRange
	}
	unscaled := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return decimal.NewFromBigInt(unscaled, int32(-scale)), nil
}

// TwosComplement writes n big-endian, in as few bytes as hold it but at least size. It spoils n.
func TwosComplement(n *big.Int, size int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, max(size, n.BitLen()/8+1)))
	}
	data := TwosComplement(n.Not(n), size)
	for i := range data {
		data[i] = ^data[i]
	}
	return data
}
