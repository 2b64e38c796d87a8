package price

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unique"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// be is the byte order of PostgreSQL's binary format.
var be = binary.BigEndian

// fewItems is as many as are looked up one by one. For more, whole tables are read.
const fewItems = 30_000

// ReadFacts calls visit with the sorted facts of each item that a query lists,
// from before the work and after it. The facts are good until it returns.
func ReadFacts(ctx context.Context, tx pgx.Tx, w history.Work, items string, args []any, visit func(item string, before, after Facts) error) error {
	rows, _ := tx.Query(ctx, fmt.Sprintf("select item_id from (%s) i limit %d", items, fewItems+1), append([]any{pgtx.Once}, args...)...)
	few, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(few) == 0 {
		return err
	}
	sql := factsQuery(w, "", "item_id = any($1)", true)
	if len(few) > fewItems {
		sql = factsQuery(w, "wanted as materialized ("+items+"), ", "item_id in (select item_id from wanted)", false)
	} else {
		args = []any{few}
	}

	rows, _ = tx.Query(ctx, sql, append([]any{pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode}}, args...)...)
	defer rows.Close()
	var item string
	var before, after Facts
	flush := func() error {
		if len(before)+len(after) == 0 {
			return nil
		}
		before.sort()
		after.sort()
		return visit(item, before, after)
	}
	for rows.Next() {
		fields := rows.RawValues()
		if string(fields[0]) != item {
			if err := flush(); err != nil {
				return err
			}
			item, before, after = string(fields[0]), before[:0], after[:0]
		}
		f := factOf(fields[3:])
		if fields[1][0] != 0 {
			before = append(before, f)
		}
		if fields[2][0] != 0 {
			after = append(after, f)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return flush()
}

// factsQuery gives each row with whether it is from before the work, and after.
func factsQuery(w history.Work, with, wanted string, probe bool) string {
	both := slices.Concat(w.Files, w.Later)
	live := func(name, columns, where string) string {
		return fmt.Sprintf("select %s, %s as before, %s as after from %s where %s", columns, both.Spared(), w.Later.Spared(), table.Named(name).Live(), where)
	}
	journal := func(name, columns, where string) string {
		return fmt.Sprintf("select %s, %s as before, %s as after from %s where %s and %s",
			columns, both.Spared(), w.Later.Replaced(), table.Named(name).Journal(), both.Has("changed_file"), where)
	}
	versions := func(name, columns string) string {
		return "(" + live(name, columns, wanted) + " union all " + journal(name, columns, wanted) + ") v"
	}
	const key = "kind, event_id, component_id, detail_id, store_id"
	const imported = "coalesce((source_file::bigint << 32) + source_record, 0) as imported"
	const terms = key + ", starts_at, ends_at, resets_at, price_category, priority, pricing_group_id, " + imported
	sameEvent := table.Named("price_event").SameKey("e", "l")
	liveEvents := "(" + live("price_event", terms, "true") + ") e"
	if probe {
		liveEvents = "lateral (select * from " + liveEvents + " where " + sameEvent + " offset 0) e"
	}
	listings := func(events string) string {
		return `select item_id, l.before and e.before, l.after and e.after, l.kind, l.store_id, true, price,
			l.event_id, l.component_id, l.detail_id, coalesce(nullif(l.starts_at, '-infinity'), e.starts_at, 'infinity'),
			case l.kind when 'promotion' then date_trunc('second', ends_at) + '1s' when 'clearance' then resets_at end,
			price_category, priority, 2 * greatest(l.imported, e.imported) + (l.starts_at <> '-infinity')::int
			from listing l join ` + events + " on " + sameEvent + " where pricing_group_id is null"
	}
	const noEvent = "null::bigint, null::bigint, null::bigint, null::timestamptz"
	const noTerms = "null::timestamptz, null::text, null::integer, null::bigint"
	// A feed that never sends AuthorizedForSale cannot mean that nothing is for sale.
	const forSale = "authorized_for_sale or not exists (select from store.item where authorized_for_sale)"
	return "with " + with + "listing as materialized (select * from " + versions("price_event_item", key+", item_id, starts_at, price, "+imported) + ")\n" +
		strings.Join([]string{
			fmt.Sprintf("select item_id, before, after, '%s', '', %s, null::numeric, %s, %s from %s", ItemFact, forSale, noEvent, noTerms, versions("item", "item_id, authorized_for_sale")),
			fmt.Sprintf("select item_id, before, after, '%s', store_id, opening_price is not null, opening_price, %s, %s from %s", openingFact, noEvent, noTerms, versions("store_item", "item_id, store_id, opening_price")),
			fmt.Sprintf("select item_id, before, after, '%s', store_id, false, null, %s, %s from %s", withdrawalFact, noEvent, noTerms, versions("withdrawn_opening_price", "item_id, store_id")),
			fmt.Sprintf("select item_id, before, after, '%s', store_id, false, null, event_id, component_id, detail_id, effective_at, %s from %s", cancellationFact, noTerms, versions("price_event_cancellation", key+", item_id, effective_at")),
			listings(liveEvents),
			listings("(" + journal("price_event", terms, "true") + ") e"),
		}, "\nunion all ") + "\norder by 1"
}

// factOf reads the columns of factsQuery from the kind on.
func factOf(fields [][]byte) Fact {
	word := func(field []byte) string { return unique.Make(string(field)).Value() }
	long := func(field []byte) int64 {
		if field == nil {
			return 0
		}
		return int64(be.Uint64(field))
	}
	moment := func(field []byte, otherwise int64) int64 {
		if field == nil {
			return otherwise
		} else if long(field) == Never {
			return Never
		}
		return long(field) + table.PostgresEpoch.UnixMicro()
	}
	f := Fact{
		Kind: word(fields[0]), Store: word(fields[1]), Priced: fields[2] != nil && fields[2][0] != 0, Price: CentsOf(fields[3]),
		Event: [3]int64{long(fields[4]), long(fields[5]), long(fields[6])},
		began: moment(fields[7], math.MinInt64), ended: moment(fields[8], Never), category: "Regular", imported: long(fields[11]),
	}
	if fields[9] != nil && f.Kind == dto.Promotion {
		f.category = word(fields[9])
	}
	if fields[10] != nil {
		f.priority = int32(be.Uint32(fields[10]))
	}
	return f
}
