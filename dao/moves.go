package dao

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// Move is a change in what a store's tills charge for an item, from a moment on.
// Old or New is nil where there is no price.
type Move struct {
	ItemID  string    `json:"item_id"`
	StoreID string    `json:"store_id"`
	From    time.Time `json:"from"`
	Old     *Cents    `json:"old"`
	New     *Cents    `json:"new"`
	// Added marks a new item, and ForSale one that tills will sell.
	Added   bool `json:"-"`
	ForSale bool `json:"-"`
}

// Amounts returns the prices as a till charges them, with 0 for none.
func (m Move) Amounts() (old, now Cents) {
	return *cmp.Or(m.Old, new(Cents)), *cmp.Or(m.New, new(Cents))
}

// Moves calls visit with the moves that the work made in each item's prices, at
// a moment or after it. So a wrong price counts before it starts, and also while
// a promotion hides it. Promotions for a pricing group are left out.
func (w Work) Moves(ctx context.Context, db Beginner, from time.Time, visit func([]Move) error) error {
	items := w.repriced()
	if items == "" {
		return nil
	}
	var moves []Move
	var stores []string
	finder := moveFinder{from: from}
	return survey(ctx, db, func(tx pgx.Tx) error {
		return w.readFacts(ctx, tx, items, nil, func(item string, before, after facts) error {
			if after.find(itemFact, "") == nil {
				return nil
			}
			if before.find(itemFact, "") == nil {
				before = nil
			}
			// A store whose row is gone no longer sells the item, unless all rows are.
			stores = after.appendStores(stores[:0])
			if len(stores) == 0 || after.find(openingFact, dto.AllStores) != nil {
				stores = before.appendStores(stores)
			}
			moves = moves[:0]
			for _, store := range distinctStores(stores) {
				moves = finder.appendMoves(moves, item, store, before, after)
			}
			if len(moves) == 0 {
				return nil
			}
			return visit(moves)
		})
	})
}

// moveFinder finds the moves at a moment or after it.
type moveFinder struct {
	from  time.Time
	turns []int64 // kept from item to item, to spare allocations
}

// appendMoves appends the moves in one store of an item that exists after the work.
func (f *moveFinder) appendMoves(moves []Move, item, store string, before, after facts) []Move {
	from := f.from.UnixMicro()
	f.turns = append(f.turns[:0], from)
	f.turns = before.appendTurns(f.turns, store, from)
	f.turns = after.appendTurns(f.turns, store, from)
	slices.Sort(f.turns)
	var lastOld, lastNew *fact
	for _, at := range slices.Compact(f.turns) {
		old, next := before.price(store, at), after.price(store, at)
		if !samePrice(old, next) && (!samePrice(old, lastOld) || !samePrice(next, lastNew)) {
			moves = append(moves, Move{
				ItemID: item, StoreID: store, From: time.UnixMicro(at), Old: priceOf(old), New: priceOf(next),
				Added: before.find(itemFact, "") == nil, ForSale: after.find(itemFact, "").priced,
			})
		}
		lastOld, lastNew = old, next
	}
	return moves
}

func samePrice(a, b *fact) bool { return a == b || a != nil && b != nil && a.price == b.price }

func priceOf(f *fact) *Cents {
	if f == nil {
		return nil
	}
	return new(f.price)
}

// repriced is a query for the items whose price the work may have changed.
func (w Work) repriced() string {
	queries := slices.Concat(w.touchedItems("store_item", "withdrawn_opening_price"), w.repricedByEvents())
	if len(queries) == 0 {
		return ""
	}
	return "select distinct item_id from (" + strings.Join(queries, " union all ") + ") r"
}

// repricedByEvents returns queries for the items whose price events the work touched.
func (w Work) repricedByEvents() []string {
	events := tableNamed("price_event")
	if !w.reaches(events) {
		return nil
	}
	key := names(events.columns[:events.keys])
	inChangedEvent := fmt.Sprintf("select item_id from %s l where (%s) in (select %[2]s from %[3]s where %[4]s)",
		w.later.without(tableNamed("price_event_item"), key+", item_id"), key, events.journal(), w.files.has("changed_file"))
	return append(w.touchedItems("price_event_item", "price_event_cancellation"), inChangedEvent)
}

// touchedItems returns queries for the items whose rows in some tables the work touched.
func (w Work) touchedItems(tableNames ...string) []string {
	var queries []string
	for _, name := range tableNames {
		t := tableNamed(name)
		if !w.reaches(t) {
			continue
		}
		// What a later file has changed again is in the journal.
		changedAgain := fmt.Sprintf("select item_id from %s where %s and %s",
			t.journal(), w.later.has("changed_file"), w.files.has("source_file"))
		queries = append(queries, w.files.touched(t, "item_id"), changedAgain)
	}
	return queries
}

// PricedItems counts the items that had a regular price before the work.
func (w Work) PricedItems(ctx context.Context, db Beginner) (count int, err error) {
	before := func(name, columns string) string { return w.files.without(tableNamed(name), columns) }
	err = survey(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, fmt.Sprintf(`
			select count(*) from %s i where item_id in (
				select item_id from %s s where opening_price <> 0
					and not exists (select from %s w where (w.item_id, w.store_id) = (s.item_id, s.store_id))
				union all select item_id from %s p where price <> 0 and kind <> 'promotion')`,
			before("item", "item_id"), before("store_item", "item_id, store_id, opening_price"),
			before("withdrawn_opening_price", "item_id, store_id"), before("price_event_item", "item_id, kind, price")), once).Scan(&count)
	})
	return count, err
}

// Period is a price from a moment until the next period. The first has no From.
type Period struct {
	From    time.Time `json:"from,omitzero"`
	Price   *Cents    `json:"price"`
	Basis   string    `json:"basis"`
	EventID int64     `json:"event_id,omitempty"`
}

// Timeline returns an item's prices in a store, past and future, as the tables
// have them now.
func Timeline(ctx context.Context, db Beginner, store, item string) (periods []Period, err error) {
	err = survey(ctx, db, func(tx pgx.Tx) error {
		return Work{}.readFacts(ctx, tx, "select $1::text as item_id", []any{item}, func(_ string, _, all facts) error {
			turns := all.appendTurns([]int64{math.MinInt64}, store, math.MinInt64)
			slices.Sort(turns)
			var last *fact
			for i, at := range slices.Compact(turns) {
				f, p := all.price(store, at), Period{Basis: "none"}
				if f != nil {
					p = Period{Price: priceOf(f), Basis: f.kind, EventID: f.event[0]}
				}
				if i > 0 {
					p.From = time.UnixMicro(at)
				}
				if i == 0 || f != last {
					periods, last = append(periods, p), f
				}
			}
			return nil
		})
	})
	return periods, err
}

// IsSteep reports whether a price moves by a factor or more, to zero or across it.
func IsSteep(old, now Cents, factor float64) bool {
	if old == 0 || old == now {
		return false
	}
	ratio := float64(now) / float64(old)
	return ratio >= factor || ratio*factor <= 1+1e-12
}
