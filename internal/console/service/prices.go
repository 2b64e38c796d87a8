package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/labels"
	"github.com/dimp/dimp/internal/store/price"
)

// PriceChanges is a page of changes of price, in the order of the items.
type PriceChanges = labels.PriceChanges

// HasPriceChanges reports whether an import has committed a file that can change
// prices, and the journal still has that file's changes. It may have been undone since.
func HasPriceChanges(i *dimp.Result) bool {
	return i.Status != dimp.Running && slices.ContainsFunc(i.Files, func(f *dimp.File) bool {
		setsPrices := f.Type == string(dto.ItemType) || f.Type == string(dto.PricingType)
		return setsPrices && f.Commit != 0 && !f.Pruned
	})
}

// PriceChanges starts working out a page of an import's price changes.
func (s *Service) PriceChanges(ctx context.Context, i *dimp.Result, p Page) (*Task, error) {
	return s.startPage(ctx, fmt.Sprint("price changes of import ", i.ID, p), labels.OfImport(s.Pool, i.ID, s.Zone), p)
}

// WritePriceChanges writes all of an import's price changes as CSV.
func (s *Service) WritePriceChanges(ctx context.Context, to io.Writer, i *dimp.Result, plain bool) error {
	spool, err := labels.OfImport(s.Pool, i.ID, s.Zone).Spool(ctx)
	if err != nil {
		return notFoundIfPruned(err)
	}
	defer spool.Close()
	return spool.WriteCSV(ctx, to, plain)
}

// LabelSpan returns the time that a person asks about.
func (s *Service) LabelSpan(when labels.When) (price.Span, error) {
	span, err := when.Span(s.Now().In(s.Zone))
	if err != nil {
		return span, fail(ErrInvalid, "%v", err)
	}
	return span, nil
}

// Labels returns a page of what changes at this store's tills in a span.
func (s *Service) Labels(ctx context.Context, span price.Span, p Page) (*PriceChanges, error) {
	title := fmt.Sprint("shelf labels from ", span.From, " until ", span.Until, p)
	task, err := s.startPage(ctx, title, labels.Between(s.Pool, s.Options.StoreID, span), p)
	if err != nil {
		return nil, err
	}
	if err := task.Wait(ctx); err != nil {
		return nil, err
	}
	return task.Prices, nil
}

// AllLabels works out all that changes at this store's tills in a span. The caller must close the result.
func (s *Service) AllLabels(ctx context.Context, span price.Span) (*labels.Spool, error) {
	spool, err := labels.Between(s.Pool, s.Options.StoreID, span).Spool(ctx)
	return spool, notFoundIfPruned(err)
}

func (s *Service) startPage(ctx context.Context, title string, list labels.List, p Page) (*Task, error) {
	return s.remembered(ctx, title, func(ctx context.Context, _ dimp.Options, outcome *Outcome) error {
		page, err := list.Page(ctx, p)
		outcome.Prices = page
		return notFoundIfPruned(err)
	})
}

// notFoundIfPruned makes a question that reaches beyond the journal the caller's error.
func notFoundIfPruned(err error) error {
	_, isPruned := errors.AsType[*history.BeyondJournalError](err)
	if isPruned {
		return fail(ErrNotFound, "%v", err)
	}
	return err
}
