package price

import (
	"fmt"
	"slices"
	"strings"
)

// Event is one change to one of an item's rows.
type Event struct {
	Source
	// What names the row, such as "barcode 2000000031019 in store 04241".
	What   string  `json:"what"`
	Action string  `json:"action"` // added, changed or removed
	Values []Value `json:"values"`
}

// Value is a column before and after an Event. Null is nil.
type Value struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// notableColumns are those worth naming when a whole row comes or goes.
var notableColumns = []string{"cost", "name", "opening_price", "price", "starts_at", "ends_at", "resets_at", "effective_at"}

// Describe puts an event in a line.
func Describe(e Event) string {
	var parts []string
	for _, v := range e.Values {
		column := asWords(v.Column)
		switch {
		case e.Action == "changed":
			parts = append(parts, fmt.Sprintf("%s %s → %s", column, orNone(v.Old), orNone(v.New)))
		case !slices.Contains(notableColumns, v.Column):
			continue
		case v.New != nil:
			parts = append(parts, column+" "+*v.New)
		default:
			parts = append(parts, column+" was "+*v.Old)
		}
	}
	if parts == nil {
		return e.What + " " + e.Action
	}
	return e.What + " " + e.Action + ": " + strings.Join(parts, ", ")
}

func orNone(value *string) string {
	if value == nil {
		return "none"
	}
	return *value
}
