package fbdi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

const (
	null     = "#NULL"
	mostJobs = 10_000
)

// conversion is one source file on its way to FBDI lines.
type conversion struct {
	*layout
	sheet *sheet.Sheet
	books *books
	lines int
	// jobs has the import job's parameters, once for each set that the lines need.
	jobs []string

	used          []use
	oneOf         [][]int
	inParameters  []int
	mark          string
	values        []string
	line, scratch []byte
	known         map[string]bool
}

// use is a field that a file's lines can fill, and the cell that it last had.
type use struct {
	field, cell int
	last        string
}

// convert streams one CSV file. A fault in it is a *sheet.Error.
func (l *layout) convert(ctx context.Context, name string, from io.Reader, to io.Writer) (*conversion, error) {
	c := &conversion{layout: l, sheet: &sheet.Sheet{File: name}, books: newBooks(l.template), known: map[string]bool{}}
	err := c.sheet.Scan(from, l.format, func(row sheet.Row) error {
		if c.lines++; c.lines == 1 {
			c.begin()
		}
		if err := c.take(row); err != nil {
			return c.sheet.Errorf(row.Line, "%v", err)
		}
		_, err := to.Write(c.spell())
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return nil, err
	} else if c.lines == 0 {
		return nil, c.sheet.Errorf(0, "it has no lines")
	} else if line, err := c.books.close(); err != nil {
		return nil, c.sheet.Errorf(line, "%v", err)
	}
	return c, nil
}

func (c *conversion) begin() {
	c.values = make([]string, max(len(c.fields), c.Count))
	for i, f := range c.fields {
		cell := -1
		if f.heading != "" {
			cell = c.sheet.Index(f.heading)
		}
		if cell >= 0 || f.Default != "" || f.Required {
			c.used = append(c.used, use{field: i, cell: cell})
		}
	}
	for _, names := range c.OneOf {
		c.oneOf = append(c.oneOf, c.indexes(names))
	}
	for _, p := range c.Parameters {
		c.inParameters = append(c.inParameters, c.index(p.Column))
	}
	if c.mark = c.decimalMark; c.sheet.Separator == ',' { // which is not used where the comma is the decimal mark
		c.mark = cmp.Or(c.mark, ".")
	}
}

func (c *conversion) take(row sheet.Row) (err error) {
	for i := range c.used {
		u := &c.used[i]
		f, cell := &c.fields[u.field], row.At(u.cell)
		if cell == u.last && c.lines > 1 {
			continue
		}
		value := f.Default
		if cell != "" {
			value, err = f.read(cell, c.mark)
		}
		switch {
		case err != nil:
			return err
		case value == "" && f.Required:
			return fmt.Errorf("%s is empty", f.Name)
		case value != "" && u.field >= c.Count:
			return fmt.Errorf("%s is column %d, but lines have %d; raise fbdi_columns", f.Name, u.field+1, c.Count)
		case f.parameter != "" && value != f.parameter:
			return fmt.Errorf("%s is %q, but fbdi_parameters has %q, so the import would skip this line", f.Name, value, f.parameter)
		}
		u.last, c.values[u.field] = cell, value
	}
	for i, set := range c.oneOf {
		if !slices.ContainsFunc(set, func(field int) bool { return c.values[field] != "" }) {
			return fmt.Errorf("it needs one of %s", strings.Join(c.OneOf[i], ", "))
		}
	}
	return cmp.Or(c.books.post(row.Line, c.values), c.noteJob())
}

func (c *conversion) noteJob() error {
	c.scratch = c.scratch[:0]
	for i, field := range c.inParameters {
		value := ""
		if field >= 0 {
			value = c.values[field]
		}
		c.scratch = appendField(append(c.scratch, ','), cmp.Or(value, c.Parameters[i].Default, null))
	}
	if !c.known[string(c.scratch)] {
		if len(c.jobs) == mostJobs {
			return fmt.Errorf("the file needs more than %d import jobs; use fewer groups", mostJobs)
		}
		job := string(c.scratch)
		c.known[job], c.jobs = true, append(c.jobs, job)
	}
	return nil
}

func (c *conversion) spell() []byte {
	line := c.line[:0]
	for _, value := range c.values[:c.Count] {
		if value != "" {
			line = appendField(line, value)
		}
		line = append(line, ',')
	}
	line = append(line[:len(line)-1], c.end...)
	c.line = line
	return line
}
