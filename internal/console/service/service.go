// Package service is what the console's pages and the API both do.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/erase"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/paging"
)

// Service carries out what a person asks of one store.
type Service struct {
	// Life ends when the server stops. Work that outlasts its request ends with it.
	Life    context.Context
	URL     string
	Pool    *pgxpool.Pool
	Options dimp.Options
	Zone    *time.Location
	Inbox   *inbox.Inbox
	Backups *erase.Backups
	Fleet   fleet.Config
	Log     *slog.Logger
	// Now is the clock.
	Now func() time.Time
	// Window is how far back "last night" reaches.
	Window    time.Duration
	MaxUpload int64
	// Changed is called after an action that may have ended a hold.
	Changed func(context.Context) error

	mutex     sync.Mutex
	tasks     []*Task
	working   sync.WaitGroup
	uploading sync.Mutex
}

// Kinds of error that are the caller's, and not the server's.
var (
	ErrNotFound  = links.ErrNotFound
	ErrInvalid   = links.ErrInvalid
	ErrTooLarge  = errors.New("too large")
	ErrBusy      = errors.New("busy")
	ErrForbidden = errors.New("forbidden")
)

// fail returns an error of one of those kinds, with a message of its own.
var fail = links.Refuse

// Page is a part of a list.
type Page = paging.Page

// Cut returns a page's part of a whole list.
func Cut[T any](entries []T, page Page) []T { return paging.Cut(entries, page) }
