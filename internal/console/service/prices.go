package service

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

// PriceChange is a change of an item's price, with what a shelf label needs.
type PriceChange struct {
	price.Move
	Name    string `json:"name"`
	Barcode string `json:"barcode"`
}

// PriceChanges is a page of an import's changes, in the order of the items.
type PriceChanges struct {
	Total   int           `json:"total"`
	Changes []PriceChange `json:"changes"`
}

// HasPriceChanges reports whether an import's price changes can be worked out.
func HasPriceChanges(i *dimp.Result) bool { return len(pricedFiles(i)) > 0 }

// pricedFiles returns an import's applied files that can change prices, if the journal still has their changes.
func pricedFiles(i *dimp.Result) []*dimp.File {
	if i.Undoes != 0 || i.Status == dimp.Running {
		return nil
	}
	var priced []*dimp.File
	for _, f := range i.Files {
		setsPrices := f.Type == string(dto.ItemType) || f.Type == string(dto.PricingType)
		if setsPrices && f.Stands() && !f.Pruned {
			priced = append(priced, f)
		}
	}
	return priced
}

// eachMove reads from one snapshot, since the journal and the tables must agree.
func (s *Service) eachMove(ctx context.Context, i *dimp.Result, visit func([]price.Move) error) error {
	return pgx.BeginTxFunc(ctx, s.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		work, err := importlog.PastWorkOf(ctx, tx, pricedFiles(i)...)
		if err != nil {
			return err
		}
		return price.Moves(ctx, tx, work, i.FinishedAt.Truncate(time.Second), visit)
	})
}

// withLabels looks up the name and barcode of each move's item.
func (s *Service) withLabels(ctx context.Context, moves []price.Move) ([]PriceChange, error) {
	ids := make([]string, len(moves))
	for n, move := range moves {
		ids[n] = move.ItemID
	}
	labels, err := search.Labels(ctx, s.Pool, ids)
	if err != nil {
		return nil, err
	}
	changes := make([]PriceChange, len(labels))
	for n, label := range labels {
		changes[n] = PriceChange{Move: moves[n], Name: label.Name, Barcode: label.Barcode}
	}
	return changes, nil
}

// PriceChanges starts working out a page of an import's price changes.
func (s *Service) PriceChanges(ctx context.Context, i *dimp.Result, p Page) (*Task, error) {
	title := fmt.Sprint("price changes of import ", i.ID, p)
	return s.remembered(ctx, title, func(ctx context.Context, _ dimp.Options, outcome *Outcome) error {
		var page []price.Move
		total := 0
		err := s.eachMove(ctx, i, func(moves []price.Move) error {
			for _, move := range moves {
				if total >= p.Offset && len(page) < p.Limit {
					page = append(page, move)
				}
				total++
			}
			return nil
		})
		if err != nil {
			return err
		}
		changes, err := s.withLabels(ctx, page)
		if err != nil {
			return err
		}
		outcome.Prices = &PriceChanges{Total: total, Changes: changes}
		return nil
	})
}
