package price

import (
	"github.com/shopspring/decimal"
)

// Cents is an amount in hundredths.
type Cents int64

func (c Cents) String() string { return decimal.New(int64(c), -2).StringFixed(2) }

// MarshalText makes an amount a JSON string, which no reader will round.
func (c Cents) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Cents) UnmarshalText(text []byte) error {
	d, err := decimal.NewFromString(string(text))
	*c = Cents(d.Shift(2).IntPart())
	return err
}

// CentsOf reads the value of an amount. Null is 0.
func CentsOf(value []byte) (cents Cents) {
	if value == nil {
		return 0
	}
	weight, digits := int(int16(be.Uint16(value[2:]))), value[8:]
	for place := weight; place >= -1; place-- {
		var group Cents
		if len(digits) > 0 {
			group, digits = Cents(be.Uint16(digits)), digits[2:]
		}
		if place == -1 {
			cents = 100*cents + group/100
		} else {
			cents = 10_000*cents + group
		}
	}
	if be.Uint16(value[4:]) != 0 {
		return -cents
	}
	return cents
}
