// Package service is what the console's pages and the API both do.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/importlog"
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
	Fleet   fleet.Config
	Log     *slog.Logger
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

// Imports returns the imports whose bundle has a text in its name, the newest first.
func (s *Service) Imports(ctx context.Context, name string, page Page) ([]*dimp.Result, error) {
	return importlog.FindImports(ctx, s.Pool, name, page.Limit, page.Offset)
}

// Import returns one import.
func (s *Service) Import(ctx context.Context, id int32) (*dimp.Result, error) {
	result, err := importlog.ImportByID(ctx, s.Pool, id)
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, fail(ErrNotFound, "there is no import %d", id)
	}
	return result, err
}

// Actions are what can be done to an import. Each takes the database's URL and the import's ID.
var Actions = map[string]func(context.Context, string, int32, dimp.Options) (*dimp.Result, error){
	"approve":   dimp.Approve,
	"discard":   dimp.Discard,
	"undo":      dimp.Undo,
	"reprocess": dimp.Reprocess,
}

// Act starts one of the Actions. An approval discards the files named in without.
func (s *Service) Act(ctx context.Context, action string, id int32, force bool, without []string) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	}
	act := Actions[action]
	if act == nil {
		return nil, fail(ErrNotFound, "an import cannot be told to %s", action)
	}
	work := func(ctx context.Context, options dimp.Options, outcome *Outcome) (err error) {
		options.Force = force
		options.Without = without
		outcome.Result, err = act(ctx, s.URL, id, options)
		if err != nil {
			return err
		}
		return s.Changed(ctx)
	}
	return s.start(fmt.Sprint(action, " import ", id), "", work)
}

// HeldPlan starts working out what approving an import would do.
func (s *Service) HeldPlan(ctx context.Context, id int32) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	}
	work := func(ctx context.Context, options dimp.Options, outcome *Outcome) (err error) {
		outcome.Preview, err = dimp.PlanHeld(ctx, s.URL, id, options)
		return err
	}
	return s.remembered(ctx, fmt.Sprint("plan import ", id), work)
}

// IsPersonal reports whether a file holds data that a reader may not see.
func IsPersonal(f *dimp.File) bool { return dto.Type(f.Type).IsPersonal() }
