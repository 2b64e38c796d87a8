package rtlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/transfer"
)

// The states in rtlog.delivery, in the order that a file goes through them.
const (
	stateUnsent    = ""          // it has no row yet
	stateStaged    = "staged"    // it is at the destination, under a hidden name
	stateDelivered = "delivered" // it has its real name there
	stateConsumed  = "consumed"  // Sales Audit has taken it away
)

// delivery is one call of Deliver, under the lock.
type delivery struct {
	link                         *Link
	local, remote                transfer.Folder
	delivered, waiting, archived int
}

// Deliver sends the export folder's files to Sales Audit, and archives those that
// it has consumed.
func (l *Link) Deliver(ctx context.Context) (summary string, err error) {
	err = l.Alone(ctx, "rtlog deliver", func(ctx context.Context) error {
		local, err := l.OpenOwn(ctx, l.Dir)
		if err != nil {
			return err
		}
		defer local.Close()
		names, err := listRTLogs(local)
		if err != nil || len(names) == 0 {
			summary = "nothing to deliver"
			return err
		}
		remote, err := l.Open(ctx, l.Destination)
		if err != nil {
			return err
		}
		defer remote.Close()
		d := &delivery{link: l, local: local, remote: remote}
		err = d.advanceAll(ctx, names)
		summary = fmt.Sprintf("%d delivered, %d waiting to be consumed, %d archived", d.delivered, d.waiting, d.archived)
		return err
	})
	return summary, err
}

func listRTLogs(folder transfer.Folder) ([]string, error) {
	entries, err := folder.List()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, fileNamePrefix) {
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

// advanceAll goes in order and stops at a failure, so that no DCLOSE overtakes its day's other files.
func (d *delivery) advanceAll(ctx context.Context, names []string) error {
	atDestination, err := listRTLogs(d.remote)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := d.advance(ctx, name, slices.Contains(atDestination, name)); err != nil {
			return fmt.Errorf("%s cannot be taken to Sales Audit: %w", name, err)
		}
	}
	return pgx.BeginFunc(ctx, d.link.Pool, func(tx pgx.Tx) error { return notConsumedCheck.Run(ctx, tx, d.link.ConsumeWithin) })
}

// advance takes a file as far as it can go. Each step may be repeated after a crash.
func (d *delivery) advance(ctx context.Context, name string, atDestination bool) error {
	var state string
	var since time.Time
	err := d.link.Pool.QueryRow(ctx, "select state, since from rtlog.delivery where name = $1", name).Scan(&state, &since)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	switch {
	case state == stateUnsent:
		if err := d.stage(ctx, name); err != nil {
			return err
		}
		return d.reveal(ctx, name)
	case state == stateStaged:
		return d.reveal(ctx, name)
	case state == stateDelivered && atDestination:
		d.waiting++
		if d.link.ConsumeWithin > 0 && time.Since(since) > d.link.ConsumeWithin {
			jobs.NoteTrouble(ctx, "Sales Audit has not consumed "+name+" in time")
		}
		return nil
	default:
		return d.archive(ctx, name)
	}
}

func (d *delivery) stage(ctx context.Context, name string) error {
	err := transfer.Stage(d.remote, name, func(to io.Writer) error { return d.local.Get(name, to) })
	if err != nil {
		return err
	}
	return d.saveState(ctx, name, stateStaged)
}

func (d *delivery) reveal(ctx context.Context, name string) error {
	if err := transfer.Reveal(d.remote, name); err != nil {
		return err
	}
	d.delivered++
	return d.saveState(ctx, name, stateDelivered)
}

func (d *delivery) archive(ctx context.Context, name string) error {
	if err := d.saveState(ctx, name, stateConsumed); err != nil {
		return err
	}
	d.archived++
	return d.local.Rename(name, "archive/"+name)
}

func (d *delivery) saveState(ctx context.Context, name, state string) error {
	return pgx.BeginFunc(ctx, d.link.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			insert into rtlog.delivery values ($1, $2, now())
			on conflict (name) do update set state = $2, since = now()`, name, state)
		if err != nil || state != stateConsumed {
			return err
		}
		return notConsumedCheck.Run(ctx, tx, d.link.ConsumeWithin)
	})
}
