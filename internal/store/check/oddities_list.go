package check

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// oddities are in the order in which they are reported.
var oddities = []oddity{
	roundedCode, sharedBarcode, sharedGTIN,
	endBeforeStart, dearPromotion, negativePrice, hiddenOpeningPrice,
	excessiveDiscount, discountOnUnknownItem,
	noTaxGroup, noTaxRule,
}

// SQL that the queries share, for a row named t.
const (
	ownOrigin  = "array[t.source_file], array[t.source_line]"
	eventLabel = "replace(t.kind, '_', ' ') || ' ' || t.event_id"
	ruleLabel  = "'discount rule ' || t.rule_id"
	inStore    = "' in store ' || t.store_id"
)

// selectOdd is a query for the rows, t, of a table that meet a condition.
func (v view) selectOdd(table, key, value, condition string) string {
	return fmt.Sprintf("select %s, %s, %s from %s t where %s", key, value, ownOrigin, v.table(table), condition)
}

func unionAll(queries ...string) string { return strings.Join(queries, "\nunion all ") }

// roundedPattern is a number in scientific notation. It must have a fraction or
// a plus sign, since 1E5 may well be a real code. Go and PostgreSQL read it alike.
const roundedPattern = `^[0-9]([.,][0-9]+[eE][+]?|[eE][+])[0-9]{1,3}$`

var roundedRegexp = regexp.MustCompile(roundedPattern)

func isRounded(c fieldChange) bool {
	// The second character rules out nearly every code, and far faster than the pattern.
	return len(c.value) > 1 && strings.IndexByte(".,eE", c.value[1]) >= 0 && roundedRegexp.Match(c.value)
}

var roundedCode = oddity{
	kind:   "rounded_code",
	what:   "items whose ID or barcode a spreadsheet has rounded",
	advice: "format the column as text, and send the full codes again",
	query: func(v view) string {
		const matches = " ~ '" + roundedPattern + "'"
		return unionAll(
			v.selectOdd("item", "item_id", "'ID ' || item_id", "item_id"+matches),
			v.selectOdd("barcode", "item_id", "'barcode ' || barcode", "barcode"+matches),
			v.selectOdd("price_event_item", "item_id", "'named by ' || "+eventLabel, "item_id"+matches))
	},
	by:      "item_id",
	watches: []watch{{"item", "item_id", isRounded}, {"barcode", "barcode", isRounded}, {"price_event_item", "item_id", isRounded}},
}

// Two items may have one barcode if no store has both. The query does not join
// the rows in pairs, since a rounded barcode can be on thousands of items.
var sharedBarcode = oddity{
	kind:   "shared_barcode",
	what:   "barcodes that ring up several items",
	advice: "take the barcode off all items but one",
	query: func(v view) string {
		return fmt.Sprintf(`
			with repeated as materialized (
				select barcode from %[1]s t group by barcode having min(item_id) <> max(item_id)
			), compared as (
				select barcode, item_id, source_file, source_line,
					store_id = 'CORP'
					or min(item_id) over one_store <> max(item_id) over one_store
					or item_id <> min(item_id) filter (where store_id = 'CORP') over all_stores
					or item_id <> max(item_id) filter (where store_id = 'CORP') over all_stores as clashes
				from %[1]s t
				where exists (select from repeated) and barcode in (select barcode from repeated)
				window one_store as (partition by barcode, store_id), all_stores as (partition by barcode)
			)
			select barcode, string_agg(distinct item_id, ', '),
				array_agg(source_file order by source_line desc, source_file),
				array_agg(source_line order by source_line desc, source_file)
			from compared where clashes group by barcode`, v.table("barcode"))
	},
	by:      "barcode",
	watches: []watch{{"barcode", "barcode", anyChange}},
	narrow:  repeatedInFirstLoad,
}

