package till

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// Question is where, when and for whom a till asks.
type Question struct {
	StoreID      string
	At           time.Time
	PricingGroup *int64
	// Locale is that of the names. With "" it is the store's.
	Locale string
}

// ScannedItem is a row of store.scan. Numbers with decimals are text, which no reader of JSON will round.
type ScannedItem struct {
	ItemID             string     `json:"item_id"`
	Name               *string    `json:"name"`
	Price              *string    `json:"price"`
	HasPrice           bool       `json:"has_price"`
	TaxGroupID         *int64     `json:"tax_group_id"`
	Taxable            bool       `json:"taxable"`
	AuthorizedForSale  bool       `json:"authorized_for_sale"`
	Discountable       bool       `json:"discountable"`
	Returnable         bool       `json:"returnable"`
	PriceEntryRequired bool       `json:"price_entry_required"`
	PriceModifiable    bool       `json:"price_modifiable"`
	QuantityEntry      string     `json:"quantity_entry"`
	AgeRestriction     *int64     `json:"age_restriction"`
	Serialized         bool       `json:"serialized"`
	SizeRequired       bool       `json:"size_required"`
	ActivationRequired bool       `json:"activation_required"`
	Barcode            string     `json:"barcode"`
	Unit               *string    `json:"unit"`
	Quantity           string     `json:"quantity"`
	Amount             *string    `json:"amount"`
	ValidUntil         *time.Time `json:"valid_until"`
	Lot                *string    `json:"lot"`
	Serial             *string    `json:"serial"`
	ExpiresOn          *string    `json:"expires_on"`
}

// Scan returns what a code rings up. For most codes that is one item or none.
func Scan(ctx context.Context, db pgtx.Querier, q Question, code string) ([]ScannedItem, error) {
	if database.Text(code) != code { // PostgreSQL cannot hold it, so no item has it
		return []ScannedItem{}, nil
	}
	rows, _ := db.Query(ctx, `
		select item_id, name, price::text, has_price, tax_group_id, taxable, authorized_for_sale, discountable, returnable,
			price_entry_required, price_modifiable, quantity_entry, age_restriction, serialized, size_required, activation_required,
			barcode, unit, quantity::text, amount::text, valid_until, lot, serial, to_char(expires_on, 'YYYY-MM-DD') as expires_on
		from store.scan($1, $2, $3, $4, $5)`, q.StoreID, code, q.At, q.PricingGroup, q.Locale)
	return pgx.CollectRows(rows, pgx.RowToStructByName[ScannedItem])
}

// ErrWhichStore reports that no store was named, although there are several.
var ErrWhichStore = errors.New("the items are those of several stores")

// ChooseStore returns the store that was named or, if that is "", the one store that the items are for.
func ChooseStore(ctx context.Context, db pgtx.Querier, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	rows, _ := db.Query(ctx, "select distinct store_id from store.store_item where store_id <> 'CORP' order by 1 limit 2")
	stores, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return "", err
	}
	if len(stores) == 0 {
		// The items are for all stores, but a store's tax depends on where it is.
		rows, _ = db.Query(ctx, "select store_id from store.retail_store order by 1 limit 2")
		stores, err = pgx.CollectRows(rows, pgx.RowTo[string])
	}
	switch {
	case err != nil:
		return "", err
	case len(stores) == 0:
		return dto.AllStores, nil
	case len(stores) > 1:
		return "", fmt.Errorf("%w, such as %s and %s", ErrWhichStore, stores[0], stores[1])
	}
	return stores[0], nil
}
