package price

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
)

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
			periods = all.periods(store)
			return nil
		})
	})
	return periods, err
}

func (all Facts) periods(store string) []Period {
	turns := all.AppendTurns(nil, store, always)
	slices.Sort(turns)
	last := all.PriceAt(store, always)
	periods := []Period{periodOf(last, time.Time{})}
	for _, at := range slices.Compact(turns) {
		f := all.PriceAt(store, at)
		if f != last {
			periods = append(periods, periodOf(f, time.UnixMicro(at)))
		}
		last = f
	}
	return periods
}

// periodOf returns the period in which a fact gives the price. The fact is nil if none does.
func periodOf(f *Fact, from time.Time) Period {
	if f == nil {
		return Period{From: from, Basis: "none"}
	}
	return Period{From: from, Price: priceOf(f), Basis: f.Kind, EventID: f.Event[0]}
}
