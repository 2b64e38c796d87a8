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

	"github.com/dimp/dimp/xsd"
)

// plainTable is a table of the yardsticks, with only the columns that the feed fills.
type plainTable struct{ name, key, columns string }

var plainTables = []plainTable{
	{"item", "id", "id text, type text, department text, cost numeric, unit text, size text, color text, tax_group int, " +
		"taxable bool, discountable bool, damage bool, registry bool, for_sale bool, serialized bool, sized bool, merchandise text"},
	{"item_text", "id, locale", "id text, locale text, name text, description text"},
	{"store_item", "id, store", "id text, store text, age int, vat text, price numeric"},
	{"barcode", "barcode, store, id", "barcode text, store text, id text, returnable bool"},
}

func (t plainTable) create(name, key string) string {
	return fmt.Sprintf("create table if not exists %s (%s%s)", name, strings.ReplaceAll(t.columns, " text", ` text collate "C"`), key)
}

func (t plainTable) insert(name string, upsert bool) string {
	var values, updates []string
	for i, column := range strings.Split(t.columns, ", ") {
		column, _, _ = strings.Cut(column, " ")
		values, updates = append(values, fmt.Sprint("$", i+1)), append(updates, column+" = excluded."+column)
	}
	sql := fmt.Sprintf("insert into %s values (%s)", name, strings.Join(values, ", "))
	if upsert {
		sql += fmt.Sprintf(" on conflict (%s) do update set %s", t.key, strings.Join(updates, ", "))
	}
	return sql
}

// eachItem parses an Item bundle with libxml2 and no validation, and hands on
// each item's rows by table.
func eachItem(path string, row func(table int, values ...any), done func() error) error {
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
	reader, err := xsd.NewReader(content, schema, xsd.Options{Records: []string{"Item"}, MaxRecordSize: 1 << 20, Verbatim: true})
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		e := record.Element
		id, stocked, values := e.Attribute("ID"), e.Children[3], []any{}
		for _, a := range e.Attributes[1:] {
			values = append(values, a.Value)
		}
		row(0, append(values, e.Children[2].Text)...)
		row(1, id, "en", e.Children[0].Text, e.Children[1].Text)
		row(2, id, stocked.Children[0].Text, stocked.Attribute("AgeRestrictionId"), stocked.Attribute("VatCode"), stocked.Children[1].Text)
		for _, barcode := range stocked.Children[2:] {
			row(3, barcode.Attribute("POSItemID"), stocked.Children[0].Text, id, barcode.Attribute("Returnable"))
		}
		if err := done(); err != nil {
			return err
		}
	}
}

// baseline imports as DIMP's guide describes: no validation, a prepared statement
// for each row, a commit for each 1,000 items, and for a Kill And Fill new tables
// that are swapped in.
func baseline(ctx context.Context, conn *pgx.Conn, path, method string) error {
	var setup, swap, inserts []string
	for _, t := range plainTables {
		target, key := t.name, ", primary key ("+t.key+")"
		if method == fill {
			target += "_next"
			swap = append(swap, fmt.Sprintf("drop table %s; alter table %s rename to %[1]s", t.name, target))
		}
		setup, inserts = append(setup, t.create(t.name, key), t.create(target, key)), append(inserts, t.insert(target, method != fill))
	}
	if _, err := conn.Exec(ctx, strings.Join(setup, ";")); err != nil {
		return err
	}
	queued, count := make([][]*pgx.QueuedQuery, len(plainTables)), 0
	commit := func() error {
		defer clear(queued)
		return conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: slices.Concat(queued...)}).Close()
	}
	err := eachItem(path, func(table int, values ...any) {
		queued[table] = append(queued[table], &pgx.QueuedQuery{SQL: inserts[table], Arguments: values})
	}, func() error {
		if count++; count%1000 == 0 {
			return commit()
		}
		return nil
	})
	if err = errors.Join(err, commit()); err == nil && swap != nil {
		_, err = conn.Exec(ctx, strings.Join(swap, ";"))
	}
	return err
}
