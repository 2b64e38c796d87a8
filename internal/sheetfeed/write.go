package sheetfeed

import (
	"io"
	"slices"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
)

// ExportedPriceColumns returns the columns that an exported price sheet has after the main ones.
func ExportedPriceColumns() []*Column { return []*Column{action, event} }

// ColumnsNamed returns some columns of an item sheet or a price sheet. Each name must be one of dimp's own.
func ColumnsNamed(typ dto.Type, names ...string) (columns []*Column) {
	all := columnsOf(typ)
	for _, name := range names {
		columns = append(columns, all[slices.IndexFunc(all, func(c *Column) bool { return c.Name == name })])
	}
	return columns
}

// OriginColumn returns the column by which a sheet shows that dimp has written it.
func OriginColumn() *Column { return origin }

// IsKey reports whether the column says what a row is about.
func (c *Column) IsKey() bool { return c == itemID || c == store || c == barcodeColumn }

// IsQuantity reports whether the column has numbers that are not money.
func (c *Column) IsQuantity() bool { return c.kind == quantity }

// Cells returns the row that has one value for each column.
func Cells(columns []*Column, values []string) []sheet.Cell {
	cells := make([]sheet.Cell, len(columns))
	for i, c := range columns {
		cells[i] = c.Cell(values[i])
	}
	return cells
}

// WriteRow writes a whole sheet of one row.
func WriteRow(to io.Writer, name string, columns []*Column, values []string) error {
	w, err := NewWriter(to, name, columns)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.Write(Cells(columns, values)); err != nil {
		return err
	}
	return w.Finish()
}

// NewWriter starts a sheet with some columns. Its name says whether it is a CSV file or a workbook.
func NewWriter(to io.Writer, name string, columns []*Column) (sheet.Writer, error) {
	var headings []string
	var isText []bool
	for _, c := range columns {
		headings = append(headings, c.Name)
		isText = append(isText, c.IsText())
	}
	return sheet.NewWriter(to, name, headings, isText)
}

// Cell returns the cell for a value that is spelled as in XML, or by SpellMoment.
func (c *Column) Cell(value string) sheet.Cell {
	switch {
	case value == "" || value == Clear:
	case c.isNumber():
		return sheet.Cell{Value: value, Kind: sheet.Number}
	case c.kind == moment && len(value) == len(time.DateOnly): // a spreadsheet would save a time without its seconds
		return sheet.Cell{Value: value, Kind: sheet.Date}
	case c.kind == flag && value == "true":
		value = "yes"
	case c.kind == flag:
		value = "no"
	}
	return sheet.Cell{Value: value}
}

// CanHold reports whether a stored value would come back from a sheet as it is. A name with a space at its end would not.
func (c *Column) CanHold(value string) bool {
	if value == "" || !c.IsText() {
		return true
	}
	if sheet.Trim(value) != value {
		return false
	}
	read, _, err := (&cellReader{}).read(c, value, sheet.Text)
	return err == nil && read.value == value && value != Clear
}
