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

// width is the most characters that an RMS extract allows a field.
type width struct {
	what string
	most int
}

var (
	rmsStore  = width{"store ID", 5}
	rmsChain  = width{"chain", 4}
	rmsItem   = width{"item ID", 14}
	rmsUnit   = width{"unit of measure", 2}
	rmsColor  = width{"colour", 20}
	rmsSize   = width{"size", 10}
	rmsRetail = decimal.RequireFromString("999999.99")
)

// rmsLimits checks the records of one file.
type rmsLimits struct {
	// chains has the function and ID of each store level so far that is named Chain.
	chains   [][2]int64
	breaches []string // of the record in hand
}

// check adds a problem to a record for each limit that it exceeds.
func (l *rmsLimits) check(record *translators.Record) {
	l.breaches = l.breaches[:0]
	for _, value := range record.Values {
		l.record(value)
	}
	slices.Sort(l.breaches) // an event has a value for each of its stores
	for _, breach := range slices.Compact(l.breaches) {
		record.Problems = append(record.Problems, xsd.Problem{Line: record.Source.Element.Line, Message: breach})
	}
}

func (l *rmsLimits) record(record dto.Record) {
	switch v := record.(type) {
	case *dto.Color:
		l.text(rmsColor, v.Code)
	case *dto.Size:
		l.text(rmsSize, v.Code)
	case *dto.UnitOfMeasure:
		l.text(rmsUnit, v.Code)
	case *dto.Item:
		l.item(v)
	case *dto.Reclassification:
		l.text(rmsItem, v.ItemID)
	case *dto.PriceEvent:
		l.event(v.StoreID, v.Discount, v.Cancellations)
		for _, i := range v.Items {
			l.text(rmsItem, i.ItemID)
			l.retail(i.Price.Amount)
		}
	case *dto.DiscountRule:
		l.rule(v)
	case *dto.ScanSheetComponent:
		l.text(rmsItem, v.ItemID)
	case *dto.Department:
		for _, s := range v.Stores {
			l.text(rmsStore, s.StoreID)
		}
	case *dto.Employee:
		l.text(rmsStore, v.Stores...)
	case *dto.RetailStore:
		l.text(rmsStore, v.ID)
	case *dto.StoreLevel:
		if isChain(v.Name) || slices.ContainsFunc(v.Captions, func(c dto.Caption) bool { return isChain(c.Name) }) {
			l.chains = append(l.chains, [2]int64{v.FunctionID.Value, v.ID.Value})
		}
	case *dto.StoreNode:
		if l.text(rmsStore, v.Stores...); slices.Contains(l.chains, [2]int64{v.FunctionID.Value, v.LevelID.Value}) {
			l.text(rmsChain, dto.Of(fmt.Sprint(v.ID.Value)))
		}
	}
}

func isChain(name dto.Text) bool { return strings.EqualFold(strings.TrimSpace(name.Value), "chain") }

func (l *rmsLimits) item(v *dto.Item) {
	l.text(rmsItem, v.ID)
	l.text(rmsUnit, v.UnitCode)
	l.text(rmsColor, v.ColorCode)
	l.text(rmsSize, v.SizeCode)
	for _, s := range v.Stores {
		l.text(rmsStore, s.StoreID)
		l.retail(s.OpeningPrice.Amount)
	}
	for _, r := range v.Related {
		l.text(rmsItem, r.ItemID)
	}
}

func (l *rmsLimits) event(store dto.Text, discount dto.Discount, cancellations []dto.Cancellation) {
	l.text(rmsStore, store)
	l.retail(discount.NewPrice)
	for _, c := range cancellations {
		l.text(rmsItem, c.ItemID)
	}
}

func (l *rmsLimits) rule(v *dto.DiscountRule) {
	l.event(v.StoreID, v.Discount, v.Cancellations)
	entry := func(list dto.RuleList, id dto.Text) {
		if list.Type.Value != "Class" && list.Type.Value != "Department" {
			l.text(rmsItem, id)
		}
	}
	for _, s := range v.Sources {
		entry(v.SourceList, s.ID)
	}
	for _, t := range v.Targets {
		entry(v.TargetList, t.ID)
	}
	for _, t := range v.Thresholds {
		l.retail(t.Discount.NewPrice)
	}
}

func (l *rmsLimits) text(w width, fields ...dto.Text) {
	for _, f := range fields {
		if n := utf8.RuneCountInString(f.Value); n > w.most {
			l.breaches = append(l.breaches, fmt.Sprintf("the %s %s has %d characters; RMS extracts at most %d", w.what, xsd.Quote(f.Value), n, w.most))
		}
	}
}

func (l *rmsLimits) retail(price dto.Decimal) {
	if price.Presence == dto.Given && price.Value.GreaterThan(rmsRetail) {
		l.breaches = append(l.breaches, fmt.Sprintf("the unit retail is %s; RMS extracts at most %s", price.Value.StringFixed(2), rmsRetail))
	}
}
