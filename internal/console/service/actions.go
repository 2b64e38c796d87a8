package service

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
)

const maxReason = 500

// Actions are what can be done to an import. Each takes the database's URL and the import's ID.
var Actions = map[string]func(context.Context, string, int32, dimp.Options) (*dimp.Result, error){
	"approve":   dimp.Approve,
	"discard":   dimp.Discard,
	"undo":      dimp.Undo,
	"reprocess": dimp.Reprocess,
}

// Act starts one of the Actions. An approval discards the files named in without.
// The person and the reason in ctx go on the record.
func (s *Service) Act(ctx context.Context, action string, id int32, force bool, without []string) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	}
	act := Actions[action]
	if act == nil {
		return nil, fail(ErrNotFound, "an import cannot be told to %s", action)
	}
	if utf8.RuneCountInString(audit.Reason(ctx)) > maxReason {
		return nil, fail(ErrInvalid, "a reason can have at most %d characters", maxReason)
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
	return s.start(ctx, fmt.Sprint(action, " import ", id), "", work)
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
