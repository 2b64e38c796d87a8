package web

import (
	"bytes"
	"cmp"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/access"
)

// Page adds a page, or the target of a form. Its pattern is a ServeMux's.
// A form that comes twice from one load of a page is handled only once.
func (s *Site) Page(pattern string, handle Handler) {
	s.router.HandleFunc(pattern, s.once(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			s.ShowProblem(w, r, err)
		}
	}))
}

// Views are the templates of one package's pages.
type Views struct {
	site   *Site
	byName map[string]*template.Template
}

// ParseViews reads each pages/NAME.html of an embedded folder. Each defines the
// template "main", and may use the layout's parts and functions, and funcs.
// It panics at a mistake in one.
func (s *Site) ParseViews(folder fs.FS, funcs template.FuncMap) *Views {
	views := &Views{site: s, byName: map[string]*template.Template{}}
	names, _ := fs.Glob(folder, "pages/[a-z]*.html") // the pattern is sound
	for _, name := range names {
		view := template.Must(s.Layout.Clone()).Funcs(funcs)
		views.byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(view.ParseFS(folder, name))
	}
	return views
}

// Frame is a page's own Data, and what the layout puts around it.
type Frame struct {
	Title string
	Data  any
	// Refresh has the page load again, until what it waits for is done.
	// On such a page, a form that has fields to fill in must be inside a <details>.
	Refresh bool
	// Status is the answer's, if that is not 200.
	Status int
}

// visit is what a template is given: a Frame, and who asks for it.
type visit struct {
	Frame
	Role   access.Role
	Person string
	Store  string
	// Section is the first part of the path, by which the menu marks an entry.
	Section string
	// Resume is set if the page would refresh, but has a form open. It is the address at which it does.
	Resume string
}

// CanAct reports whether to show buttons.
func (v visit) CanAct() bool { return v.Role == access.Operator }

// Render answers with a page. If the template fails, nothing has been sent.
func (v *Views) Render(w http.ResponseWriter, r *http.Request, name string, frame Frame) error {
	section, _, _ := strings.Cut(r.URL.Path[1:], "/")
	ctx := r.Context()
	data := visit{Frame: frame, Role: access.RoleIn(ctx), Person: audit.Person(ctx), Store: v.site.StoreID, Section: section}
	opened := r.URL.Query().Get(openParameter)
	if frame.Refresh && opened != "" {
		data.Refresh = false
		data.Resume = addressWithoutOpenForm(r)
	}
	var rendered bytes.Buffer
	if err := v.byName[name].ExecuteTemplate(&rendered, "layout", data); err != nil {
		return err
	}
	page := stampForms(rendered.Bytes())
	if data.Refresh {
		page = linkToForms(page, r)
	}
	if opened != "" {
		page = openForm(page, opened)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", v.site.Policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(cmp.Or(frame.Status, http.StatusOK))
	_, _ = w.Write(page) // the browser may be gone
	return nil
}

// SeeOther sends the browser to a page, once a form has been acted on.
func SeeOther(w http.ResponseWriter, r *http.Request, page string) error {
	http.Redirect(w, r, page, http.StatusSeeOther)
	return nil
}

// SeeOtherSoon is SeeOther after a form that starts or stops a job. It pauses
// first, so that the page can show that the run has begun or ended.
func SeeOtherSoon(w http.ResponseWriter, r *http.Request, page string) error {
	time.Sleep(300 * time.Millisecond)
	return SeeOther(w, r, page)
}

// PathID returns the {id} in a page's path. If that is no number it returns 0,
// which is the ID of nothing.
func PathID(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}
