// Package dto holds the typed records that pass from the translators to the
// database layer.
//
// A nil list was not sent. An empty list that is not nil was sent empty.
package dto

import (
	"time"

	"github.com/shopspring/decimal"
)

// Presence says whether and how a field was sent.
type Presence uint8

// Delta Incremental keeps an Omitted field, and clears an Empty one.
const (
	Omitted Presence = iota
	Empty
	Given
)

// Field is one value of a record. A given zero is a value like any other.
type Field[T any] struct {
	Value    T
	Presence Presence
}

// Of returns a given field.
func Of[T any](value T) Field[T] { return Field[T]{Value: value, Presence: Given} }

// The kinds of field. A calendar date is a Time at midnight UTC.
type (
	Text    = Field[string]
	Flag    = Field[bool]
	Int     = Field[int64]
	Decimal = Field[decimal.Decimal]
	Time    = Field[time.Time]
)

// Money is an amount and the currency that it was sent in, if any.
type Money struct {
	Amount   Decimal
	Currency Text
}

// Caption is a name and a description in one locale.
type Caption struct {
	Locale, Name, Description Text
}

// Image is a picture in the bundle. Its bytes stay there until they are written.
type Image struct {
	FileName Text
	SHA256   Field[[32]byte]
}
