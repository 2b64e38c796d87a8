package importlog

import (
	"slices"

	"github.com/dimp/dimp/dao"
)

// The statuses of an import and its files.
const (
	Running   = dao.Running
	Processed = dao.Processed
	Partial   = dao.Partial
	Failed    = dao.Failed
	Held      = dao.Held
	Blocked   = dao.Blocked
	Skipped   = dao.Skipped
	Undone    = dao.Undone
	Discarded = dao.Discarded
)

// Statuses returns all the statuses in their order of precedence.
func Statuses() []Status { return dao.Statuses() }

// StatusOf returns the status of an import whose files have all had their turn.
func StatusOf(i *Import) Status {
	if len(i.Errors) > 0 {
		return Failed
	}
	// A file with one of these says nothing about how its import's run has ended.
	ignored := []Status{Undone, Running, Skipped}
	for _, status := range Statuses() {
		if !i.Has(status) || slices.Contains(ignored, status) {
			continue
		}
		if status == Processed && i.Has(Undone) {
			return Partial // the tills do not have all of it
		}
		return status
	}
	return Processed
}
