package sheetfeed

import (
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// note is what a row says that its XML does not.
type note struct {
	line             int
	faults, warnings []string

	keepsPrice, clearsPrice, clearsCurrency, keepsGroup bool

	item           string // of a price, whose record has only an event's ID as its key
	isForeignEvent bool
	eventStarts    time.Time
}

func (n note) changesMeaning() bool {
	return n.faults != nil || n.warnings != nil || n.keepsPrice || n.clearsPrice || n.clearsCurrency || n.keepsGroup || n.isForeignEvent
}

func (n note) isEmpty() bool { return !n.changesMeaning() && n.item == "" }

// noteAt returns the note of a line, and forgets those before.
func (s *Stream) noteAt(line int) note {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.notes) > 0 && s.notes[0].line <= line {
		n := s.notes[0]
		s.notes = s.notes[1:]
		if n.line == line {
			return n
		}
	}
	return note{}
}

// Warnings returns those about no record that it has not returned yet, such as of an unknown column.
func (s *Stream) Warnings() []xsd.Problem {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	warnings := s.aside
	s.aside = nil
	return warnings
}

// Complete adds to a translated record what its row says and XML cannot. It words the schema's faults
// for a sheet. Call it for each record, in order.
func (s *Stream) Complete(record *translators.Record) {
	if record.Source == nil {
		return
	}
	line := record.Source.Element.Line
	n := s.noteAt(line)
	if s.feed.Type == dto.PricingType {
		record.Key = n.item
	}
	record.Problems = s.problemsOf(record.Problems, n)
	if n.faults != nil {
		record.Values = nil
	}
	for _, value := range record.Values {
		switch v := value.(type) {
		case *dto.Item:
			completeItem(v, n)
		case *dto.PriceEvent:
			completePrice(v, n)
		}
	}
}

func (s *Stream) problemsOf(ofSchema []xsd.Problem, n note) (problems []xsd.Problem) {
	for _, fault := range n.faults {
		problems = append(problems, xsd.Problem{Line: n.line, Message: fault})
	}
	for _, p := range ofSchema {
		column := s.feed.columnOf(p)
		_, rest, isAboutValue := strings.Cut(p.Message, " is ")
		isAboutColumn := func(fault string) bool { return column != nil && strings.HasPrefix(fault, s.feed.labelOf(column)) }
		isSaid := slices.ContainsFunc(n.faults, isAboutColumn)
		switch {
		case column != nil && isAboutValue && !isSaid:
			p.Message = s.feed.labelOf(column) + " is " + rest
		case n.faults != nil: // it only follows from a cell that was left out
			continue
		}
		problems = append(problems, p)
	}
	for _, warning := range n.warnings {
		problems = append(problems, xsd.Problem{Line: n.line, Message: warning, Warning: true})
	}
	return problems
}

// priceParts has the column that each element of a price event comes from.
var priceParts = map[string]*Column{itemElement: itemID, "Price": price, "Name": name, "Description": name, "StoreID": store}

// columnOf returns the column that a fault against the schema is about, or nil.
func (f *Feed) columnOf(p xsd.Problem) *Column {
	if p.Element == nil {
		return nil
	}
	if f.Type == dto.PricingType {
		return priceParts[p.Element.Name]
	}
	for _, c := range itemColumns {
		if c.element == p.Element.Name && c.attribute == p.Attribute {
			return c
		}
	}
	return nil
}

func completeItem(v *dto.Item, n note) {
	v.ForSaleByDefault = true
	if n.keepsGroup {
		v.GroupID = dto.Text{}
	}
	for i := range v.Stores {
		opening := &v.Stores[i].OpeningPrice
		// In XML an amount with no currency clears the stored one.
		if opening.Currency.Presence == dto.Empty && !n.clearsCurrency {
			opening.Currency = dto.Text{}
		}
		if n.keepsPrice {
			opening.Amount = dto.Decimal{}
		}
		if n.clearsPrice {
			opening.Amount = dto.Decimal{Presence: dto.Empty}
		}
	}
}

func completePrice(v *dto.PriceEvent, n note) {
	if v.Change == dto.Delete {
		return
	}
	v.Change = dto.Upsert // the same row again is no cause for a warning
	if !n.isForeignEvent {
		return
	}
	// Only the price is to change.
	v.StartsAt = dto.Of(n.eventStarts)
	v.PromotionType = dto.Text{}
	for i := range v.Items {
		v.Items[i].Price.Currency = dto.Text{}
	}
}
