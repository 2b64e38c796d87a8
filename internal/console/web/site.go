// Package web is what a page or an API route needs from the console. The console's
// own are built with it, and so are the links'.
package web

import (
	"context"
	"html/template"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// Handler answers a request. An error that it returns is sent as the answer.
type Handler = func(http.ResponseWriter, *http.Request) error

// Config is what the console decides for all pages and routes.
type Config struct {
	// Life ends when the server stops.
	Life             context.Context
	Version, StoreID string
	// MaxUpload is the most bytes that a route should take as an upload.
	MaxUpload int64
	// Layout has the template "layout", and the parts and functions that pages share.
	Layout *template.Template
	// Policy is the pages' Content-Security-Policy.
	Policy string
	// StatusOf gives an error's HTTP status.
	StatusOf func(error) int
	// ShowProblem answers for a page that has failed.
	ShowProblem func(http.ResponseWriter, *http.Request, error)
}

// Site is where pages and routes are added.
type Site struct {
	Config
	router      *router
	api         huma.API
	apiPrefix   string
	schemaNames map[reflect.Type]string
	submissions *submissions
}

// NewSite returns a site that adds its pages and routes to a mux.
func NewSite(mux *http.ServeMux, config Config) *Site {
	s := &Site{
		Config:      config,
		router:      &router{ServeMux: mux, named: map[string]*http.ServeMux{}},
		apiPrefix:   "/api/v1",
		schemaNames: map[reflect.Type]string{},
		submissions: &submissions{},
	}
	api := huma.DefaultConfig("dimp", config.Version)
	api.DocsPath = "" // its page would load scripts from elsewhere
	api.SchemasPath = ""
	api.CreateHooks = nil
	api.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	api.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", s.schemaName)
	api.Security = []map[string][]string{{"token": {}}}
	s.api = humago.New(s.router, api)
	return s
}

// WithoutAPIPrefix returns the same site, for routes that are not below /api/v1
// because another program's clients look for them elsewhere.
func (s *Site) WithoutAPIPrefix() *Site {
	other := *s
	other.apiPrefix = ""
	return &other
}

// NameSchema sets a type's name in the OpenAPI document. Call it before a route uses the type.
func NameSchema[T any](s *Site, name string) { s.schemaNames[reflect.TypeFor[T]()] = name }

// schemaName puts the package's name before a type of a link or of the fleet,
// since those have types of the same names as the importer's.
func (s *Site) schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if given := s.schemaNames[t]; given != "" {
		return given
	}
	if _, link, inLink := strings.Cut(t.PkgPath(), "/links/"); inLink {
		return strings.ToUpper(link) + name
	}
	if strings.HasSuffix(t.PkgPath(), "/fleet") {
		return "Fleet" + name
	}
	return name
}

// PreferLiterals settles which GET or POST route below a prefix gets a path that
// two fit, such as /jobs/{name}/executions and /jobs/executions/{id}. The route
// with a literal word after the prefix does. Call it before adding those routes.
func (s *Site) PreferLiterals(prefix string) {
	named := http.NewServeMux()
	s.router.named[prefix] = named
	s.router.Handle("GET "+prefix, named)
	s.router.Handle("POST "+prefix, named)
}

// router is a ServeMux that can take routes which overlap. One ServeMux would refuse them.
type router struct {
	*http.ServeMux
	// named has a mux for each prefix of PreferLiterals. It holds the routes that
	// go on with a {name}, and gets the requests that no other route takes.
	named map[string]*http.ServeMux
}

func (r *router) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	for prefix, mux := range r.named {
		if strings.Contains(pattern, " "+prefix+"{") {
			mux.HandleFunc(pattern, handle)
			return
		}
	}
	r.ServeMux.HandleFunc(pattern, handle)
}
