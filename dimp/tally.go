package dimp

import (
	"fmt"
	"strings"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

func newFile(s *source) *File {
	f := &File{Name: s.Name, FillType: string(s.header.Method), Status: Running, Messages: importlog.NoMessages(), Header: s.header}
	countNoChange(f)
	if s.feed != nil {
		f.Type = string(s.feed.Type)
	}
	return f
}

// masked hides the key of a customer or an employee, since messages reach readers, logs and head office.
func masked(f *File, m Message) Message {
	if m.Key != "" && dto.Type(f.Type).IsPersonal() {
		m.Key = dto.Mask
	}
	return m
}

func (o Options) addError(f *File, m Message) {
	f.ErrorCount++
	if len(f.Errors) < o.Limits.Errors {
		f.Errors = append(f.Errors, masked(f, m))
	}
}

// failFile ends a file with an error that is kept even past the limit.
func failFile(f *File, m Message) {
	f.Status = Failed
	f.ErrorCount++
	f.Errors = append(f.Errors, masked(f, m))
}

// warn adds a warning about a bundle, or under Strict an error.
func (o Options) warn(to *importlog.Messages, m Message) {
	if o.Strict {
		to.Errors = append(to.Errors, m)
	} else {
		to.Warn(m)
	}
}

// skip logs a file that is not imported.
func (o Options) skip(f *File, s *source) {
	f.Status = Skipped
	switch {
	case !o.Strict:
		f.Warn(Message{Message: s.skip})
	case s.feed == nil: // else the role skips it, on purpose
		failFile(f, Message{Message: s.skip})
	}
}

// tally adds a batch, and what the database made of it, to a file. The
// records that are accounted for in no other way were rolled back.
func (o Options) tally(f *File, p *parsedBatch, outcome dao.Outcome) {
	f.Read += p.found.Read
	f.Rejected += p.found.Rejected
	f.Applied += outcome.Applied
	f.Skipped += outcome.Skipped
	for _, m := range p.found.Errors {
		o.addError(f, m)
	}
	f.ErrorCount += p.found.ErrorCount - len(p.found.Errors)
	for i, problem := range outcome.Rejected {
		o.addError(f, messageAt(problem.Place, problem.Message))
		if i == 0 || outcome.Rejected[i-1].Position != problem.Position {
			f.Rejected++
			if !problem.Counted {
				f.Read++
			}
		}
	}
	for _, m := range p.found.Warnings {
		f.Warn(masked(f, m))
	}
	for _, problem := range outcome.Warnings {
		f.Warn(masked(f, messageAt(problem.Place, problem.Message)))
	}
	f.RolledBack = f.Read - f.Applied - f.Skipped - f.Rejected
	if p.fault != nil {
		failFile(f, messageOf(p.fault))
	}
}

// rollBack makes a file's counts say that nothing of it is applied.
func rollBack(f *File) {
	f.Applied, f.Skipped = 0, 0
	f.RolledBack = f.Read - f.Rejected
	countNoChange(f)
}

func countNoChange(f *File) { f.Added, f.Changed, f.Removed = new(0), new(0), new(0) }

func messageAt(place dao.Place, text string) Message {
	return Message{Line: place.Line, Key: shortKey(place.Key), Message: text}
}

// shortKey bounds a key that is itself at fault. It is also a copy, so that a
// message does not keep the whole piece of the file alive.
func shortKey(key string) string {
	const most = 120
	if len(key) > most {
		return fmt.Sprintf("%.*s", most, key)
	}
	return strings.Clone(key)
}
