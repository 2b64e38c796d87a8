package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Two price events can start at the same moment for one item in one store. The
// one that was imported last then wins, which store.price reads from the rows'
// origins. But a row that is sent again unchanged is not written, and keeps its
// old origin. Where that would make a tie fall the wrong way, the code here gives
// the tied listings new origins. All other rows stay untouched.

// An origin as an array that sorts as store.price does: file, record, line.
const originArray = "array[%[1]s.source_file, %[1]s.source_record, %[1]s.source_line]"

// rivals is the window of the listings that tie with each other.
const rivals = "partition by item_id, store_id, rival_kind, began"

// reorderTies gives new origins to the listings of each tie that falls the wrong way.
// It takes three pieces of SQL:
//   - withWanted selects the listings in tied, with a column wanted that gives their right order;
//   - stamp is a listing's new origin;
//   - also is further entries for the WITH list, which may read restamped.
func reorderTies(ctx context.Context, tx pgx.Tx, withWanted, stamp, also string, args ...any) error {
	listings := table.Named("price_event_item")
	key := listings.Columns[:listings.Keys]
	sql := fmt.Sprintf(`
		with listing as (
			select %[1]s, replace(i.kind, 'clearance_reset', 'price_change') as rival_kind,
				coalesce(nullif(i.starts_at, '-infinity'), e.starts_at) as began, greatest(%[2]s, %[3]s) as stored
			from store.price_event_item i join store.price_event e on %[4]s
		), tied as materialized (
			select * from (select *, count(*) over (%[5]s) as size from listing) l where size > 1
		), ranked as (
			select *, rank() over (%[5]s order by stored) as stored_rank, rank() over (%[5]s order by wanted) as wanted_rank
			from (%[6]s) w
		), restamped as materialized (
			select %[7]s, wanted, stamp[1] as source_file, stamp[2] as source_record, stamp[3] as source_line
			from (select *, %[8]s as stamp, bool_or(stored_rank <> wanted_rank) over (%[5]s) as wrong from ranked) r
			where wrong
		), old as (%[9]s from restamped s join store.price_event_item t on %[10]s)%[12]s
		update store.price_event_item t set %[11]s from restamped s where %[10]s`,
		table.Each(key, "i.%s", ", "), fmt.Sprintf(originArray, "i"), fmt.Sprintf(originArray, "e"),
		table.Named("price_event").SameKey("i", "e"),
		rivals, withWanted, table.Names(key), stamp,
		intoJournal(listings, false), listings.SameKey("t", "s"), table.Each(table.OriginColumns, "%[1]s = s.%[1]s", ", "), also)
	if err := pgtx.Run(ctx, tx, pgtx.Surveying); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, sql, append([]any{pgtx.Once}, args...)...); err != nil {
		return err
	}
	return pgtx.Run(ctx, tx, "set local enable_nestloop to default")
}

// A fill notes the place of each event and listing in its files: the origin
// that the row would have in an empty store.

func createPlaces(t *table.Table) string {
	return fmt.Sprintf("create temporary table %s as select %s from %s with no data", placesOf(t), table.Names(t.KeyWithOrigin()), t.Live())
}

// places returns the key and the origin of each row that the merge's records have set.
func (m *merge) places() map[*table.Table][][]byte {
	places := map[*table.Table][][]byte{}
	for _, e := range table.Entities {
		t := e.Head()
		if !t.BreaksTies {
			continue
		}
		for _, f := range m.families[e.ID] {
			for i := range f.rows {
				if h := &f.rows[i]; h.table == t && h.want != nil && h.origin.record != 0 {
					places[t] = append(places[t], appendOrigin(h.key[:len(h.key):len(h.key)], h.origin))
				}
			}
		}
	}
	return places
}

func (f *Fill) notePlaces(ctx context.Context, places map[*table.Table][][]byte) error {
	for t, rows := range places {
		if !f.isStaging(t.Entity) {
			continue
		}
		if err := f.copyEach(ctx, toPlaces[t.ID], rows); err != nil {
			return err
		}
	}
	return nil
}

// settleTies makes a Pricing fill's ties fall as they would in an empty store.
func (f *Fill) settleTies(ctx context.Context) error {
	events, listings := table.Named("price_event"), table.Named("price_event_item")
	if !f.isStaging(events.Entity) {
		return nil // every row is new
	}
	// Where a key came several times, the last change counts.
	lastPlace := func(t *table.Table) string {
		return fmt.Sprintf("(select %[1]s, max(%[2]s) as place from %[3]s p where (%[1]s) in (select %[1]s from tied) group by %[1]s)",
			table.Names(t.Columns[:t.Keys]), fmt.Sprintf(originArray, "p"), placesOf(t))
	}
	// A skipped record has one place for all its rows, noted with no store.
	skippedPlace := fmt.Sprintf("(select *, %s as place from %s p where store_id is null)", fmt.Sprintf(originArray, "p"), placesOf(events))
	withWanted := fmt.Sprintf(`
		select t.*, greatest(i.place, e.place, s.place) as wanted
		from tied t left join %s i on %s left join %s e on %s left join %s s on %s
		where greatest(i.place, e.place, s.place) is not null`,
		lastPlace(listings), listings.SameKey("i", "t"),
		lastPlace(events), events.SameKey("e", "t"),
		skippedPlace, sameFamily(events.Entity, "s", "t"))
	return reorderTies(ctx, f.session.tx, withWanted, "wanted", "")
}

// settleMendedTies makes ties fall as if the records of a mended file had been in
// their first places. So a mended event does not beat one that came after it.
func settleMendedTies(ctx context.Context, tx pgx.Tx, file int32, m *Mending) error {
	if _, err := tx.Exec(ctx, `
		insert into dimp.first_place (source_file, source_record, first_file, first_record)
		select $1, place, $2, first_record from unnest($3::integer[]) with ordinality p(first_record, place)`,
		file, m.original, m.FirstPlaces); err != nil {
		return err
	}
	const withWanted = `
		select t.*, case when first_file is null then stored[:2] else array[first_file, first_record] end as wanted
		from tied t left join dimp.first_place on source_file = stored[1] and source_record = stored[2]
		where item_id in (select item_id from tied where stored[1] = $1)`
	// The new origins are in this file, and after any record that it can have.
	const stamp = `array[$1::integer, 2000000000 + dense_rank() over (order by wanted)::integer,
		case when stored[1] = $1 then stored[3] else 0 end]`
	const keepFirstPlaces = `, kept as (
		insert into dimp.first_place select distinct source_file, source_record, wanted[1], wanted[2] from restamped)`
	return reorderTies(ctx, tx, withWanted, stamp, keepFirstPlaces, file)
}
