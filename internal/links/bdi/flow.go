package bdi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
)

// plainFlow is the flow of a module that has none of its own.
const plainFlow = `description: "Send %s"
schedule: "off"
variables:
  dataset_type: ""
activities:
  - {name: extract, extract: %[2]s}
  - {name: transport, transport: %[2]s}
  - {name: import, import: %[2]s}
`

// Flow is a process flow. It runs as the job of its name.
type Flow struct {
	Name        string            `yaml:"-" json:"name"`
	Description string            `yaml:"description" json:"description"`
	Schedule    string            `yaml:"schedule" json:"schedule"`
	Variables   map[string]string `yaml:"variables" json:"variables"`
	Activities  []Activity        `yaml:"activities" json:"activities"`
	Definition  string            `yaml:"-" json:"definition"`

	schedule jobs.Schedule
}

// Activity has one action. Transport and Import are done for each destination of their module.
type Activity struct {
	Name      string `yaml:"name" json:"name"`
	Extract   string `yaml:"extract" json:"extract,omitempty"`
	Transport string `yaml:"transport" json:"transport,omitempty"`
	Import    string `yaml:"import" json:"import,omitempty"`
	Job       string `yaml:"job" json:"job,omitempty"`
	SQL       string `yaml:"sql" json:"sql,omitempty"`
	// Choice is an operator's: skip, hold or "".
	Choice string `yaml:"-" json:"choice,omitempty"`
}

func (l *Link) parseFlow(name, text string) (f *Flow, err error) {
	f = &Flow{Name: name, Definition: text, Variables: map[string]string{}}
	if err := decodeYAML([]byte(text), f); err != nil {
		return nil, err
	} else if !wordForm.MatchString(name) || len(f.Activities) == 0 {
		return nil, errors.New("a flow needs activities, and a name of letters, digits and _")
	} else if f.schedule, err = jobs.ParseSchedule(f.Schedule); err != nil {
		return nil, fmt.Errorf("its schedule: %w", err)
	}
	f.Description = cmp.Or(f.Description, "A process flow")
	for variable := range f.Variables {
		if !nameForm.MatchString(variable) {
			return nil, fmt.Errorf("the variable %q needs a name of small letters, digits and _", variable)
		}
	}
	for n, a := range f.Activities {
		actions := slices.DeleteFunc([]string{a.Extract, a.Transport, a.Import, a.Job, a.SQL}, func(action string) bool { return action == "" })
		if len(actions) != 1 || !wordForm.MatchString(a.Name) || f.activity(a.Name) != n || a.Job == name {
			return nil, fmt.Errorf("activity %d needs a name of its own, and one of extract, transport, import, job and sql", n+1)
		} else if module := a.Extract + a.Transport + a.Import; module != "" {
			if _, err := l.Module(module); err != nil {
				return nil, fmt.Errorf("activity %s: %w", a.Name, err)
			}
		}
	}
	return f, nil
}

func (f *Flow) activity(name string) int {
	return slices.IndexFunc(f.Activities, func(a Activity) bool { return a.Name == name })
}

// IsFlow reports whether a job is a flow.
func (l *Link) IsFlow(job string) bool { return l.flows[job] != nil }

// Flows returns the flows' states.
func (l *Link) Flows(ctx context.Context) ([]jobs.State, error) {
	all, err := jobs.List(ctx, l.Pool)
	return slices.DeleteFunc(all, func(job jobs.State) bool { return !l.IsFlow(job.Name) }), err
}

// Flow returns a flow, with the operator's choices.
func (l *Link) Flow(ctx context.Context, name string) (*Flow, error) {
	if !l.IsFlow(name) {
		return nil, links.Refuse(links.ErrNotFound, "there is no flow %q; dimp flows list --all names them", name)
	}
	f := *l.flows[name]
	f.Activities, f.Variables = slices.Clone(f.Activities), maps.Clone(f.Variables)
	var activity, choice string
	rows, _ := l.Pool.Query(ctx, "select activity, choice from bdi.activity_choice where flow = $1", name)
	_, err := pgx.ForEachRow(rows, []any{&activity, &choice}, func() error {
		if at := f.activity(activity); at >= 0 {
			f.Activities[at].Choice = choice
		}
		return nil
	})
	return &f, err
}

// Choose has an activity skipped or held from now on, or released from either.
func (l *Link) Choose(ctx context.Context, flow, activity, choice string) error {
	f, err := l.Flow(ctx, flow)
	if err != nil {
		return err
	} else if f.activity(activity) < 0 || !slices.Contains([]string{"skip", "hold", "release"}, choice) {
		return links.Refuse(links.ErrNotFound, "%s has no activity %q to %s; dimp flows show names them", flow, activity, choice)
	}
	if choice == "release" {
		_, err = l.Pool.Exec(ctx, "delete from bdi.activity_choice where flow = $1 and activity = $2", flow, activity)
	} else {
		_, err = l.Pool.Exec(ctx, "insert into bdi.activity_choice values ($1, $2, $3) on conflict (flow, activity) do update set choice = $3", flow, activity, choice)
	}
	return err
}

// step is an activity for one destination, or for none.
type step struct {
	Activity
	destination, job string
}

// steps spells a flow out. It fails if the flow would come to a job that refuses
// to start, so that no sets pile up in front of that.
func (l *Link) steps(ctx context.Context, f *Flow) (all []step, _ error) {
	if state, err := jobs.Get(ctx, l.Pool, f.Name); err != nil || state.Hidden() {
		return nil, cmp.Or(err, state.CanStart())
	}
	for _, a := range f.Activities {
		m := l.modules[a.Extract+a.Transport+a.Import]
		if m == nil {
			all = append(all, step{a, "", a.Job})
			continue
		}
		apps, err := l.destinations(m)
		if err != nil {
			return nil, err
		} else if a.Extract != "" {
			all = append(all, step{a, "", m.extractorJob()})
			continue
		}
		for _, app := range apps {
			if all = append(all, step{a, app, ""}); a.Transport != "" {
				all[len(all)-1].job = m.transporterJob(app)
			}
		}
	}
	for _, s := range all {
		if s.job != "" && s.Choice != "skip" {
			if state, err := jobs.Get(ctx, l.Pool, s.job); err != nil || state.Hidden() {
				return nil, fmt.Errorf("activity %s: %w", s.Name, cmp.Or(err, state.CanStart()))
			}
		}
	}
	return all, nil
}
