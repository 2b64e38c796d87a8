package dimp

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// rmsWidth is the most characters that an RMS extract allows a field.
type rmsWidth struct {
	what string
	most int
}

var (
	rmsStore = rmsWidth{"store ID", 5}
	rmsChain = rmsWidth{"chain", 4}
	rmsItem  = rmsWidth{"item ID", 14}
	rmsUnit  = rmsWidth{"unit of measure", 2}
	rmsColor = rmsWidth{"colour", 20}
	rmsSize  = rmsWidth{"size", 10}
)

// rmsHighestRetail is the highest price that an RMS extract allows.
var rmsHighestRetail = decimal.RequireFromString("999999.99")

// storeLevelKey identifies a level of a store hierarchy.
type storeLevelKey struct{ functionID, levelID int64 }

// rmsLimits checks one file's records against the limits of an extract from RMS, Oracle's
// Retail Merchandising System. They are narrower than those of the schemas.
type rmsLimits struct {
	// chains are the store levels named Chain that the file has had so far. RMS limits their nodes' IDs.
	chains   []storeLevelKey
	breaches []string // of the record being checked
}

// check adds a problem to a record for each limit that it exceeds.
func (l *rmsLimits) check(record *translators.Record) {
	l.breaches = l.breaches[:0]
	for _, value := range record.Values {
		l.checkRecord(value)
	}
	// An event has a value for each of its stores, so a breach may have been found several times.
	slices.Sort(l.breaches)
	for _, breach := range slices.Compact(l.breaches) {
		record.Problems = append(record.Problems, xsd.Problem{Line: record.Source.Element.Line, Message: breach})
	}
}

func (l *rmsLimits) checkRecord(record dto.Record) {
	switch v := record.(type) {
	case *dto.Color:
		l.checkText(rmsColor, v.Code)
	case *dto.Size:
		l.checkText(rmsSize, v.Code)
	case *dto.UnitOfMeasure:
		l.checkText(rmsUnit, v.Code)
	case *dto.Item:
		l.checkItem(v)
	case *dto.Reclassification:
		l.checkText(rmsItem, v.ItemID)
	case *dto.PriceEvent:
		l.checkEvent(v.StoreID, v.Discount, v.Cancellations)
		for _, i := range v.Items {
			l.checkText(rmsItem, i.ItemID)
			l.checkRetail(i.Price.Amount)
		}
	case *dto.DiscountRule:
		l.checkRule(v)
	case *dto.ScanSheetComponent:
		l.checkText(rmsItem, v.ItemID)
	case *dto.Department:
		for _, s := range v.Stores {
			l.checkText(rmsStore, s.StoreID)
		}
	case *dto.Employee:
		l.checkText(rmsStore, v.Stores...)
	case *dto.RetailStore:
		l.checkText(rmsStore, v.ID)
	case *dto.StoreLevel:
		if isChain(v.Name) || slices.ContainsFunc(v.Captions, func(c dto.Caption) bool { return isChain(c.Name) }) {
			l.chains = append(l.chains, storeLevelKey{v.FunctionID.Value, v.ID.Value})
		}
	case *dto.StoreNode:
		l.checkText(rmsStore, v.Stores...)
		if slices.Contains(l.chains, storeLevelKey{v.FunctionID.Value, v.LevelID.Value}) {
			l.checkText(rmsChain, dto.Of(fmt.Sprint(v.ID.Value)))
		}
	}
}

func isChain(name dto.Text) bool { return strings.EqualFold(strings.TrimSpace(name.Value), "chain") }

func (l *rmsLimits) checkItem(v *dto.Item) {
	l.checkText(rmsItem, v.ID)
	l.checkText(rmsUnit, v.UnitCode)
	l.checkText(rmsColor, v.ColorCode)
	l.checkText(rmsSize, v.SizeCode)
	for _, s := range v.Stores {
		l.checkText(rmsStore, s.StoreID)
		l.checkRetail(s.OpeningPrice.Amount)
	}
	for _, r := range v.Related {
		l.checkText(rmsItem, r.ItemID)
	}
}

func (l *rmsLimits) checkEvent(store dto.Text, discount dto.Discount, cancellations []dto.Cancellation) {
	l.checkText(rmsStore, store)
	l.checkRetail(discount.NewPrice)
	for _, c := range cancellations {
		l.checkText(rmsItem, c.ItemID)
	}
}

func (l *rmsLimits) checkRule(v *dto.DiscountRule) {
	l.checkEvent(v.StoreID, v.Discount, v.Cancellations)
	// A source or target is an item unless its list says otherwise.
	entry := func(list dto.RuleList, id dto.Text) {
		if list.Type.Value != "Class" && list.Type.Value != "Department" {
			l.checkText(rmsItem, id)
		}
	}
	for _, s := range v.Sources {
		entry(v.SourceList, s.ID)
	}
	for _, t := range v.Targets {
		entry(v.TargetList, t.ID)
	}
	for _, t := range v.Thresholds {
		l.checkRetail(t.Discount.NewPrice)
	}
}

func (l *rmsLimits) checkText(w rmsWidth, fields ...dto.Text) {
	for _, f := range fields {
		length := utf8.RuneCountInString(f.Value)
		if length > w.most {
			l.breach("the %s %s has %d characters; RMS extracts at most %d", w.what, xsd.Quote(f.Value), length, w.most)
		}
	}
}

func (l *rmsLimits) checkRetail(price dto.Decimal) {
	if price.Presence == dto.Given && price.Value.GreaterThan(rmsHighestRetail) {
		l.breach("the unit retail is %s; RMS extracts at most %s", price.Value.StringFixed(2), rmsHighestRetail)
	}
}

func (l *rmsLimits) breach(format string, args ...any) {
	l.breaches = append(l.breaches, fmt.Sprintf(format, args...))
}
