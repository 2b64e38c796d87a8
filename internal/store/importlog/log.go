package importlog

import (
	"slices"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fault"
)

// Import is the log of one bundle's import.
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
	Repeat bool `json:"-"`
}

// Reading is the settings that decide what a bundle means.
type Reading struct {
	Locale, TimeZone, StoreID string
	KeepGood                  bool
}

// Applied counts the records of all files that were applied.
func (i *Import) Applied() (n int) {
	for _, f := range i.Files {
		n += f.Applied
	}
	return n
}

// NotApplied counts the others.
func (i *Import) NotApplied() (n int) {
	for _, f := range i.Files {
		n += f.Read - f.Applied
	}
	return n
}

// HasWarnings reports whether the import or any file has one.
func (i *Import) HasWarnings() bool {
	return len(i.Warnings) > 0 || slices.ContainsFunc(i.Files, func(f *File) bool { return len(f.Warnings) > 0 })
}

// Waits reports whether any file is held, or waiting for a hold to end.
func (i *Import) Waits() bool {
	return slices.ContainsFunc(i.Files, func(f *File) bool { return f.Status == Held || f.Waiting })
}

// File returns the file with a name, or nil.
func (i *Import) File(name string) *File {
	if at := slices.IndexFunc(i.Files, func(f *File) bool { return f.Name == name }); at >= 0 {
		return i.Files[at]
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

// File is the log of one file of an import.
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
	// ErrorCount includes the errors that Errors has no room for.
	ErrorCount int `json:"error_count"`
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
	Mends  int32 `json:"-"`
	Pruned bool  `json:"-"`
}

// Stands reports whether any of the file's work is in the tables.
// A failed file's work is there only if an older release committed part of it.
func (f *File) Stands() bool {
	return f.Status.Done() || f.Status != Undone && f.Status != Running && f.Applied > 0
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

// Message is an error or a warning. A warning stands for Count like it, of
// which it gives the first's line and key.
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

// NoMessages has lists that are empty, not nil, so that they are [] in JSON.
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

// Warn adds a warning, or counts it with its like.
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

// Clone returns a copy that can be changed while f stays as it is.
func (f *File) Clone() *File {
	c := *f
	c.Errors, c.Warnings = slices.Clip(f.Errors), slices.Clone(f.Warnings)
	return &c
}
