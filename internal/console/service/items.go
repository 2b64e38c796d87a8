package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/why"
)

// Items finds items by ID, barcode or words of the name.
func (s *Service) Items(ctx context.Context, text string, p Page) ([]dao.Label, error) {
	if len(text) > 200 {
		return nil, fail(ErrInvalid, "search for at most 200 characters")
	}
	ids, err := dao.FindItems(ctx, s.Pool, strings.TrimSpace(text), p.Offset+p.Limit)
	if err != nil {
		return nil, err
	}
	return dao.PricedLabels(ctx, s.Pool, Cut(ids, p), dto.StoreID(s.Options.StoreID))
}

// Item is all that there is to say of an item's price.
type Item struct {
	why.Answer
	Timeline []dao.Period `json:"timeline"`
}

// Item explains the item with an ID or barcode. The store may be "".
func (s *Service) Item(ctx context.Context, id, store string) (*Item, error) {
	if store == "" {
		store = s.Options.StoreID
	}
	answer, err := why.Explain(ctx, s.Pool, why.Question{Item: id, StoreID: store, At: time.Now().In(s.Zone)})
	if errors.Is(err, dao.ErrNoItem) {
		return nil, fail(ErrNotFound, "%v", err)
	} else if err != nil {
		return nil, err
	}
	periods, err := dao.Timeline(ctx, s.Pool, answer.StoreID, answer.ItemID)
	return &Item{*answer, append([]dao.Period{}, periods...)}, err
}
