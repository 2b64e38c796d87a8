package price

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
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
	if m.Old != nil {
		old = *m.Old
	}
	if m.New != nil {
		now = *m.New
	}
	return old, now
}

// Moves calls visit with the moves that the work made in each item's prices, at
// a moment or after it. So a wrong price counts before it starts, and also while
// a promotion hides it. Promotions for a pricing group are left out.
func Moves(ctx context.Context, db pgtx.Beginner, w history.Work, from time.Time, visit func([]Move) error) error {
	items := repriced(w)
	if items == "" {
		return nil
	}
	finder := MoveFinder{From: from}
	return pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		return ReadFacts(ctx, tx, w, items, nil, func(item string, before, after Facts) error {
			return finder.visitMoves(ctx, item, before, after, visit)
		})
	})
}

// MoveFinder finds the moves at a moment or after it.
type MoveFinder struct {
	From time.Time
	// withReturns adds a move where a promotion or clearance that made one ends. A shelf needs
	// a label then, although the price is what it would have been anyway.
	withReturns bool

	// These are kept from item to item, to spare allocations.
	before, after Sweep
	moves         []Move
	stores        []string
}

// visitMoves calls visit with an item's moves in all its stores, if there are any.
func (f *MoveFinder) visitMoves(ctx context.Context, item string, before, after Facts, visit func([]Move) error) error {
	if after.Find(ItemFact, "") == nil {
		return nil
	}
	if before.Find(ItemFact, "") == nil {
		before = nil
	}
	// A store whose row is gone no longer sells the item, unless all rows are.
	f.stores = after.AppendStores(f.stores[:0])
	if len(f.stores) == 0 || after.Find(openingFact, dto.AllStores) != nil {
		f.stores = before.AppendStores(f.stores)
	}
	f.moves = f.moves[:0]
	for _, store := range DistinctStores(f.stores) {
		if err := ctx.Err(); err != nil {
			return err
		}
		f.moves = f.AppendMoves(f.moves, item, store, before, after)
	}
	if len(f.moves) == 0 {
		return nil
	}
	return visit(f.moves)
}

// AppendMoves appends the moves in one store of an item that exists after the work.
func (f *MoveFinder) AppendMoves(moves []Move, item, store string, before, after Facts) []Move {
	from := f.From.UnixMicro()
	oldSteps := f.before.Steps(before, store, from)
	newSteps := f.after.Steps(after, store, from)
	add := func(at int64, old, next *Fact) {
		moves = append(moves, Move{
			ItemID: item, StoreID: store, From: time.UnixMicro(at), Old: priceOf(old), New: priceOf(next),
			Added: before.Find(ItemFact, "") == nil, ForSale: after.Find(ItemFact, "").Priced,
		})
	}
	var lastOld, lastNew *Fact
	for len(oldSteps)+len(newSteps) > 0 {
		at := min(firstMoment(oldSteps), firstMoment(newSteps))
		old, next := lastOld, lastNew
		if firstMoment(oldSteps) == at {
			old = oldSteps[0].Charged
			oldSteps = oldSteps[1:]
		}
		if firstMoment(newSteps) == at {
			next = newSteps[0].Charged
			newSteps = newSteps[1:]
		}
		isRepeat := samePrice(old, lastOld) && samePrice(next, lastNew)
		wasMovedByOffer := (lastNew.is(dto.Promotion) || lastNew.is(dto.Clearance)) && !samePrice(lastOld, lastNew)
		switch {
		case !samePrice(old, next) && !isRepeat:
			add(at, old, next)
		case f.withReturns && wasMovedByOffer && !samePrice(lastNew, next):
			add(at, lastNew, next)
		}
		lastOld, lastNew = old, next
	}
	return moves
}

func firstMoment(steps []Step) int64 {
	if len(steps) == 0 {
		return Never
	}
	return steps[0].From
}

func samePrice(a, b *Fact) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Price == b.Price
}

func priceOf(f *Fact) *Cents {
	if f == nil {
		return nil
	}
	return new(f.Price)
}

// IsSteep reports whether a price moves by a factor or more, to zero or across it.
func IsSteep(old, now Cents, factor float64) bool {
	if old == 0 || old == now {
		return false
	}
	ratio := float64(now) / float64(old)
	const roundingError = 1e-12
	return ratio >= factor || ratio*factor <= 1+roundingError
}