// Only Check looks for this, so it has no watches: an exact match wins, and each barcode still rings up its own item.
var sharedGTIN = oddity{
	kind: "shared_gtin",
	what: "GTINs that several items have in different spellings",
	query: func(v view) string {
		// Working out a check digit is slow, so that waits until few barcodes are left.
		return fmt.Sprintf(`
			with numbered as not materialized (
				select *, lpad(barcode, 14, '0') as gtin from %[1]s t where length(barcode) in (8, 12, 13, 14)
				union all
				select *, '00' || store.upc_a(barcode) from %[1]s t where barcode like '0_______'
			), repeated as materialized (
				select gtin from numbered group by gtin having min(item_id) <> max(item_id) and min(barcode) <> max(barcode)
			), suspect as materialized (
				select * from numbered where exists (select from repeated) and gtin in (select gtin from repeated)
			), spelt as materialized (
				select * from suspect where gtin = any(store.gtins(barcode))
			)
			select gtin, string_agg(distinct item_id || ' as ' || barcode, ', '), array_agg(source_file), array_agg(source_line)
			from spelt t
			where exists (
				select from spelt other
				where other.gtin = t.gtin and other.item_id <> t.item_id and other.barcode <> t.barcode
					and (other.store_id = t.store_id or 'CORP' in (other.store_id, t.store_id)))
			group by gtin`, v.table("barcode"))
	},
}

var endBeforeStart = oddity{
	kind:   "ends_before_start",
	what:   "promotions and discount rules that end before they start",
	advice: "they will never apply, so send them again with the right dates",
	query: func(v view) string {
		const dates = "'from ' || starts_at || ' to ' || ends_at || " + inStore
		return unionAll(
			v.selectOdd("price_event", eventLabel, dates, "kind = 'promotion' and ends_at < starts_at"),
			v.selectOdd("discount_rule", ruleLabel, dates, "ends_at < starts_at"))
	},
	watches: []watch{
		{"price_event", "ends_at", isSet}, {"price_event", "starts_at", isUpdate},
		{"discount_rule", "ends_at", isSet}, {"discount_rule", "starts_at", isUpdate},
	},
}

func isNegative(c fieldChange) bool { return price.CentsOf(c.value) < 0 }

var negativePrice = oddity{
	kind:   "negative_price",
	what:   "items with a negative price",
	advice: "a till would pay the customer, so send the right price",
	query: func(v view) string {
		return unionAll(
			v.selectOdd("store_item", "item_id", "'opening price ' || opening_price || "+inStore, "opening_price < 0"),
			v.selectOdd("price_event_item", "item_id", "price || ' by ' || "+eventLabel+" || "+inStore, "price < 0"))
	},
	by:      "item_id",
	watches: []watch{{"store_item", "opening_price", isNegative}, {"price_event_item", "price", isNegative}},
}

// isHundredOrMore includes 100, since CentsOf drops a third decimal.
func isHundredOrMore(c fieldChange) bool { return price.CentsOf(c.value) >= 100_00 }

var excessiveDiscount = oddity{
	kind:   "discount_over_100",
	what:   "discounts of more than 100%",
	advice: "send the right percentage",
	query: func(v view) string {
		const percent, excessive = "trim_scale(discount_percent) || '%' || " + inStore, "discount_percent > 100"
		return unionAll(
			v.selectOdd("price_event", eventLabel, percent, excessive),
			v.selectOdd("discount_rule", ruleLabel, percent, excessive),
			v.selectOdd("discount_rule_threshold", ruleLabel, percent+" || ', at threshold ' || threshold_id", excessive))
	},
	watches: []watch{
		{"price_event", "discount_percent", isHundredOrMore},
		{"discount_rule", "discount_percent", isHundredOrMore},
		{"discount_rule_threshold", "discount_percent", isHundredOrMore},
	},
}

