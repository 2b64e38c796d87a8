package dao

import (
	"context"
	"slices"
	"strconv"

	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/table"
)

// overlay fills what a merge's records leave empty from the tax overlay. Call it after
// the records are played, and before the rows are compared.
func (l *Loader) overlay(ctx context.Context, m *merge) error {
	if !l.Overlay {
		return nil
	}
	for _, t := range table.All {
		if t.Overlay == nil {
			continue
		}
		if err := l.overlayTable(ctx, m, t); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) overlayTable(ctx context.Context, m *merge, t *table.Table) error {
	rows := m.rowsToOverlay(t)
	if len(rows) == 0 {
		return nil
	}
	wider := t.Position(t.Overlay.Wider.Column)
	var keys, widerKeys []string
	for _, row := range rows {
		keys = append(keys, string(table.FieldOf(row.want, 0)))
		widerKeys = append(widerKeys, string(table.FieldOf(row.want, wider)))
	}
	if err := l.session.wait(); err != nil {
		return err
	}
	values, err := overlay.LookUp(ctx, l.session.tx, t.Overlay, keys, widerKeys)
	if err != nil {
		return err
	}
	column, mark := t.Position(t.Overlay.Column), t.Position(t.Overlay.Mark)
	for i, row := range rows {
		row.want = table.WithField(row.want, column, overlayField(t.Columns[column], values[i]))
		row.want = table.WithField(row.want, mark, table.AppendFlag(nil, values[i] != nil))
		if row.origin.file == 0 { // the record itself has changed nothing
			row.origin = origin{file: m.file, record: row.listedBy}
		}
	}
	return nil
}

// rowsToOverlay returns the rows of t that the records have listed, and whose value is
// empty or came from the overlay before.
func (m *merge) rowsToOverlay(t *table.Table) (rows []*workingRow) {
	column, mark := t.Position(t.Overlay.Column), t.Position(t.Overlay.Mark)
	for _, f := range m.families[t.Entity.ID] {
		row := f.find(t, []byte(f.key))
		if row == nil || row.want == nil || row.listedBy == noRecord {
			continue
		}
		isEmpty := table.FieldOf(row.want, column) == nil
		isMarked := slices.Equal(table.FieldOf(row.want, mark), []byte{1})
		if isEmpty || isMarked {
			rows = append(rows, row)
		}
	}
	return rows
}

// overlayField encodes a rule's value for a column. value is nil if there is no rule.
func overlayField(c table.Column, value *string) []byte {
	switch {
	case value == nil:
		return table.AppendNull(nil)
	case c.Type == table.IntType:
		n, _ := strconv.ParseInt(*value, 10, 32) // the table's constraint has checked it
		return table.AppendInt(nil, int32(n))
	}
	return table.AppendBytes(nil, *value)
}
