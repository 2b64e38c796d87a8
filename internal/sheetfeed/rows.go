package sheetfeed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
)

// row is a row whose cells have been read.
type row struct {
	feed  *Feed
	line  int
	cells []cell // as Feed.columns
	// faults reject the row.
	faults, warnings []string
	// isNoRecord is set for a row that is skipped, such as a total.
	isNoRecord bool
}

// get returns the row's cell in a column, which the sheet need not have.
func (r *row) get(c *Column) cell {
	if i, bound := r.feed.place(c); bound {
		return r.cells[i]
	}
	return cell{}
}

func (r *row) fail(c *Column, format string, args ...any) {
	r.faults = append(r.faults, r.feed.labelOf(c)+" "+fmt.Sprintf(format, args...))
}

func (r *row) warn(c *Column, text string) {
	r.warnings = append(r.warnings, r.feed.labelOf(c)+" "+text)
}

// storeID returns the store that the row is for, or "" if that is left to whoever imports it.
func (r *row) storeID() string {
	switch {
	case r.get(store).value != "":
		return dto.StoreID(r.get(store).value)
	case r.feed.Type == dto.PricingType:
		return r.feed.options.PriceStore
	}
	return r.feed.options.ItemStore
}

// mostInRun is how many rows of one item, one below the other, are compared with each other.
const mostInRun = 10_000

// eachRow calls visit with each row, read and checked. A row is good only during that call.
func (f *Feed) eachRow(visit func(*row) error) error {
	workbook, err := f.openWorkbook()
	if err != nil {
		return err
	}
	if workbook != nil {
		defer workbook.Close()
	}
	dates, err := sheet.NewDateReader(f.options.DateFormat)
	if err != nil {
		return err
	}
	numbers := sheet.NumberReader{DecimalMark: f.options.DecimalMark, Separator: f.header.Separator}
	rows := &rowReader{Feed: f, visit: visit, cells: cellReader{numbers: numbers, dates: dates, zone: f.zone, now: f.options.Now}}
	rows.checker = newItemChecker(f)
	if f.Type == dto.PricingType {
		rows.checker = newPriceChecker(&rows.cells)
	}
	if err := f.scan(workbook, &sheet.Sheet{File: f.file.Name}, rows.add); err != nil {
		return err
	}
	return rows.endRun()
}

// checker judges rows by the rules of one type of sheet, and against the rows before.
type checker interface {
	// check is given a run: the rows of one item that stand one below the other.
	check(run []*row)
}

// rowReader is one pass over a sheet.
type rowReader struct {
	*Feed
	cells   cellReader
	checker checker
	visit   func(*row) error
	run     []*row
	spare   []*row
}

func (rr *rowReader) add(from sheet.Row) error {
	r := rr.read(from)
	if len(rr.run) == mostInRun || len(rr.run) > 0 && rr.run[0].get(itemID).value != r.get(itemID).value {
		if err := rr.endRun(); err != nil {
			return err
		}
	}
	rr.run = append(rr.run, r)
	return nil
}

func (rr *rowReader) endRun() error {
	if len(rr.run) > 0 && !rr.run[0].isNoRecord && rr.run[0].get(itemID).isSent() {
		rr.checker.check(rr.run)
	}
	for _, r := range rr.run {
		if err := rr.visit(r); err != nil {
			return err
		}
	}
	rr.spare = append(rr.spare, rr.run...)
	rr.run = rr.run[:0]
	return nil
}

func (rr *rowReader) newRow(line int) *row {
	if len(rr.spare) == 0 {
		return &row{feed: rr.Feed, line: line}
	}
	last := len(rr.spare) - 1
	r := rr.spare[last]
	rr.spare = rr.spare[:last]
	*r = row{feed: rr.Feed, line: line, cells: r.cells[:0]}
	return r
}

func (rr *rowReader) read(from sheet.Row) *row {
	r := rr.newRow(from.Line)
	for _, b := range rr.columns {
		r.cells = append(r.cells, rr.readCell(r, b, from))
	}
	switch {
	case rr.isFooter(from):
		r.isNoRecord = true
		r.faults = nil
		r.warnings = []string{"a row that is a total or a note, and no item, was skipped"}
		return r
	case r.get(itemID).value == "" && !r.get(itemID).bad:
		r.fail(itemID, "is empty; every row needs it, even below another row of the same item")
	}
	if stated := r.get(fill); stated.isSent() && methods[stated.value] != rr.Method {
		r.fail(fill, "is %s, unlike the first row; a sheet has one feed method", stated.value)
	}
	if !slices.ContainsFunc(r.cells[1:], func(c cell) bool { return c.value != "" }) && rr.Type == dto.ItemType {
		r.warn(itemID, "is all that some rows have; such a row adds an empty item, unless the item is stored")
	}
	if from.Hidden {
		r.warnings = append(r.warnings, "hidden rows are imported like the others; delete those that are not meant")
	}
	for i := range from.Width() {
		if from.At(i) != "" && (i >= len(rr.header.Headings) || rr.header.Headings[i] == "") {
			r.warnings = append(r.warnings, rr.label(i)+" has no heading, and was skipped")
		}
	}
	return r
}

func (rr *rowReader) readCell(r *row, b binding, from sheet.Row) cell {
	typed, kind := from.At(b.cell), from.KindAt(b.cell)
	switch {
	case b.Column == reason:
		return cell{}
	case kind == sheet.Uncomputed:
		r.fail(b.Column, "is a formula whose value is not stored; open the workbook in a spreadsheet, and save it")
		return cell{value: "#VALUE!", bad: true}
	case typed == "":
		typed, kind = b.constant, sheet.Text
	case kind == sheet.Unknown:
		unmarked, isMarked := sheet.FromText(typed)
		if isMarked {
			typed, kind = unmarked, sheet.Text
		}
	}
	if typed == "" {
		return cell{}
	}
	read, warning, err := rr.cells.read(b.Column, typed, kind)
	if err != nil {
		r.fail(b.Column, "is %.60q, %v", typed, err)
		return cell{value: typed, bad: true}
	}
	if warning != "" {
		r.warn(b.Column, warning)
	}
	return read
}

var totalWord = regexp.MustCompile(`(?i)^((grand |sub-? ?)?totals?|sum|summe|gesamt):?$`)

// isFooter reports whether a row is a total, or a note such as "Printed on 3 April".
func (rr *rowReader) isFooter(from sheet.Row) bool {
	id := from.At(rr.columns[rr.places[itemID.id]].cell)
	if sheet.IsDigits(id) {
		return false
	}
	var filled []string
	for i := range from.Width() {
		if from.At(i) != "" {
			filled = append(filled, from.At(i))
		}
	}
	if len(filled) == 0 {
		return false
	}
	const longestID = 14
	isNoID := strings.Contains(filled[0], " ") || len(filled[0]) > longestID || sheet.SameHeading(filled[0], "")
	isNote := len(filled) == 1 && filled[0] == from.At(0) && isNoID
	hasWords := slices.ContainsFunc(filled[1:], func(cell string) bool { return !strings.ContainsAny(cell, "0123456789") })
	return isNote || totalWord.MatchString(filled[0]) && (id == "" || id == filled[0]) && !hasWords
}
