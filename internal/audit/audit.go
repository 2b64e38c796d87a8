// Package audit records who decided something, when and why.
//
// The person and the reason travel in the context, from the command or the
// request that knows them to the transaction that carries the decision out.
package audit

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
)

// Decision is one thing that a person has had dimp do.
type Decision struct {
	// Action is a verb, such as "approve".
	Action string    `json:"action"`
	Person string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

type (
	personKey struct{}
	reasonKey struct{}
)

// By returns a context whose decisions are those of a person.
func By(ctx context.Context, person string) context.Context {
	return context.WithValue(ctx, personKey{}, person)
}

// Because returns a context whose decisions have a reason.
func Because(ctx context.Context, reason string) context.Context {
	return context.WithValue(ctx, reasonKey{}, reason)
}

// Person returns whom a context acts for. Without By, that is the user who runs this process.
func Person(ctx context.Context) string {
	if person, known := ctx.Value(personKey{}).(string); known {
		return person
	}
	account := fmt.Sprint(os.Getuid())
	if current, err := user.Current(); err == nil {
		account = current.Username
	}
	if sudoer := os.Getenv("SUDO_USER"); sudoer != "" && sudoer != account {
		return fmt.Sprintf("user %s, as %s", sudoer, account)
	}
	return "user " + account
}

// Reason returns what Because was given, or "".
func Reason(ctx context.Context) string {
	reason, _ := ctx.Value(reasonKey{}).(string)
	return reason
}

// Subject names what a decision is about, such as import 7.
func Subject[ID int32 | int64](kind string, id ID) string { return fmt.Sprint(kind, " ", id) }

// Record notes a decision of the context's person. Call it in the transaction that carries the decision out.
func Record(ctx context.Context, db database.Session, subject, action string) error {
	_, err := db.Exec(ctx, "insert into dimp.decision (subject, action, person, reason) values ($1, $2, $3, $4)",
		subject, action, database.Text(Person(ctx)), database.Text(Reason(ctx)))
	return err
}

// Decisions returns those about a subject, the oldest first.
func Decisions(ctx context.Context, db database.Session, subject string) ([]Decision, error) {
	rows, _ := db.Query(ctx, "select action, person, reason, decided_at from dimp.decision where subject = $1 order by id", subject)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Decision])
}
