package rib

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
)

//go:embed pages
var pageFiles embed.FS

// handlers answer for the link in the console and the API.
type handlers struct {
	link  *Link
	site  *web.Site
	views *web.Views
}

// The API's requests.
type (
	answerRequest struct {
		ID   int64 `path:"id"`
		Body Answer
	}
	editRequest struct {
		ID      int64  `path:"id"`
		RawBody []byte `contentType:"application/xml"`
	}
)

// Mount adds the link's pages and routes.
func (l *Link) Mount(site *web.Site) {
	h := handlers{link: l, site: site, views: site.ParseViews(pageFiles, nil)}
	site.Page("GET /links/rib", h.showOverview)
	site.Page("GET /links/rib/{id}", h.showPatient)
	site.Page("POST /links/rib/{id}/{action}", h.actOnPatient)

	submit := site.Operation("POST /rib/schedules", "Submit a receiving schedule, or an array of them")
	submit.RequestBody = &huma.RequestBody{Required: true, Content: web.JSONContent[Schedule](site)}
	submit.Responses = map[string]*huma.Response{"200": {Description: "All are queued", Content: web.JSONContent[[]Submitted](site)}}
	site.PlainRoute(submit, h.submit)

	web.Route(site, "GET /rib/documents", "Fiscal documents, the newest first",
		func(ctx context.Context, in *web.Paging) ([]Document, error) {
			return l.Documents(ctx, in.Limit, in.Offset)
		})
	web.Route(site, "POST /rib/documents/{id}/answer", "Record the fiscal provider's answer",
		func(ctx context.Context, in *answerRequest) (Answer, error) {
			return in.Body, l.Record(ctx, in.ID, in.Body)
		})

	web.Route(site, "GET /rib/hospital", "Messages in hospital",
		func(ctx context.Context, in *web.Paging) ([]Patient, error) {
			return l.Hospital(ctx, in.Limit, in.Offset)
		})
	web.Route(site, "GET /rib/hospital/{id}", "A message, with its payload",
		func(ctx context.Context, in *web.ID) (*Patient, error) { return h.patient(ctx, in.ID) })
	web.Route(site, "POST /rib/hospital/{id}/retry", "Try a message again",
		func(ctx context.Context, in *links.DecisionRequest) (Consumed, error) {
			return l.Retry(in.WithReason(ctx), in.ID)
		})
	web.Route(site, "DELETE /rib/hospital/{id}", "Drop a message",
		func(ctx context.Context, in *links.DecisionRequest) (web.Nothing, error) {
			return web.Nothing{}, l.Drop(in.WithReason(ctx), in.ID)
		})
	web.Route(site, "PUT /rib/hospital/{id}", "Replace a message's payload",
		func(ctx context.Context, in *editRequest) (web.Nothing, error) {
			return web.Nothing{}, l.Edit(ctx, in.ID, string(in.RawBody))
		})
}

func (h handlers) submit(w http.ResponseWriter, r *http.Request) error {
	schedules, err := ReadSchedules(r.Body)
	if err != nil {
		return err
	}
	submitted, err := h.link.Submit(r.Context(), schedules)
	if err != nil {
		return err
	}
	return h.site.SendJSON(w, http.StatusOK, submitted)
}

// patient returns a message in hospital. A reader does not get its payload, which
// may have a customer's address.
func (h handlers) patient(ctx context.Context, id int64) (*Patient, error) {
	patient, err := h.link.Patient(ctx, id)
	if err != nil {
		return nil, err
	}
	if access.RoleIn(ctx) != access.Operator {
		patient.Payload = ""
	}
	return patient, nil
}

type overviewPage struct {
	Overview
	Patients  web.List[Patient]
	Documents web.List[Document]
	Drops     web.List[drop]
}

