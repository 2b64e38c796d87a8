package sheetexport

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheetfeed"
)

// itemRows is a FROM clause with a row for each barcode, or else for each store row, or else for each item. $1 is the locale.
const itemRows = `
	from store.item
	left join store.item_text on item_text.item_id = item.item_id and locale = $1
	left join store.store_item on store_item.item_id = item.item_id
	left join store.withdrawn_opening_price withdrawn on (withdrawn.item_id, withdrawn.store_id) = (item.item_id, store_item.store_id)
	left join store.barcode on (barcode.item_id, barcode.store_id) = (item.item_id, store_item.store_id)`

// valueOf is SQL for a column's value as text.
func valueOf(c *sheetfeed.Column) string {
	switch c.Stored {
	case "":
		return "null"
	case "item.tax_group_id": // sent in a sheet, it would no longer be the overlay's
		return "case when tax_group_from_overlay is not true then item.tax_group_id::text end"
	case "store_item.opening_price": // sent in a sheet, it would be charged again
		return "case when withdrawn.item_id is null then opening_price::text end"
	}
	if c.IsQuantity() {
		return "trim_scale(" + c.Stored + ")::text"
	}
	return c.Stored + "::text"
}

func (e *export) writeItems(ctx context.Context, tx pgx.Tx) error {
	others, err := e.columnsInUse(ctx, tx)
	if err != nil {
		return err
	}
	columns := append(sheetfeed.MainColumns(dto.ItemType), others...)
	var selected []string
	for _, c := range columns {
		selected = append(selected, "coalesce("+valueOf(c)+", '')")
	}
	query := "select array[" + strings.Join(selected, ", ") + "]" + itemRows +
		" order by item.item_id, store_item.store_id, barcode.barcode"
	return e.writeSheet(columns, func() error {
		var values []string
		rows, _ := tx.Query(ctx, query, e.Locale)
		_, err := pgx.ForEachRow(rows, []any{&values}, func() error { return e.add(values) })
		return err
	})
}

// columnsInUse returns those of the less usual columns in which some item has a value of its own.
func (e *export) columnsInUse(ctx context.Context, tx pgx.Tx) (inUse []*sheetfeed.Column, _ error) {
	others := sheetfeed.OtherItemColumns()
	var tests []string
	for _, c := range others {
		tests = append(tests, fmt.Sprintf("bool_or(%s <> '%s') is true", valueOf(c), c.Usual))
	}
	var isUsed []bool
	if err := tx.QueryRow(ctx, "select array["+strings.Join(tests, ", ")+"]"+itemRows, e.Locale).Scan(&isUsed); err != nil {
		return nil, err
	}
	for i, c := range others {
		if isUsed[i] {
			inUse = append(inUse, c)
		}
	}
	return inUse, nil
}
