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
	everything // one turn for all changes, in file order
)

// TurnOf returns the turn in which a change is made.
func TurnOf(c dto.Change) Turn {
	switch c {
	case dto.Delete:
		return Deletes
	case dto.Add:
		return Adds
	}
	return Updates
}

func (t Turn) takes(c dto.Change) bool { return t == everything || t == TurnOf(c) }

var oneTurn, threeTurns = []Turn{everything}, []Turn{Deletes, Adds, Updates}

// turns returns the turns in which a row's children are encoded.
func turns(method dto.Method, children int) []Turn {
	if method == dto.KillAndFill || children < 2 {
		return oneTurn
	}
	return threeTurns
}
