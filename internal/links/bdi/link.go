// Package bdi moves bulk data sets between applications in four stages: extractor,
// transporter, receiver and importer. Process flows run the stages in order.
package bdi

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
)

// Self is this application's name. As a destination with no URL it is this database.
const Self = "DIMP"

// Link is the BDI link of one server. It is a links.Receiver.
type Link struct {
	links.Env
	Config
	// added are the modules of other links.
	added   []*Module
	modules map[string]*Module
	flows   map[string]*Flow
}

// About describes the link.
func (l *Link) About() links.About {
	return links.About{Name: "bdi", Title: "Bulk data", Note: "BDI flows"}
}

// AddModule has the link carry another link's module. Call it before SetUp.
func (l *Link) AddModule(m *Module) { l.added = append(l.added, m) }

// SetUp reads the modules and flows.
func (l *Link) SetUp(env links.Env) error {
	l.Env = env
	return l.readDefinitions()
}

// Serve reviews the link's problems each hour, since a set can become one by waiting, and prunes old sets.
// The rest of its work is in its jobs and routes.
func (l *Link) Serve(ctx context.Context) error {
	for {
		l.KeepTryingReview(ctx, l)
		if err := l.prune(ctx); err != nil && ctx.Err() == nil {
			l.Log.Warn("old data sets were not pruned", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Hour):
		}
	}
}

//go:embed modules
var shipped embed.FS

// readDefinitions reads dimp's own modules, and then the retailer's modules and
// flows in Dir. Those replace any of the same names.
func (l *Link) readDefinitions() error {
	l.modules = map[string]*Module{}
	l.flows = map[string]*Flow{}
	for _, m := range l.added {
		l.modules[m.Name] = m
	}
	if err := l.readDefinitionsIn(shipped); err != nil {
		return err
	}
	if l.ImportItems {
		l.modules[catalogueModule].forward = l.forwardCatalogue
	}
	if l.Dir == "" {
		return nil
	}
	if _, err := os.Stat(l.Dir); err != nil {
		return fmt.Errorf("bdi_dir: %w", err)
	}
	if err := l.readDefinitionsIn(os.DirFS(l.Dir)); err != nil {
		return fmt.Errorf("bdi_dir: %w", err)
	}
	if l.ImportItems && l.modules[catalogueModule].forward == nil {
		return errors.New("bdi_import_items needs the built-in Item_Fnd, and bdi_dir has a module of that name")
	}
	return nil
}

func (l *Link) readDefinitionsIn(dir fs.FS) error {
	if err := l.readModules(dir); err != nil {
		return err
	}
	if err := l.addPlainFlows(); err != nil {
		return err
	}
	return l.readFlows(dir)
}

func (l *Link) readModules(dir fs.FS) error {
	folders, _ := fs.Glob(dir, "modules/[^.]*") // the pattern is sound
	for _, folder := range folders {
		m, err := ReadModule(dir, folder)
		if err != nil {
			return err
		}
		// If another link imports the module, the retailer can replace only its extractor.
		if known := l.modules[m.Name]; known != nil && known.Import != nil {
			known.extractSQL = m.extractSQL
			continue
		}
		l.modules[m.Name] = m
	}
	return nil
}

// addPlainFlows gives each module that has an extractor a flow through the four stages.
func (l *Link) addPlainFlows() error {
	for _, m := range l.modules {
		if m.extractSQL == "" {
			continue
		}
		name := m.Name + "_ProcessFlow_From_" + m.Source
		flow, err := l.parseFlow(name, fmt.Sprintf(plainFlow, escapeForYAML(m.Description), m.Name))
		if err != nil {
			return err
		}
		l.flows[name] = flow
	}
	return nil
}

// escapeForYAML returns a text as it must be written between double quotation
// marks. YAML knows all of Go's escapes.
func escapeForYAML(text string) string {
	inQuotes := strconv.Quote(text)
	return inQuotes[1 : len(inQuotes)-1]
}

func (l *Link) readFlows(dir fs.FS) error {
	paths, _ := fs.Glob(dir, "flows/[^.]*") // the pattern is sound
	for _, file := range paths {
		text, err := fs.ReadFile(dir, file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		flow, err := l.parseFlow(name, string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		l.flows[name] = flow
	}
	return nil
}

// Module returns a module by its name.
func (l *Link) Module(name string) (*Module, error) {
	if m := l.modules[name]; m != nil {
		return m, nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(l.modules)), ", ")
	return nil, links.Refuse(links.ErrNotFound, "there is no module %q here; there are %s", name, known)
}

// goesTo reports whether the module's data may be sent to an application.
func (m *Module) goesTo(app string) bool {
	return app != m.Source && (m.Destinations == nil || slices.Contains(m.Destinations, app))
}

// destinations returns the applications in scope that a module goes to.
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
func (l *Link) Jobs() []jobs.Job {
	var list []jobs.Job
	for _, m := range l.modules {
		list = append(list, l.stageJobs(m)...)
	}
	for _, f := range l.flows {
		_, cannotStart := l.allSteps(f)
		list = append(list, jobs.Job{
			Name:        f.Name,
			Description: f.Description,
			Schedule:    f.schedule,
			Gated:       true,
			Disabled:    containsAny(f.Name, l.DisabledFlows) || cannotStart != nil,
			Run:         func(ctx context.Context) (string, error) { return l.runFlow(ctx, f) },
		})
	}
	return list
}

// stageJobs returns the jobs of a module's stages. They have no schedule, since flows run them.
func (l *Link) stageJobs(m *Module) []jobs.Job {
	var list []jobs.Job
	add := func(name, description string, run func(context.Context) (string, error)) {
		disabled := containsAny(name, l.DisabledJobs)
		list = append(list, jobs.Job{Name: name, Description: description, Gated: true, Disabled: disabled, Run: run})
	}
	if m.importSQL != "" {
		add(m.importerJob(), "Import "+m.Description, func(ctx context.Context) (string, error) { return l.ImportWaiting(ctx, m) })
	}
	if m.extractSQL == "" {
		return list
	}
	add(m.extractorJob(), "Extract "+m.Description, func(ctx context.Context) (string, error) { return l.extract(ctx, m) })
	for _, app := range l.knownApps() {
		if !m.goesTo(app) {
			continue
		}
		transport := func(ctx context.Context) (string, error) { return l.transport(ctx, m, app) }
		add(m.transporterJob(app), "Send "+m.Description+" to "+app, transport)
	}
	return list
}

// knownApps returns the applications that get transporter jobs, in scope or not.
func (l *Link) knownApps() []string {
	apps := append(slices.Collect(maps.Keys(l.Receivers)), Self, "EXTERNAL")
	slices.Sort(apps)
	return slices.Compact(apps)
}

func containsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}
