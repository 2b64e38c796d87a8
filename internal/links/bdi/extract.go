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

var errEmpty = errors.New("there is nothing to send")

// extract is a module's extractor job. It fills the outbound tables from one snapshot of the database.
// It keeps no set that has no rows, because an empty FULL set would wipe its receivers' tables.
func (l *Link) extract(ctx context.Context, m *Module) (string, error) {
	input := flowInputOf(ctx)
	s := &Set{
		Side:   Out,
		Key:    cmp.Or(input.setKey, rand.Text()),
		Source: m.Source,
		Type:   strings.ToUpper(cmp.Or(input.variables["dataset_type"], m.Type)),
	}
	if !isSetType(s.Type) {
		return "", fmt.Errorf("the variable dataset_type is %q; it must be FULL or PARTIAL", s.Type)
	}
	apps, err := l.destinations(m)
	if err != nil {
		return "", err
	}
	if err := l.Prepare(ctx, m, Out); err != nil {
		return "", err
	}
	// The lock comes before the transaction, so that the snapshot is not older than the lock.
	err = l.Alone(ctx, LockName(m.Name, Out), func(ctx context.Context) error {
		return pgx.BeginTxFunc(ctx, l.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
			earlier, err := FindSet(ctx, tx, Out, s.Key)
			if err != nil {
				return err
			}
			if earlier != nil { // an earlier try of this activity has made the set
				s = earlier
				return nil
			}
			if err := SetVariables(ctx, tx, input.variables); err != nil {
				return err
			}
			return s.Create(ctx, tx, m, func() error { return s.runExtractor(ctx, tx, m, apps) })
		})
	})
	if errors.Is(err, errEmpty) {
		return err.Error(), nil
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("data set %d has %s", s.ID, english.Plural(s.Rows, "row", "")), nil
}

// runExtractor runs the module's extract.sql, counts its rows, and records that apps are to get them.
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
