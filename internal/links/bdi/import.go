package bdi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
)

// ImportWaiting imports a module's sets, the oldest first. Each commits with its
// status, so it is imported once. One that fails keeps the later ones waiting.
func (l *Link) ImportWaiting(ctx context.Context, m *Module) (string, error) {
	var summaries []string
	for {
		s, err := l.importOldest(ctx, m)
		if err != nil {
			return "", err
		}
		if s == nil {
			break
		}
		summary := fmt.Sprintf("data set %d of %s is %s", s.ID, english.Plural(s.Rows, "row", ""), s.Outcome)
		if s.Outcome != Processed {
			jobs.NoteTrouble(ctx, summary)
		}
		summaries = append(summaries, summary)
	}
	if len(summaries) == 0 {
		return "no set waits", nil
	}
	return strings.Join(summaries, "; "), nil
}

// importOldest imports the set that has waited longest, and returns it. It returns nil if none waits.
func (l *Link) importOldest(ctx context.Context, m *Module) (*Set, error) {
	var s *Set
	err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(m.Name, In)); err != nil {
			return err
		}
		waiting, err := querySets(ctx, tx, "side = 'in' and status = 'ready' and module = $1 order by id limit 1", m.Name)
		if err != nil || len(waiting) == 0 {
			return err
		}
		s = &waiting[0]
		return s.runImporter(ctx, tx, m)
	})
	if s == nil {
		return nil, err
	}
	if err != nil {
		failure := fmt.Errorf("data set %d is not imported; mend the cause, or discard the set: %w", s.ID, err)
		return nil, errors.Join(failure, l.recordFailure(ctx, m, s, err.Error()))
	}
	return s, nil
}

// runImporter imports the set with the module's Import if it has one, and otherwise with its import.sql.
func (s *Set) runImporter(ctx context.Context, tx pgx.Tx, m *Module) error {
	s.SetOutcome(Processed, "", "")
	if err := SetVariables(ctx, tx, flowInputOf(ctx).variables); err != nil {
		return err
	}
	if err := s.Expose(ctx, tx); err != nil {
		return err
	}
	importSet := m.Import
	if importSet == nil {
		importSet = m.importWithSQL
	}
	if err := importSet(ctx, tx, s); err != nil {
		return err
	}
	if err := s.Save(ctx, tx); err != nil {
		return err
	}
	return m.CheckSets(ctx, tx)
}

// importWithSQL runs import.sql, and deletes the set's inbound rows. The SQL sees no other set,
// because each inbound table is hidden by a temporary view of the same name.
func (m *Module) importWithSQL(ctx context.Context, tx pgx.Tx, s *Set) error {
	var createViews, dropViews string
	for _, i := range m.Interfaces {
		createViews += fmt.Sprintf("analyze %s; create temporary view %s_in as select * %s;", i.table(In), i.Name, s.From(i))
		dropViews += fmt.Sprintf("drop view pg_temp.%s_in;", i.Name)
	}
	if _, err := tx.Exec(ctx, createViews); err != nil {
		return err
	}
	if err := m.RunImporter(ctx, tx); err != nil {
		return err
	}
	if m.forward != nil {
		if err := m.forward(ctx, tx, s); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, dropViews); err != nil {
		return err
	}
	return s.Clear(ctx, tx, m)
}
