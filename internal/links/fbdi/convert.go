package fbdi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

const (
	// null is how an import job's parameter is left empty.
	null    = "#NULL"
	maxJobs = 10_000
	// endMark may follow a line's last column.
	endMark = "END"
	// leastLaidOut is how many cells tell a line in the template's layout, if it has no endMark.
	leastLaidOut = 60
)

// errNotLaidOut says that a file with no header is not in the template's layout either.
var errNotLaidOut = errors.New("the file is not laid out as the template is")

// conversion is one input on its way to FBDI lines.
type conversion struct {
	*layout
	sheet    *sheet.Sheet
	balancer *balancer
	lines    int
	// jobs has each distinct list of parameters that the lines call for, with a comma before each parameter.
	jobs     []string
	seenJobs map[string]bool

	// These are set by prepare, once the header is known.
	bindings         []binding
	oneOfColumns     [][]int // the positions of template.OneOf
	parameterColumns []int   // the position of each parameter's column, or -1
	fileDecimalMark  string
	// In a file with no header: the first line's cells before its endMark, and whether it has one.
	width  int
	hasEnd bool

	// These are reused for each line.
	values    []string // by the template's columns
	line, job []byte
}

// binding ties a field to the input's cell that fills it.
type binding struct {
	field    int
	cell     int    // -1 if the input has no such column
	lastCell string // what the cell held on the line before
}

// convert streams one CSV file. A fault in it is a *sheet.Error.
func (l *layout) convert(ctx context.Context, name string, from io.Reader, to io.Writer) (*conversion, error) {
	c := &conversion{layout: l, sheet: &sheet.Sheet{File: name}, balancer: newBalancer(l.template), seenJobs: map[string]bool{}}
	err := c.sheet.Scan(from, l.format, func(row sheet.Row) error {
		c.lines++
		if c.lines == 1 {
			c.prepare()
		}
		if c.format.Order != nil {
			if err := c.checkLaidOut(row); err != nil {
				return err
			}
		}
		if err := c.readRow(row); err != nil {
			return c.sheet.Errorf(row.Line, "%v", err)
		}
		if _, err := to.Write(c.formatLine()); err != nil {
			return err
		}
		return ctx.Err()
	})
	fault, _ := errors.AsType[*sheet.Error](err)
	isOfALine := fault != nil && fault.Line > 0
	if c.format.Order != nil && c.lines == 0 && !isOfALine {
		return nil, errNotLaidOut
	}
	if err != nil {
		return nil, err
	}
	if c.lines == 0 {
		return nil, c.sheet.Errorf(0, "it has no lines")
	}
	if line, err := c.balancer.firstUnbalanced(); err != nil {
		return nil, c.sheet.Errorf(line, "%v", err)
	}
	return c, nil
}

// prepare looks all names up once, so that no line has to.
func (c *conversion) prepare() {
	c.values = make([]string, max(len(c.fields), c.Count))
	for i, f := range c.fields {
		cell := -1
		if f.heading != "" {
			cell = c.sheet.Index(f.heading)
		}
		if cell >= 0 || f.Default != "" || f.Required {
			c.bindings = append(c.bindings, binding{field: i, cell: cell})
		}
	}
	for _, names := range c.OneOf {
		c.oneOfColumns = append(c.oneOfColumns, c.indexes(names))
	}
	for _, p := range c.Parameters {
		c.parameterColumns = append(c.parameterColumns, c.index(p.Column))
	}
	// Where the comma is the decimal mark, spreadsheets use another separator.
	c.fileDecimalMark = c.decimalMark
	if c.decimalMark == "" && c.sheet.Separator == ',' {
		c.fileDecimalMark = "."
	}
}

