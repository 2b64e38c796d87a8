package console

import (
	"cmp"
	"context"
	"strconv"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/store/till"
)

// PlaceAndTime are the parameters that a till's questions share. huma fills in only what is exported.
type PlaceAndTime struct {
	Store string `query:"store" doc:"By default store_id"`
	At    string `query:"at" doc:"By default now"`
}

type scanRequest struct {
	PlaceAndTime
	Code         string `path:"code" doc:"What the scanner sent, percent-encoded"`
	PricingGroup string `query:"pricing_group" doc:"The customer's"`
	Locale       string `query:"locale" doc:"That of the name, such as fr_CA"`
}

type itemQuestion struct {
	PlaceAndTime
	Item string `path:"item"`
}

type customerQuestion struct {
	Customer string `path:"customer"`
}

type customerGroup struct {
	PricingGroup *int64 `json:"pricing_group"`
}

type storeVersion struct {
	Version int64 `json:"version"`
}

type changesQuestion struct {
	Since int64 `query:"since" required:"true" doc:"The version that the caller has"`
}

// declareTills adds the routes that give what the tills' SQL functions give.
func (c *Console) declareTills() {
	web.Route(c.site, "GET /scan/{code}", "What a till rings up for a barcode or a label", c.scan)
	web.Route(c.site, "GET /tax-rates/{item}", "The tax rates in force for an item",
		func(ctx context.Context, in *itemQuestion) ([]till.TaxRate, error) {
			question, err := c.tillQuestion(ctx, in.PlaceAndTime)
			if err != nil {
				return nil, err
			}
			return till.TaxRates(ctx, c.Pool, question, in.Item)
		})
	web.Route(c.site, "GET /discount-rules/{item}", "The discount rules in force that bear on an item",
		func(ctx context.Context, in *itemQuestion) ([]till.DiscountRule, error) {
			question, err := c.tillQuestion(ctx, in.PlaceAndTime)
			if err != nil {
				return nil, err
			}
			return till.DiscountRules(ctx, c.Pool, question, in.Item)
		})
	web.Route(c.site, "GET /customer-pricing-group/{customer}", "A customer's pricing group",
		func(ctx context.Context, in *customerQuestion) (customerGroup, error) {
			group, err := till.PricingGroup(ctx, c.Pool, in.Customer)
			return customerGroup{group}, err
		})
	web.Route(c.site, "GET /version", "The number of the last commit",
		func(ctx context.Context, _ *web.Nothing) (storeVersion, error) {
			version, err := till.Version(ctx, c.Pool)
			return storeVersion{version}, err
		})
	web.Route(c.site, "GET /changed-items", "The items whose scan or tax may have changed; 410 means read everything again",
		func(ctx context.Context, in *changesQuestion) (till.ChangedItems, error) {
			return till.ChangedSince(ctx, c.Pool, in.Since)
		})
}

func (c *Console) scan(ctx context.Context, in *scanRequest) ([]till.ScannedItem, error) {
	question, err := c.tillQuestion(ctx, in.PlaceAndTime)
	if err != nil {
		return nil, err
	}
	question.Locale = in.Locale
	if in.PricingGroup != "" {
		group, err := strconv.ParseInt(in.PricingGroup, 10, 64)
		if err != nil {
			return nil, links.Refuse(service.ErrInvalid, "pricing_group is %q; it must be a whole number", in.PricingGroup)
		}
		question.PricingGroup = &group
	}
	return till.Scan(ctx, c.Pool, question, in.Code)
}

func (c *Console) tillQuestion(ctx context.Context, in PlaceAndTime) (till.Question, error) {
	at, err := c.Moment(in.At)
	if err != nil {
		return till.Question{}, err
	}
	store, err := till.ChooseStore(ctx, c.Pool, cmp.Or(in.Store, c.Options.StoreID))
	return till.Question{StoreID: store, At: at}, err
}
