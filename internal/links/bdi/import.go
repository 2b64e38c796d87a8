package bdi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

// ImportWaiting imports a module's sets, the oldest first. Each commits with its
// status, so it is imported once. One that fails keeps the later ones waiting.
func (l *Link) ImportWaiting(ctx context.Context, m *Module) (string, error) {
	var done []string
	for {
		var s *Set
		err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
			if err := links.Lock(ctx, tx, LockName(m.Name, In)); err != nil {
				return err
			}
			waiting, err := sets(ctx, tx, "side = 'in' and status = 'ready' and module = $1 order by id limit 1", m.Name)
			if len(waiting) == 0 {
				return err
			}
			s = &waiting[0]
			return s.importIn(ctx, tx, m)
		})
		switch {
		case s == nil:
			return cmp.Or(strings.Join(done, "; "), "no set waits"), err
		case err != nil:
			_, unsaved := l.Pool.Exec(ctx, "update bdi.data_set set message = $2 where id = $1 and status = 'ready'", s.ID, err.Error())
			return "", errors.Join(fmt.Errorf("data set %d is not imported; mend the cause, or drop it with dimp bdi discard %[1]d: %w", s.ID, err), unsaved)
		}
		done = append(done, fmt.Sprintf("data set %d of %s is %s", s.ID, english.Plural(s.Rows, "row", ""), s.Status))
	}
}

func (s *Set) importIn(ctx context.Context, tx pgx.Tx, m *Module) error {
	s.Status, s.Message = Processed, ""
	if err := cmp.Or(SetVariables(ctx, tx, errandIn(ctx).variables), s.Expose(ctx, tx)); err != nil {
		return err
	} else if m.Import != nil {
		return cmp.Or(m.Import(ctx, tx, s), s.Save(ctx, tx))
	}
	// The SQL sees only this set, through views that hide the tables of their names.
	var show, hide string
	for _, i := range m.Interfaces {
		show += fmt.Sprintf("analyze %s; create temporary view %s_in as select * %s;", i.table(In), i.Name, s.From(i))
		hide += fmt.Sprintf("drop view pg_temp.%s_in;", i.Name)
	}
	if _, err := tx.Exec(ctx, show); err != nil {
		return err
	} else if err := m.RunImporter(ctx, tx); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, hide)
	return cmp.Or(err, s.Clear(ctx, tx, m), s.Save(ctx, tx))
}
