package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/dimp/dimp/internal/paging"
)

// PageSize is how many entries most lists show at once.
const PageSize = 25

const maxPageNumber = 40_000

// Pager is the part of a list that a page shows, with links to the parts before
// and after it. The template "pager" shows those.
type Pager struct {
	paging.Page
	Previous, Next string
	// Rewound is set if a page past the last was asked for, and the first is shown instead.
	Rewound bool

	name  string
	query url.Values
}

// NewPager reads a list's page number from the query parameter of the list's
// name. The list's element in the HTML should have that name as its id.
func NewPager(r *http.Request, name string, size int) *Pager {
	p := &Pager{name: name, query: r.URL.Query()}
	number, _ := strconv.Atoi(p.query.Get(name)) // anything else is the first page
	number = min(max(number, 1), maxPageNumber)
	p.Page = paging.Page{Limit: size, Offset: (number - 1) * size}
	if number > 1 {
		p.Previous = p.linkTo(number - 1)
	}
	return p
}

func (p *Pager) linkTo(number int) string {
	p.query.Set(p.name, strconv.Itoa(number))
	return "?" + p.query.Encode() + "#" + p.name
}

// Rewind goes to the first page, and reports whether that is another. Call it if a page
// has no entries, so that a page past the last does not pass for an empty list.
func (p *Pager) Rewind() bool {
	if p.Offset == 0 {
		return false
	}
	p.Offset = 0
	p.Previous = ""
	p.Rewound = true
	return true
}

// SetTotal says how many entries the list has at least, which decides whether there is a Next.
func (p *Pager) SetTotal(total int) {
	if total > p.Offset+p.Limit {
		number := p.Offset/p.Limit + 1
		p.Next = p.linkTo(number + 1)
	}
}

// List is the entries that a page shows of a list.
type List[T any] struct {
	Entries []T
	Pager   *Pager
}

// Fetch gets a pager's entries with a query. It asks for one more than it shows,
// to learn whether there is a next page.
func Fetch[T any](ctx context.Context, p *Pager, query func(ctx context.Context, limit, offset int) ([]T, error)) (List[T], error) {
	entries, err := query(ctx, p.Limit+1, p.Offset)
	if err != nil {
		return List[T]{}, err
	}
	if len(entries) == 0 && p.Rewind() {
		return Fetch(ctx, p, query)
	}
	p.SetTotal(p.Offset + len(entries))
	return List[T]{Entries: entries[:min(len(entries), p.Limit)], Pager: p}, nil
}

// Cut takes a pager's entries from a whole list.
func Cut[T any](p *Pager, entries []T) List[T] {
	if p.Offset >= len(entries) {
		p.Rewind()
	}
	p.SetTotal(len(entries))
	return List[T]{Entries: paging.Cut(entries, p.Page), Pager: p}
}
