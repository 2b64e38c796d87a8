package console

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/service"
	itemsearch "github.com/dimp/dimp/internal/store/search"
)

const apiPrefix = "/api/v1"

// The parts of requests. They are exported for huma, which fills them.
type (
	Paging struct {
		Limit  int `query:"limit" default:"50" minimum:"1" maximum:"500"`
		Offset int `query:"offset" minimum:"0" maximum:"1000000"`
	}
	Search struct {
		Paging
		Text string `query:"q"`
	}
	JobSearch struct {
		Search
		All bool `query:"all" doc:"Also those that are hidden while disabled"`
	}
	ImportID struct {
		ID int32 `path:"id"`
	}
	ImportPage struct {
		ImportID
		Paging
	}
	UploadID struct {
		ID string `path:"id"`
	}
	JobName struct {
		Name string `path:"name"`
	}
)

func (p Paging) page() service.Page { return service.Page(p) }

type reply[T any] struct{ Body T }

// route adds an operation that answers with JSON.
func route[In, Out any](c *Console, method, path, summary string, handle func(context.Context, *In) (Out, error)) {
	huma.Register(c.api, operation(method, path, summary), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, huma.NewError(c.statusOf(err), err.Error())
		}
		return &reply[Out]{out}, nil
	})
}

func operation(method, path, summary string) huma.Operation {
	prefix := apiPrefix
	if strings.HasPrefix(path, "/batch/") { // where BDI's clients look for them
		prefix = ""
	}
	return huma.Operation{Method: method, Path: prefix + path, Summary: summary, OperationID: huma.GenerateOperationID(method, path, new(struct{}))}
}

// plainRoute adds an operation whose request or answer is not JSON.
func (c *Console) plainRoute(o huma.Operation, handle func(http.ResponseWriter, *http.Request) error) {
	if !o.Hidden {
		c.api.OpenAPI().AddOperation(&o)
	}
	c.api.Adapter().Handle(&o, func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		if err := handle(w, r); err != nil {
			_ = huma.WriteErr(c.api, ctx, c.statusOf(err), err.Error()) // the caller may be gone
		}
	})
}

func (c *Console) jsonOf(body reflect.Type) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: c.api.OpenAPI().Components.Schemas.Schema(body, true, "")}}
}

func sendJSON[T any](c *Console, w http.ResponseWriter, status int, body T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return c.api.Marshal(w, "application/json", body)
}

// finished waits for a task that may not have started.
func finished(ctx context.Context, t *service.Task, err error) (service.Outcome, error) {
	if err == nil {
		err = t.Wait(ctx)
	}
	if err != nil {
		return service.Outcome{}, err
	}
	return t.Outcome, nil
}

func (c *Console) declareAPI(version string) {
	config := huma.DefaultConfig("dimp", version)
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	// The links have types of the same names as the importer's.
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if _, link, ok := strings.Cut(t.PkgPath(), "/links/"); ok {
			return strings.ToUpper(link) + name
		} else if strings.HasSuffix(t.PkgPath(), "/fleet") {
			return "Fleet" + name
		}
		return name
	})
	config.Security = []map[string][]string{{"token": {}}}
	c.api = humago.New(newBatchMux(c.mux), config)

	route(c, http.MethodGet, "/overview", "Whether last night worked", func(ctx context.Context, _ *struct{}) (*service.Overview, error) { return c.Overview(ctx) })
	route(c, http.MethodGet, "/activities", "The progress of plans and imports that were asked for here",
		func(context.Context, *struct{}) ([]service.Activity, error) { return c.Activities(), nil })
	route(c, http.MethodGet, "/items", "Find items by ID, barcode or name", func(ctx context.Context, in *Search) ([]itemsearch.Label, error) {
		return c.Items(ctx, in.Text, in.page())
	})
	route(c, http.MethodGet, "/items/{id}", "An item's price, why, and its timeline", func(ctx context.Context, in *struct {
		ID    string `path:"id" doc:"An item's ID, or a barcode"`
		Store string `query:"store"`
	}) (*service.Item, error) {
		return c.Item(ctx, in.ID, in.Store)
	})
	c.declareImports()
	c.declareUploads()
	c.declareJobs()
}

