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
	if len(things) == 0 {
		return amount{}
	}
	total := amountOf(things[0])
	for _, thing := range things[1:] {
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

// round rounds to some decimal places. Most amounts have no more than those, and Round is slow with them too.
func round(a amount, places int32) amount {
	if -a.Exponent() <= places {
		return a
	}
	return a.Round(places)
}

func equalToTheCent(a, b amount) bool { return round(a, centPlaces).Equal(round(b, centPlaces)) }
