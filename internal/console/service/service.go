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
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/links/rtlog"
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
	RTLog   *rtlog.Link
	FBDI    *fbdi.Link
	BDI     *bdi.Link
	RFID    *rfid.Link
	RIB     *rib.Link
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

var fail = links.Refuse

// Page is a part of a list.
type Page struct{ Limit, Offset int }

// Cut returns the page's part of a whole list.
func Cut[T any](all []T, p Page) []T {
	return all[min(p.Offset, len(all)):min(p.Offset+p.Limit, len(all))]
}

// Imports returns the imports whose bundle has a text in its name, the newest first.
func (s *Service) Imports(ctx context.Context, name string, p Page) ([]*dimp.Result, error) {
	return importlog.FindImports(ctx, s.Pool, name, p.Limit, p.Offset)
}

// Import returns one import.
func (s *Service) Import(ctx context.Context, id int32) (*dimp.Result, error) {
	result, err := importlog.ImportByID(ctx, s.Pool, id)
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, fail(ErrNotFound, "there is no import %d", id)
	}
	return result, err
}

// Actions are what can be done to an import.
var Actions = map[string]func(context.Context, string, int32, dimp.Options) (*dimp.Result, error){
	"approve": dimp.Approve, "discard": dimp.Discard, "undo": dimp.Undo, "reprocess": dimp.Reprocess,
}

// Act starts one of the Actions. An approval discards the files named in without.
func (s *Service) Act(ctx context.Context, action string, id int32, force bool, without []string) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	} else if Actions[action] == nil {
		return nil, fail(ErrNotFound, "an import cannot be told to %s", action)
	}
	return s.start(fmt.Sprint(action, " import ", id), "", func(ctx context.Context, options dimp.Options, t *Outcome) (err error) {
		options.Force, options.Without = force, without
		if t.Result, err = Actions[action](ctx, s.URL, id, options); err == nil {
			err = s.Changed(ctx)
		}
		return err
	})
}

// HeldPlan starts working out what approving an import would do.
func (s *Service) HeldPlan(ctx context.Context, id int32) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	}
	return s.remembered(ctx, fmt.Sprint("plan import ", id), func(ctx context.Context, options dimp.Options, t *Outcome) (err error) {
		t.Preview, err = dimp.PlanHeld(ctx, s.URL, id, options)
		return err
	})
}

// IsPersonal reports whether a file holds data that a reader may not see.
func IsPersonal(f *dimp.File) bool { return dto.Type(f.Type).IsPersonal() }