// checkLaidOut makes sure that each row of a file with no header is as wide as the first.
func (c *conversion) checkLaidOut(row sheet.Row) error {
	last := row.Width() - 1
	for row.At(last) == "" { // the row is not empty
		last--
	}
	width := row.Width()
	hasEnd := row.At(last) == endMark
	if hasEnd {
		width = last
	}
	if c.lines == 1 {
		if !hasEnd && width < leastLaidOut {
			return errNotLaidOut
		}
		c.width = width
		c.hasEnd = hasEnd
		for i, b := range c.bindings {
			if b.cell >= width {
				c.bindings[i].cell = -1
			}
		}
	}
	if width != c.width || hasEnd != c.hasEnd {
		return c.sheet.Errorf(row.Line, "it has %d cells, and the first line has %d; the file has no header, so all lines must be alike",
			width, c.width)
	}
	if last >= len(c.fields) && !hasEnd {
		return c.sheet.Errorf(row.Line, "it has more than the template's %d columns", len(c.fields))
	}
	return nil
}

// readRow sets c.values from a row, and checks them.
func (c *conversion) readRow(row sheet.Row) error {
	for i := range c.bindings {
		b := &c.bindings[i]
		cell := row.At(b.cell)
		if c.lines > 1 && cell == b.lastCell { // most cells repeat, and c.values still has their values
			continue
		}
		value, err := c.valueOf(b.field, cell)
		if err != nil {
			return err
		}
		b.lastCell = cell
		c.values[b.field] = value
	}
	isFilled := func(column int) bool { return c.values[column] != "" }
	for i, columns := range c.oneOfColumns {
		if !slices.ContainsFunc(columns, isFilled) {
			return fmt.Errorf("it needs one of %s", strings.Join(c.OneOf[i], ", "))
		}
	}
	if err := c.balancer.post(row.Line, c.values); err != nil {
		return err
	}
	return c.noteJob()
}

// valueOf returns what a cell, which may be empty, puts in the field at a position.
func (c *conversion) valueOf(position int, cell string) (string, error) {
	f := &c.fields[position]
	value := f.Default
	if cell != "" {
		var err error
		value, err = f.read(cell, c.fileDecimalMark)
		if err != nil {
			return "", err
		}
	}
	switch {
	case value == "" && f.Required:
		return "", fmt.Errorf("%s is empty", f.Name)
	case value != "" && position >= c.Count:
		return "", fmt.Errorf("%s is column %d, but lines have %d; raise fbdi_columns", f.Name, position+1, c.Count)
	case f.parameter != "" && value != f.parameter:
		return "", fmt.Errorf("%s is %q, but fbdi_parameters has %q, so the import would skip this line", f.Name, value, f.parameter)
	}
	return value, nil
}

// noteJob makes sure that c.jobs has an import job that will select the current line.
func (c *conversion) noteJob() error {
	c.job = c.job[:0]
	for i, column := range c.parameterColumns {
		value := ""
		if column >= 0 {
			value = c.values[column]
		}
		c.job = append(c.job, ',')
		c.job = appendField(c.job, cmp.Or(value, c.Parameters[i].Default, null))
	}
	if c.seenJobs[string(c.job)] {
		return nil
	}
	if len(c.jobs) == maxJobs {
		return fmt.Errorf("the file needs more than %d import jobs; use fewer groups", maxJobs)
	}
	job := string(c.job)
	c.seenJobs[job] = true
	c.jobs = append(c.jobs, job)
	return nil
}

// formatLine returns c.values as an FBDI line, which is valid until the next call.
func (c *conversion) formatLine() []byte {
	line := c.line[:0]
	for _, value := range c.values[:c.Count] {
		if value != "" {
			line = appendField(line, value)
		}
		line = append(line, ',')
	}
	line = line[:len(line)-1] // without the last comma
	line = append(line, c.lineEnd...)
	c.line = line
	return line
}

// appendField appends a value, in quotation marks only if it needs them.
func appendField(line []byte, value string) []byte {
	if strings.IndexByte(value, ',') < 0 && strings.IndexByte(value, '"') < 0 {
		return append(line, value...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(value, `"`, `""`)...)
	return append(line, '"')
}
