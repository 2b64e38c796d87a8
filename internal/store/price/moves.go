package price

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
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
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
func Moves(ctx context.Context, db pgtx.Beginner, w history.Work, from time.Time, visit func([]Move) error) error {
	items := repriced(w)
	if items == "" {
		return nil
	}
	var moves []Move
	var stores []string
	finder := MoveFinder{From: from}
	return pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		return ReadFacts(ctx, tx, w, items, nil, func(item string, before, after Facts) error {
			if after.Find(ItemFact, "") == nil {
				return nil
			}
			if before.Find(ItemFact, "") == nil {
				before = nil
			}
			// A store whose row is gone no longer sells the item, unless all rows are.
			stores = after.AppendStores(stores[:0])
			if len(stores) == 0 || after.Find(openingFact, dto.AllStores) != nil {
				stores = before.AppendStores(stores)
			}
			moves = moves[:0]
			for _, store := range DistinctStores(stores) {
				moves = finder.AppendMoves(moves, item, store, before, after)
			}
			if len(moves) == 0 {
				return nil
			}
			return visit(moves)
		})
	})
}

// MoveFinder finds the moves at a moment or after it.
type MoveFinder struct {
	From  time.Time
	turns []int64 // kept from item to item, to spare allocations
}

// AppendMoves appends the moves in one store of an item that exists after the work.
func (f *MoveFinder) AppendMoves(moves []Move, item, store string, before, after Facts) []Move {
	from := f.From.UnixMicro()
	f.turns = append(f.turns[:0], from)
	f.turns = before.AppendTurns(f.turns, store, from)
	f.turns = after.AppendTurns(f.turns, store, from)
	slices.Sort(f.turns)
	var lastOld, lastNew *Fact
	for _, at := range slices.Compact(f.turns) {
		old, next := before.PriceAt(store, at), after.PriceAt(store, at)
		if !samePrice(old, next) && (!samePrice(old, lastOld) || !samePrice(next, lastNew)) {
			moves = append(moves, Move{
				ItemID: item, StoreID: store, From: time.UnixMicro(at), Old: priceOf(old), New: priceOf(next),
				Added: before.Find(ItemFact, "") == nil, ForSale: after.Find(ItemFact, "").Priced,
			})
		}
		lastOld, lastNew = old, next
	}
	return moves
}

func samePrice(a, b *Fact) bool { return a == b || a != nil && b != nil && a.Price == b.Price }

func priceOf(f *Fact) *Cents {
	if f == nil {
		return nil
	}
	return new(f.Price)
}

// repriced is a query for the items whose price the work may have changed.
func repriced(w history.Work) string {
	queries := slices.Concat(touchedItems(w, "store_item", "withdrawn_opening_price"), RepricedByEvents(w))
	if len(queries) == 0 {
		return ""
	}
	return "select distinct item_id from (" + strings.Join(queries, " union all ") + ") r"
}

// RepricedByEvents returns queries for the items whose price events the work touched.
func RepricedByEvents(w history.Work) []string {
	events := table.Named("price_event")
	if !w.Reaches(events) {
		return nil
	}
	key := table.Names(events.Columns[:events.Keys])
	inChangedEvent := fmt.Sprintf("select item_id from %s l where (%s) in (select %[2]s from %[3]s where %[4]s)",
		w.Later.Without(table.Named("price_event_item"), key+", item_id"), key, events.Journal(), w.Files.Has("changed_file"))
	return append(touchedItems(w, "price_event_item", "price_event_cancellation"), inChangedEvent)
}

// touchedItems returns queries for the items whose rows in some tables the work touched.
func touchedItems(w history.Work, tableNames ...string) []string {
	var queries []string
	for _, name := range tableNames {
		t := table.Named(name)
		if !w.Reaches(t) {
			continue
		}
		// What a later file has changed again is in the journal.
		changedAgain := fmt.Sprintf("select item_id from %s where %s and %s",
			t.Journal(), w.Later.Has("changed_file"), w.Files.Has("source_file"))
		queries = append(queries, w.Files.Touched(t, "item_id"), changedAgain)
	}
	return queries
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
func Timeline(ctx context.Context, db pgtx.Beginner, store, item string) (periods []Period, err error) {
	err = pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		return ReadFacts(ctx, tx, history.Work{}, "select $1::text as item_id", []any{item}, func(_ string, _, all Facts) error {
			turns := all.AppendTurns([]int64{math.MinInt64}, store, math.MinInt64)
			slices.Sort(turns)
			var last *Fact
			for i, at := range slices.Compact(turns) {
				f, p := all.PriceAt(store, at), Period{Basis: "none"}
				if f != nil {
					p = Period{Price: priceOf(f), Basis: f.Kind, EventID: f.Event[0]}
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
