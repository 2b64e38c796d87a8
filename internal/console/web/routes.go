package web

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/dimp/dimp/internal/paging"
)

// The parts that many requests have. huma fills them in as their tags say.
type (
	// Nothing is a request with no parameters, or an answer with no content.
	Nothing = struct{}
	// Paging asks for a part of a list.
	Paging struct {
		Limit  int `query:"limit" default:"50" minimum:"1" maximum:"500"`
		Offset int `query:"offset" minimum:"0" maximum:"1000000"`
	}
	// Search asks for the entries that have a text.
	Search struct {
		Paging
		Text string `query:"q"`
	}
	// JobSearch is a Search among jobs.
	JobSearch struct {
		Search
		All bool `query:"all" doc:"Also those that are hidden while disabled"`
	}
	// JobName is the {name} in a path.
	JobName struct {
		Name string `path:"name"`
	}
	// JobPage asks for a part of a list that belongs to a job.
	JobPage struct {
		JobName
		Paging
	}
	// ID is the {id} in a path.
	ID struct {
		ID int64 `path:"id"`
	}
)

// Page returns the part that is asked for.
func (p Paging) Page() paging.Page { return paging.Page(p) }

type reply[T any] struct{ Body T }

// Route adds an operation that answers with JSON. Its pattern is such as
// "GET /items/{id}". The OpenAPI document describes it from the types In and Out.
func Route[In, Out any](s *Site, pattern, summary string, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, s.Operation(pattern, summary), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, huma.NewError(s.StatusOf(err), err.Error())
		}
		return &reply[Out]{out}, nil
	})
}

// Operation starts the description of a PlainRoute.
func (s *Site) Operation(pattern, summary string) huma.Operation {
	method, route, _ := strings.Cut(pattern, " ")
	return huma.Operation{
		Method:      method,
		Path:        s.apiPrefix + route,
		Summary:     summary,
		OperationID: huma.GenerateOperationID(method, route, new(Nothing)),
	}
}

// PlainRoute adds an operation that reads its request and writes its answer itself.
func (s *Site) PlainRoute(operation huma.Operation, handle Handler) {
	if !operation.Hidden {
		s.api.OpenAPI().AddOperation(&operation)
	}
	s.api.Adapter().Handle(&operation, func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		if err := handle(w, r); err != nil {
			_ = huma.WriteErr(s.api, ctx, s.StatusOf(err), err.Error()) // the caller may be gone
		}
	})
}

// JSONContent describes a PlainRoute's request or answer as the JSON of a T.
func JSONContent[T any](s *Site) map[string]*huma.MediaType {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	return map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

// SendJSON answers for a PlainRoute.
func (s *Site) SendJSON(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return s.api.Marshal(w, "application/json", body)
}
