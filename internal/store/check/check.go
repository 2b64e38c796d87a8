package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
)

// Finding is one kind of fault in the master data.
type Finding struct {
	Kind     string    `json:"kind"`
	What     string    `json:"what"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is a record at fault, and the value that is the matter.
type Example struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// All returns all that is wrong across the master data, each with some examples.
func All(ctx context.Context, db pgtx.Beginner, pricesIncludeTax bool, examples int) ([]Finding, error) {
	var findings []Finding
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		orphans, err := allOrphans(ctx, tx, examples)
		if err != nil {
			return err
		}
		odd, err := allOddities(ctx, tx, examples)
		if err != nil {
			return err
		}
		taxRules, err := contradictingTaxRules(ctx, tx, pricesIncludeTax, examples)
		if err != nil {
			return err
		}
		unpriced, err := unpricedItems(ctx, tx, examples)
		if err != nil {
			return err
		}
		findings = slices.Concat(orphans, odd)
		findings = appendIfAny(findings, taxRules)
		findings = appendIfAny(findings, unpriced)
		return nil
	})
	return findings, err
}

// appendIfAny appends a finding, unless it has found nothing.
func appendIfAny(findings []Finding, f Finding) []Finding {
	if len(f.Examples) == 0 {
		return findings
	}
	return append(findings, f)
}

// mostSorted is as many rows as are sorted to choose examples. Of more, any will do.
const mostSorted = 10_000

// find counts the rows of a query for a key and a value, and takes the first as examples.
func find(ctx context.Context, tx pgx.Tx, kind, what, query string, examples int) (Finding, error) {
	f := Finding{Kind: kind, What: what}
	hasMore, err := f.readFirst(ctx, tx, query, examples)
	if err != nil || !hasMore {
		return f, err
	}
	err = tx.QueryRow(ctx, "select count(*) from ("+query+") q", pgtx.Once).Scan(&f.Count)
	return f, err
}

// readFirst fills in the examples and the count from the first rows of a query
// for a key and a value. It reports whether there may be more rows to count.
func (f *Finding) readFirst(ctx context.Context, tx pgx.Tx, query string, examples int, args ...any) (hasMore bool, err error) {
	most := max(examples, mostSorted)
	first := fmt.Sprintf("select key::text, value::text, count(*) over () from (%s limit %d) q order by q.key, q.value limit %d",
		query, most, max(examples, 1))
	rows, _ := tx.Query(ctx, first, append([]any{pgtx.Once}, args...)...)
	var example Example
	_, err = pgx.ForEachRow(rows, []any{&example.Key, &example.Value, &f.Count}, func() error {
		f.Examples = append(f.Examples, example)
		return nil
	})
	return f.Count == most, err
}

// contradictingTaxRules finds the rules that disagree with the setting on whether prices include tax.
func contradictingTaxRules(ctx context.Context, tx pgx.Tx, pricesIncludeTax bool, examples int) (Finding, error) {
	what := fmt.Sprintf("tax rules whose inclusive flag contradicts prices_include_tax, which is %t", pricesIncludeTax)
	query := fmt.Sprintf(`
		select format('authority %%s, group %%s, type %%s', authority_id, tax_group_id, tax_type_id) as key, %[1]t as value
		from store.tax_rule
		where coalesce(inclusive, false) = %[1]t`, !pricesIncludeTax)
	return find(ctx, tx, "tax_inclusive", what, query, examples)
}

// unpricedItems finds the items for sale that have no price now in one of their
// stores. It leaves out those whose price the cashier is to enter.
func unpricedItems(ctx context.Context, tx pgx.Tx, examples int) (Finding, error) {
	const items = "select item_id from store.item except select item_id from store.barcode where price_entry_required"
	f := Finding{Kind: "no_price", What: "items for sale without a price"}
	now := time.Now().UnixMicro()
	err := price.ReadFacts(ctx, tx, history.Work{}, items, nil, func(item string, _, all price.Facts) error {
		isForSale := all.Find(price.ItemFact, "").Priced
		if !isForSale {
			return nil
		}
		for _, store := range price.DistinctStores(all.AppendStores(nil)) {
			if all.PriceAt(store, now) != nil {
				continue
			}
			f.Count++
			if len(f.Examples) < max(examples, 1) {
				f.Examples = append(f.Examples, Example{Key: item, Value: "store " + store})
			}
			break
		}
		return nil
	})
	return f, err
}
