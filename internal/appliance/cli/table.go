package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table lines text up in columns.
type Table struct {
	alignRight []bool
	rows       [][]string
}

// NewTable starts a table. A heading that starts with > is that of a column of
// numbers, which is aligned to the right.
func NewTable(headings ...string) *Table {
	t := &Table{alignRight: make([]bool, len(headings))}
	names := make([]string, len(headings))
	for i, heading := range headings {
		names[i], t.alignRight[i] = strings.CutPrefix(heading, ">")
	}
	t.Add(names...)
	return t
}

// Add adds a row. An empty cell is shown as a dash.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Plain(cmp.Or(cell, "-"))
	}
	t.rows = append(t.rows, row)
}

// Print prints the table after an empty line, unless it has only headings.
func (t *Table) Print(to io.Writer) {
	if len(t.rows) == 1 {
		return
	}
	widths := make([]int, len(t.alignRight))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	fmt.Fprintln(to)
	for _, row := range t.rows {
		for i, cell := range row {
			if t.alignRight[i] {
				row[i] = runewidth.FillLeft(cell, widths[i])
			} else {
				row[i] = runewidth.FillRight(cell, widths[i])
			}
		}
		fmt.Fprintln(to, strings.TrimRight(strings.Join(row, "  "), " "))
	}
}
