package dao

import (
	"context"
	"slices"
	"strconv"

	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/table"
)

// overlay fills what a merge's records leave empty, before anything is compared.
func (l *Loader) overlay(ctx context.Context, m *merge) error {
	if !l.Overlay {
		return nil
	}
	for _, t := range table.All {
		o := t.Overlay
		if o == nil {
			continue
		}
		column, mark, wider := t.Position(o.Column), t.Position(o.Mark), t.Position(o.Wider.Column)
		var open []*held
		var keys, widerKeys []string
		for _, f := range m.families[t.Entity.ID] {
			if h := f.find(t, []byte(f.key)); h != nil && h.want != nil && h.listedBy != 0 &&
				(table.FieldOf(h.want, column) == nil || slices.Equal(table.FieldOf(h.want, mark), []byte{1})) {
				open, keys, widerKeys = append(open, h), append(keys, string(table.FieldOf(h.want, 0))), append(widerKeys, string(table.FieldOf(h.want, wider)))
			}
		}
		if len(open) == 0 {
			continue
		}
		if err := l.session.wait(); err != nil {
			return err
		}
		values, err := overlay.LookUp(ctx, l.session.tx, o, keys, widerKeys)
		if err != nil {
			return err
		}
		for i, h := range open {
			field := table.AppendNull(nil)
			if values[i] != nil && t.Columns[column].Type == table.IntType {
				n, _ := strconv.ParseInt(*values[i], 10, 32) // the table's constraint has checked it
				field = table.AppendInt(nil, int32(n))
			} else if values[i] != nil {
				field = table.AppendBytes(nil, *values[i])
			}
			h.want = table.WithField(table.WithField(h.want, column, field), mark, table.AppendFlag(nil, values[i] != nil))
			if h.origin.file == 0 {
				h.origin = origin{file: m.file, record: h.listedBy}
			}
		}
	}
	return nil
}
