package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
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

// reorderTies makes the ties fall in the order of a column, wanted, that a query
// adds to the listings in tied. Where a tie falls otherwise, each of its listings
// gets the origin stamp, which is SQL too. So is also, more of the WITH list.
func reorderTies(ctx context.Context, tx pgx.Tx, withWanted, stamp, also string, args ...any) error {
	listings := tableNamed("price_event_item")
	key := listings.columns[:listings.keys]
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
		each(key, "i.%s", ", "), fmt.Sprintf(originArray, "i"), fmt.Sprintf(originArray, "e"), tableNamed("price_event").sameKey("i", "e"),
		rivals, withWanted, names(key), stamp,
		listings.intoJournal(false), listings.sameKey("t", "s"), each(originColumns, "%[1]s = s.%[1]s", ", "), also)
	if err := run(ctx, tx, surveying); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, sql, append([]any{once}, args...)...); err != nil {
		return err
	}
	return run(ctx, tx, "set local enable_nestloop to default")
}

// A fill notes the place of each event and listing in its files: the origin
// that the row would have in an empty store.

func (t *table) createPlaces() string {
	return fmt.Sprintf("create temporary table %s as select %s from %s with no data", t.places(), names(t.keyWithOrigin()), t.live())
}

// places returns the key and the origin of each row that the merge's records have set.
func (m *merge) places() map[*table][][]byte {
	places := map[*table][][]byte{}
	for _, e := range entities {
		t := e.head()
		if !t.breaksTies {
			continue
		}
		for _, f := range m.families[e.id] {
			for i := range f.rows {
				if h := &f.rows[i]; h.table == t && h.want != nil && h.origin.record != 0 {
					places[t] = append(places[t], appendOrigin(h.key[:len(h.key):len(h.key)], h.origin))
				}
			}
		}
	}
	return places
}

func (f *Fill) notePlaces(ctx context.Context, places map[*table][][]byte) error {
	for t, rows := range places {
		if !f.isStaging(t.entity) {
			continue
		}
		err := f.session.copy(ctx, t.toPlaces, len(rows), func(b []byte, i int) ([]byte, error) { return append(b, rows[i]...), nil })
		if err != nil {
			return err
		}
	}
	return nil
}

// settleTies makes a Pricing fill's ties fall as they would in an empty store.
func (f *Fill) settleTies(ctx context.Context) error {
	events, listings := tableNamed("price_event"), tableNamed("price_event_item")
	if !f.isStaging(events.entity) {
		return nil // every row is new
	}
	// Where a key came several times, the last change counts.
	lastPlace := func(t *table) string {
		return fmt.Sprintf("(select %[1]s, max(%[2]s) as place from %[3]s p where (%[1]s) in (select %[1]s from tied) group by %[1]s)",
			names(t.columns[:t.keys]), fmt.Sprintf(originArray, "p"), t.places())
	}
	withWanted := fmt.Sprintf("select t.*, greatest(i.place, e.place) as wanted from tied t join %s i on %s join %s e on %s",
		lastPlace(listings), listings.sameKey("i", "t"), lastPlace(events), events.sameKey("e", "t"))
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
