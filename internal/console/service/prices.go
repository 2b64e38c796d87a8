package service

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

// PriceChange is a move, with what a shelf label needs.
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

// HasPriceChanges reports whether an import's price changes can be told.
func HasPriceChanges(i *dimp.Result) bool { return len(pricedFiles(i)) > 0 }

func pricedFiles(i *dimp.Result) []*dimp.File {
	return slices.DeleteFunc(slices.Clone(i.Files), func(f *dimp.File) bool {
		return i.Undoes != 0 || i.Status == dimp.Running || !f.Stands() || f.Pruned || f.Type != "Item" && f.Type != "Pricing"
	})
}

// eachMove reads from one snapshot, since the journal and the tables must agree.
func (s *Service) eachMove(ctx context.Context, i *dimp.Result, visit func([]price.Move) error) error {
	return pgx.BeginTxFunc(ctx, s.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		work, err := history.PastWorkOf(ctx, tx, pricedFiles(i)...)
		if err != nil {
			return err
		}
		return price.Moves(ctx, tx, work, i.FinishedAt.Truncate(time.Second), visit)
	})
}

func (s *Service) labelled(ctx context.Context, moves []price.Move) ([]PriceChange, error) {
	ids := make([]string, len(moves))
	for i, m := range moves {
		ids[i] = m.ItemID
	}
	labels, err := search.Labels(ctx, s.Pool, ids)
	changes := make([]PriceChange, len(labels))
	for i, label := range labels {
		changes[i] = PriceChange{moves[i], label.Name, label.Barcode}
	}
	return changes, err
}

// PriceChanges starts working out a page of an import's price changes.
func (s *Service) PriceChanges(ctx context.Context, i *dimp.Result, p Page) (*Task, error) {
	return s.remembered(ctx, fmt.Sprint("price changes of import ", i.ID, p), func(ctx context.Context, _ dimp.Options, t *Outcome) error {
		t.Prices = &PriceChanges{}
		var page []price.Move
		err := s.eachMove(ctx, i, func(moves []price.Move) error {
			for _, m := range moves {
				if t.Prices.Total++; t.Prices.Total > p.Offset && len(page) < p.Limit {
					page = append(page, m)
				}
			}
			return nil
		})
		if err == nil {
			t.Prices.Changes, err = s.labelled(ctx, page)
		}
		return err
	})
}

// WritePriceChanges writes all of an import's price changes as CSV. Unless plain
// is set, a cell that a spreadsheet would compute or round is marked as text.
func (s *Service) WritePriceChanges(ctx context.Context, to io.Writer, i *dimp.Result, plain bool) error {
	text, mark := sheet.AsText, "\ufeff"
	if plain {
		text, mark = func(cell string) string { return cell }, ""
	}
	amount := func(c *price.Cents) string {
		if c == nil {
			return ""
		}
		return c.String()
	}
	w := csv.NewWriter(to)
	w.UseCRLF = true
	var waiting []price.Move
	flush := func() error {
		changes, err := s.labelled(ctx, waiting)
		for _, c := range changes {
			_ = w.Write([]string{text(c.ItemID), text(c.Barcode), text(c.Name), text(c.StoreID), amount(c.Old), amount(c.New), c.From.In(s.Zone).Format(time.DateTime)}) // Error has it
		}
		w.Flush()
		waiting = waiting[:0]
		return errors.Join(err, w.Error())
	}
	if _, err := io.WriteString(to, mark+"item,barcode,name,store,old_price,new_price,from\r\n"); err != nil {
		return err
	}
	if err := s.eachMove(ctx, i, func(moves []price.Move) error {
		if waiting = append(waiting, moves...); len(waiting) < 1000 {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}
