package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/dto"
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
	const nightsShown = 30
	now := s.Now().In(s.Zone)
	imports, err := importlog.LastNight(ctx, s.Pool, now.Add(-s.Window))
	if err != nil {
		return nil, err
	}
	nights, err := importlog.Nights(ctx, s.Pool, now, nightsShown)
	if err != nil {
		return nil, err
	}
	allJobs, err := jobs.List(ctx, s.Pool)
	if err != nil {
		return nil, err
	}
	queue, queueErr := s.Inbox.Queue(ctx)

	overview := &Overview{Reasons: []Reason{}, Nights: nights, Queue: []inbox.Arrival{}}
	overview.addImports(imports)
	overview.addJobs(allJobs)
	if queueErr != nil {
		overview.Reasons = append(overview.Reasons, Reason{Text: "The inbox cannot be read: " + queueErr.Error()})
	}
	overview.addQueue(queue)
	overview.Verdict = overview.judge(imports)
	return overview, nil
}

// addImports takes the imports in their order, the oldest first.
func (o *Overview) addImports(imports []*dimp.Result) {
	for n, i := range imports {
		if problem := problemOf(i, imports[n+1:]); problem != "" {
			o.Reasons = append(o.Reasons, Reason{Text: i.Bundle + " " + problem, ImportID: i.ID})
		}
	}
}

func (o *Overview) addJobs(all []jobs.State) {
	for _, job := range all {
		if job.Name == inbox.JobName {
			o.NextRun = job.NextRun
		}
		if job.LastRun != nil && job.LastRun.Status == jobs.Failed {
			text := fmt.Sprintf("The job %s failed: %.200s", job.Name, job.LastRun.Message)
			o.Reasons = append(o.Reasons, Reason{Text: text, Job: job.Name})
		}
	}
}

func (o *Overview) addQueue(queue []inbox.Arrival) {
	for _, arrival := range queue {
		o.Queue = append(o.Queue, arrival)
		if arrival.Stalled {
			text := fmt.Sprintf("%s in the inbox is %s. Ask head office to send it again.", arrival.Name, arrival.State)
			o.Reasons = append(o.Reasons, Reason{Text: text})
		}
	}
}

// judge returns the verdict, once the reasons and the queue have been added.
func (o *Overview) judge(imports []*dimp.Result) string {
	importRuns := slices.ContainsFunc(imports, func(i *dimp.Result) bool { return i.Status == dimp.Running })
	bundleWaits := slices.ContainsFunc(o.Queue, func(a inbox.Arrival) bool { return a.State != inbox.NoBundle })
	switch {
	case len(o.Reasons) > 0:
		return NeedsAttention
	case importRuns || bundleWaits:
		return NotInYet
	case len(imports) == 0:
		return NothingArrived
	}
	return AllIn
}

// problemOf says what an import leaves to be done, as the rest of a sentence that starts
// with its bundle's name. It returns "" if there is nothing, or later imports have made up for it.
func problemOf(i *dimp.Result, later []*dimp.Result) string {
	switch {
	case i.Has(dimp.Held):
		return "looks wrong, and is held. Approve or discard it."
	case i.Waits():
		return "waits behind a held bundle."
	case !leavesGap(i, later):
		return ""
	case i.Status == dimp.Failed:
		return "failed. The tills lack some or all of it."
	case i.Status == dimp.Partial:
		return "is in, but some of its records were rejected."
	case i.Status == dimp.Undone:
		return "was undone, and nothing has come in its place."
	case i.Status == dimp.Discarded:
		return "was discarded, and nothing has come in its place."
	}
	return ""
}

// leavesGap reports whether some of an import's data is not in, and no later import has brought it.
func leavesGap(i *dimp.Result, later []*dimp.Result) bool {
	if len(i.Files) == 0 { // the bundle could not be read
		return !slices.ContainsFunc(later, func(other *dimp.Result) bool { return other.Bundle == i.Bundle })
	}
	return slices.ContainsFunc(i.Files, func(f *dimp.File) bool {
		return f.Status != dimp.Processed && f.Status != dimp.Skipped && !isReplaced(f, later)
	})
}

// isReplaced reports whether a later import has processed a file of f's name, or a Kill And Fill of its type.
func isReplaced(f *dimp.File, later []*dimp.Result) bool {
	for _, i := range later {
		for _, other := range i.Files {
			covers := other.Name == f.Name || other.FillType == string(dto.KillAndFill)
			if covers && other.Type == f.Type && other.Status == dimp.Processed {
				return true
			}
		}
	}
	return false
}
