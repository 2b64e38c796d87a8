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
	// EventName is set by NameEvents.
	EventName string `json:"event_name,omitempty"`

	// With Basis and EventID, these are the key of the event.
	componentID, detailID int64
	storeID               string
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
	return Period{
		From: from, Price: priceOf(f), Basis: f.Kind,
		EventID: f.Event[0], componentID: f.Event[1], detailID: f.Event[2], storeID: f.Store,
	}
}

// NameEvents fills in the EventName of a Timeline's periods.
func NameEvents(ctx context.Context, db pgtx.Querier, periods []Period) error {
	var kinds, stores []string
	var events, components, details []int64
	for _, p := range periods {
		kinds = append(kinds, p.Basis)
		events = append(events, p.EventID)
		components = append(components, p.componentID)
		details = append(details, p.detailID)
		stores = append(stores, p.storeID)
	}
	rows, _ := db.Query(ctx, `
		select `+eventNameOf("e")+`
		from unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[]) with ordinality e(`+eventKey+`, place)
		order by place`, kinds, events, components, details, stores)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i, name := range names {
		periods[i].EventName = name
	}
	return err
}
