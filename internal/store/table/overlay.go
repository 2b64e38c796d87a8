package table

import (
	"github.com/dimp/dimp/internal/dto"
)

// The subjects of a tax overlay's rules.
const (
	ItemRule             = "item"
	MerchandiseGroupRule = "merchandise_group"
	StoreRule            = "store"
	PostalCodeRule       = "postal_code"
)

// Overlay is a column that the tax overlay's rules fill where the feed leaves it empty.
type Overlay struct {
	Column string
	// Mark is the column that says that the value came from a rule.
	Mark string
	// A rule for the row's Own key wins over a Wider one.
	Own, Wider Subject
}

// Subject is a kind of rule, and the column that such a rule's key is compared with.
type Subject struct{ Name, Column string }

// overlayMark describes the column that says a value was filled. It is kept and
// cleared with that value.
func (r *row) overlayMark(name string, value dto.Presence) {
	if value != dto.Omitted {
		value = dto.Given
	}
	r.flag(name, &dto.Flag{Presence: value})
}
