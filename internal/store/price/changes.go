package price

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// Cause is why a price changes at a moment.
type Cause string

// A price changes by a commit, or by the clock.
const (
	ByImport         Cause = "import"
	ByUndo           Cause = "undo"
	ByPromotionStart Cause = "promotion_start"
	ByPromotionEnd   Cause = "promotion_end"
	ByClearanceStart Cause = "clearance_start"
	ByClearanceEnd   Cause = "clearance_end"
	ByPriceChange    Cause = "price_change"
)

// Change is a Move and, if it is one of ChangesBetween, its cause.
type Change struct {
	Move
	Cause Cause `json:"cause,omitempty"`
	// ImportID is the import or undo whose commit is the cause.
	ImportID int32 `json:"import_id,omitempty"`
}

// Span is the time from From until just before Until.
type Span struct{ From, Until time.Time }

// ChangesBetween calls visit with each item's changes of price in a span, in the order of the
// items. For the past they are what the tills really charged. For the future they are what
// the tables foretell. Promotions for a pricing group are left out.
//
// The store may be "" for all. The transaction must be repeatable read.
// The error may be a history.BeyondJournalError.
func ChangesBetween(ctx context.Context, tx pgx.Tx, store string, span Span, visit func([]Change) error) error {
	// A change at From itself counts, so the first price is that of the moment before.
	start := span.From.Add(-time.Microsecond)
	past, err := history.PastAt(ctx, tx, start)
	if err != nil {
		return err
	}
	finder := changeFinder{
		commits: past.Commits[:past.StateAt(span.Until.Add(-time.Microsecond))],
		store:   store,
		start:   start.UnixMicro(),
		end:     span.Until.UnixMicro(),
	}
	items := selection{commits: len(finder.commits), from: span.From, until: span.Until}
	return pgtx.Survey(ctx, tx, func(tx pgx.Tx) error {
		return readPast(ctx, tx, past, items, func(item string, versions factVersions) error {
			changes := finder.find(item, versions)
			if len(changes) == 0 {
				return nil
			}
			return visit(changes)
		})
	})
}

// changeFinder follows an item's prices through a span, and through the commits in it.
type changeFinder struct {
	commits    []history.Commit
	store      string
	start, end int64
	sweep      Sweep
}

// stretch is a time in which no commit changed an item's facts.
type stretch struct {
	facts       Facts
	from, until int64
	// commit began it. It is nil for the first.
	commit *history.Commit
}

func (f *changeFinder) find(item string, versions factVersions) []Change {
	stretches := f.stretches(versions)
	stores := []string{f.store}
	if f.store == "" {
		stores = nil
		for _, s := range stretches {
			stores = s.facts.AppendStores(stores)
		}
	}
	var changes []Change
	for _, store := range DistinctStores(stores) {
		changes = f.appendChanges(changes, item, store, stretches)
	}
	return changes
}

func (f *changeFinder) stretches(versions factVersions) []stretch {
	var all []stretch
	for _, state := range versions.changedStates(len(f.commits)) {
		s := stretch{facts: versions.inState(state, nil), from: f.start, until: f.end}
		if state > 0 {
			s.commit = &f.commits[state-1]
			s.from = s.commit.At.UnixMicro()
			all[len(all)-1].until = s.from
		}
		all = append(all, s)
	}
	return all
}

// appendChanges appends an item's changes in one store.
func (f *changeFinder) appendChanges(changes []Change, item, store string, stretches []stretch) []Change {
	var charged *Fact
	for _, s := range stretches {
		for _, step := range f.stepsIn(s, store) {
			if step.From >= s.until {
				break
			}
			old := charged
			charged = step.Charged
			if step.From == f.start || samePrice(old, charged) {
				continue
			}
			move := Move{ItemID: item, StoreID: store, From: time.UnixMicro(step.From), Old: priceOf(old), New: priceOf(charged)}
			if step.From == s.from {
				changes = append(changes, Change{Move: move, Cause: causeOfCommit(s.commit), ImportID: s.commit.ImportID})
			} else {
				changes = append(changes, Change{Move: move, Cause: causeByClock(old, charged, step.From)})
			}
		}
	}
	return changes
}

// stepsIn returns a store's prices from the start of a stretch. An item that the store lacks has no price.
func (f *changeFinder) stepsIn(s stretch, store string) []Step {
	if s.facts.Find(ItemFact, "") == nil || !s.facts.HasPriceFor(store) {
		return []Step{{From: s.from}}
	}
	return f.sweep.Steps(s.facts, store, s.from)
}

func causeOfCommit(c *history.Commit) Cause {
	if c.IsUndo() {
		return ByUndo
	}
	return ByImport
}

// causeByClock says why one fact takes over from another at a moment. Either may be nil.
func causeByClock(old, next *Fact, at int64) Cause {
	switch {
	case next.is(dto.Promotion) && (next.began == at || !old.is(dto.Promotion)):
		return ByPromotionStart
	case old.is(dto.Promotion):
		return ByPromotionEnd
	case next.is(dto.Clearance) && next.began == at:
		return ByClearanceStart
	case old.is(dto.Clearance):
		return ByClearanceEnd
	}
	return ByPriceChange
}

// is reports whether there is a fact, and it is of a kind.
func (f *Fact) is(kind string) bool { return f != nil && f.Kind == kind }
