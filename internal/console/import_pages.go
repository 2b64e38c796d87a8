package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
)

const (
	// taskWait is how long a page waits for its tasks before it shows their progress instead.
	taskWait      = 2 * time.Second
	errorsPerPage = 10
)

// taskSection is a section of a page that a task works out. It has the task's
// outcome, or its progress while it runs, or its error.
type taskSection struct {
	service.Outcome
	Pending *service.Activity
	Problem string
}

// awaitSection waits for a task until waitCtx ends. startErr is the error of starting the task, if that has failed.
func awaitSection(waitCtx context.Context, task *service.Task, startErr error) *taskSection {
	if startErr != nil {
		return &taskSection{Problem: errorText(startErr)}
	}
	_ = task.Wait(waitCtx) // the task itself tells how the wait has ended
	switch {
	case !task.Done():
		return &taskSection{Pending: new(task.Activity())}
	case task.Err != nil:
		return &taskSection{Problem: errorText(task.Err)}
	}
	return &taskSection{Outcome: task.Outcome}
}

type importPage struct {
	service.DecidedImport
	Plan, Prices        *taskSection
	PricePager          *web.Pager
	Faults              web.List[service.Fault]
	CanUndo, HasRejects bool
	// HeldFiles names the files that an approval can leave out.
	HeldFiles []string
}

func (c *Console) oneImport(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	decided, err := service.WithDecisions(r.Context(), c.Pool, i)
	if err != nil {
		return err
	}
	page := importPage{
		DecidedImport: decided,
		Faults:        web.Cut(web.NewPager(r, "errors", errorsPerPage), service.Faults(i)),
		PricePager:    web.NewPager(r, "prices", web.PageSize),
		CanUndo:       canUndo(i),
		HasRejects:    i.Rejects != "" && mayHaveRejects(r.Context(), i),
	}
	for _, f := range i.Files {
		if f.Status == dimp.Held {
			page.HeldFiles = append(page.HeldFiles, f.Name)
		}
	}
	refresh := true
	if i.Status != dimp.Running {
		refresh = c.addTaskSections(r.Context(), &page)
	}
	return c.views.Render(w, r, "import", web.Frame{Title: i.Bundle, Refresh: refresh, Data: page})
}

func canUndo(i *dimp.Result) bool {
	if i.Undoes != 0 || i.Status == dimp.Running {
		return false
	}
	return slices.ContainsFunc(i.Files, func(f *dimp.File) bool { return f.Stands() && !f.Pruned })
}

// addTaskSections adds what takes time to work out: the plan of a held import, the XML
// of the errors, and the price changes. It reports whether any of them is not ready yet.
func (c *Console) addTaskSections(ctx context.Context, page *importPage) (pending bool) {
	waitCtx, cancel := context.WithTimeout(ctx, taskWait)
	defer cancel()
	var sections []*taskSection
	if page.Has(dimp.Held) {
		task, err := c.HeldPlan(ctx, page.ID)
		page.Plan = awaitSection(waitCtx, task, err)
		sections = append(sections, page.Plan)
	}
	if len(page.Faults.Entries) > 0 {
		task, err := c.Excerpts(ctx, page.Result, page.Faults.Pager.Page)
		excerpts := awaitSection(waitCtx, task, err)
		withXML(page.Faults.Entries, excerpts.Outcome)
		sections = append(sections, excerpts)
	}
	if service.HasPriceChanges(page.Result) {
		page.Prices = c.awaitPrices(waitCtx, ctx, page)
		sections = append(sections, page.Prices)
	}
	return slices.ContainsFunc(sections, func(s *taskSection) bool { return s.Pending != nil })
}

// awaitPrices waits for a page of an import's price changes until waitCtx ends.
func (c *Console) awaitPrices(waitCtx, ctx context.Context, page *importPage) *taskSection {
	task, err := c.PriceChanges(ctx, page.Result, page.PricePager.Page)
	section := awaitSection(waitCtx, task, err)
	if section.Prices == nil {
		return section
	}
	if page.PricePager.Offset >= section.Prices.Total && page.PricePager.Rewind() {
		return c.awaitPrices(waitCtx, ctx, page)
	}
	page.PricePager.SetTotal(section.Prices.Total)
	return section
}

type undoPage struct {
	ID    int32
	Files []string
	Item  string
	Plan  *taskSection
}

// undoPlan shows what an undo would do, and offers to do just that.
func (c *Console) undoPlan(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	page := undoPage{ID: i.ID, Files: query["file"], Item: strings.TrimSpace(query.Get("item"))}
	waitCtx, cancel := context.WithTimeout(r.Context(), taskWait)
	defer cancel()
	task, err := c.UndoPlan(r.Context(), i.ID, service.Choices{UndoFiles: page.Files, UndoItem: page.Item})
	page.Plan = awaitSection(waitCtx, task, err)
	return c.views.Render(w, r, "undo", web.Frame{Title: "Undo of " + i.Bundle, Refresh: page.Plan.Pending != nil, Data: page})
}

func (c *Console) act(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	choices := service.Choices{
		Force:     r.PostFormValue("force") != "",
		Without:   r.PostForm["without"],
		UndoFiles: r.PostForm["file"],
		UndoItem:  r.PostFormValue("item"),
	}
	ctx := audit.Because(r.Context(), r.FormValue("reason"))
	t, err := c.Act(ctx, r.PathValue("action"), i.ID, choices)
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, "/tasks/"+t.ID)
}

// task shows an action's progress, and then goes to its import.
func (c *Console) task(w http.ResponseWriter, r *http.Request) error {
	t, err := c.Task(r.PathValue("id"))
	if err != nil {
		return err
	}
	waitCtx, cancel := context.WithTimeout(r.Context(), taskWait/4)
	defer cancel()
	section := awaitSection(waitCtx, t, nil)
	if section.Pending != nil {
		return c.views.Render(w, r, "task", web.Frame{Title: "At work", Refresh: true, Data: section})
	}
	if t.Err != nil {
		return t.Err
	}
	if t.RepeatedUpload != "" {
		return web.SeeOther(w, r, "/uploads/"+t.RepeatedUpload)
	}
	return web.SeeOther(w, r, fmt.Sprint("/imports/", t.Result.ID))
}
