package fleet

import (
	"maps"
	"slices"

	"github.com/dimp/dimp/dimp"
)

// Remedy says what it takes to bring a store back in step.
type Remedy struct {
	// Bundles counts those that a repair would apply.
	Bundles int `json:"bundles"`
	// Fills are the types that the hub's bundles cannot put right, so that they need a new Kill And Fill.
	Fills []string `json:"fills,omitempty"`
	// Undecided names a bundle that is held or withheld. A repair does not decide about it.
	Undecided string `json:"undecided,omitempty"`
}

// repairStep is a bundle that a repair is to apply.
type repairStep struct {
	BundleID string `json:"bundle_id"`
	// Approved is set if the tills have had it, or head office has approved it.
	Approved bool `json:"approved,omitempty"`
	// Dropped names its files that are not wanted.
	Dropped []string `json:"dropped,omitempty"`
}

// planRepair returns the steps that mend some flaws, and rebuild the types that have been edited.
// Each type is mended wholly or not at all.
func (s sequence) planRepair(flaws []flaw, edited []string) (steps []repairStep, remedy Remedy) {
	chosen := map[int]bool{}
	for _, typ := range dimp.Types() {
		own := slices.DeleteFunc(slices.Clone(flaws), func(f flaw) bool { return f.typ != typ })
		isEdited := slices.Contains(edited, typ)
		if len(own) == 0 && !isEdited {
			continue
		}
		c := choice{sequence: s, chosen: map[int]bool{}}
		// The same records would be rejected again, unless something else is wrong too.
		onlyRejects := !isEdited && !slices.ContainsFunc(own, func(f flaw) bool { return f.reason != string(dimp.Partial) })
		if isEdited {
			c.rebuild(typ)
		}
		for _, f := range own {
			if s.bundles[f.index].stands(typ) {
				c.rebuild(typ)
			} else {
				c.applyFrom(f.index, typ)
			}
		}
		if c.undecided != "" {
			remedy.Undecided = c.undecided
		}
		if c.impossible || c.undecided != "" || onlyRejects {
			remedy.Fills = append(remedy.Fills, typ)
			continue
		}
		maps.Copy(chosen, c.chosen)
	}
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		steps = append(steps, s.stepFor(s.bundles[i]))
	}
	remedy.Bundles = len(steps)
	return steps, remedy
}

func (s sequence) stepFor(d *Delivery) repairStep {
	step := repairStep{BundleID: d.Bundle.ID, Approved: true}
	for _, typ := range d.types() {
		if !s.wants(d, typ) {
			step.Dropped = append(step.Dropped, d.Parts[typ].Files...)
		} else if !d.stood(typ) && !d.Approved {
			step.Approved = false
		}
	}
	return step
}

// choice gathers the bundles that must be applied to put one type right. A bundle is
// applied whole, so each one that is chosen draws in the later bundles of its other types.
type choice struct {
	sequence
	chosen map[int]bool // by index
	// impossible is set if there is no fill to start from, or the hub no longer has a bundle.
	impossible bool
	undecided  string
}

// rebuild chooses the last fill of a type, and all of that type since.
func (c *choice) rebuild(typ string) {
	fill := c.lastFill(typ)
	if fill < 0 {
		c.impossible = true
		return
	}
	c.chooseFrom(fill, typ)
}

// applyFrom chooses the bundles of a type from an index on. No increment can be
// applied twice or before one that stands, so it may have to go back to the last fill.
func (c *choice) applyFrom(start int, typ string) {
	needsFill := start <= c.lastFill(typ)
	for i := start; i < len(c.bundles); i++ {
		needsFill = needsFill || c.has(i, typ) && c.bundles[i].stands(typ)
	}
	if needsFill {
		c.rebuild(typ)
	} else {
		c.chooseFrom(start, typ)
	}
}

func (c *choice) chooseFrom(start int, typ string) {
	for i := start; i < len(c.bundles); i++ {
		if c.has(i, typ) && !c.chosen[i] {
			c.choose(i)
		}
	}
}

func (c *choice) choose(i int) {
	d := c.bundles[i]
	c.chosen[i] = true
	if d.hasExpired() {
		c.impossible = true
	}
	isHeld := d.Alarmed && !d.Approved && slices.ContainsFunc(d.types(), func(typ string) bool {
		return c.has(i, typ) && d.Parts[typ].Status == dimp.Held
	})
	if isHeld || d.Report.Outcome == Withheld && !d.PassedCanaries {
		c.undecided = d.Bundle.Name
	}
	for _, typ := range d.types() {
		if c.has(i, typ) {
			c.applyFrom(i, typ)
		}
	}
	pricingFill := c.lastFill(pricingType)
	if c.has(i, itemType) && i < pricingFill {
		c.rebuild(pricingType)
	}
	if c.has(i, pricingType) && d.fills(pricingType) {
		c.applyFrom(i+1, itemType)
	}
}
