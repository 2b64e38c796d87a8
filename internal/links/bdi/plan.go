package bdi

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// step is an activity as it is carried out. One that transports or imports gives a step for each destination.
type step struct {
	Activity
	// destination is "" if the step is done once for all of them.
	destination string
	// jobName is the job that does the step's work. It is "" for SQL and for an import.
	jobName string
}

// plan returns a flow and its steps. It fails if the flow, or a job that it would run, refuses
// to start. Otherwise sets would pile up in front of that job.
func (l *Link) plan(ctx context.Context, flow string) (*Flow, []step, error) {
	f, err := l.Flow(ctx, flow)
	if err != nil {
		return nil, nil, err
	}
	all, err := l.allSteps(f)
	if err != nil {
		return nil, nil, err
	}
	if err := l.checkCanStart(ctx, f.Name); err != nil {
		return nil, nil, err
	}
	for _, s := range all {
		if s.jobName == "" || s.Choice == choiceSkip {
			continue
		}
		if err := l.checkCanStart(ctx, s.jobName); err != nil {
			return nil, nil, fmt.Errorf("activity %s: %w", s.Name, err)
		}
	}
	return f, all, nil
}

// allSteps fails if one of the flow's modules has no destination.
func (l *Link) allSteps(f *Flow) ([]step, error) {
	var all []step
	for _, a := range f.Activities {
		steps, err := l.stepsOf(a)
		if err != nil {
			return nil, err
		}
		all = append(all, steps...)
	}
	return all, nil
}

func (l *Link) stepsOf(a Activity) ([]step, error) {
	m := l.modules[a.moduleName()]
	if m == nil {
		return []step{{Activity: a, jobName: a.Job}}, nil
	}
	apps, err := l.destinations(m)
	if err != nil {
		return nil, err
	}
	if a.Extract != "" {
		return []step{{Activity: a, jobName: m.extractorJob()}}, nil
	}
	var steps []step
	for _, app := range apps {
		s := step{Activity: a, destination: app}
		if a.Transport != "" {
			s.jobName = m.transporterJob(app)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func (l *Link) checkCanStart(ctx context.Context, job string) error {
	state, err := jobs.Get(ctx, l.Pool, job)
	if err != nil {
		return err
	}
	return state.CanStart()
}
