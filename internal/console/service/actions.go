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

// Choices adjust an action. They mean what the fields of dimp.Options do.
type Choices struct {
	Force     bool
	Without   []string
	UndoFiles []string
	UndoItem  string
}

func (c Choices) applyTo(options dimp.Options) dimp.Options {
	options.Force = c.Force
	options.Without = c.Without
	options.UndoFiles = c.UndoFiles
	options.UndoItem = c.UndoItem
	return options
}

// title is that of a task. It tells the undos of different parts apart, since tasks with one title are one.
func (c Choices) title(action string, id int32) string {
	title := fmt.Sprint(action, " import ", id)
	for _, name := range c.UndoFiles {
		title += fmt.Sprintf(", file %q", name)
	}
	if c.UndoItem != "" {
		title += fmt.Sprintf(", item %q", c.UndoItem)
	}
	return title
}

// Act starts one of the Actions.
// The person and the reason in ctx go on the record.
func (s *Service) Act(ctx context.Context, action string, id int32, choices Choices) (*Task, error) {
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
		outcome.Result, err = act(ctx, s.URL, id, choices.applyTo(options))
		if err != nil {
			return err
		}
		return s.Changed(ctx)
	}
	return s.start(ctx, choices.title(action, id), "", work)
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

// UndoPlan starts working out what undoing an import would do.
func (s *Service) UndoPlan(ctx context.Context, id int32, choices Choices) (*Task, error) {
	if _, err := s.Import(ctx, id); err != nil {
		return nil, err
	}
	work := func(ctx context.Context, options dimp.Options, outcome *Outcome) (err error) {
		outcome.Preview, err = dimp.PlanUndo(ctx, s.URL, id, choices.applyTo(options))
		return err
	}
	return s.remembered(ctx, choices.title("plan the undo of", id), work)
}
