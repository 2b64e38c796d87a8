package price

import (
	"context"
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
	var sweep Sweep
	steps := sweep.Steps(all, store, always)
	periods := []Period{periodOf(steps[0].Charged, time.Time{})}
	for i := 1; i < len(steps); i++ {
		if steps[i].Charged != steps[i-1].Charged {
			periods = append(periods, periodOf(steps[i].Charged, time.UnixMicro(steps[i].From)))
		}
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
