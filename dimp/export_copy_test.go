package dimp_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestExportAsStoreChargesWhatThisStoreDoes(t *testing.T) {
	t.Parallel()
	const pricesIn = `select item, day, pricing_group, store.price($1, item, day, pricing_group)
		from unnest('{1,2,10}'::text[]) item, unnest('{null,7}'::bigint[]) pricing_group,
			unnest('{2026-05-01,2026-06-02,2026-06-11,2026-06-21}'::timestamptz[]) day`
	from, to := storetest.New(t), storetest.New(t)
	from.Options.StoreID = "04241"
	from.Import(storetest.Bundle(t, storetest.EveryField()))
	from.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "3.00"))
	// Store 00007 has rows of its own in the history, which the copy's must replace.
	for i, newID := range []string{"0'9", "00007"} {
		var archive bytes.Buffer
		if err := dimp.ExportAsStore(t.Context(), from.URL, &archive, nil, newID, from.Options); err != nil {
			t.Fatal(err)
		}
		to.Options.StoreID, to.Options.Force = newID, true
		to.Import(storetest.Write(t, "copy.zip", archive.Bytes()))
		storetest.Same(t, "the prices of "+newID,
			storetest.Snapshot{"": from.Query(pricesIn, "04241")}, storetest.Snapshot{"": to.Query(pricesIn, newID)})
		to.Expect("select count(*) from store.store_item where store_id = '04241'", "0")
		for _, bundle := range rapid.Custom(storetest.History).Example(i) {
			from.Import(storetest.Bundle(t, bundle))
		}
	}
}

func TestExportOfTheFirstAndLastYears(t *testing.T) {
	t.Parallel()
	from, to := storetest.New(t), storetest.New(t)
	from.Feed("ItemImport", "KillAndFill", storetest.Items(1, 1, "3.00"))
	const item = `<Item ID="1"><Price>1.00</Price></Item>`
	from.Feed("PricingImport", "KillAndFill", `
		<PriceChange ID="1" StartDate="9999-12-31-13:00">`+item+`</PriceChange>
		<PriceChange ID="2" StartDate="0001-01-01+13:00">`+item+`</PriceChange>
		<PriceChange ID="3" StartDate="0001-01-01+02:00">`+item+`</PriceChange>
		<Clearance ID="4" StartDateTime="0001-01-01T00:00:00+09:00" ResetDateTime="9999-12-31T23:59:59-06:00">`+item+`</Clearance>
		<ClearanceReset ID="5" ResetDateTime="9999-12-31T23:59:59-14:00">`+item+`</ClearanceReset>`)
	from.Options.StoreID = "04241"
	for _, zone := range []*time.Location{time.UTC, storetest.Chicago} {
		from.Options.TimeZone = zone
		pricing := seed(t, from, to)["Pricing.xml"]
		if _, clearances, _ := strings.Cut(pricing, "<Clearance "); clearances == "" || strings.Contains(clearances, "StoreID") {
			t.Errorf("want clearances with no StoreID, since the manifest has it:\n%s", pricing)
		}
	}
}
