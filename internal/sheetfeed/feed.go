package sheetfeed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/manifests"
)

// File is a CSV file or a workbook.
type File struct {
	Name string
	Size int64
	Open func() (io.ReadCloser, error)
}

// InBundle returns a file of a bundle.
func InBundle(ctx context.Context, bundle *manifests.Bundle, file manifests.File) File {
	return File{Name: file.Name, Size: file.Size, Open: func() (io.ReadCloser, error) {
		content, _, err := bundle.Open(ctx, file.Name)
		return content, err
	}}
}

// Feed is a sheet whose header has been read.
type Feed struct {
	Type   dto.Type
	Method dto.Method
	// IsRejects is set if it has the column that says where each row was first.
	IsRejects bool

	file    File
	options Options
	zone    *time.Location
	format  sheet.Format
	header  *sheet.Sheet
	// columns are those that the sheet or the mapping fills, in the order of its type's list.
	columns   []binding
	byElement map[string][]int // the positions in columns of each element's own
	// places has, by each column's id, its position in columns or -1.
	places   []int
	warnings []string // about the header
}

// binding says where a column's values come from.
type binding struct {
	*Column
	cell     int    // -1 if it is not in the sheet
	constant string // for an empty cell
}

// ignored starts the names under which a format knows the headings that a mapping ignores.
const ignored = "ignored "

// Open reads a sheet's header. zone is that of a time that names none. A fault in the file is a *sheet.Error.
func Open(file File, options Options, zone *time.Location) (*Feed, error) {
	f := &Feed{file: file, options: options, zone: zone}
	headings, constants, err := options.mapped()
	if err != nil {
		return nil, err
	}
	workbook, err := f.openWorkbook()
	if err != nil {
		return nil, err
	}
	if workbook != nil {
		defer workbook.Close()
	}

	statedFill, err := f.readHeader(workbook, nil, nil)
	isMapped := len(headings)+len(constants)+len(options.Ignore) > 0
	if isMapped && (err != nil || !f.isOwn(headings)) {
		statedFill, err = f.readHeader(workbook, headings, options.Ignore)
	} else {
		headings, constants = nil, nil
	}
	if err != nil {
		return nil, err
	}
	f.bind(headings, constants)
	return f, f.chooseMethod(cmp.Or(statedFill, constants[fill.id]))
}

// SetDefaults gives the feed the options that dimp sets. See Options.
func (f *Feed) SetDefaults(o Options) {
	f.options.ItemStore, f.options.PriceStore, f.options.Now = o.ItemStore, o.PriceStore, o.Now
}

// openWorkbook returns nil for a CSV file.
func (f *Feed) openWorkbook() (*sheet.Workbook, error) {
	if !sheet.IsWorkbook(f.file.Name) {
		return nil, nil
	}
	content, err := f.file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return sheet.OpenWorkbook(f.file.Name, content, f.file.Size)
}

// scan calls visit with each row. workbook is nil for a CSV file.
func (f *Feed) scan(workbook *sheet.Workbook, s *sheet.Sheet, visit func(sheet.Row) error) error {
	if workbook != nil {
		return workbook.Scan(s, f.options.Worksheet, f.format, visit)
	}
	content, err := f.file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.Scan(content, f.format, visit)
}

var errEnough = errors.New("no more rows are wanted")

// readHeader sets the format and the header under a mapping. It returns what the first row has in the column fill.
func (f *Feed) readHeader(workbook *sheet.Workbook, headings map[int]string, ignore []string) (statedFill string, err error) {
	f.format = mappedFormat(headings, ignore)
	// A title may have the word Item, so a row with two known headings is looked for first.
	var pairs [][]string
	for _, other := range slices.Sorted(maps.Keys(f.format.Columns)) {
		if other != itemID.Name {
			pairs = append(pairs, []string{itemID.Name, other})
		}
	}
	for _, headers := range [][][]string{pairs, {{itemID.Name}}} {
		f.format.Headers = headers
		f.header = &sheet.Sheet{File: f.file.Name}
		err = f.scan(workbook, f.header, func(row sheet.Row) error {
			statedFill = f.header.Cell(row, fill.Name)
			return errEnough
		})
		if !errors.Is(err, sheet.ErrNoHeader) {
			break
		}
	}
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return "", err
	case f.header.Headings == nil:
		return "", f.header.Errorf(0, "the file is empty; have it sent again")
	}
	return statedFill, nil
}

