package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/store/importlog"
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
	// NextRun is zero if importing is off.
	NextRun time.Time `json:"next_run,omitzero"`
}

// Reason is one sentence of a verdict, and what it is about.
type Reason struct {
	Text     string `json:"text"`
	ImportID int32  `json:"import_id,omitempty"`
	Job      string `json:"job,omitempty"`
}

// Overview judges the imports of the Window, and whatever is still held.
func (s *Service) Overview(ctx context.Context) (*Overview, error) {
	v := &Overview{Reasons: []Reason{}, Queue: []inbox.Arrival{}}
	now := time.Now().In(s.Zone)
	imports, err := importlog.LastNight(ctx, s.Pool, now.Add(-s.Window))
	if err != nil {
		return nil, err
	}
	if v.Nights, err = importlog.Nights(ctx, s.Pool, now, 30); err != nil {
		return nil, err
	}
	all, err := jobs.List(ctx, s.Pool)
	if err != nil {
		return nil, err
	}
	for n, i := range imports {
		if text := trouble(i, imports[n+1:]); text != "" {
			v.Reasons = append(v.Reasons, Reason{Text: i.Bundle + " " + text, ImportID: i.ID})
		}
	}
	for _, job := range all {
		if job.Name == inbox.JobName {
			v.NextRun = job.NextRun
		}
		if job.LastRun != nil && job.LastRun.Status == jobs.Failed {
			v.Reasons = append(v.Reasons, Reason{Text: fmt.Sprintf("The job %s failed: %.200s", job.Name, job.LastRun.Message), Job: job.Name})
		}
	}
	queue, err := s.Inbox.Queue(ctx)
	if err != nil {
		v.Reasons = append(v.Reasons, Reason{Text: "The inbox cannot be read: " + err.Error()})
	}
	coming := slices.ContainsFunc(imports, func(i *dimp.Result) bool { return i.Status == dimp.Running })
	for _, a := range queue {
		if v.Queue = append(v.Queue, a); a.Stalled {
			v.Reasons = append(v.Reasons, Reason{Text: fmt.Sprintf("%s in the inbox is %s. Ask head office to send it again.", a.Name, a.State)})
		}
		coming = coming || a.State != inbox.NoBundle
	}
	switch {
	case len(v.Reasons) > 0:
		v.Verdict = NeedsAttention
	case coming:
		v.Verdict = NotInYet
	case len(imports) == 0:
		v.Verdict = NothingArrived
	default:
		v.Verdict = AllIn
	}
	return v, nil
}

// trouble says what an import leaves to be done, unless a later one has made up for it.
func trouble(i *dimp.Result, later []*dimp.Result) string {
	sentAgain := func(f *dimp.File) bool {
		return slices.ContainsFunc(later, func(l *dimp.Result) bool {
			return slices.ContainsFunc(l.Files, func(again *dimp.File) bool {
				return again.Status == dimp.Processed && again.Type == f.Type && (again.Name == f.Name || again.FillType == "KillAndFill")
			})
		})
	}
	missing := slices.ContainsFunc(i.Files, func(f *dimp.File) bool {
		return f.Status != dimp.Processed && f.Status != dimp.Skipped && !sentAgain(f)
	})
	if len(i.Files) == 0 {
		missing = !slices.ContainsFunc(later, func(l *dimp.Result) bool { return l.Bundle == i.Bundle })
	}
	switch {
	case i.Has(dimp.Held):
		return "looks wrong, and is held. Approve or discard it."
	case i.Waits():
		return "waits behind a held bundle."
	case !missing:
		return ""
	}
	return map[dimp.Status]string{
		dimp.Failed: "failed. The tills lack some or all of it.", dimp.Partial: "is in, but some of its records were rejected.",
		dimp.Undone: "was undone, and nothing has come in its place.", dimp.Discarded: "was discarded, and nothing has come in its place.",
	}[i.Status]
}
