package bdi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

func (l *Link) receiverOf(app string) (receiver, error) {
	if !slices.Contains(l.AppsInScope, app) {
		return nil, fmt.Errorf("%s is not in apps_in_scope", app)
	}
	url := l.Receivers[app]
	if url == "" && app == Self {
		return l, nil
	}
	return newClient(url, "")
}

// transport is a module's transporter job. It sends the sets that an application lacks, the oldest first.
func (l *Link) transport(ctx context.Context, m *Module, app string) (string, error) {
	to, err := l.receiverOf(app)
	if err != nil {
		return "", err
	}
	waiting, err := querySets(ctx, l.Pool, `
		side = 'out' and status = 'ready' and module = $1
			and exists (select from bdi.delivery where set_id = s.id and destination = $2 and sent_at is null)
		order by id`,
		m.Name, app)
	if err != nil {
		return "", err
	}
	for _, s := range waiting {
		if err := l.deliver(ctx, to, m, &s, app); err != nil {
			failure := fmt.Errorf("data set %d has not reached %s: %w", s.ID, app, err)
			return "", errors.Join(failure, l.recordFailure(ctx, m, &s, failure.Error()))
		}
	}
	return english.Plural(len(waiting), "set", "") + " sent to " + app, nil
}

// deliver sends an outbound set to one application, and records that it has arrived.
func (l *Link) deliver(ctx context.Context, to receiver, m *Module, s *Set, app string) error {
	if err := l.Prepare(ctx, m, Out); err != nil {
		return err
	}
	if err := l.sendOutbound(ctx, to, m, s); err != nil {
		return err
	}
	return l.recordDelivery(ctx, m, s, app)
}

func (l *Link) sendOutbound(ctx context.Context, to receiver, m *Module, s *Set) error {
	// The rows are read on a connection that is not the pool's. The receiver may be this
	// link, which needs one from the pool for each block while the reading goes on.
	conn, err := pgx.ConnectConfig(ctx, l.Pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	lastInterface := m.Interfaces[len(m.Interfaces)-1].Name
	copied := 0
	_, err = send(ctx, to, m, s, func(i Interface, w io.Writer) error {
		// PostgreSQL sends each row as a message, and pgx writes each message with one Write, as send requires.
		sql := fmt.Sprintf("copy (select %s %s order by bdi_seq_id) to stdout csv", columnList(i.sentColumns()), s.From(i))
		tag, err := conn.PgConn().CopyTo(ctx, w, sql)
		if err != nil {
			return err
		}
		copied += int(tag.RowsAffected())
		if i.Name == lastInterface && copied != s.Rows {
			return fmt.Errorf("it had %d rows, and the outbound tables have %d now; discard the set", s.Rows, copied)
		}
		return nil
	})
	return err
}

// recordDelivery notes that an application has a set. Once all its destinations have it, its rows are deleted.
func (l *Link) recordDelivery(ctx context.Context, m *Module, s *Set, app string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(m.Name, Out)); err != nil {
			return err
		}
		var othersWait bool
		err := tx.QueryRow(ctx, `
			with sent as (update bdi.delivery set sent_at = now() where set_id = $1 and destination = $2)
			select exists (select from bdi.delivery where set_id = $1 and destination <> $2 and sent_at is null)`,
			s.ID, app).Scan(&othersWait)
		if err != nil || othersWait {
			return err
		}
		if err := s.Clear(ctx, tx, m); err != nil {
			return err
		}
		s.SetOutcome(Sent, "", "")
		if err := s.Save(ctx, tx); err != nil {
			return err
		}
		return m.CheckSets(ctx, tx)
	})
}
