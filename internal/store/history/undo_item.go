package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

var (
	events   = table.Named("price_event")
	listings = table.Named("price_event_item")
	// eventKey names an event in all its stores.
	eventKey = table.Names(events.Columns[:events.Entity.Width])
)

// ForItem narrows the work to one item: its own rows, its listings and cancellations, and the
// whole of each price event that has listed no other item. Records, Undo and CountUndo heed that.
// It can be called once in a transaction.
func (w Work) ForItem(ctx context.Context, tx pgx.Tx, item string) (Work, error) {
	create := fmt.Sprintf(`
		create temporary table the_item (item_id text) on commit drop;
		create temporary table its_event on commit drop as select %s from %s with no data`, eventKey, events.Live())
	if err := pgtx.Run(ctx, tx, pgtx.Surveying, create); err != nil {
		return w, err
	}
	fill := fmt.Sprintf(`
		with item as (insert into the_item values ($1))
		insert into its_event
		select %[1]s from %[2]s l where (%[1]s) in (select %[1]s from %[2]s l where item_id = $1)
		group by %[1]s having bool_and(item_id = $1)`, eventKey, everyVersion(listings, eventKey+", item_id"))
	_, err := tx.Exec(ctx, fill, pgtx.Once, item)
	w.oneItem = true
	return w, err
}

// covers is the SQL condition that a row of t is within the work's bounds.
func (w Work) covers(t *table.Table) string {
	if !w.oneItem {
		return "true"
	}
	ofItem := "false"
	namesItem := slices.ContainsFunc(t.Columns[:t.Keys], func(c table.Column) bool { return c.Name == "item_id" })
	if namesItem {
		ofItem = "item_id = (table pg_temp.the_item)"
	}
	if slices.Contains(events.WithDescendants(), t) {
		return fmt.Sprintf("(%s or (%s) in (table pg_temp.its_event))", ofItem, eventKey)
	}
	return ofItem
}

// SharedEvents names the price events that listed the item of ForItem among others, and whose terms
// the work has changed or deleted. Those cannot be brought back for one item.
func (w Work) SharedEvents(ctx context.Context, tx pgx.Tx) ([]string, error) {
	key := table.Names(events.Columns[:events.Keys])
	rows, _ := tx.Query(ctx, fmt.Sprintf(`
		select distinct %[1]s from %[2]s
		where %[3]s and not %[4]s and (%[5]s) in (select %[5]s from %[6]s l where item_id = (table pg_temp.the_item))`,
		eventName, events.Journal(), w.Files.Replaced(), w.covers(events), key,
		slices.Concat(w.Files, w.Later).Without(listings, key+", item_id")), pgtx.Once)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// SplitOff follows the undo of one item. It puts what a file did to that item down to another entry
// of the log, which is undone. So the rest of the file stands, and can be undone without the item.
func (w Work) SplitOff(ctx context.Context, tx pgx.Tx, file, undonePart int32) error {
	var statements []string
	for _, t := range w.tables() {
		statements = append(statements, fmt.Sprintf(
			"update %s set changed_file = %d where changed_file = %d and %s", t.Journal(), undonePart, file, w.covers(t)))
	}
	return pgtx.Run(ctx, tx, statements...)
}
