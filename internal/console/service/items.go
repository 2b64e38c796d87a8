package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/localtime"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

// Items finds items by ID, barcode or words of the name.
func (s *Service) Items(ctx context.Context, text string, p Page) ([]search.Label, error) {
	if len(text) > 200 {
		return nil, fail(ErrInvalid, "search for at most 200 characters")
	}
	ids, err := search.FindItems(ctx, s.Pool, strings.TrimSpace(text), p.Offset+p.Limit)
	if err != nil {
		return nil, err
	}
	return search.PricedLabels(ctx, s.Pool, Cut(ids, p), dto.StoreID(s.Options.StoreID))
}

// Item explains an item's price, and lists its prices over time.
type Item struct {
	price.Answer
	Timeline []price.Period `json:"timeline"`
}

// Item explains the item with an ID or barcode. A store of "" means this one, and a time of "" now.
func (s *Service) Item(ctx context.Context, id, store, at string) (*Item, error) {
	if store == "" {
		store = s.Options.StoreID
	}
	answer, err := s.explain(ctx, price.Question{Item: id, StoreID: store}, at)
	if errors.Is(err, price.ErrNoItem) {
		return nil, fail(ErrNotFound, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	if answer.Recalled {
		return &Item{Answer: *answer, Timeline: []price.Period{}}, nil // today's timeline could contradict it
	}
	periods, err := price.Timeline(ctx, s.Pool, answer.StoreID, answer.ItemID)
	if err != nil {
		return nil, err
	}
	if err := price.NameEvents(ctx, s.Pool, periods); err != nil {
		return nil, err
	}
	if periods == nil {
		periods = []price.Period{} // [] in JSON
	}
	return &Item{Answer: *answer, Timeline: periods}, nil
}

// explain answers a question for a time as typed: from the journal, unless that is "".
func (s *Service) explain(ctx context.Context, q price.Question, at string) (_ *price.Answer, err error) {
	q.At, err = s.Moment(at)
	if err != nil {
		return nil, err
	}
	if at == "" {
		return price.Explain(ctx, s.Pool, q)
	}
	answer, err := price.Recall(ctx, s.Pool, q)
	return answer, notFoundIfPruned(err)
}

// Moment reads a request's parameter at, in the store's time zone. With "" it is now.
func (s *Service) Moment(at string) (time.Time, error) {
	if at == "" {
		return s.Now().In(s.Zone), nil
	}
	moment, err := localtime.Parse("at", at, s.Zone)
	if err != nil {
		return moment, fail(ErrInvalid, "%v", err)
	}
	return moment.In(s.Zone), nil
}
