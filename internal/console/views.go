package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/store/price"
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed style.css
	style string
)

// views are the pages' templates, by name.
type views map[string]*template.Template

func parseViews(zone *time.Location) views {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"clock":     func(t time.Time) string { return t.In(zone).Format("2 Jan 2006, 15:04") },
		"day":       func(t time.Time) string { return t.In(zone).Format("2 Jan 2006") },
		"number":    func(n int) string { return humanize.Comma(int64(n)) },
		"bytes":     func(n int64) string { return humanize.Bytes(uint64(n)) },
		"words":     func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"method":    strings.NewReplacer("KillAndFill", "Kill And Fill", "Incremental", " Incremental").Replace,
		"word":      bdi.Word,
		"outcomes":  fleet.InOrder,
		"describe":  price.Describe,
		"sentence":  sentence,
		"advice":    withoutCommands,
		"addressee": service.Addressee,
		"amount": func(c *price.Cents) string {
			if c == nil {
				return "none"
			}
			return c.String()
		},
	}).ParseFS(pageFiles, "pages/_*.html"))
	all := views{}
	names, _ := fs.Glob(pageFiles, "pages/[a-z]*.html") // the pattern is sound
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(pageFiles, name))
	}
	return all
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "._") && word != "dimp" {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// withoutCommands cuts the advice for a shell off a message, since a page has buttons.
func withoutCommands(message string) string {
	for _, start := range []string{"; to apply it", "; dimp check lists", "; undo that first", "; dimp jobs list", ", and run dimp", "; dimp flows"} {
		message, _, _ = strings.Cut(message, start)
	}
	return message
}

// frame is what the layout needs around a page's own Data.
type frame[T any] struct {
	Title, Section, Store string
	Role                  access.Role
	// Refresh has the page load again, until what it waits for is done.
	Refresh bool
	Data    T
}

// CanAct reports whether to show buttons.
func (f frame[T]) CanAct() bool { return f.Role == access.Operator }

var policy = func() string {
	digest := sha256.Sum256([]byte(style))
	return "default-src 'none'; img-src data:; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
}()

func render[T any](c *Console, w http.ResponseWriter, r *http.Request, status int, view string, f frame[T]) error {
	f.Role, f.Store = access.RoleIn(r.Context()), c.Options.StoreID
	f.Section, _, _ = strings.Cut(r.URL.Path[1:], "/")
	var page bytes.Buffer
	if err := c.views[view].ExecuteTemplate(&page, "layout", f); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the browser may be gone
	return nil
}

// pager is one list's place in a page's address.
type pager struct {
	service.Page
	Previous, Next string

	name  string
	query url.Values
}

const pageSize = 25

func newPager(r *http.Request, name string, size int) *pager {
	p := &pager{name: name, query: r.URL.Query()}
	number, _ := strconv.Atoi(p.query.Get(name))
	number = min(max(number, 1), 40_000)
	if p.Page = (service.Page{Limit: size, Offset: (number - 1) * size}); number > 1 {
		p.Previous = p.link(number - 1)
	}
	return p
}

func (p *pager) link(number int) string {
	p.query.Set(p.name, strconv.Itoa(number))
	return "?" + p.query.Encode() + "#" + p.name
}

// andOne is the page and the first entry of the next.
func (p *pager) andOne() service.Page { return service.Page{Limit: p.Limit + 1, Offset: p.Offset} }

// of notes how many entries there are in all, or at least.
func (p *pager) of(total int) *pager {
	if total > p.Offset+p.Limit {
		p.Next = p.link(p.Offset/p.Limit + 2)
	}
	return p
}

// list is a page of entries.
type list[T any] struct {
	Entries []T
	Pager   *pager
}

// listOf takes the entries of andOne.
func listOf[T any](p *pager, entries []T) list[T] {
	return list[T]{entries[:min(len(entries), p.Limit)], p.of(p.Offset + len(entries))}
}

// pageOf takes a whole list.
func pageOf[T any](p *pager, all []T) list[T] {
	return list[T]{service.Cut(all, p.Page), p.of(len(all))}
}