var discountOnUnknownItem = oddity{
	kind:   "discount_item",
	what:   "discount rules that name an unknown item",
	advice: "send the item, or mend the rule",
	query: func(v view) string {
		unknown := func(side string) string {
			return fmt.Sprintf(`
				select %[2]s, '%[1]s ' || t.%[1]s_id, array[t.source_file, r.source_file], array[t.source_line, r.source_line]
				from %[3]s t join %[4]s r using (rule_id, component_id, detail_id, store_id)
				where coalesce(r.%[1]s_type, 'Item') = 'Item' and not exists (select from %[5]s i where i.item_id = t.%[1]s_id %[6]s)`,
				side, ruleLabel, v.table("discount_rule_"+side), v.table("discount_rule"), v.table("item"), v.probe())
		}
		return unionAll(unknown("source"), unknown("target"))
	},
	onlyIf: func(view) string { return "exists (select from store.discount_rule)" },
	watches: []watch{
		{"discount_rule_source", "source_id", anyChange}, {"discount_rule", "source_type", isUpdate},
		{"discount_rule_target", "target_id", anyChange}, {"discount_rule", "target_type", isUpdate},
	},
	removals: []string{"item"},
}

func hasTaxData(v view) string {
	return fmt.Sprintf("(exists (select from %s g) or exists (select from %s r))", v.table("tax_group"), v.table("tax_rule"))
}

// taxedItems is a FROM item: each taxable item in each of its stores, with the
// group that a till there gets. An item with no store row counts as in CORP.
func taxedItems(v view) string {
	return fmt.Sprintf(`(
		select item_id, coalesce(s.store_id, 'CORP') as store_id, coalesce(s.tax_group_id, i.tax_group_id) as tax_group_id,
			array[s.source_file, i.source_file] as files, array[s.source_line, i.source_line] as lines
		from %s i left join %s s using (item_id)
		where i.taxable is not false)`, v.table("item"), v.table("store_item"))
}

var itemTaxGroupColumn = table.Named("item").Position("tax_group_id")

// mayLackGroup reports whether a store row has no tax group, unless its item is at hand and has one.
func mayLackGroup(c fieldChange) bool {
	if c.value != nil {
		return false
	}
	item := c.owned.OwnerRow()
	return item == nil || table.FieldOf(item, itemTaxGroupColumn) == nil
}

func becomesTaxable(c fieldChange) bool { return bytes.Equal(c.old, []byte{0}) }

var noTaxGroup = oddity{
	kind:   "no_tax_group",
	what:   "taxable items without a tax group",
	advice: "a till finds no tax for them, so send a TaxGroup or Taxable=\"false\", or use the tax overlay",
	query: func(v view) string {
		return fmt.Sprintf("select item_id, 'store ' || store_id, files, lines from %s t where tax_group_id is null and %s",
			taxedItems(v), hasTaxData(v))
	},
	onlyIf: hasTaxData,
	by:     "item_id",
	watches: []watch{
		{"item", "tax_group_id", isCleared}, {"item", "taxable", becomesTaxable}, {"store_item", "tax_group_id", mayLackGroup},
	},
	removals:      []string{"store_item"},
	startsWithTax: true,
}

// groupsWithoutRule is a query. A rule names its group by a text, which may have leading zeros.
func groupsWithoutRule(v view) string {
	return fmt.Sprintf(`select tax_group_id from %s g
		where ltrim(g.tax_group_id::text, '0') not in (select ltrim(r.tax_group_id, '0') from %s r)`,
		v.table("tax_group"), v.table("tax_rule"))
}

// A group that no taxable item is in needs no rule. One that is not stored at all is reported as an orphan.
var noTaxRule = oddity{
	kind:   "no_tax_rule",
	what:   "taxable items in a tax group with no rule",
	advice: "a till finds no tax for them, so send a rule for the group, at 0% if it is exempt",
	query: func(v view) string {
		return fmt.Sprintf("select item_id, 'tax group ' || tax_group_id || %s, files, lines from %s t where tax_group_id in (%s)",
			inStore, taxedItems(v), groupsWithoutRule(v))
	},
	onlyIf: func(v view) string { return "exists (" + groupsWithoutRule(v) + ")" },
	by:     "item_id",
	watches: []watch{
		{"item", "tax_group_id", isSet}, {"item", "taxable", becomesTaxable},
		{"store_item", "tax_group_id", anyChange}, {"tax_group", "tax_group_id", anyChange},
	},
	removals: []string{"store_item", "tax_rule"},
}
