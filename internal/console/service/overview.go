package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
)

// The verdicts.
const (
	AllIn          = "all_in"
	NeedsAttention = "needs_attention"
	NothingArrived = "nothing_arrived"
	NotInYet       = "not_in_yet"
)

// Overview says whether last night worked.
type Overview struct {
	Verdict string            `json:"verdict" enum:"all_in,needs_attention,nothing_arrived,not_in_yet"`
	Reasons []Reason          `json:"reasons"`
	Nights  []importlog.Night `json:"nights"`
	Queue   []inbox.Arrival   `json:"queue"`
	// Acknowledged counts the problems that are off the list although their cause is still there.
	Acknowledged int `json:"acknowledged"`
	// NextRun is zero if importing is off.
	NextRun time.Time `json:"next_run,omitzero"`
}

// Reason is one open problem, as a sentence of a verdict.
type Reason struct {
	Text     string `json:"text"`
	ImportID int32  `json:"import_id,omitempty"`
	Job      string `json:"job,omitempty"`

	ProblemID int64  `json:"problem_id"`
	Advice    string `json:"advice"`
	Page      string `json:"page,omitempty"`
}

// Problems returns the open problems, and the inbox's queue. It first looks for
// those that no event tells of, so that what it returns is true now.
func (s *Service) Problems(ctx context.Context) ([]problems.Problem, []inbox.Arrival, error) {
	queue, err := s.Inbox.Survey(ctx)
	if err != nil && !errors.Is(err, inbox.ErrUnreadable) {
		return nil, nil, err
	}
	if err := lack.LookForDead(ctx, s.Pool); err != nil {
		return nil, nil, err
	}
	open, err := problems.List(ctx, s.Pool)
	return open, queue, err
}

// Overview gives the verdict of the open problems or, with none, of the imports of the Window.
func (s *Service) Overview(ctx context.Context) (*Overview, error) {
	const nightsShown = 30
	now := s.Now().In(s.Zone)
	// The imports are read first: one that ends meanwhile then counts as running, and not as free of problems.
	imports, err := importlog.LastNight(ctx, s.Pool, now.Add(-s.Window))
	if err != nil {
		return nil, err
	}
	open, queue, err := s.Problems(ctx)
	if err != nil {
		return nil, err
	}
	nights, err := importlog.Nights(ctx, s.Pool, now, nightsShown)
	if err != nil {
		return nil, err
	}
	importJob, err := jobs.Get(ctx, s.Pool, inbox.JobName)
	if err != nil && !errors.Is(err, jobs.ErrNoJob) {
		return nil, err
	}
	overview := &Overview{
		Verdict: verdictOf(open, imports, queue),
		Reasons: []Reason{},
		Nights:  nights,
		Queue:   append([]inbox.Arrival{}, queue...),
		NextRun: importJob.NextRun,
	}
	for _, p := range open {
		overview.Reasons = append(overview.Reasons, reasonOf(p))
	}
	overview.Acknowledged, err = problems.CountAcknowledged(ctx, s.Pool)
	return overview, err
}

func reasonOf(p problems.Problem) Reason {
	reason := Reason{Text: p.Message, ImportID: p.ImportID, ProblemID: p.ID, Advice: p.Advice, Page: p.Page}
	if p.Kind == problems.JobFailed {
		reason.Job = p.Subject
	}
	return reason
}

func verdictOf(open []problems.Problem, imports []*dimp.Result, queue []inbox.Arrival) string {
	// Silence has a verdict of its own.
	needsAttention := slices.ContainsFunc(open, func(p problems.Problem) bool { return p.Kind != problems.Silence })
	importRuns := slices.ContainsFunc(imports, func(i *dimp.Result) bool { return i.Status == dimp.Running })
	bundleWaits := slices.ContainsFunc(queue, func(a inbox.Arrival) bool { return a.State != inbox.NoBundle && !a.Stalled })
	switch {
	case needsAttention:
		return NeedsAttention
	case importRuns || bundleWaits:
		return NotInYet
	case len(imports) == 0 || len(open) > 0:
		return NothingArrived
	}
	return AllIn
}
