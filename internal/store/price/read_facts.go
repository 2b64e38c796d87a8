package price

import (
	"context"
	"encoding/binary"
	"fmt"
	"unique"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// mostProbedItems is as many items as are looked up one by one. For more, whole tables are read.
const mostProbedItems = 30_000

// ReadFacts calls visit with the sorted facts of each item that a query lists,
// from before the work and after it. The facts are good until it returns.
func ReadFacts(
	ctx context.Context, tx pgx.Tx, w history.Work, items string, args []any,
	visit func(item string, before, after Facts) error,
) error {
	var before, after Facts
	return readVersions(ctx, tx, workRows{w}, items, args, func(item string, versions factVersions) error {
		before = versions.inState(beforeWork, before)
		after = versions.inState(afterWork, after)
		return visit(item, before, after)
	})
}

// readVersions calls visit with the facts of each item that a query lists, in all the states that a source has.
func readVersions(
	ctx context.Context, tx pgx.Tx, source rowSource, items string, args []any,
	visit func(item string, versions factVersions) error,
) error {
	firstItems := fmt.Sprintf("select item_id from (%s) i limit %d", items, mostProbedItems+1)
	rows, _ := tx.Query(ctx, firstItems, append([]any{pgtx.Once}, args...)...)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(ids) == 0 {
		return err
	}
	query := factsQuery{source: source}
	if len(ids) > mostProbedItems {
		query.items = items
	} else {
		args = []any{ids}
	}

	options := []any{pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode}}
	rows, _ = tx.Query(ctx, query.sql(), append(options, args...)...)
	defer rows.Close()
	return visitItems(ctx, rows, visit)
}

// The columns of a factsQuery.
const (
	itemColumn = iota
	firstStateColumn
	lastStateColumn
	kindColumn
	storeColumn
	pricedColumn
	priceColumn
	eventColumn
	componentColumn
	detailColumn
	beganColumn
	endedColumn
	categoryColumn
	priorityColumn
	importedColumn
)

// visitItems gathers the rows of a factsQuery by item.
func visitItems(ctx context.Context, rows pgx.Rows, visit func(item string, versions factVersions) error) error {
	var item string
	var versions factVersions
	flush := func() error {
		if len(versions) == 0 {
			return nil
		}
		// Rows that have arrived already would be read without a look at the context.
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(item, versions)
	}
	for rows.Next() {
		fields := rows.RawValues()
		if string(fields[itemColumn]) != item {
			if err := flush(); err != nil {
				return err
			}
			item = string(fields[itemColumn])
			versions = versions[:0]
		}
		first, last := integerOf(fields[firstStateColumn]), integerOf(fields[lastStateColumn])
		if first <= last {
			versions = append(versions, factVersion{Fact: factOf(fields), first: int(first), last: int(last)})
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return flush()
}

// factOf reads a row of a factsQuery, in PostgreSQL's binary format.
func factOf(fields [][]byte) Fact {
	f := Fact{
		Kind:     sharedText(fields[kindColumn]),
		Store:    sharedText(fields[storeColumn]),
		Event:    [3]int64{bigintOf(fields[eventColumn]), bigintOf(fields[componentColumn]), bigintOf(fields[detailColumn])},
		Price:    CentsOf(fields[priceColumn]),
		Priced:   boolOf(fields[pricedColumn]),
		began:    momentOf(fields[beganColumn], always),
		ended:    momentOf(fields[endedColumn], Never),
		category: "Regular",
		imported: bigintOf(fields[importedColumn]),
	}
	if fields[categoryColumn] != nil && f.Kind == dto.Promotion {
		f.category = sharedText(fields[categoryColumn])
	}
	if fields[priorityColumn] != nil {
		f.priority = integerOf(fields[priorityColumn])
	}
	return f
}

// sharedText returns one copy of a text, however many rows have it.
func sharedText(field []byte) string { return unique.Make(string(field)).Value() }

func boolOf(field []byte) bool { return field != nil && field[0] != 0 }

func integerOf(field []byte) int32 { return int32(binary.BigEndian.Uint32(field)) }

func bigintOf(field []byte) int64 {
	if field == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(field))
}

func momentOf(field []byte, ifNull int64) int64 {
	if field == nil {
		return ifNull
	}
	sinceEpoch := bigintOf(field)
	if sinceEpoch == Never { // PostgreSQL's infinity
		return Never
	}
	return sinceEpoch + table.PostgresEpoch.UnixMicro()
}
