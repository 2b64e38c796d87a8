// Package bdi moves bulk data sets between applications in four stages: extractor,
// transporter, receiver and importer. Process flows run the stages in order.
package bdi

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
)

// Self is this application's name. As a destination with no URL it is this database.
const Self = "DIMP"

// Config is the link's settings. Applications' names are in capitals.
type Config struct {
	Dir string
	// Token is one for senders.
	Token       string
	AppsInScope []string
	// Receivers has each application's URL.
	Receivers map[string]string
	// Jobs and flows with one of these in their names start disabled.
	DisabledJobs, DisabledFlows []string
}

// Link is the BDI link of one server.
type Link struct {
	links.Env
	Config
	// Runner must have been given the link's Jobs.
	Runner  *jobs.Runner
	modules map[string]*Module
	flows   map[string]*Flow
}

//go:embed modules
var shipped embed.FS

// New reads the modules and flows. Those in Dir replace built-in ones of their names.
func New(env links.Env, c Config, builtIn ...*Module) (*Link, error) {
	l := &Link{Env: env, Config: c, modules: map[string]*Module{}, flows: map[string]*Flow{}}
	for _, m := range builtIn {
		l.modules[m.Name] = m
	}
	if err := l.read(shipped); err != nil || c.Dir == "" {
		return l, err
	}
	_, err := os.Stat(c.Dir)
	if err == nil {
		err = l.read(os.DirFS(c.Dir))
	}
	if err != nil {
		return nil, fmt.Errorf("bdi_dir: %w", err)
	}
	return l, nil
}

func (l *Link) read(dir fs.FS) error {
	folders, _ := fs.Glob(dir, "modules/[^.]*") // the patterns are sound
	flows, _ := fs.Glob(dir, "flows/[^.]*")
	for _, folder := range folders {
		m, err := ReadModule(dir, folder)
		if err != nil {
			return err
		}
		if old := l.modules[m.Name]; old != nil && old.Import != nil { // only its extractor is the retailer's to replace
			old.extractSQL = m.extractSQL
		} else {
			l.modules[m.Name] = m
		}
	}
	for _, m := range l.modules {
		if name := m.Name + "_ProcessFlow_From_" + m.Source; m.extractSQL != "" {
			flow, err := l.parseFlow(name, fmt.Sprintf(plainFlow, m.Description, m.Name))
			if l.flows[name] = flow; err != nil {
				return err
			}
		}
	}
	for _, file := range flows {
		text, err := fs.ReadFile(dir, file)
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		if err == nil {
			l.flows[name], err = l.parseFlow(name, string(text))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// Module returns a module by its name.
func (l *Link) Module(name string) (*Module, error) {
	if m := l.modules[name]; m != nil {
		return m, nil
	}
	return nil, links.Refuse(links.ErrNotFound, "there is no module %q here; there are %s", name, strings.Join(slices.Sorted(maps.Keys(l.modules)), ", "))
}

func (m *Module) goesTo(app string) bool {
	return app != m.Source && (m.Destinations == nil || slices.Contains(m.Destinations, app))
}

func (l *Link) destinations(m *Module) ([]string, error) {
	apps := slices.DeleteFunc(slices.Clone(l.AppsInScope), func(app string) bool { return !m.goesTo(app) })
	if len(apps) == 0 {
		return nil, links.Refuse(links.ErrConflict, "%s has no destination; name one in apps_in_scope and bdi_receivers", m.Name)
	}
	return apps, nil
}

func (m *Module) extractorJob() string { return m.Name + "_ExtractorJob" }
func (m *Module) importerJob() string  { return m.Name + "_ImporterJob" }

func (m *Module) transporterJob(app string) string {
	return m.Name + "_DownloaderAndTransporterTo" + app[:1] + strings.ToLower(app[1:]) + "Job"
}

// Jobs returns one for each stage of each module, and one for each flow.
func (l *Link) Jobs() (all []jobs.Job) {
	add := func(name, description string, disabled []string, schedule jobs.Schedule, run func(context.Context) (string, error)) {
		all = append(all, jobs.Job{Name: name, Description: description, Schedule: schedule, Gated: true, Run: run,
			Disabled: slices.ContainsFunc(disabled, func(pattern string) bool { return strings.Contains(name, pattern) })})
	}
	apps := append(slices.Collect(maps.Keys(l.Receivers)), Self, "EXTERNAL")
	slices.Sort(apps)
	apps = slices.Compact(apps)
	for _, m := range l.modules {
		if m.importSQL != "" {
			add(m.importerJob(), "Import "+m.Description, l.DisabledJobs, jobs.Schedule{}, func(ctx context.Context) (string, error) { return l.ImportWaiting(ctx, m) })
		}
		if m.extractSQL == "" {
			continue
		}
		add(m.extractorJob(), "Extract "+m.Description, l.DisabledJobs, jobs.Schedule{}, func(ctx context.Context) (string, error) { return l.extract(ctx, m) })
		for _, app := range apps {
			if m.goesTo(app) {
				add(m.transporterJob(app), "Send "+m.Description+" to "+app, l.DisabledJobs, jobs.Schedule{}, func(ctx context.Context) (string, error) { return l.transport(ctx, m, app) })
			}
		}
	}
	for _, f := range l.flows {
		add(f.Name, f.Description, l.DisabledFlows, f.schedule, func(ctx context.Context) (string, error) { return l.runFlow(ctx, f) })
	}
	return all
}
