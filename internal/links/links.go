// Package links says what a Link is, and holds what the links have in common. Each
// link is a package below this one, and package all lists them.
package links

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// Env is a link's surroundings.
type Env struct {
	Pool *pgxpool.Pool
	Log  *slog.Logger
	Bell *alarm.Bell
	// Runner runs all jobs. It has them once every link has been set up.
	Runner   *jobs.Runner
	Zone     *time.Location
	DataDir  string
	StoreID  string
	Transfer transfer.Options
	// ToInbox gives the importer a bundle.
	ToInbox func(name string, write func(io.Writer) error) error
}

// Kinds of error that are the caller's, and not the server's. The API answers them
// with 404, 400 and 409. Refuse makes one.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid")
	ErrConflict = errors.New("conflict")
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error with a message of its own, in which errors.Is finds kind.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Lock takes the lock that Alone takes for a name, and holds it until the transaction ends.
func Lock(ctx context.Context, tx pgx.Tx, name string) error {
	_, err := tx.Exec(ctx, "select pg_advisory_xact_lock($1, hashtext($2))", database.LinkLock, name)
	return err
}

// Open opens a folder that may be on another machine. It must exist.
func (e Env) Open(ctx context.Context, location string) (transfer.Folder, error) {
	return transfer.Open(ctx, location, e.Transfer)
}

// OpenOwn is Open that creates a local folder if need be.
func (e Env) OpenOwn(ctx context.Context, location string) (transfer.Folder, error) {
	if !strings.Contains(location, "://") {
		if err := files.MakeDir(location); err != nil {
			return nil, err
		}
	}
	return e.Open(ctx, location)
}

// Alone runs work under a lock that is shared by all processes on the database.
// If the lock is lost, work's context ends.
func (e Env) Alone(ctx context.Context, name string, work func(context.Context) error) error {
	pooled, err := e.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack() // so that work has the whole pool, and closing frees the lock
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "select pg_advisory_lock($1, hashtext($2))", database.LinkLock, name); err != nil {
		return err
	}
	workCtx, stop := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		_, _ = conn.WaitForNotification(workCtx) // none comes, so this ends with the connection
		stop()
	}()
	defer func() {
		stop()
		<-watched
	}()
	return work(workCtx)
}
