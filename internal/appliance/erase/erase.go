// Package erase erases a person from a store, and finds the copies that still hold them.
// Package erasure has the part that knows the tables.
package erase

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Store is the store to erase from.
type Store struct {
	// Config has the database, the data directory, the inbox and the archive.
	inbox.Config
	Links []links.Link
	// Backups is nil if it is not known where they are.
	Backups *Backups
	// Waiting, if set, is called when the erasure must wait for an import.
	Waiting func()
}

// ErasureReport is what an erasure did. It does not name the person.
type ErasureReport struct {
	// Erased is "customer" or "employee".
	Erased  string            `json:"erased"`
	Removed []erasure.Removed `json:"removed"`
	// Copies are the files that still hold the person, or may.
	Copies   []RemainingCopy `json:"copies"`
	Warnings []string        `json:"warnings"`
}

// FoundAny reports whether anything was removed.
func (r *ErasureReport) FoundAny() bool {
	for _, removed := range r.Removed {
		if removed.Rows > 0 {
			return true
		}
	}
	return false
}

// RemainingCopy is a file that an erasure does not change.
type RemainingCopy struct {
	// Kind is archive, held, upload, inbox, rejects or backup.
	Kind string `json:"kind"`
	Path string `json:"path"`
	// ExpiresAt is when dimp is due to remove it. It is zero if no time is set.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Expires says in words what removes it.
	Expires string `json:"expires"`
	// Unreadable, if set, is why it is not known whether it holds the person.
	Unreadable string `json:"unreadable,omitempty"`
}

const longestID = 200

// ParsePerson reads a kind, which is customer or employee, and an ID. Its errors are links.ErrInvalid.
func ParsePerson(kind, id string) (erasure.Person, error) {
	types := map[string]dto.Type{"customer": dto.CustomerType, "employee": dto.EmployeeType}
	p := erasure.Person{Type: types[kind], ID: id}
	switch {
	case p.Type == "":
		return p, links.Refuse(links.ErrInvalid, "only a customer or an employee can be erased")
	case p.TrimmedID() == "" || len(id) > longestID || !utf8.ValidString(id):
		return p, links.Refuse(links.ErrInvalid, "an ID must be text of 1 to %d bytes", longestID)
	}
	return p, nil
}

// Erase erases a person. After an error or a crash, calling it again finishes the work.
func (s Store) Erase(ctx context.Context, p erasure.Person) (*ErasureReport, error) {
	report := &ErasureReport{Erased: strings.ToLower(string(p.Type)), Copies: []RemainingCopy{}, Warnings: []string{}}
	erasures, err := s.remove(ctx, p, report)
	if err != nil {
		return nil, err
	}
	// The search can take long, so imports go on meanwhile.
	s.findInBackups(ctx, p, erasures, report)
	s.findInBundles(ctx, p, report)
	return report, ctx.Err()
}

// remove does all that changes the store, under the import lock. It returns all erasures so far.
func (s Store) remove(ctx context.Context, p erasure.Person, report *ErasureReport) (erasure.List, error) {
	conn, err := dimp.Connect(ctx, s.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if s.Waiting == nil {
		s.Waiting = func() {}
	}
	if err := importlog.Lock(ctx, conn, s.Waiting); err != nil {
		return nil, err
	}
	var erasures erasure.List
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		earlier, err := erasure.Load(ctx, tx, s.Options.DataDir)
		if err != nil {
			return err
		}
		report.Removed, err = erasure.Remove(ctx, tx, p, earlier, links.HoldersOfPeople(s.Links))
		if err != nil {
			return err
		}
		erasures, err = erasure.Load(ctx, tx, s.Options.DataDir)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("nothing was erased: %w", err)
	}
	s.removeFromRejects(p, report)
	if err := errors.Join(erasures.SaveCopy(s.Options.DataDir), erasure.Analyze(ctx, conn, p.Type)); err != nil {
		return nil, fmt.Errorf("the erasure is not finished: %w; mend that, and erase the person again", err)
	}
	return erasures, nil
}

func (s Store) removeFromRejects(p erasure.Person, report *ErasureReport) {
	removed := erasure.Removed{From: "rejects"}
	for _, file := range filesIn(filepath.Join(s.Options.DataDir, "rejects"), report) {
		if sheet.IsSheet(file.path) { // it has items or prices, and no people
			continue
		}
		records, err := erasure.RemoveFromRejects(file.path, p.Is)
		removed.Rows += int64(records)
		if err != nil {
			remaining := s.archived("rejects", file)
			remaining.Unreadable = err.Error()
			report.Copies = append(report.Copies, remaining)
		}
	}
	report.Removed = append(report.Removed, removed)
}
