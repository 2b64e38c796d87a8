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
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fault"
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
	// Choice is what an operator has chosen for it: skip, hold or "".
	Choice string `yaml:"-" json:"choice,omitempty"`
}

// What an operator can choose for an activity.
const (
	choiceSkip    = "skip"
	choiceHold    = "hold"
	choiceRelease = "release"
)

// moduleName returns the module that the activity works on, or "" if it runs a job or SQL.
func (a Activity) moduleName() string { return cmp.Or(a.Extract, a.Transport, a.Import) }

func (a Activity) actionCount() int {
	count := 0
	for _, action := range []string{a.Extract, a.Transport, a.Import, a.Job, a.SQL} {
		if action != "" {
			count++
		}
	}
	return count
}

// parseFlow reads a flow's YAML, and checks it against the link's modules.
func (l *Link) parseFlow(name, text string) (*Flow, error) {
	f := &Flow{Name: name, Definition: text, Variables: map[string]string{}}
	if err := decodeYAML([]byte(text), f); err != nil {
		return nil, err
	}
	if !wordForm.MatchString(name) || len(f.Activities) == 0 {
		return nil, errors.New("a flow needs activities, and a name of letters, digits and _")
	}
	schedule, err := jobs.ParseSchedule(f.Schedule)
	if err != nil {
		return nil, fmt.Errorf("its schedule: %w", err)
	}
	f.schedule = schedule
	f.Description = cmp.Or(f.Description, "A process flow")
	for variable := range f.Variables {
		if !nameForm.MatchString(variable) {
			return nil, fmt.Errorf("the variable %q needs a name of small letters, digits and _", variable)
		}
	}
	if err := l.checkActivities(f); err != nil {
		return nil, err
	}
	return f, nil
}

func (l *Link) checkActivities(f *Flow) error {
	for n, a := range f.Activities {
		hasOwnName := wordForm.MatchString(a.Name) && f.activityIndex(a.Name) == n
		runsOwnFlow := a.Job == f.Name
		if !hasOwnName || a.actionCount() != 1 || runsOwnFlow {
			return fmt.Errorf("activity %d needs a name of its own, and one of extract, transport, import, job and sql", n+1)
		}
		if a.moduleName() == "" {
			continue
		}
		if _, err := l.Module(a.moduleName()); err != nil {
			return fmt.Errorf("activity %s: %w", a.Name, err)
		}
	}
	return nil
}

// activityIndex returns the place of the first activity with a name, or -1.
func (f *Flow) activityIndex(name string) int {
	return slices.IndexFunc(f.Activities, func(a Activity) bool { return a.Name == name })
}

// IsFlow reports whether a job is a flow.
func (l *Link) IsFlow(job string) bool { return l.flows[job] != nil }

// Flows returns the states of the flows' jobs.
func (l *Link) Flows(ctx context.Context) ([]jobs.State, error) {
	all, err := jobs.List(ctx, l.Pool)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(job jobs.State) bool { return !l.IsFlow(job.Name) }), nil
}

// Flow returns a copy of a flow, with the operator's choices.
func (l *Link) Flow(ctx context.Context, name string) (*Flow, error) {
	if !l.IsFlow(name) {
		return nil, &fault.Fault{
			Code:   "no_such_flow",
			Text:   fmt.Sprintf("there is no flow %q", name),
			Advice: "dimp flows list --all names them",
			Cause:  links.ErrNotFound,
		}
	}
	f := *l.flows[name]
	f.Activities = slices.Clone(f.Activities)
	f.Variables = maps.Clone(f.Variables)

	var activity, choice string
	rows, _ := l.Pool.Query(ctx, "select activity, choice from bdi.activity_choice where flow = $1", name)
	_, err := pgx.ForEachRow(rows, []any{&activity, &choice}, func() error {
		at := f.activityIndex(activity)
		if at >= 0 { // the definition may have changed since the choice was made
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
	}
	if f.activityIndex(activity) < 0 || !slices.Contains([]string{choiceSkip, choiceHold, choiceRelease}, choice) {
		return &fault.Fault{
			Code:   "no_such_activity",
			Text:   fmt.Sprintf("%s has no activity %q to %s", flow, activity, choice),
			Advice: "dimp flows show names them",
			Cause:  links.ErrNotFound,
		}
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := audit.Record(ctx, tx, flowSubject(flow), choice+" "+activity); err != nil {
			return err
		}
		if choice == choiceRelease {
			_, err := tx.Exec(ctx, "delete from bdi.activity_choice where flow = $1 and activity = $2", flow, activity)
			return err
		}
		_, err := tx.Exec(ctx, `
			insert into bdi.activity_choice values ($1, $2, $3)
			on conflict (flow, activity) do update set choice = $3`,
			flow, activity, choice)
		return err
	})
}

func flowSubject(flow string) string { return "flow " + flow }

// latestDecisions returns the last few times that an operator has stopped a flow, or skipped, held or released an activity.
func (l *Link) latestDecisions(ctx context.Context, flow string) ([]audit.Decision, error) {
	const mostShown = 10
	all, err := audit.Decisions(ctx, l.Pool, flowSubject(flow))
	return all[max(len(all)-mostShown, 0):], err
}
