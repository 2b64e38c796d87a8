package dao

import (
	"errors"
	"slices"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fault"
)

// ErrNoImport reports that the log has no such import.
var ErrNoImport = errors.New("there is no such import")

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

// Import is the result of importing one bundle, as the import log keeps it. It is
// also known as dimp.Result.
type Import struct {
	ID         int32     `json:"id"`
	Bundle     string    `json:"bundle"`
	Status     Status    `json:"status"`
	SHA256     string    `json:"sha256,omitempty"`
	StoreID    string    `json:"store_id,omitempty"`
	BatchID    string    `json:"batch_id,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Undoes is set if this is no bundle, but the undoing of another import.
	Undoes   int32 `json:"undoes,omitempty"`
	Approved bool  `json:"approved,omitempty"`
	// Rejects is the path of the bundle of the records that were not applied.
	Rejects string `json:"rejects,omitempty"`
	// Archive is where the inbox put the bundle.
	Archive string `json:"archive,omitempty"`
	// Progress is set while the import is running.
	Progress *Progress `json:"progress,omitempty"`
	Messages
	Files []*File `json:"files"` // in the order run

	Reading Reading `json:"-"`
	// Source is the path from which it was read.
	Source string `json:"-"`
	// Concluded is false if the import was cut off.
	Concluded bool `json:"-"`
	// Repeat is set if the bundle was known, and nothing ran this time.
	Repeat bool `json:"repeat,omitempty"`
}

// Progress is how far a running import has come. The tills have none of it yet.
type Progress struct {
	File    string `json:"file"`
	Records int    `json:"records"` // read from File so far
	Percent int    `json:"percent"` // of the bundle's XML
}

// Reading is the settings that decide what a bundle means.
type Reading struct {
	Locale, TimeZone, StoreID string
	KeepGood                  bool
	// Sheets is for dimp's own use. It says how the bundle's sheets were read, if it has any.
	Sheets string
}

// Applied counts the records of all files that were applied.
func (i *Import) Applied() (n int) {
	for _, f := range i.Files {
		n += f.Applied
	}
	return n
}

// NotApplied counts the records of all files that were read but not applied.
func (i *Import) NotApplied() (n int) {
	for _, f := range i.Files {
		n += f.Read - f.Applied
	}
	return n
}

// HasWarnings reports whether the import or any of its files has a warning.
func (i *Import) HasWarnings() bool {
	return len(i.Warnings) > 0 || slices.ContainsFunc(i.Files, func(f *File) bool { return len(f.Warnings) > 0 })
}

// Waits reports whether any file is held, or waiting for a hold to end.
func (i *Import) Waits() bool {
	return slices.ContainsFunc(i.Files, func(f *File) bool { return f.Status == Held || f.Waiting })
}

// File returns the file with a name, or nil.
func (i *Import) File(name string) *File {
	for _, f := range i.Files {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Has reports whether any file has a status.
func (i *Import) Has(status Status) bool {
	return slices.ContainsFunc(i.Files, func(f *File) bool { return f.Status == status })
}

// HoldReason returns the first file that raised an alarm, or else the first
// that is held. It returns nil if none is held.
func (i *Import) HoldReason() *File {
	var held *File
	for _, f := range i.Files {
		if f.Status == Held && len(f.HeldFor) > 0 {
			return f
		}
		if f.Status == Held && held == nil {
			held = f
		}
	}
	return held
}

// File is the result of one file of an import.
type File struct {
	ID       int32  `json:"-"`
	Name     string `json:"name"`
	Type     string `json:"type"`
	FillType string `json:"fill_type"`
	Status   Status `json:"status"`
	// Read is always the sum of the next four.
	Read       int `json:"read"`
	Applied    int `json:"applied"`
	Skipped    int `json:"skipped"`
	Rejected   int `json:"rejected"`
	RolledBack int `json:"rolled_back"`
	// Added, Changed and Removed count the stored records that it made differ. They are
	// nil if they were not counted, as in a file that an earlier release logged.
	Added   *int `json:"added"`
	Changed *int `json:"changed"`
	Removed *int `json:"removed"`
	// ErrorCount includes the errors that Errors has no room for.
	ErrorCount int `json:"error_count"`
	// HoldReason says why the file is held, or was. It stays once the file has been approved or discarded.
	HoldReason string `json:"hold_reason,omitempty"`
	Messages

	Header dto.Header `json:"-"`
	// Checkpoint is set only in a file that an older release committed batch by batch.
	Checkpoint Checkpoint `json:"-"`
	// Commit is the number of the commit that applied it, or 0.
	Commit int64 `json:"-"`
	// HeldFor has the codes of the alarms that a held file raised. A file that
	// is only held together with another has none.
	HeldFor []string `json:"-"`
	// Waiting is set if it is blocked only until a hold ends. WaitsFor is then
	// the ID of the file in front of it.
	Waiting  bool  `json:"-"`
	WaitsFor int32 `json:"-"`
	// BatchEnds has the position of the last record of each batch of an incremental file.
	BatchEnds []int `json:"-"`
	// Mends is the ID of the import whose rejects this file is, or 0.
	Mends int32 `json:"-"`
	// Pruned is set once its journal has been dropped. It can then no longer be undone.
	Pruned bool `json:"-"`
}

// Stands reports whether any of the file's work is in the tables.
// A failed file's work is there only if an older release committed part of it.
func (f *File) Stands() bool {
	if f.Status == Undone || f.Status == Running {
		return false
	}
	return f.Status.Done() || f.Applied > 0
}

// Clone returns a copy that can be changed while f stays as it is.
func (f *File) Clone() *File {
	c := *f
	c.Errors = slices.Clip(f.Errors) // errors are only appended to, so the old ones can be shared
	c.Warnings = slices.Clone(f.Warnings)
	return &c
}

// Checkpoint is where a file's committed batches end, and its counts there.
type Checkpoint struct {
	Position, Rejected, RolledBack, Errors int
}

// Messages are what there is to say about an import or a file.
type Messages struct {
	Errors   []Message `json:"errors"`
	Warnings []Message `json:"warnings"`
}

// Message is an error or a warning. Warnings with the same text are kept as one:
// Count says how many there were, and Line and Key are those of the first.
type Message struct {
	Line    int    `json:"line,omitempty"`
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
	Count   int    `json:"count,omitempty"`
	// Code names the kind of message, where programs need to know it.
	Code string `json:"code,omitempty"`
	// Advice is the end of Message that says what to do at the command line, if it has one.
	Advice string `json:"advice,omitempty"`
}

// Text returns the message without its Advice.
func (m Message) Text() string { return fault.Without(m.Message, m.Advice) }

// NoMessages returns Messages whose lists are empty, not nil, so that they are [] in JSON.
func NoMessages() Messages { return Messages{Errors: []Message{}, Warnings: []Message{}} }

// LastError is what ended, held or blocked a file, if anything did.
func (m *Messages) LastError() Message {
	if len(m.Errors) == 0 {
		return Message{}
	}
	return m.Errors[len(m.Errors)-1]
}

// mostWarnings is how many different warnings are kept apart.
const mostWarnings = 100

// Warn adds a warning. If one with the same text is there, it raises that one's Count.
func (m *Messages) Warn(w Message) {
	w.Count = max(w.Count, 1)
	i := slices.IndexFunc(m.Warnings, func(known Message) bool { return known.Message == w.Message })
	switch {
	case i >= 0:
		m.Warnings[i].Count += w.Count
	case len(m.Warnings) < mostWarnings:
		m.Warnings = append(m.Warnings, w)
	case len(m.Warnings) == mostWarnings:
		m.Warnings = append(m.Warnings, Message{Message: "other warnings, too varied to list", Count: w.Count})
	default:
		m.Warnings[mostWarnings].Count += w.Count
	}
}
