package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/console/service"
)

// patience is how long a page waits for its tasks before it shows their progress instead.
const patience = 2 * time.Second

// part is a part of a page that a task works out.
type part struct {
	service.Outcome
	Pending *service.Activity
	Problem string
}

func partOf(patient context.Context, t *service.Task, err error) *part {
	if err == nil {
		if _ = t.Wait(patient); !t.Done() {
			return &part{Pending: new(t.Activity())}
		}
		err = t.Err
	}
	if err != nil {
		return &part{Problem: err.Error()}
	}
	return &part{Outcome: t.Outcome}
}

type importPage struct {
	*dimp.Result
	Plan, Prices        *part
	PricePager          *pager
	Faults              list[service.Fault]
	CanUndo, HasRejects bool
	// HeldFiles names those that an approval can leave out.
	HeldFiles []string
}

func (c *Console) oneImport(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	ctx := r.Context()
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page := importPage{
		Result: i, Faults: pageOf(newPager(r, "errors", 10), service.Faults(i)), PricePager: newPager(r, "prices", pageSize),
		CanUndo:    i.Undoes == 0 && i.Status != dimp.Running && slices.ContainsFunc(i.Files, func(f *dimp.File) bool { return f.Stands() && !f.Pruned }),
		HasRejects: i.Rejects != "" && mayHaveRejects(ctx, i),
	}
	for _, f := range i.Files {
		if f.Status == dimp.Held {
			page.HeldFiles = append(page.HeldFiles, f.Name)
		}
	}
	refresh := i.Status == dimp.Running
	await := func(t *service.Task, err error) *part {
		p := partOf(patient, t, err)
		refresh = refresh || p.Pending != nil
		return p
	}
	if i.Has(dimp.Held) && !refresh {
		page.Plan = await(c.HeldPlan(ctx, i.ID))
	}
	if len(page.Faults.Entries) > 0 && i.Status != dimp.Running {
		withXML(page.Faults.Entries, await(c.Excerpts(ctx, i, page.Faults.Pager.Page)).Outcome)
	}
	if service.HasPriceChanges(i) {
		if page.Prices = await(c.PriceChanges(ctx, i, page.PricePager.Page)); page.Prices.Prices != nil {
			page.PricePager.of(page.Prices.Prices.Total)
		}
	}
	return render(c, w, r, http.StatusOK, "import", frame[importPage]{Title: i.Bundle, Refresh: refresh, Data: page})
}

func (c *Console) act(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	force := r.PostFormValue("force") != ""
	t, err := c.Act(r.Context(), r.PathValue("action"), i.ID, force, r.PostForm["without"])
	if err != nil {
		return err
	}
	return seeOther(w, r, "/tasks/"+t.ID)
}

// task shows an action's progress, and then goes to its import.
func (c *Console) task(w http.ResponseWriter, r *http.Request) error {
	t, err := c.Task(r.PathValue("id"))
	if err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(r.Context(), patience/4)
	defer cancel()
	switch p := partOf(patient, t, nil); {
	case p.Pending != nil:
		return render(c, w, r, http.StatusOK, "task", frame[*part]{Title: "At work", Refresh: true, Data: p})
	case t.Err != nil:
		return t.Err
	}
	return seeOther(w, r, fmt.Sprint("/imports/", t.Result.ID))
}

func (c *Console) uploads(w http.ResponseWriter, r *http.Request) error {
	return render(c, w, r, http.StatusOK, "uploads", frame[[]service.Upload]{Title: "Upload a bundle", Data: c.Uploads()})
}

func (c *Console) receive(w http.ResponseWriter, r *http.Request) error {
	u, err := c.Receive(w, r)
	if err != nil {
		return err
	}
	return seeOther(w, r, "/uploads/"+u.ID)
}

type uploadPage struct {
	service.Upload
	Plan   *part
	Faults list[service.Fault]
}

func (c *Console) upload(w http.ResponseWriter, r *http.Request) error {
	u, err := c.Upload(r.PathValue("id"))
	if err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	t, err := c.UploadPlan(r.Context(), u)
	page := uploadPage{Upload: u, Plan: partOf(patient, t, err)}
	if p := page.Plan.Preview; p != nil {
		page.Faults = pageOf(newPager(r, "errors", 10), service.Faults(p.Result))
	}
	return render(c, w, r, http.StatusOK, "upload", frame[uploadPage]{Title: u.Name, Refresh: page.Plan.Pending != nil, Data: page})
}

func (c *Console) importUpload(w http.ResponseWriter, r *http.Request) error {
	u, err := c.Upload(r.PathValue("id"))
	if err != nil {
		return err
	}
	t, err := c.ImportUpload(u, false)
	if err != nil {
		return err
	}
	return seeOther(w, r, "/tasks/"+t.ID)
}

func (c *Console) removeUpload(w http.ResponseWriter, r *http.Request) error {
	if err := c.RemoveUpload(r.PathValue("id")); err != nil {
		return err
	}
	return seeOther(w, r, "/uploads")
}
