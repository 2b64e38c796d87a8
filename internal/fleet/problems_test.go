package fleet

import (
	"testing"
	"time"
)

func TestABundleThatCameLateIsAProblemWhileItsDataStands(t *testing.T) {
	published := time.Now()
	item := []string{"Item"}
	fill := func(types []string, importID int32, outcome string) *Delivery {
		return &Delivery{Bundle: Bundle{Fills: types}, Due: published.Add(time.Hour), Report: Report{Outcome: outcome, ImportID: importID}}
	}
	applied := Report{Outcome: "processed", ImportID: 5, Counts: Counts{Applied: 1}}
	for name, c := range map[string]struct {
		types  []string
		report Report
		later  *Delivery
		want   int
	}{
		"on its way":                   {item, Report{Outcome: Pending}, fill(item, 4, "processed"), 1},
		"recalled":                     {item, Report{Outcome: Recalled}, fill(item, 4, "processed"), 0},
		"applied over the later fill":  {item, applied, fill(item, 4, "processed"), 1},
		"replaced":                     {item, applied, fill(item, 6, "processed"), 0},
		"replaced, and that undone":    {item, applied, fill(item, 6, "undone"), 1},
		"replaced in part":             {[]string{"Item", "Tax"}, applied, fill(item, 6, "processed"), 1},
		"from an office with no types": {nil, applied, fill(item, 6, "processed"), 1},
	} {
		late := &Delivery{Bundle: Bundle{Types: c.types}, Due: published, Report: c.report, CameAfter: "2.zip"}
		l := &ledger{Deliveries: []*Delivery{late, c.later}}
		if found := l.findProblems(published)[problemOutOfOrder]; len(found) != c.want {
			t.Errorf("%s: %v", name, found)
		}
	}
}
