package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/xsd"
)

// plainTable is a table that the baseline and the floors write. It has only the columns that the feed
// fills.
type plainTable struct{ name, key, columns string }

// Positions in plainTables.
const (
	itemTable = iota
	textTable
	storeItemTable
	barcodeTable
)

var plainTables = []plainTable{
	{"item", "id", "id text, type text, department text, cost numeric, unit text, size text, color text, tax_group int, " +
		"taxable bool, discountable bool, damage bool, registry bool, for_sale bool, serialized bool, sized bool, merchandise text"},
	{"item_text", "id, locale", "id text, locale text, name text, description text"},
	{"store_item", "id, store", "id text, store text, age int, vat text, price numeric"},
	{"barcode", "barcode, store, id", "barcode text, store text, id text, returnable bool"},
}

// create returns the statement that creates the table under a name.
func (t plainTable) create(name string) string {
	columns := strings.ReplaceAll(t.columns, " text", ` text collate "C"`)
	return fmt.Sprintf("create table if not exists %s (%s, primary key (%s))", name, columns, t.key)
}

func (t plainTable) insert(name string, upsert bool) string {
	var values, updates []string
	for i, column := range strings.Split(t.columns, ", ") {
		column, _, _ = strings.Cut(column, " ")
		values = append(values, fmt.Sprint("$", i+1))
		updates = append(updates, column+" = excluded."+column)
	}
	sql := fmt.Sprintf("insert into %s values (%s)", name, strings.Join(values, ", "))
	if upsert {
		sql += fmt.Sprintf(" on conflict (%s) do update set %s", t.key, strings.Join(updates, ", "))
	}
	return sql
}

// plainRow is a row for one of plainTables.
type plainRow struct {
	table  int
	values []any
}

// eachItem parses an Item bundle with libxml2 and no validation. It calls visit with each
// item's rows, in a slice that it then reuses.
func eachItem(path string, visit func([]plainRow) error) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	content, err := archive.Open("Item.xml")
	if err != nil {
		return err
	}
	schema, err := xsd.Load(xsd.Files(), "ItemImport")
	if err != nil {
		return err
	}
	options := xsd.Options{Records: []string{"Item"}, MaxRecordSize: dimp.DefaultMaxRecordSize, Verbatim: true}
	reader, err := xsd.NewReader(content, schema, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	var rows []plainRow
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		rows = appendRows(rows[:0], record.Element)
		if err := visit(rows); err != nil {
			return err
		}
	}
}

// appendRows takes attributes and children by their positions in itemXML.
func appendRows(rows []plainRow, item *xsd.Element) []plainRow {
	add := func(table int, values ...any) { rows = append(rows, plainRow{table, values}) }
	id := item.Attribute("ID")
	name, description, group, storeItem := item.Children[0], item.Children[1], item.Children[2], item.Children[3]
	store, price := storeItem.Children[0], storeItem.Children[1]

	var values []any
	for _, a := range item.Attributes[1:] { // all but ChangeType
		values = append(values, a.Value)
	}
	add(itemTable, append(values, group.Text)...)
	add(textTable, id, dimp.DefaultLocale, name.Text, description.Text)
	add(storeItemTable, id, store.Text, storeItem.Attribute("AgeRestrictionId"), storeItem.Attribute("VatCode"), price.Text)
	for _, barcode := range storeItem.Children[2:] {
		add(barcodeTable, barcode.Attribute("POSItemID"), store.Text, id, barcode.Attribute("Returnable"))
	}
	return rows
}

// baseline imports as DIMP's guide describes: no validation, a prepared statement for each
// row, a commit for each batch, and for a Kill And Fill new tables that are swapped in.
func baseline(ctx context.Context, conn *pgx.Conn, path, method string) error {
	var setup, swap, inserts []string
	for _, t := range plainTables {
		target := t.name
		if method == fill {
			target += "_next"
			swap = append(swap, fmt.Sprintf("drop table %s; alter table %s rename to %[1]s", t.name, target))
		}
		setup = append(setup, t.create(t.name), t.create(target))
		inserts = append(inserts, t.insert(target, method != fill))
	}
	if _, err := conn.Exec(ctx, strings.Join(setup, ";")); err != nil {
		return err
	}
	if err := insertItems(ctx, conn, path, inserts); err != nil {
		return err
	}
	if method != fill {
		return nil
	}
	_, err := conn.Exec(ctx, strings.Join(swap, ";"))
	return err
}

// insertItems writes a bundle's rows, with one statement for each of plainTables. Its
// batches are as large as dimp's, so that the two commit equally often.
func insertItems(ctx context.Context, conn *pgx.Conn, path string, inserts []string) error {
	queued := make([][]*pgx.QueuedQuery, len(plainTables))
	commit := func() error {
		defer clear(queued)
		return conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: slices.Concat(queued...)}).Close()
	}
	count := 0
	err := eachItem(path, func(rows []plainRow) error {
		for _, row := range rows {
			query := &pgx.QueuedQuery{SQL: inserts[row.table], Arguments: row.values}
			queued[row.table] = append(queued[row.table], query)
		}
		count++
		if count%dimp.DefaultBatchSize == 0 {
			return commit()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return commit()
}
