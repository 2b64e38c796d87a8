// Package alarm tells people what needs them: in the log, and through a webhook.
// An alarm is stored before it is sent, so that no outage loses it.
package alarm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/retry"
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
	// Lasting marks a trouble that goes on. Raised again after the Bell's Repeat, it is sent again.
	Lasting bool `json:"-"`
}

// Bell raises and sends alarms.
type Bell struct {
	Pool             *pgxpool.Pool
	Log              *slog.Logger
	Webhook, StoreID string
	// Format is one of Formats. Empty is the first.
	Format string
	// Repeat is how long a Lasting alarm stays quiet. With 0 it is not repeated.
	Repeat time.Duration
}

const (
	keptFor  = 400 * 24 * time.Hour // how long an alarm is stored
	triedFor = 7 * 24 * time.Hour   // how long the webhook is tried
)

var webhookRetry = retry.Policy{First: time.Second, Longest: 10 * time.Minute, Growth: retry.Doubling}

// Raise raises an alarm, unless it has been raised already. If it cannot be
// stored it is still logged.
func (b *Bell) Raise(ctx context.Context, a Alarm) {
	isRepeat, err := b.store(ctx, a)
	if !isRepeat && ctx.Err() == nil {
		b.log(a, err)
	}
}

// store stores an alarm, unless one of its kind and subject is too recent.
func (b *Bell) store(ctx context.Context, a Alarm) (isRepeat bool, _ error) {
	err := pgx.BeginFunc(ctx, b.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock($1)", database.AlarmLock); err != nil {
			return err
		}
		// An alarm from the future, raised while the clock was wrong, silences nothing.
		tag, err := tx.Exec(ctx, `
			insert into dimp.alarm (key, kind, message, import_id, next_attempt)
			select $1, $2, $3, nullif($4, 0), case when $5 then now() end
			where not exists (
				select from dimp.alarm
				where key = $1 and raised_at > now() - $6::interval and raised_at < now() + '1min')`,
			database.Text(a.Kind+" "+a.Subject), a.Kind, database.Text(a.Message), a.ImportID, b.Webhook != "",
			b.quietFor(a.Lasting))
		if err != nil {
			return err
		}
		isRepeat = tag.RowsAffected() == 0
		return nil
	})
	return isRepeat, err
}

// quietFor returns how long an alarm keeps another with the same cause from being raised.
func (b *Bell) quietFor(lasting bool) time.Duration {
	if lasting && b.Repeat > 0 {
		return b.Repeat
	}
	return keptFor
}

func (b *Bell) log(a Alarm, storeErr error) {
	log := b.Log.With("kind", a.Kind, "message", a.Message)
	if a.ImportID != 0 {
		log = log.With("import", a.ImportID)
	}
	if storeErr != nil {
		log = log.With("not_stored", storeErr)
	}
	log.Error("alarm")
}

// RaiseUnstored raises an alarm without the database, for when that is what has failed. It reports whether
// the webhook, if there is one, has taken the alarm.
func (b *Bell) RaiseUnstored(ctx context.Context, a Alarm) bool {
	a.RaisedAt = time.Now()
	b.log(a, nil)
	return b.Webhook == "" || b.post(ctx, a) == nil
}

// Send posts the alarms that are due, until the webhook fails. Each is tried for a week.
func (b *Bell) Send(ctx context.Context) error {
	if b.Webhook == "" {
		return nil
	}
	for {
		var sent bool
		err := pgx.BeginFunc(ctx, b.Pool, func(tx pgx.Tx) (err error) {
			sent, err = b.sendNext(ctx, tx)
			return err
		})
		if err != nil || !sent {
			return err
		}
	}
}

// sendNext posts the oldest alarm that is due. It reports false if there is none, or the webhook has failed.
func (b *Bell) sendNext(ctx context.Context, tx pgx.Tx) (sent bool, _ error) {
	var a Alarm
	var attempts int
	err := tx.QueryRow(ctx, `
		select id, kind, message, coalesce(import_id, 0), raised_at, attempts
		from dimp.alarm
		where next_attempt <= now()
		order by id limit 1
		for update skip locked`).Scan(&a.ID, &a.Kind, &a.Message, &a.ImportID, &a.RaisedAt, &attempts)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	postErr := b.post(ctx, a)
	if postErr != nil && ctx.Err() == nil {
		b.Log.Warn("the webhook did not take an alarm; it will be tried again", "alarm", a.ID, "error", postErr)
	}
	sent = postErr == nil
	delay := webhookRetry.Delay(retry.Streak{Failures: attempts + 1})
	_, err = tx.Exec(ctx, `
		with expired as (
			delete from dimp.alarm where raised_at < now() - $3::interval and id <> $1
		)
		update dimp.alarm
		set attempts = attempts + 1,
			next_attempt = case when not $2 and raised_at > now() - $4::interval then now() + $5::interval end
		where id = $1`, a.ID, sent, keptFor, triedFor, delay)
	return sent, err
}

// Test posts an alarm that is not stored, and means nothing.
func (b *Bell) Test(ctx context.Context) error {
	return b.post(ctx, Alarm{Kind: "test", Message: "this is a test alarm, and nothing is wrong", RaisedAt: time.Now()})
}

func (b *Bell) post(ctx context.Context, a Alarm) error {
	a.StoreID = b.StoreID
	a.Host, _ = os.Hostname()
	a.Text = fmt.Sprintf("dimp on %s: %s", a.Host, a.Message)
	body, err := a.bodyIn(b.Format)
	if err != nil {
		return err
	}
	_, err = webhook.Post(ctx, b.Webhook, body)
	return err
}
