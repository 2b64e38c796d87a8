package dao

import (
	"bytes"
	"sync"

	"github.com/dimp/dimp/internal/dto"
)

var storeItems = sync.OnceValue(func() *table { return tableNamed("store_item") })

// noteReferences keeps the references that a merge gives a new value.
func (l *Loader) noteReferences(m *merge) {
	for i, r := range references {
		t := tableNamed(r.from)
		column := t.position(r.column)
		for _, f := range m.families[t.entity.id] {
			for j := 0; j < len(f.rows) && l.referred&(1<<i) == 0; j++ {
				if h := &f.rows[j]; h.table == t && h.want != nil && fieldOf(h.want, column) != nil && (h.stored == nil || !bytes.Equal(fieldOf(h.stored, column), fieldOf(h.want, column))) {
					l.referred |= 1 << i
				}
			}
		}
	}
}

// noteRisk sets Risky unless the merge plainly cannot trip a guard. Most nights
// that spares the guards all their reading.
func (l *Loader) noteRisk(m *merge) {
	prices := storeItems()
	price := prices.position("opening_price")
	for _, e := range entities {
		records := e.head().holdsRecords()
		for _, f := range m.families[e.id] {
			for i := 0; i < len(f.rows) && !l.Risky; i++ {
				switch h := &f.rows[i]; {
				case h.table == prices && h.stored == nil:
					// It may hide a CORP row of an item that was there before.
					item := f.owner.find(e.owner.head(), []byte(f.owner.key))
					l.Risky = h.want != nil && item != nil && item.stored != nil
				case h.table == prices:
					// Two small moves in different batches may make a steep one.
					l.Risky = h.want == nil || m.batch.scouted.repeats && h.action() != "" ||
						IsSteep(centsOf(fieldOf(h.stored, price)), centsOf(fieldOf(h.want, price)), l.SteepFactor)
				case e.typ == dto.PricingType || h.table.foreign:
					l.Risky = h.action() != ""
				default:
					l.Risky = records && h.want == nil && h.stored != nil && h.table == e.head()
				}
			}
		}
	}
}

// IsSteep reports whether a price moves by a factor or more, to zero or across it.
func IsSteep(old, now Cents, factor float64) bool {
	if old == 0 || old == now {
		return false
	}
	ratio := float64(now) / float64(old)
	return ratio >= factor || ratio*factor <= 1+1e-12
}
