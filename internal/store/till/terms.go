package till

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// TaxRate is a row of store.tax_rates.
type TaxRate struct {
	AuthorityID          int64      `json:"authority_id"`
	AuthorityName        *string    `json:"authority_name"`
	TaxGroupID           int64      `json:"tax_group_id"`
	TaxTypeID            int64      `json:"tax_type_id"`
	TaxTypeName          *string    `json:"tax_type_name"`
	RuleName             *string    `json:"rule_name"`
	Holiday              bool       `json:"holiday"`
	Percent              *string    `json:"percent"`
	Amount               *string    `json:"amount"`
	Inclusive            bool       `json:"inclusive"`
	CompoundSequence     *int64     `json:"compound_sequence"`
	OnGrossAmount        *bool      `json:"on_gross_amount"`
	CalculationMethod    *string    `json:"calculation_method"`
	RateUsage            *string    `json:"rate_usage"`
	ThresholdUse         *string    `json:"threshold_use"`
	Threshold            *string    `json:"threshold"`
	MinimumTaxable       *string    `json:"minimum_taxable"`
	MaximumTaxable       *string    `json:"maximum_taxable"`
	StartsAt             *time.Time `json:"starts_at"`
	ExpiresAt            *time.Time `json:"expires_at"`
	RoundingCode         *int64     `json:"rounding_code"`
	RoundingDigits       *int64     `json:"rounding_digits"`
	JurisdictionTypeCode *string    `json:"jurisdiction_type_code"`
}

// TaxRates returns the rates in force for an item.
func TaxRates(ctx context.Context, db pgtx.Querier, q Question, item string) ([]TaxRate, error) {
	rows, _ := db.Query(ctx, `
		select authority_id, authority_name, tax_group_id, tax_type_id, tax_type_name, rule_name, holiday,
			percent::text, amount::text, inclusive, compound_sequence, on_gross_amount, calculation_method, rate_usage,
			threshold_use, threshold::text, minimum_taxable::text, maximum_taxable::text,
			starts_at, expires_at, rounding_code, rounding_digits, jurisdiction_type_code
		from store.tax_rates($1, $2, $3)`, q.StoreID, item, q.At)
	return pgx.CollectRows(rows, pgx.RowToStructByName[TaxRate])
}

// DiscountRule is a row of store.discount_rules.
type DiscountRule struct {
	RuleID         int64      `json:"rule_id"`
	ComponentID    int64      `json:"component_id"`
	DetailID       int64      `json:"detail_id"`
	RuleStoreID    string     `json:"rule_store_id"`
	Name           *string    `json:"name"`
	Role           string     `json:"role" enum:"source,target"`
	NamedBy        string     `json:"named_by" enum:"item,class,department"`
	RuleType       *string    `json:"rule_type"`
	StartsAt       *time.Time `json:"starts_at"`
	EndsAt         *time.Time `json:"ends_at"`
	PricingGroupID *int64     `json:"pricing_group_id"`
}

// DiscountRules returns the rules in force that name an item, its class or its department.
func DiscountRules(ctx context.Context, db pgtx.Querier, q Question, item string) ([]DiscountRule, error) {
	rows, _ := db.Query(ctx, "select * from store.discount_rules($1, $2, $3)", q.StoreID, item, q.At)
	return pgx.CollectRows(rows, pgx.RowToStructByName[DiscountRule])
}

// PricingGroup returns a customer's pricing group, or nil if they have none or are not known.
func PricingGroup(ctx context.Context, db pgtx.Querier, customer string) (*int64, error) {
	rows, _ := db.Query(ctx, "select store.customer_pricing_group($1)", customer)
	return pgx.CollectExactlyOneRow(rows, pgx.RowTo[*int64])
}