// mappedFormat knows the mapping's headings. One that the mapping uses or ignores no longer means what it usually does.
func mappedFormat(headings map[int]string, ignore []string) sheet.Format {
	claimed := slices.AppendSeq(slices.Clone(ignore), maps.Values(headings))
	isClaimed := func(heading string) bool {
		_, found := choose(heading, claimed)
		return found
	}
	format := formatOf(allColumns)
	for i, c := range allColumns {
		format.Columns[c.Name] = slices.DeleteFunc(format.Columns[c.Name], isClaimed)
		if headings[i] != "" {
			format.Columns[c.Name] = []string{headings[i]}
		}
	}
	for _, heading := range ignore {
		format.Columns[ignored+heading] = []string{heading}
	}
	return format
}

// isOwn reports whether dimp itself has written the sheet, which a mapping that is always set must not
// turn into something else. Rejects say so. An export or a template has only dimp's own names.
func (f *Feed) isOwn(headings map[int]string) bool {
	hasOwnNames := true
	for i, heading := range f.header.Headings {
		hasOwnNames = hasOwnNames && heading == f.header.ColumnAt(i)
	}
	fitsMapping := true
	for _, heading := range headings {
		isIt := func(has string) bool { return sheet.SameHeading(has, heading) }
		fitsMapping = fitsMapping && slices.ContainsFunc(f.header.Headings, isIt)
	}
	return hasOwnNames && (f.header.Has(origin.Name) || !fitsMapping)
}

// bind decides the sheet's type, and finds its columns.
func (f *Feed) bind(headings, constants map[int]string) {
	has := func(c *Column) bool { return f.header.Has(c.Name) || constants[c.id] != "" }
	f.Type = dto.ItemType
	if has(starts) || has(ends) {
		f.Type = dto.PricingType
	}
	columns := columnsOf(f.Type)
	f.IsRejects = has(origin)
	f.byElement = map[string][]int{}
	f.places = slices.Repeat([]int{-1}, len(allColumns))
	for _, c := range columns {
		if has(c) {
			f.places[c.id] = len(f.columns)
			f.byElement[c.element] = append(f.byElement[c.element], len(f.columns))
			f.columns = append(f.columns, binding{Column: c, cell: f.header.Index(c.Name), constant: constants[c.id]})
		} else if heading := headings[c.id]; heading != "" {
			f.warnings = append(f.warnings,
				fmt.Sprintf("the mapping takes %s from the column %q, which the sheet does not have", c.Name, heading))
		}
	}
	f.warnOfUnknownColumns(formatOf(columns))
}

// place returns a column's position in f.columns, if it is there.
func (f *Feed) place(c *Column) (position int, bound bool) {
	return f.places[c.id], f.places[c.id] >= 0
}

func (f *Feed) warnOfUnknownColumns(known sheet.Format) {
	for i, heading := range f.header.Headings {
		column := f.header.ColumnAt(i)
		isRead := slices.ContainsFunc(f.columns, func(b binding) bool { return b.cell == i })
		switch {
		case isRead || heading == "" || strings.HasPrefix(column, ignored):
		case column == "":
			f.warnings = append(f.warnings,
				fmt.Sprintf("%s is not known, and was skipped; did you mean %s? If not, a mapping can name or ignore it",
					f.label(i), known.Nearest(heading)))
		case f.Type == dto.PricingType:
			f.warnings = append(f.warnings,
				f.label(i)+" was skipped: a sheet with starts or ends is a price sheet, which has no such column")
		default:
			f.warnings = append(f.warnings, f.label(i)+" was skipped: it is for a price sheet, which has the column starts")
		}
	}
}

// label names the column at a position in a message.
func (f *Feed) label(cell int) string {
	label := "column " + sheet.Letters(cell)
	if cell < len(f.header.Headings) && f.header.Headings[cell] != "" {
		label += fmt.Sprintf(" (%.40s)", strings.Join(strings.Fields(strings.ToValidUTF8(f.header.Headings[cell], "?")), " "))
	}
	if f.header.Worksheet != "" {
		label += fmt.Sprintf(" of worksheet %q", f.header.Worksheet)
	}
	return strings.ReplaceAll(label, "\x00", "?")
}

// labelOf is label for a column, which need not be in the sheet.
func (f *Feed) labelOf(c *Column) string {
	i, bound := f.place(c)
	switch {
	case !bound:
		return "the column " + c.Name
	case f.columns[i].cell < 0:
		return "the mapping's " + c.Name
	}
	return f.label(f.columns[i].cell)
}

func (f *Feed) chooseMethod(stated string) error {
	chosen, known := choose(stated, Fills)
	switch {
	case stated == "":
		chosen = f.options.Fill
	case !known:
		return f.header.Errorf(0, "%s is %.40q; it must be %s", f.labelOf(fill), stated, alternatives(Fills))
	case f.options.Fill != "" && f.options.Fill != chosen:
		return f.header.Errorf(0, "%s says %s, and --fill says %s; leave one out", f.labelOf(fill), chosen, f.options.Fill)
	}
	f.Method = methods[chosen]
	return nil
}
