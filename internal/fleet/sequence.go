package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
)

// sequence is the bundles that are due in a store, in the order in which every store should have applied them.
type sequence struct {
	bundles []*Delivery
	// wants reports whether the store should have a bundle's data of a type.
	wants func(d *Delivery, typ string) bool
}

func (l *ledger) sequence(wants func(*Delivery, string) bool) sequence {
	due := slices.DeleteFunc(slices.Clone(l.Deliveries), func(d *Delivery) bool { return time.Now().Before(d.Bundle.At) })
	slices.SortStableFunc(due, func(a, b *Delivery) int { return a.place().Compare(b.place()) })
	return sequence{bundles: due, wants: wants}
}

func (d *Delivery) place() time.Time { return cmp.Or(d.Place, d.Due) }

// has reports whether the bundle at an index has data of a type that the store should have.
func (s sequence) has(i int, typ string) bool {
	return slices.Contains(s.bundles[i].types(), typ) && s.wants(s.bundles[i], typ)
}

// lastFill returns the index of the last Kill And Fill of a type, or -1.
func (s sequence) lastFill(typ string) int {
	for i, d := range slices.Backward(s.bundles) {
		if s.has(i, typ) && d.fills(typ) {
			return i
		}
	}
	return -1
}

// The reasons of a Lack, beside the outcomes.
const (
	OutOfOrder  = "out_of_order" // it was applied before an earlier bundle, or after a later one
	NotUndone   = "not_undone"   // head office has ordered it undone
	Overwritten = "overwritten"  // a Kill And Fill that is not from the hub has replaced it
	Edited      = "edited"       // someone has changed the tables by hand
)

// flaw is one way in which a store's data of a type is not what the sequence gives.
type flaw struct {
	index       int // of the bundle
	typ, reason string
}

// flaws returns those of every type.
func (s sequence) flaws(facts Facts) (flaws []flaw) {
	for _, typ := range dimp.Types() {
		flaws = append(flaws, s.flawsOf(typ, facts)...)
	}
	return append(flaws, s.flawsAroundPricingFill()...)
}

func (s sequence) flawsOf(typ string, facts Facts) (flaws []flaw) {
	fill := s.lastFill(typ)
	var fillCommit, latestCommit int64
	if fill >= 0 && s.bundles[fill].stands(typ) {
		fillCommit = s.bundles[fill].Parts[typ].Commit
	}
	storeFill := facts.Fills[typ]
	isForeign := !slices.ContainsFunc(s.bundles, func(d *Delivery) bool { return d.Bundle.SHA256 == storeFill.SHA256 })
	for i, d := range s.bundles {
		part := d.Parts[typ]
		isNeeded := i >= fill && s.has(i, typ)
		reason := ""
		switch {
		case !isNeeded && (!d.stands(typ) || part.Commit < fillCommit):
			// Nothing of it is left in the tables.
		case !isNeeded && !s.has(i, typ):
			reason = NotUndone
		case !isNeeded && fillCommit > 0:
			reason = OutOfOrder
		case !isNeeded:
			// The fill that will replace it has a flaw of its own.
		case !d.isWhole(typ, facts):
			reason = d.whyNotWhole(typ)
		case part.Status == dimp.Skipped:
			// This database has no use for it.
		case part.Commit < latestCommit:
			reason = OutOfOrder
		case isForeign && part.Commit < storeFill.Commit:
			reason = Overwritten
		}
		if isNeeded && d.stands(typ) {
			latestCommit = max(latestCommit, part.Commit)
		}
		if reason != "" {
			flaws = append(flaws, flaw{index: i, typ: typ, reason: reason})
		}
	}
	return flaws
}

// A Pricing fill withdraws the opening prices that it finds, so its place among the Item files matters too.
const itemType, pricingType = string(dto.ItemType), string(dto.PricingType)

func (s sequence) flawsAroundPricingFill() (flaws []flaw) {
	fill := s.lastFill(pricingType)
	if fill < 0 || !s.bundles[fill].stands(pricingType) {
		return nil
	}
	fillCommit := s.bundles[fill].Parts[pricingType].Commit
	for i := max(s.lastFill(itemType), 0); i < len(s.bundles); i++ {
		d := s.bundles[i]
		if !s.has(i, itemType) || !d.stands(itemType) {
			continue
		}
		belongsAfter := i > fill
		cameAfter := d.Parts[itemType].Commit > fillCommit
		if belongsAfter != cameAfter {
			flaws = append(flaws, flaw{index: i, typ: itemType, reason: OutOfOrder})
		}
	}
	return flaws
}

// isWhole reports whether all of the bundle's records of a type have been applied, if only by mending its rejects.
func (d *Delivery) isWhole(typ string, facts Facts) bool {
	if d.Lost {
		return false
	}
	status := d.Parts[typ].Status
	isMended := status == dimp.Partial && !slices.Contains(facts.Incomplete, d.Report.ImportID)
	return status == dimp.Processed || status == dimp.Skipped || isMended
}

func (d *Delivery) whyNotWhole(typ string) string {
	status := d.Parts[typ].Status
	if d.Lost || status == "" || isOpen(d.Report.Outcome) {
		return d.Report.Outcome
	}
	return string(status)
}
