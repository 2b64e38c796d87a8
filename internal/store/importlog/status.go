package importlog

import (
	"slices"
)

// Status is the state of an import, or of one of its files.
type Status string

// The statuses.
const (
	Running   Status = "running"
	Processed Status = "processed"
	Partial   Status = "partial" // done, but records were rejected
	Failed    Status = "failed"
	Held      Status = "held"
	Blocked   Status = "blocked" // not run, because of another file
	Skipped   Status = "skipped"
	Undone    Status = "undone"
	Discarded Status = "discarded"
)

// Done reports whether a file with this status has been applied.
func (s Status) Done() bool { return s == Processed || s == Partial }

// Statuses returns all the statuses in their order of precedence. Where one must
// stand for several files or imports, it is the first of theirs in this list.
func Statuses() []Status {
	return []Status{Failed, Held, Blocked, Partial, Undone, Discarded, Running, Processed, Skipped}
}

// StatusOf returns the status of an import whose files have all had their turn.
func StatusOf(i *Import) Status {
	if len(i.Errors) > 0 {
		return Failed
	}
	// A file with one of these says nothing about how its import's run has ended.
	ignored := []Status{Undone, Running, Skipped}
	for _, status := range Statuses() {
		if i.Has(status) && !slices.Contains(ignored, status) {
			return status
		}
	}
	return Processed
}
