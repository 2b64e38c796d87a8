package bdi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"
)

// errand is what a flow tells the job that it runs.
type errand struct {
	// key is the same when the activity is tried again.
	key       string
	variables map[string]string
}

type errandKey struct{}

func errandIn(ctx context.Context) errand {
	e, _ := ctx.Value(errandKey{}).(errand)
	return e
}

var errEmpty = errors.New("there is nothing to send")

// extract fills the outbound tables from one snapshot. It drops a set with no
// rows, which as a FULL one would wipe its receivers.
func (l *Link) extract(ctx context.Context, m *Module) (string, error) {
	e := errandIn(ctx)
	s := &Set{Side: Out, Key: cmp.Or(e.key, rand.Text()), Source: m.Source, Type: strings.ToUpper(cmp.Or(e.variables["dataset_type"], m.Type))}
	if s.Type != Full && s.Type != Partial {
		return "", fmt.Errorf("the variable dataset_type is %q; it must be FULL or PARTIAL", s.Type)
	}
	apps, err := l.destinations(m)
	if err != nil {
		return "", err
	} else if err := l.Prepare(ctx, m, Out); err != nil {
		return "", err
	}
	err = l.Alone(ctx, LockName(m.Name, Out), func(ctx context.Context) error {
		return pgx.BeginTxFunc(ctx, l.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
			if made, err := FindSet(ctx, tx, Out, s.Key); made != nil || err != nil {
				s = made
				return err
			} else if err := SetVariables(ctx, tx, e.variables); err != nil {
				return err
			}
			return s.Create(ctx, tx, m, func() error { return s.runExtractor(ctx, tx, m, apps) })
		})
	})
	if errors.Is(err, errEmpty) {
		return err.Error(), nil
	} else if err != nil {
		return "", err
	}
	return fmt.Sprintf("data set %d has %s", s.ID, english.Plural(s.Rows, "row", "")), nil
}

func (s *Set) runExtractor(ctx context.Context, tx pgx.Tx, m *Module, apps []string) error {
	if err := runSQL(ctx, tx, m.Name+"/extract.sql", m.extractSQL); err != nil {
		return err
	}
	for _, i := range m.Interfaces {
		var rows int
		if err := tx.QueryRow(ctx, "select count(*) "+s.From(i)).Scan(&rows); err != nil {
			return err
		}
		s.Rows += rows
	}
	if s.Rows == 0 {
		return errEmpty
	}
	_, err := tx.Exec(ctx, "insert into bdi.delivery select $1, unnest($2::text[])", s.ID, apps)
	return err
}
