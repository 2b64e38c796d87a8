package bdi

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/manifests"
)

// With bdi_import_items, a set of Item_Fnd goes on into the inbox, as a bundle of an item sheet and a price sheet.

const (
	catalogueModule = "Item_Fnd"
	itemSheet       = "items.csv"
	priceSheet      = "prices.csv"
)

var (
	//go:embed modules/Item_Fnd/items.sql
	itemRowsSQL string
	//go:embed modules/Item_Fnd/prices.sql
	priceRowsSQL string
)

// forwardCatalogue runs before the set's transaction commits. If that fails, the next try
// hands the same rows on again, and they change nothing more.
func (l *Link) forwardCatalogue(ctx context.Context, tx pgx.Tx, s *Set) error {
	name := fmt.Sprintf("%s-%s-%d.zip", catalogueModule, s.ReadyAt.UTC().Format("20060102T150405"), s.ID)
	s.SetOutcome(Processed, "it has gone on into the inbox as "+name, "")
	const gatherPrices = "create temporary table price_row (action, item_id, store_id, price, starts_at) on commit drop as "
	gathered, err := tx.Exec(ctx, gatherPrices+priceRowsSQL)
	if err != nil {
		return err
	}
	hasPrices := gathered.RowsAffected() > 0
	sheets := []manifests.File{{Name: itemSheet}}
	if hasPrices {
		sheets = append(sheets, manifests.File{Name: priceSheet, After: []string{itemSheet}})
	}
	return l.ToInbox(name, func(to io.Writer) error {
		bundle, err := manifests.NewWriter(to, l.StoreID, "", sheets)
		if err != nil {
			return err
		}
		if err := writeItemSheet(ctx, tx, bundle); err != nil {
			return err
		}
		if hasPrices {
			if err := l.writePriceSheet(ctx, tx, bundle); err != nil {
				return err
			}
		}
		return bundle.Close()
	})
}

func writeItemSheet(ctx context.Context, tx pgx.Tx, bundle *manifests.Writer) error {
	columns := sheetfeed.ColumnsNamed(dto.ItemType,
		"action", "item_id", "store", "barcode", "name", "description", "department", "cost", "taxable", "tax_group", "for_sale", "price")
	rows, _ := tx.Query(ctx, itemRowsSQL, pgx.QueryExecModeExec) // in which every value comes as text
	return writeSheet(bundle, itemSheet, columns, rows, func() (values []string, _ error) {
		for _, text := range rows.RawValues() {
			values = append(values, string(text))
		}
		return values, nil
	})
}

func (l *Link) writePriceSheet(ctx context.Context, tx pgx.Tx, bundle *manifests.Writer) error {
	columns := sheetfeed.ColumnsNamed(dto.PricingType, "action", "item_id", "store", "price", "starts", "name")
	rows, _ := tx.Query(ctx, "select * from price_row", pgx.QueryExecModeExec)
	return writeSheet(bundle, priceSheet, columns, rows, func() ([]string, error) {
		var action, item, store, price zeronull.Text
		var start *time.Time
		if err := rows.Scan(&action, &item, &store, &price, &start); err != nil {
			return nil, err
		}
		starts := "now"
		if start != nil {
			starts = sheetfeed.SpellMoment(*start, l.Zone, false)
		}
		return []string{string(action), string(item), string(store), string(price), starts, catalogueModule}, nil
	})
}

// writeSheet adds a sheet to a bundle.
func writeSheet(
	bundle *manifests.Writer, name string, columns []*sheetfeed.Column, rows pgx.Rows, readRow func() ([]string, error),
) error {
	defer rows.Close()
	entry, err := bundle.Create(name)
	if err != nil {
		return err
	}
	w, err := sheetfeed.NewWriter(entry, name, columns)
	if err != nil {
		return err
	}
	defer w.Close()
	for rows.Next() {
		values, err := readRow()
		if err != nil {
			return err
		}
		if err := w.Write(sheetfeed.Cells(columns, values)); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.Finish()
}
