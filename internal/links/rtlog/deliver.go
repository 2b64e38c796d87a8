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

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/transfer"
)

// Deliver sends the export folder's files to Sales Audit, and archives those that
// it has consumed.
func (l *Link) Deliver(ctx context.Context) (summary string, _ error) {
	err := l.Alone(ctx, "rtlog deliver", func(ctx context.Context) error {
		local, err := l.OpenOwn(ctx, l.Dir)
		if err != nil {
			return err
		}
		defer local.Close()
		entries, err := local.List()
		if entries = slices.DeleteFunc(entries, func(e transfer.Entry) bool { return !strings.HasPrefix(e.Name, "RTLOG_") }); err != nil || len(entries) == 0 {
			summary = "nothing to deliver"
			return err
		}
		remote, err := l.Open(ctx, l.Destination)
		if err != nil {
			return err
		}
		defer remote.Close()
		there, err := remote.List()
		counts := map[string]int{}
		// In order, and no further after a failure, so that no DCLOSE overtakes its day.
		for i := 0; i < len(entries) && err == nil; i++ {
			name, outcome := entries[i].Name, ""
			if outcome, err = l.advance(ctx, local, remote, name, slices.ContainsFunc(there, func(e transfer.Entry) bool { return e.Name == name })); err != nil {
				err = fmt.Errorf("%s cannot be taken to Sales Audit: %w", name, err)
			}
			counts[outcome]++
		}
		summary = fmt.Sprintf("%d delivered, %d waiting to be consumed, %d archived", counts["delivered"], counts["waiting"], counts["archived"])
		return err
	})
	return summary, err
}

// advance takes a file as far as it can go, and says what became of it.
func (l *Link) advance(ctx context.Context, local, remote transfer.Folder, name string, isThere bool) (string, error) {
	var state string
	var since time.Time
	if err := l.Pool.QueryRow(ctx, "select state, since from rtlog.delivery where name = $1", name).Scan(&state, &since); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return "", err
	}
	record := func(state string) error {
		return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "insert into rtlog.delivery values ($1, $2, now()) on conflict (name) do update set state = $2, since = now()", name, state)
			return err
		})
	}
	switch {
	case state == "":
		if err := transfer.Stage(remote, name, func(to io.Writer) error { return local.Get(name, to) }); err != nil {
			return "", err
		}
		if err := record("staged"); err != nil {
			return "", err
		}
		fallthrough
	case state == "staged":
		if err := transfer.Reveal(remote, name); err != nil {
			return "", err
		}
		return "delivered", record("delivered")
	case state == "delivered" && isThere:
		if waited := time.Since(since); l.ConsumeWithin > 0 && waited > l.ConsumeWithin {
			l.Bell.Raise(ctx, alarm.Alarm{Kind: "rtlog_not_consumed", Lasting: true,
				Message: fmt.Sprintf("Sales Audit has not consumed %s after %s; check that its import runs", name, waited.Round(time.Second))})
		}
		return "waiting", nil
	}
	if err := record("consumed"); err != nil {
		return "", err
	}
	return "archived", local.Rename(name, "archive/"+name)
}
