package console

import (
	"context"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/rib"
)

// patient keeps a payload, which may have a customer's address, from a reader.
func (c *Console) patient(ctx context.Context, id int64) (*rib.Patient, error) {
	p, err := c.RIB.Patient(ctx, id)
	if err == nil && access.RoleIn(ctx) != access.Operator {
		p.Payload = ""
	}
	return p, err
}

func (c *Console) declareRIB() {
	c.page("GET /links/rib", c.ribPage)
	c.page("GET /links/rib/{id}", func(w http.ResponseWriter, r *http.Request) error {
		p, err := c.patient(r.Context(), idIn(r))
		if err != nil {
			return err
		}
		return render(c, w, r, http.StatusOK, "patient", frame[*rib.Patient]{Title: fmt.Sprint("Message ", p.ID), Data: p})
	})
	c.page("POST /links/rib/{id}/{action}", c.treat)

	o := operation(http.MethodPost, "/rib/schedules", "Submit a receiving schedule, or an array of them")
	o.RequestBody = &huma.RequestBody{Required: true, Content: c.jsonOf(reflect.TypeFor[rib.Schedule]())}
	o.Responses = map[string]*huma.Response{"200": {Description: "All are queued", Content: c.jsonOf(reflect.TypeFor[[]rib.Submitted]())}}
	c.plainRoute(o, func(w http.ResponseWriter, r *http.Request) error {
		schedules, err := rib.ReadSchedules(r.Body)
		if err != nil {
			return err
		}
		submitted, err := c.RIB.Submit(r.Context(), schedules)
		if err != nil {
			return err
		}
		return sendJSON(c, w, http.StatusOK, submitted)
	})
	route(c, http.MethodGet, "/rib/documents", "Fiscal documents, the newest first", func(ctx context.Context, in *Paging) ([]rib.Document, error) {
		return c.RIB.Documents(ctx, in.Limit, in.Offset)
	})
	route(c, http.MethodPost, "/rib/documents/{id}/answer", "Record the fiscal provider's answer", func(ctx context.Context, in *struct {
		NumberID
		Body rib.Answer
	}) (rib.Answer, error) {
		return in.Body, c.RIB.Record(ctx, in.ID, in.Body)
	})
	const at = "/rib/hospital"
	route(c, http.MethodGet, at, "Messages in hospital", func(ctx context.Context, in *Paging) ([]rib.Patient, error) {
		return c.RIB.Hospital(ctx, in.Limit, in.Offset)
	})
	route(c, http.MethodGet, at+"/{id}", "A message, with its payload", func(ctx context.Context, in *NumberID) (*rib.Patient, error) { return c.patient(ctx, in.ID) })
	route(c, http.MethodPost, at+"/{id}/retry", "Try a message again", func(ctx context.Context, in *NumberID) (rib.Consumed, error) { return c.RIB.Retry(ctx, in.ID) })
	route(c, http.MethodDelete, at+"/{id}", "Drop a message", func(ctx context.Context, in *NumberID) (struct{}, error) { return struct{}{}, c.RIB.Drop(ctx, in.ID) })
	route(c, http.MethodPut, at+"/{id}", "Replace a message's payload", func(ctx context.Context, in *struct {
		NumberID
		RawBody []byte `contentType:"application/xml"`
	}) (struct{}, error) {
		return struct{}{}, c.RIB.Edit(ctx, in.ID, string(in.RawBody))
	})
}

type ribPage struct {
	rib.Overview
	Patients  list[rib.Patient]
	Documents list[rib.Document]
}

func (c *Console) ribPage(w http.ResponseWriter, r *http.Request) error {
	ctx, p, q := r.Context(), newPager(r, "hospital", pageSize), newPager(r, "documents", pageSize)
	overview, err := c.RIB.Overview(ctx)
	if err != nil {
		return err
	}
	patients, err := c.RIB.Hospital(ctx, p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	documents, err := c.RIB.Documents(ctx, q.Limit+1, q.Offset)
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, "rib", frame[ribPage]{Title: "Shipment messages", Data: ribPage{overview, listOf(p, patients), listOf(q, documents)}})
}

func (c *Console) treat(w http.ResponseWriter, r *http.Request) (err error) {
	r.Body = http.MaxBytesReader(w, r.Body, bus.LargestMessage)
	ctx, id := r.Context(), idIn(r)
	switch action := r.PathValue("action"); action {
	case "drop":
		err = c.RIB.Drop(ctx, id)
	case "edit":
		if err = c.RIB.Edit(ctx, id, r.FormValue("payload")); err == nil {
			return seeOther(w, r, fmt.Sprint("/links/rib/", id))
		}
	case "retry":
		_, err = c.RIB.Retry(ctx, id)
	default:
		err = links.Refuse(links.ErrNotFound, "a message cannot be told to %s", action)
	}
	if err != nil {
		return err
	}
	return seeOther(w, r, "/links/rib")
}
