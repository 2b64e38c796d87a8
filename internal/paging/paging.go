// Package paging names a part of a long list.
package paging

// Page is the Limit entries of a list that follow its first Offset.
type Page struct{ Limit, Offset int }

// Cut returns a page's part of a whole list.
func Cut[T any](entries []T, page Page) []T {
	start := min(page.Offset, len(entries))
	end := min(page.Offset+page.Limit, len(entries))
	return entries[start:end]
}