func (c *Console) declareImports() {
	route(c, http.MethodGet, "/imports", "Imports, the newest first", func(ctx context.Context, in *Search) ([]*dimp.Result, error) {
		return c.Imports(ctx, in.Text, in.page())
	})
	route(c, http.MethodGet, "/imports/{id}", "One import", func(ctx context.Context, in *ImportID) (*dimp.Result, error) { return c.Import(ctx, in.ID) })
	route(c, http.MethodGet, "/imports/{id}/plan", "What approving a held import would do", func(ctx context.Context, in *ImportID) (*dimp.Preview, error) {
		t, err := c.HeldPlan(ctx, in.ID)
		outcome, err := finished(ctx, t, err)
		return outcome.Preview, err
	})
	route(c, http.MethodGet, "/imports/{id}/errors", "An import's errors, with their XML", func(ctx context.Context, in *ImportPage) ([]service.Fault, error) {
		i, err := c.Import(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		t, err := c.Excerpts(ctx, i, in.page())
		outcome, err := finished(ctx, t, err)
		return withXML(service.Cut(service.Faults(i), in.page()), outcome), err
	})
	route(c, http.MethodGet, "/imports/{id}/price-changes", "The prices that an import changed", func(ctx context.Context, in *ImportPage) (*service.PriceChanges, error) {
		i, err := c.Import(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		t, err := c.PriceChanges(ctx, i, in.page())
		outcome, err := finished(ctx, t, err)
		return outcome.Prices, err
	})
	for action, summary := range map[string]string{
		"approve": "Apply a held import", "discard": "Drop a held import", "undo": "Put the tables back as they were before an import", "reprocess": "Run an archived bundle's failed files again",
	} {
		route(c, http.MethodPost, "/imports/{id}/"+action, summary, func(ctx context.Context, in *struct {
			ImportID
			Force   bool     `query:"force" doc:"For approve and reprocess: even though newer data has come since"`
			Without []string `query:"without,explode" doc:"For approve: a file to discard. May be repeated"`
		}) (*dimp.Result, error) {
			t, err := c.Act(ctx, action, in.ID, in.Force, in.Without)
			outcome, err := finished(ctx, t, err)
			return outcome.Result, err
		})
	}
	download := func(name, summary, mediaType string, handle func(http.ResponseWriter, *http.Request) error, more ...*huma.Param) {
		o := operation(http.MethodGet, "/imports/{id}/"+name, summary)
		o.Parameters = append([]*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger}}}, more...)
		o.Responses = map[string]*huma.Response{"200": {Description: summary, Content: map[string]*huma.MediaType{mediaType: {}}}}
		c.plainRoute(o, handle)
	}
	download("rejects", "The bundle of the records that were not applied", "application/zip", c.sendRejects)
	download("price-changes.csv", "All price changes, for shelf labels", "text/csv", c.sendPriceChanges,
		&huma.Param{Name: "plain", In: "query", Description: "Do not mark cells as text for a spreadsheet", Schema: &huma.Schema{Type: huma.TypeBoolean}})
}

func withXML(faults []service.Fault, o service.Outcome) []service.Fault {
	for i := range faults {
		faults[i].XML = o.Excerpts[faults[i].Spot()]
	}
	return faults
}

func (c *Console) declareUploads() {
	o := operation(http.MethodPost, "/uploads", "Upload a bundle, as the body or as a form's file")
	o.Parameters = []*huma.Param{{Name: "name", In: "query", Description: "The bundle's name, unless it is a form's file", Schema: &huma.Schema{Type: huma.TypeString}}}
	o.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": {}, "multipart/form-data": {}}}
	o.Responses = map[string]*huma.Response{"201": {Description: "The upload", Content: c.jsonOf(reflect.TypeFor[service.Upload]())}}
	c.plainRoute(o, func(w http.ResponseWriter, r *http.Request) error {
		u, err := c.Receive(w, r)
		if err != nil {
			return err
		}
		return sendJSON(c, w, http.StatusCreated, u)
	})
	route(c, http.MethodGet, "/uploads", "Uploads that wait", func(context.Context, *struct{}) ([]service.Upload, error) { return c.Uploads(), nil })
	route(c, http.MethodDelete, "/uploads/{id}", "Remove an upload", func(_ context.Context, in *UploadID) (struct{}, error) { return struct{}{}, c.RemoveUpload(in.ID) })
	route(c, http.MethodGet, "/uploads/{id}/plan", "What importing an upload would do", func(ctx context.Context, in *UploadID) (*dimp.Preview, error) {
		u, err := c.Upload(in.ID)
		if err != nil {
			return nil, err
		}
		t, err := c.UploadPlan(ctx, u)
		outcome, err := finished(ctx, t, err)
		return outcome.Preview, err
	})
	route(c, http.MethodPost, "/uploads/{id}/import", "Import an upload", func(ctx context.Context, in *struct {
		UploadID
		Approve bool `query:"approve" doc:"Skip the guards"`
	}) (*dimp.Result, error) {
		u, err := c.Upload(in.ID)
		if err != nil {
			return nil, err
		}
		t, err := c.ImportUpload(u, in.Approve)
		outcome, err := finished(ctx, t, err)
		return outcome.Result, err
	})
}

func (c *Console) declareJobs() {
	route(c, http.MethodGet, "/jobs", "Jobs", func(ctx context.Context, in *JobSearch) ([]jobs.State, error) {
		return c.Jobs(ctx, in.Text, in.All, in.page())
	})
	route(c, http.MethodGet, "/jobs/{name}", "One job", func(ctx context.Context, in *JobName) (jobs.State, error) { return jobs.Get(ctx, c.Pool, in.Name) })
	route(c, http.MethodGet, "/jobs/{name}/history", "A job's runs, the newest first", func(ctx context.Context, in *struct {
		JobName
		Paging
	}) ([]jobs.Run, error) {
		return jobs.History(ctx, c.Pool, in.Name, in.Limit, in.Offset)
	})
	for action, summary := range map[string]string{"run": "Start a job now", "stop": "Stop a job's run", "enable": "Let a job run on schedule", "disable": "Keep a job from running on schedule"} {
		route(c, http.MethodPost, "/jobs/{name}/"+action, summary, func(ctx context.Context, in *JobName) (jobs.State, error) { return c.TellJob(ctx, in.Name, action) })
	}
}
