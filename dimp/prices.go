package dimp

import (
	"cmp"
	"math"
	"slices"

	"github.com/dimp/dimp/dao"
)

// Prices count the items whose price changes, now or on a later day. New items
// are not among them.
type Prices struct {
	Changed int `json:"changed"`
	// Steep counts those that move by the guards' factor or more.
	Steep   int    `json:"steep"`
	Largest []Move `json:"largest"`
	// Lost counts those left on sale at zero or without a price.
	Lost   int    `json:"lost"`
	Losses []Move `json:"losses"`
}

// count adds the moves of one item, and keeps some as examples.
func (p *Prices) count(moves []Move, steepFactor float64, examples int) {
	if moves[0].Added {
		return
	}
	p.Changed++
	var largest *Move
	lost := false
	for i, m := range moves {
		switch old, now := m.Amounts(); {
		case old == 0:
		case now != 0:
			if largest == nil || size(m) > size(*largest) {
				largest = &moves[i]
			}
		case m.ForSale && !lost:
			if lost, p.Lost = true, p.Lost+1; len(p.Losses) < examples {
				p.Losses = append(p.Losses, m)
			}
		}
	}
	if largest == nil {
		return
	}
	if dao.IsSteep(*largest.Old, *largest.New, steepFactor) {
		p.Steep++
	}
	at, _ := slices.BinarySearchFunc(p.Largest, size(*largest), func(m Move, than float64) int { return cmp.Or(cmp.Compare(than, size(m)), -1) })
	p.Largest = slices.Insert(p.Largest, at, *largest)
	p.Largest = p.Largest[:min(len(p.Largest), examples)]
}

// size makes a halving as large as a doubling.
func size(m Move) float64 {
	if ratio := float64(*m.New) / float64(*m.Old); ratio > 0 {
		return max(ratio, 1/ratio)
	}
	return math.Inf(1)
}
