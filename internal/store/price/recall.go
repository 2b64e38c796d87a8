package price

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Absent is the Basis of an Answer about a time at which the store did not have the item.
const Absent = "absent"

// Recall is Explain with the tables as they were at the question's time, even under an import
// that has been undone since. The error may be a history.BeyondJournalError.
func Recall(ctx context.Context, db history.Database, q Question) (answer *Answer, err error) {
	err = history.InSnapshot(ctx, db, func(tx pgx.Tx) error {
		past, err := history.PastAt(ctx, tx, q.At)
		if err != nil {
			return err
		}
		if len(past.Commits) > 0 && !past.BeforeFirstImport {
			answer, err = recall(ctx, tx, past, q)
			return err
		}
		answer, err = Explain(ctx, tx, q)
		if err != nil {
			return err
		}
		answer.Estimated = past.BeforeFirstImport
		return nil
	})
	return answer, err
}

// recall answers from state 0 of a Past.
func recall(ctx context.Context, tx pgx.Tx, past history.Past, q Question) (*Answer, error) {
	a := &Answer{StoreID: dto.StoreID(q.StoreID), At: q.At, Recalled: true, Basis: Absent}
	items, err := itemsCalledThen(ctx, tx, past, a.StoreID, q.Item)
	if err != nil {
		return nil, err
	}
	a.ItemID = items[0]
	a.SharedWith = items[1:]

	var facts Facts
	err = pgtx.Survey(ctx, tx, func(tx pgx.Tx) error {
		rows := rowsForGroup{pastRows{past}, q.PricingGroup}
		return readVersions(ctx, tx, rows, "select $1::text as item_id", []any{a.ItemID}, func(_ string, versions factVersions) error {
			facts = versions.inState(0, nil)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if a.StoreID == "" {
		named := slices.DeleteFunc(facts.AppendStores(nil), func(store string) bool { return store == dto.AllStores })
		stores := DistinctStores(named)
		a.StoreID = stores[0]
		a.OtherStores = stores[1:]
	}
	if facts.Find(ItemFact, "") != nil {
		if err := a.recallPrice(ctx, tx, past, facts); err != nil {
			return nil, err
		}
	}
	return a, a.readHistory(ctx, tx, q)
}

// rowsThen is a FROM item: the rows of a table that were there in state 0, and meet a condition.
func rowsThen(past history.Past, tableName, where string) string {
	return fmt.Sprintf("(select * from %s v where 0 between first_state and last_state)", past.Versions(table.Named(tableName), where))
}

// itemsCalledThen is ItemsCalled for a past time, at which a barcode may have been another item's.
func itemsCalledThen(ctx context.Context, tx pgx.Tx, past history.Past, store, name string) ([]string, error) {
	queries := []string{
		"select item_id from " + rowsThen(past, "item", "item_id = @name") + " i",
		itemsWithBarcode(rowsThen(past, "barcode", asTyped), inTheStore),
		itemsWithBarcode(rowsThen(past, "barcode", inOtherSpelling), inTheStore),
	}
	items, err := firstFound(ctx, tx, queries, store, name)
	if err != nil || len(items) > 0 {
		return items, err
	}
	_, err = ItemsCalled(ctx, tx, store, name)
	if errors.Is(err, ErrNoItem) {
		return nil, unknownItem(name)
	}
	if err != nil {
		return nil, err
	}
	// If the name is a barcode that the tills did not know yet, its item's price is no answer.
	return []string{name}, nil
}

// rowsForGroup has the events of a pricing group as if they were for everyone. The group may be nil.
type rowsForGroup struct {
	pastRows
	group *int64
}

func (r rowsForGroup) events(columns string, byIndex bool) []string {
	if r.group == nil {
		return r.pastRows.events(columns, byIndex)
	}
	return []string{fmt.Sprintf(`(
		select %s, first_state, last_state from (
			select %s, starts_at, ends_at, resets_at, price_category, priority, source_file, source_record,
				nullif(pricing_group_id, %d) as pricing_group_id, first_state, last_state
			from %s v
		) v)`, columns, eventKey, *r.group, r.Versions(table.Named("price_event"), "true"))}
}

// recallPrice fills in the item's name, its price, and what gave that.
func (a *Answer) recallPrice(ctx context.Context, tx pgx.Tx, past history.Past, facts Facts) error {
	query := fmt.Sprintf("select authorized_for_sale is true, %s from %s i",
		nameAmong(rowsThen(past, "item_text", "item_id = $1"), "true"), rowsThen(past, "item", "item_id = $1"))
	if err := tx.QueryRow(ctx, query, pgtx.Once, a.ItemID).Scan(&a.ForSale, &a.Name); err != nil {
		return err
	}
	charged := facts.chargedAt(a.StoreID, a.At)
	if charged == nil {
		a.Price = new(Cents(0))
		a.Basis = "none"
		return nil
	}
	a.Price = new(charged.Price)
	a.Basis = charged.Kind
	source, err := a.recallTerms(ctx, tx, past, charged)
	if err != nil || source.fileID == 0 {
		return err
	}
	a.Source = &source
	return source.resolve(ctx, tx)
}

// chargedAt returns the fact that gives a store's price at a moment, or nil.
func (all Facts) chargedAt(store string, at time.Time) *Fact {
	var sweep Sweep
	return sweep.Steps(all, store, at.UnixMicro())[0].Charged
}

// recallTerms fills in the event of a fact, if it has one, and returns the record that brought the fact.
func (a *Answer) recallTerms(ctx context.Context, tx pgx.Tx, past history.Past, f *Fact) (source Source, err error) {
	if f.Kind == openingFact {
		query := "select coalesce(source_file, 0), coalesce(source_line, 0) from " +
			rowsThen(past, "store_item", "item_id = $1 and store_id = $2") + " s"
		err = tx.QueryRow(ctx, query, pgtx.Once, a.ItemID, f.Store).Scan(&source.fileID, &source.Line)
		return source, err
	}
	a.EventID = new(f.Event[0])
	a.StartsAt = new(time.UnixMicro(f.began))
	const isEvent = "(" + eventKey + ") = ($1, $2, $3, $4, $5)"
	query := fmt.Sprintf(`
		select coalesce(l.source_file, 0), coalesce(l.source_line, 0), e.pricing_group_id, %s
		from %s l, %s e
		where coalesce(nullif(l.starts_at, '-infinity'), e.starts_at) = $7
		order by l.starts_at desc limit 1`,
		nameAmong(rowsThen(past, "price_event_text", isEvent), "true"),
		rowsThen(past, "price_event_item", isEvent+" and item_id = $6"), rowsThen(past, "price_event", isEvent))
	row := tx.QueryRow(ctx, query, pgtx.Once, f.Kind, f.Event[0], f.Event[1], f.Event[2], f.Store, a.ItemID, a.StartsAt)
	err = row.Scan(&source.fileID, &source.Line, &a.PricingGroupID, &a.EventName)
	return source, err
}

// Caveat says that the answer is not what the tills charged, or is "".
func (a *Answer) Caveat() string {
	if !a.Estimated {
		return ""
	}
	return "dimp cannot know what the tills charged before its first import; this is worked out from today's data"
}

// recalledSentences say what the price was. item names the item.
func (a *Answer) recalledSentences(item string) []string {
	then := a.At.Format(time.DateTime)
	switch a.Basis {
	case Absent:
		return []string{fmt.Sprintf("%s was not in the store at %s, so no till sold it.", item, then)}
	case "none":
		return []string{fmt.Sprintf("%s had no price in store %s at %s, so a till charged 0.00.", item, a.StoreID, then)}
	}
	return []string{fmt.Sprintf("%s cost %s in store %s at %s.", item, a.Price, a.StoreID, then), a.reason()}
}
