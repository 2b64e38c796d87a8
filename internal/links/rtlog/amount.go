package rtlog

import "github.com/shopspring/decimal"

// amount is an exact sum of money, or an exact quantity.
type amount = decimal.Decimal

var one = decimal.NewFromInt(1)

// Money is rounded to cents. An RTLog's prices and quantities have four decimals.
const (
	centPlaces  = 2
	fieldPlaces = 4
)

// sum adds up the amounts that amountOf gives for some things.
func sum[T any](things []T, amountOf func(T) amount) amount {
	var total amount
	for _, thing := range things {
		total = total.Add(amountOf(thing))
	}
	return total
}

func orZero(a *amount) amount {
	if a == nil {
		return amount{}
	}
	return *a
}

func equalToTheCent(a, b amount) bool { return a.Round(centPlaces).Equal(b.Round(centPlaces)) }
