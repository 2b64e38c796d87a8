package guard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// taxRuleKey names a tax rule that is not for a holiday.
type taxRuleKey struct {
	authority int64
	group     string
	taxType   int64
}

// taxData is the tax rules, and the way from each store to them.
type taxData struct {
	rates map[taxRuleKey][]storedRate
	// places has only the stores whose geocode leads to an authority.
	places map[string]taxPlace
}

// taxPlace is where a store is, for the purposes of tax.
type taxPlace struct {
	geoCode string
	// listed is set if the geocode has a record of its own.
	listed      bool
	authorities []int64
}

// taxChange is the tax data before the work and after it.
type taxChange struct {
	stores        []string
	before, after taxData
}

// boreOn reports whether an authority taxed a store before the work. A store
// whose geocode led to no authority is taken to be under them all.
func (c *taxChange) boreOn(store string, authority int64) bool {
	place, placed := c.before.places[store]
	return !placed || slices.Contains(place.authorities, authority)
}

// bearsOn reports whether an authority taxes a store now. Each link that the
// store had on its way to the authorities must still be there.
func (c *taxChange) bearsOn(store string, authority int64) bool {
	old, placed := c.before.places[store]
	if !placed {
		return true
	}
	place := c.after.places[store]
	return slices.Contains(place.authorities, authority) && (place.listed || !old.listed)
}

// taxedGroups returns the tax groups that reach a rate in force in a store.
func (d taxData) taxedGroups(store string, at time.Time, bears func(store string, authority int64) bool) map[string]bool {
	groups := map[string]bool{}
	for rule, rates := range d.rates {
		if bears(store, rule.authority) && len(ratesInForce(rates, at)) > 0 {
			groups[rule.group] = true
		}
	}
	return groups
}

// changedTaxes reads the taxChange, the first time that it is needed.
func (in *Inspection) changedTaxes(ctx context.Context) (*taxChange, error) {
	if in.taxes != nil {
		return in.taxes, nil
	}
	before, err := in.readRates(ctx, in.before)
	if err != nil {
		return nil, err
	}
	change := &taxChange{before: taxData{rates: before}}
	in.taxes = change
	if len(before) == 0 {
		return change, nil // no store had any tax to lose
	}
	change.after.rates, err = in.readRates(ctx, in.after)
	if err != nil {
		return nil, err
	}
	change.stores, err = in.judgedStores(ctx)
	if err != nil {
		return nil, err
	}
	change.before.places, err = in.readPlaces(ctx, in.before, change.stores)
	if err != nil {
		return nil, err
	}
	change.after.places, err = in.readPlaces(ctx, in.after, change.stores)
	return change, err
}

func (in *Inspection) readPlaces(ctx context.Context, read tableReader, stores []string) (map[string]taxPlace, error) {
	rows, _ := in.tx.Query(ctx, fmt.Sprintf(`
		select store_id, geo_code, bool_or(g.geo_code is not null), array_agg(authority_id)
		from %s s join %s l using (geo_code) join %s a using (authority_id) left join %s g using (geo_code)
		where store_id = any($1) group by store_id, geo_code`,
		read("retail_store", "store_id, geo_code"), read("tax_authority_geo_code", "authority_id, geo_code"),
		read("tax_authority", "authority_id"), read("geo_code", "geo_code")), pgtx.Once, stores)
	defer rows.Close()
	places := map[string]taxPlace{}
	for rows.Next() {
		var store string
		var place taxPlace
		if err := rows.Scan(&store, &place.geoCode, &place.listed, &place.authorities); err != nil {
			return nil, err
		}
		places[store] = place
	}
	return places, rows.Err()
}

// LeftUntaxed returns the stores in which too many items reached a tax rate,
// are still taxable, and now reach none.
func (in *Inspection) LeftUntaxed(ctx context.Context, limit Limit) ([]Loss, error) {
	changes, err := in.changedItems(ctx)
	if err != nil || !changes.hadItems {
		return nil, err
	}
	rerouted, err := in.hasReplaced(ctx, "tax_rate", "tax_authority", "tax_authority_geo_code", "geo_code", "retail_store")
	if err != nil {
		return nil, err
	}
	if !rerouted && changes.untaxed.most() < max(limit.Min, 1) {
		return nil, nil
	}
	taxes, err := in.changedTaxes(ctx)
	if err != nil || len(taxes.stores) == 0 {
		return nil, err
	}

	var before, after storeGroups
	causes := map[string]dto.Type{} // for each store in which a whole group has lost its tax
	for _, store := range taxes.stores {
		had := taxes.before.taxedGroups(store, in.now, taxes.boreOn)
		has := taxes.after.taxedGroups(store, in.now, taxes.bearsOn)
		before.add(store, had)
		after.add(store, has)
		for group := range had {
			if !has[group] {
				causes[store] = dto.TaxType
			}
		}
	}
	question := in.untaxedQuestion(before, after)
	if len(causes) == 0 {
		return in.suspectedLosses(ctx, limit, changes.untaxed, question)
	}

	moved, err := in.queryTexts(ctx, "select store_id from "+in.changedRows("retail_store", "geo_code")+
		" where o.geo_code is distinct from n.geo_code")
	if err != nil {
		return nil, err
	}
	losses, err := in.losses(ctx, limit, question)
	for i, loss := range losses {
		cause, found := causes[loss.StoreID]
		switch {
		case !found || changes.untaxed.in(loss.StoreID) >= loss.Lost:
			// The changes to the items are enough to explain it.
		case slices.Contains(moved, loss.StoreID):
			losses[i].Cause = dto.StoreType
		default:
			losses[i].Cause = cause
		}
	}
	return losses, err
}

// storeGroups is pairs of a store and a tax group, as two arrays for SQL.
type storeGroups struct{ stores, groups []string }

func (p *storeGroups) add(store string, groups map[string]bool) {
	for group := range groups {
		p.stores = append(p.stores, store)
		p.groups = append(p.groups, group)
	}
}

// untaxedQuestion is given the groups that were taxed in each store, and those that are.
func (in *Inspection) untaxedQuestion(before, after storeGroups) lossQuestion {
	// As in store.lookup, a store's own row hides that of CORP, and a row's group hides the item's.
	taxable := func(read tableReader, items string) string {
		return fmt.Sprintf(`
			select store, item_id as key, coalesce(s.tax_group_id, i.tax_group_id)::text as tax_group
			from (
				select distinct on (item_id, store) *
				from (select *, %[1]s as store from %[2]s s where %[4]s) seen
				order by item_id, store, store_id = 'CORP'
			) s join (select * from %[3]s i where %[4]s) i using (item_id)
			where taxable is not false`,
			seenInStore, read("store_item", "item_id, store_id, tax_group_id"), read("item", "item_id, tax_group_id, taxable"), items)
	}
	isTaxed := func(stores, groups string) string {
		return fmt.Sprintf(`exists (select from unnest(%s::text[], %s::text[]) taxed(store, tax_group)
			where taxed.store = t.store and taxed.tax_group = t.tax_group)`, stores, groups)
	}
	return lossQuestion{
		had: func(items string) string {
			return "select store, key from (" + taxable(in.before, items) + ") t where " + isTaxed("@old_stores", "@old_groups")
		},
		lost: "select store, key from (" + taxable(in.after, "true") + ") t where not " + isTaxed("@new_stores", "@new_groups"),
		args: pgx.NamedArgs{
			"old_stores": before.stores, "old_groups": before.groups,
			"new_stores": after.stores, "new_groups": after.groups,
		},
	}
}