func (h handlers) showOverview(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	overview, err := h.link.Overview(ctx)
	if err != nil {
		return err
	}
	inHospital, err := web.Fetch(ctx, web.NewPager(r, "hospital", web.PageSize), h.link.Hospital)
	if err != nil {
		return err
	}
	documents, err := web.Fetch(ctx, web.NewPager(r, "documents", web.PageSize), h.link.Documents)
	if err != nil {
		return err
	}
	drops, err := web.Fetch(ctx, web.NewPager(r, "dropped", 10), h.link.drops)
	if err != nil {
		return err
	}
	page := overviewPage{Overview: overview, Patients: inHospital, Documents: documents, Drops: drops}
	return h.views.Render(w, r, "rib", web.Frame{Title: h.link.About().Title, Data: page})
}

type patientPage struct {
	*Patient
	// Done is the action that has just led here, if any.
	Done string
	// Refusal is why the payload, as it was typed, has not been saved.
	Refusal string
}

// IsOutgoing reports whether the message is to be published.
func (p patientPage) IsOutgoing() bool { return p.isOutgoing() }

func (h handlers) showPatient(w http.ResponseWriter, r *http.Request) error {
	id := web.PathID(r)
	patient, err := h.patient(r.Context(), id)
	if errors.Is(err, links.ErrNotFound) {
		return h.showDeparture(w, r, id)
	}
	if err != nil {
		return err
	}
	page := patientPage{Patient: patient, Done: r.FormValue("done")}
	return h.views.Render(w, r, "patient", web.Frame{Title: fmt.Sprint("Message ", id), Data: page})
}

func (h handlers) showDeparture(w http.ResponseWriter, r *http.Request, id int64) error {
	departed, err := h.link.departureOf(r.Context(), id)
	if err != nil {
		return err
	}
	return h.views.Render(w, r, "departed", web.Frame{Title: fmt.Sprint("Message ", id), Data: departed})
}

// actOnPatient leads to the message's page, which says how it went. It does so also
// if the message has left the hospital meanwhile.
func (h handlers) actOnPatient(w http.ResponseWriter, r *http.Request) (err error) {
	r.Body = http.MaxBytesReader(w, r.Body, bus.LargestMessage)
	if err := r.ParseForm(); err != nil {
		return invalid("the form cannot be read: %v", err)
	}
	ctx := links.WithFormReason(r)
	id := web.PathID(r)
	action := r.PathValue("action")
	switch action {
	case "drop":
		err = h.link.Drop(ctx, id)
	case "edit":
		err = h.link.Edit(ctx, id, r.FormValue("payload"))
	case "retry":
		err = h.retryAsTyped(ctx, id, r.Form)
	default:
		return links.Refuse(links.ErrNotFound, "a message cannot be told to %s", action)
	}
	if errors.Is(err, links.ErrInvalid) {
		return h.showRefusedPayload(w, r, id, err)
	}
	if err != nil && !errors.Is(err, links.ErrNotFound) {
		return err
	}
	return web.SeeOther(w, r, patientPath(id)+"?done="+action)
}

// retryAsTyped saves the form's payload if it has been changed, and tries the message.
func (h handlers) retryAsTyped(ctx context.Context, id int64, form url.Values) error {
	patient, err := h.link.Patient(ctx, id)
	if err != nil {
		return err
	}
	typed := form.Get("payload")
	if form.Has("payload") && !isSameText(typed, patient.Payload) {
		if err := h.link.Edit(ctx, id, typed); err != nil {
			return err
		}
	}
	_, err = h.link.Retry(ctx, id)
	return err
}

// isSameText overlooks what a browser does to a text area: it changes the line ends, and drops a first empty line.
func isSameText(a, b string) bool {
	plain := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
	return plain(a) == plain(b)
}

// showRefusedPayload shows the form again with what was typed, so that the work is not lost.
func (h handlers) showRefusedPayload(w http.ResponseWriter, r *http.Request, id int64, refusal error) error {
	patient, err := h.patient(r.Context(), id)
	if err != nil {
		return err
	}
	patient.Payload = r.FormValue("payload")
	page := patientPage{Patient: patient, Refusal: refusal.Error()}
	return h.views.Render(w, r, "patient", web.Frame{Title: fmt.Sprint("Message ", id), Status: http.StatusBadRequest, Data: page})
}
