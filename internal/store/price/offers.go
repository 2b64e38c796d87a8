package price

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/table"
)

// mostOffers is as many promotions, and as many discount rules, as an Answer lists.
const mostOffers = 50

// Offer is what a promotion and a discount rule have in common.
type Offer struct {
	ID       int64      `json:"id"`
	Name     string     `json:"name,omitempty"`
	StartsAt *time.Time `json:"starts_at,omitempty"`
	EndsAt   *time.Time `json:"ends_at,omitempty"`
	// PricingGroupID is set if only the customers of that group get it.
	PricingGroupID   *int64 `json:"pricing_group_id,omitempty"`
	PricingGroupName string `json:"pricing_group_name,omitempty"`
}

// ItemPromotion is a promotion that lists an item.
type ItemPromotion struct {
	Offer
	Price Cents `json:"price"`
}

// ItemDiscountRule is a discount rule that names an item.
type ItemDiscountRule struct {
	Offer
	// Role is source if the item must be bought, and target if it is discounted.
	Role string `json:"role"`
	// NamedBy is item, class or department.
	NamedBy string `json:"named_by"`
}

// nameIn is SQL for the name that a table of texts has for a row, in the locale setting if it has one there.
func nameIn(textTable, condition string) string { return nameAmong("store."+textTable, condition) }

// nameAmong is nameIn for any FROM item of texts.
func nameAmong(texts, condition string) string {
	return fmt.Sprintf(`coalesce((
		select coalesce(name, description) from %s n, store.default_locale() wanted
		where %s and coalesce(name, description) is not null
		order by locale <> wanted, left(locale, 2) <> left(wanted, 2), locale limit 1), '')`, texts, condition)
}

// eventNameOf is SQL for the name of the price event whose key a row has.
func eventNameOf(alias string) string {
	return nameIn("price_event_text", table.Named("price_event").SameKey("n", alias))
}

// groupColumns is SQL for the ID and name of the pricing group of a row, e.
func groupColumns() string {
	return "e.pricing_group_id, " + nameIn("pricing_group_text", "n.pricing_group_id = e.pricing_group_id")
}

// promotionsOf returns an item's promotions that are not over at a moment, the earliest first.
// For one in which the item is cancelled, EndsAt is the last second before that.
func promotionsOf(ctx context.Context, tx pgx.Tx, store, item string, at time.Time) ([]ItemPromotion, error) {
	query := `
		select l.event_id, ` + eventNameOf("e") + `, began, nullif(ended, 'infinity'), ` + groupColumns() + `, (l.price * 100)::bigint
		from store.price_event_item l join store.price_event e on ` + sameEvent() + `,
		lateral (select coalesce(nullif(l.starts_at, '-infinity'), e.starts_at)) b(began),
		lateral (
			-- A cancellation ends a listing early, and so does the item's next listing in the promotion.
			select least(e.ends_at, min(moment) - interval '1s', 'infinity') from (
				select effective_at from store.price_event_cancellation o where ` + sameListedItem() + `
				union all
				select starts_at from store.price_event_item o where ` + sameListedItem() + ` and o.starts_at > began
			) m(moment)
		) x(ended)
		where l.item_id = $2 and l.store_id in ($1, 'CORP') and l.kind = 'promotion'
			and ended >= greatest(began, date_trunc('second', $3::timestamptz))
		order by began, l.event_id, l.price limit $4`
	rows, _ := tx.Query(ctx, query, store, item, at, mostOffers)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ItemPromotion])
}

// sameListedItem is the condition that a row, o, is for the event and item of a listing, l.
func sameListedItem() string {
	return table.Named("price_event").SameKey("o", "l") + " and o.item_id = l.item_id"
}

// discountRulesOf returns the rules that name an item, its class or its department,
// and that are not over for it at a moment.
func discountRulesOf(ctx context.Context, tx pgx.Tx, store, item string, at time.Time) ([]ItemDiscountRule, error) {
	query := `
		select distinct rule_id, coalesce(e.name, ''), starts_at, ends_at, ` + groupColumns() + `, role, named_by
		from store.rules_naming($1, $2) e
		where coalesce(ends_at, 'infinity') >= greatest(starts_at, date_trunc('second', $3::timestamptz))
		order by starts_at, rule_id, role, named_by limit $4`
	rows, _ := tx.Query(ctx, query, store, item, at, mostOffers)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ItemDiscountRule])
}

func (p ItemPromotion) sentence(zone *time.Location) string {
	return fmt.Sprintf("Promotion %s offers it at %s%s.", withName(p.ID, p.Name), p.Price, p.terms(zone))
}

func (r ItemDiscountRule) sentence(zone *time.Location) string {
	named := "it"
	if r.NamedBy != "item" {
		named = "its " + r.NamedBy
	}
	role := "to be bought"
	if r.Role == "target" {
		role = "to be discounted"
	}
	return fmt.Sprintf("Discount rule %s names %s as one %s%s.", withName(r.ID, r.Name), named, role, r.terms(zone))
}

// terms is the end of a sentence, which says when an offer holds and for whom.
func (o Offer) terms(zone *time.Location) string {
	var terms strings.Builder
	if o.StartsAt != nil {
		terms.WriteString(" from " + o.StartsAt.In(zone).Format(time.DateTime))
	}
	if o.EndsAt != nil {
		terms.WriteString(" until " + o.EndsAt.In(zone).Format(time.DateTime))
	}
	if o.PricingGroupID != nil {
		terms.WriteString(", only for pricing group " + withName(*o.PricingGroupID, o.PricingGroupName))
	}
	return terms.String()
}

// withName gives an ID, and then the name if there is one.
func withName(id int64, name string) string {
	if name == "" {
		return fmt.Sprint(id)
	}
	return fmt.Sprintf("%d (%s)", id, name)
}
