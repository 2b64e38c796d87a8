package sheetfeed

import (
	"io"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
)

// Copied is what a copy says beside a row.
type Copied struct {
	// Reason says why the row was not applied, and Origin where it was first.
	Reason, Origin string
}

// Copy writes some of the sheet's rows as a sheet that means the same under any options. It has dimp's
// own headings, dates and numbers, and states its feed method. A cell that cannot be read stays as it was typed.
//
// name is that of the copy. pick is asked about each record, with its position from 1, and returns nil to leave it out.
func (f *Feed) Copy(to io.Writer, name string, pick func(position, line int) (*Copied, error)) error {
	columns := f.copiedColumns()
	w, err := NewWriter(to, name, columns)
	if err != nil {
		return err
	}
	defer w.Close()
	position := 0
	err = f.eachRow(func(r *row) error {
		if r.isNoRecord {
			return nil
		}
		position++
		copied, err := pick(position, r.line)
		if err != nil || copied == nil {
			return err
		}
		cells := make([]sheet.Cell, len(columns))
		for i, c := range columns {
			cells[i] = r.copiedCell(c, copied)
		}
		return w.Write(cells)
	})
	if err != nil {
		return err
	}
	return w.Finish()
}

func (f *Feed) copiedColumns() []*Column {
	return slices.DeleteFunc(slices.Clone(columnsOf(f.Type)), func(c *Column) bool {
		_, bound := f.place(c)
		isNeeded := c == store || c == starts || c == reason || c == origin || c == fill && f.Method != dto.DeltaIncremental
		return !bound && !isNeeded
	})
}

func (r *row) copiedCell(c *Column, copied *Copied) sheet.Cell {
	read := r.get(c)
	switch {
	case c == reason:
		return sheet.Cell{Value: copied.Reason}
	case c == origin:
		return sheet.Cell{Value: copied.Origin}
	case c == fill:
		return sheet.Cell{Value: Fills[slices.IndexFunc(Fills, func(name string) bool { return methods[name] == r.feed.Method })]}
	case read.bad:
		return sheet.Cell{Value: read.value, IsFaulty: true}
	case c == store && (r.feed.Type == dto.PricingType || r.isAboutStore()):
		return sheet.Cell{Value: r.storeID()}
	case c == starts && read.value == "":
		return c.Cell(SpellMoment(r.feed.options.Now, r.feed.zone, false))
	}
	return c.Cell(read.value)
}
