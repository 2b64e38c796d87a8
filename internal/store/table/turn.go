package table

import (
	"github.com/dimp/dimp/internal/dto"
)

// Turn is a group of changes. Within a batch, or among the children of one
// row, the groups run one after another, each in file order.
type Turn uint8

// The turns, in their order.
const (
	Deletes Turn = iota
	Adds
	Updates
	everything
)

// TurnOf returns the turn in which a change is made.
func TurnOf(c dto.Change) Turn {
	return [...]Turn{dto.Delete: Deletes, dto.Add: Adds, dto.Update: Updates, dto.Upsert: Updates}[c]
}

func (t Turn) takes(c dto.Change) bool { return t == everything || t == TurnOf(c) }

var oneTurn, threeTurns = []Turn{everything}, []Turn{Deletes, Adds, Updates}

func turns(method dto.Method, children int) []Turn {
	if method == dto.KillAndFill || children < 2 {
		return oneTurn
	}
	return threeTurns
}
