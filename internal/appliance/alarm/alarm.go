// Package alarm tells people what needs them: in the log, and through a webhook.
// An alarm is stored before it is sent, so that no outage loses it.
package alarm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/webhook"
)

// Alarm is the JSON that the webhook gets.
type Alarm struct {
	// ID lets a receiver drop an alarm that it gets twice.
	ID       int64     `json:"id"`
	Kind     string    `json:"kind"`
	Message  string    `json:"message"`
	ImportID int32     `json:"import_id,omitempty"`
	RaisedAt time.Time `json:"raised_at"`
	StoreID  string    `json:"store_id,omitempty"`
	Host     string    `json:"host"`
	// Text is the message with its sender, for chat services that show only that.
	Text string `json:"text"`

	// Subject tells alarms of one Kind apart.
	Subject string `json:"-"`
	// Lasting has the alarm repeated, for as long as it is raised again.
	Lasting bool `json:"-"`
}

// Bell raises and sends alarms.
type Bell struct {
	Pool             *pgxpool.Pool
	Log              *slog.Logger
	Webhook, StoreID string
	Repeat           time.Duration
}

const keptFor = 400 * 24 * time.Hour

// Raise raises an alarm, unless it has been raised already. If it cannot be
// stored it is still logged.
func (b *Bell) Raise(ctx context.Context, a Alarm) {
	quiet := keptFor
	if a.Lasting && b.Repeat > 0 {
		quiet = b.Repeat
	}
	key, fresh := text(a.Kind+" "+a.Subject), true
	err := pgx.BeginFunc(ctx, b.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock($1)", database.AlarmLock); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			insert into dimp.alarm (key, kind, message, import_id, next_attempt) select $1, $2, $3, nullif($4, 0), case when $5 then now() end
			where not exists (select from dimp.alarm where key = $1 and raised_at > now() - $6::interval and raised_at < now() + '1min')`,
			key, a.Kind, text(a.Message), a.ImportID, b.Webhook != "", quiet)
		fresh = err != nil || tag.RowsAffected() > 0
		return err
	})
	if fresh && ctx.Err() == nil {
		b.log(a, err)
	}
}

func text(s string) string { return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "?") }

func (b *Bell) log(a Alarm, unstored error) {
	log := b.Log.With("kind", a.Kind, "message", a.Message)
	if a.ImportID != 0 {
		log = log.With("import", a.ImportID)
	}
	if unstored != nil {
		log = log.With("not_stored", unstored)
	}
	log.Error("alarm")
}

// RaiseUnstored is for when the database itself is the matter. It reports whether
// the webhook, if there is one, has taken the alarm.
func (b *Bell) RaiseUnstored(ctx context.Context, a Alarm) bool {
	a.RaisedAt = time.Now()
	b.log(a, nil)
	return b.Webhook == "" || b.post(ctx, a) == nil
}

// Send posts the alarms that are due, until the webhook fails. Each is tried for a week.
func (b *Bell) Send(ctx context.Context) (err error) {
	for sent := b.Webhook != ""; sent && err == nil; {
		err = pgx.BeginFunc(ctx, b.Pool, func(tx pgx.Tx) error {
			var a Alarm
			err := tx.QueryRow(ctx, `
				select id, kind, message, coalesce(import_id, 0), raised_at from dimp.alarm where next_attempt <= now()
				order by id limit 1 for update skip locked`).Scan(&a.ID, &a.Kind, &a.Message, &a.ImportID, &a.RaisedAt)
			if sent = false; errors.Is(err, pgx.ErrNoRows) {
				return nil
			} else if err != nil {
				return err
			}
			failure := b.post(ctx, a)
			if sent = failure == nil; !sent && ctx.Err() == nil {
				b.Log.Warn("the webhook did not take an alarm; it will be tried again", "alarm", a.ID, "error", failure)
			}
			_, err = tx.Exec(ctx, `
				with old as (delete from dimp.alarm where raised_at < now() - $3::interval and id <> $1)
				update dimp.alarm set attempts = attempts + 1, next_attempt = case when not $2 and raised_at > now() - interval '7 days'
					then now() + least(interval '1s' * 2 ^ least(attempts, 10), '10min') end
				where id = $1`, a.ID, sent, keptFor)
			return err
		})
	}
	return err
}

func (b *Bell) post(ctx context.Context, a Alarm) error {
	a.StoreID = b.StoreID
	a.Host, _ = os.Hostname()
	a.Text = fmt.Sprintf("dimp on %s: %s", a.Host, a.Message)
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	_, err = webhook.Post(ctx, b.Webhook, body)
	return err
}
