package price

import (
	"encoding/binary"

	"github.com/shopspring/decimal"
)

// Cents is an amount in hundredths.
type Cents int64

func (c Cents) String() string { return decimal.New(int64(c), -2).StringFixed(2) }

// MarshalText makes an amount a JSON string, which no reader will round.
func (c Cents) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Cents) UnmarshalText(text []byte) error {
	amount, err := decimal.NewFromString(string(text))
	*c = Cents(amount.Shift(2).IntPart())
	return err
}

// CentsOf reads a numeric in PostgreSQL's binary format. Null is 0.
//
// The format has four 16-bit fields (length, weight, sign and scale) and then
// the digits, in base 10,000. The weight is the place of the first digit: 0 is
// the last before the decimal point. Zeros at the end are left out.
func CentsOf(value []byte) Cents {
	if value == nil {
		return 0
	}
	weight := int(int16(binary.BigEndian.Uint16(value[2:])))
	isNegative := binary.BigEndian.Uint16(value[4:]) != 0
	digits := value[8:]

	var cents Cents
	for place := weight; place >= -1; place-- {
		var digit Cents
		if len(digits) > 0 {
			digit = Cents(binary.BigEndian.Uint16(digits))
			digits = digits[2:]
		}
		if place == -1 {
			cents = 100*cents + digit/100
		} else {
			cents = 10_000*cents + digit
		}
	}
	if isNegative {
		return -cents
	}
	return cents
}
