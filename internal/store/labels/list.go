package labels

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

// PriceChange is a change of an item's price, with what a shelf label needs.
type PriceChange struct {
	price.Change
	Name    string `json:"name"`
	Barcode string `json:"barcode"`
}

// PriceChanges is a page of a List.
type PriceChanges struct {
	Total   int           `json:"total"`
	Changes []PriceChange `json:"changes"`
}

// List is some changes of price, in the order of the items. Reading it may fail with a history.BeyondJournalError.
type List struct {
	db   history.Database
	zone *time.Location
	// hasCauses is set if the changes say what causes them.
	hasCauses bool
	find      func(ctx context.Context, tx pgx.Tx, visit func([]price.Change) error) error
}

// Between lists what changes at a store's tills in a span, whose zone is the list's. The store may be "" for all.
func Between(db history.Database, store string, span price.Span) List {
	find := func(ctx context.Context, tx pgx.Tx, visit func([]price.Change) error) error {
		return price.ChangesBetween(ctx, tx, dto.StoreID(store), span, visit)
	}
	return List{db: db, zone: span.From.Location(), hasCauses: true, find: find}
}

// OfImport lists the changes that an import or an undo brought.
func OfImport(db history.Database, id int32, zone *time.Location) List {
	find := func(ctx context.Context, tx pgx.Tx, visit func([]price.Change) error) error {
		return price.MovesOfImport(ctx, tx, id, zone, func(moves []price.Move) error {
			changes := make([]price.Change, len(moves))
			for i, move := range moves {
				changes[i].Move = move
			}
			return visit(changes)
		})
	}
	return List{db: db, zone: zone, find: find}
}

// read reads from one snapshot, since the journal and the tables must agree.
func (l List) read(ctx context.Context, visit func([]price.Change) error) error {
	return history.InSnapshot(ctx, l.db, func(tx pgx.Tx) error { return l.find(ctx, tx, visit) })
}

// Page returns a part of the list, and counts all of it.
func (l List) Page(ctx context.Context, page paging.Page) (*PriceChanges, error) {
	var shown []price.Change
	total := 0
	err := l.read(ctx, func(changes []price.Change) error {
		for _, change := range changes {
			if total >= page.Offset && len(shown) < page.Limit {
				shown = append(shown, change)
			}
			total++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	named, err := l.withNames(ctx, shown)
	if err != nil {
		return nil, err
	}
	return &PriceChanges{Total: total, Changes: named}, nil
}

// withNames looks up the name and barcode of each change's item, and puts its time in the list's zone.
func (l List) withNames(ctx context.Context, changes []price.Change) ([]PriceChange, error) {
	ids := make([]string, len(changes))
	for i, change := range changes {
		ids[i] = change.ItemID
	}
	labels, err := search.Labels(ctx, l.db, ids)
	if err != nil {
		return nil, err
	}
	named := make([]PriceChange, len(labels))
	for i, label := range labels {
		named[i] = PriceChange{Change: changes[i], Name: label.Name, Barcode: label.Barcode}
		named[i].From = named[i].From.In(l.zone)
	}
	return named, nil
}
