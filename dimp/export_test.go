package dimp_test

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// exportOf returns the path of a store's export, and its content.
func exportOf(t storetest.T, s *storetest.Store, types ...string) (string, files) {
	t.Helper()
	var archive bytes.Buffer
	if err := dimp.Export(t.Context(), s.URL, &archive, types, s.Options); err != nil {
		t.Fatalf("export: %v", err)
	}
	return storetest.Write(t, "export.zip", archive.Bytes()), unzipped(t, archive.Bytes())
}

func unzipped(t storetest.T, archive []byte) files {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatalf("unzip: %v", err)
	}
	entries := files{}
	for _, f := range r.File {
		var content []byte
		entry, err := f.Open()
		if err == nil {
			content, err = io.ReadAll(entry)
		}
		if err != nil {
			t.Fatalf("unzip: %v", err)
		}
		entries[f.Name] = string(content)
	}
	return entries
}

const historyPrices = `select store, item, day, pricing_group, store.price(store, item, day, pricing_group)
	from unnest('{00007,04241,CORP}'::text[]) store, unnest('{1,2,10}'::text[]) item, unnest('{null,7}'::bigint[]) pricing_group,
		unnest('{2026-05-01,2026-06-02,2026-06-11,2026-06-21}'::timestamptz[]) day`

// seed fills a store in another time zone from an export, which it returns, and
// checks that the two stores then agree.
func seed(t storetest.T, from, to *storetest.Store) files {
	t.Helper()
	path, entries := exportOf(t, from)
	to.Options = from.Options
	to.Options.TimeZone, to.Options.Strict, to.Options.Force = time.UTC, true, true
	to.Import(path)
	storetest.Same(t, "the seeded store", from.Data(), to.Data())
	storetest.Same(t, "its prices", storetest.Snapshot{"": from.Query(historyPrices)}, storetest.Snapshot{"": to.Query(historyPrices)})
	for name, content := range entries {
		if strings.HasSuffix(name, ".xml") {
			expectPublishedOrder(t, name, content)
		}
	}
	return entries
}

func TestExportThenImportGivesTheSameStore(t *testing.T) {
	changeChecks(t, func(usual int) int { return (usual + 1) / 2 }) // a check here is some thirty files
	sharedFrom, sharedTo := storetest.New(t), storetest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		from, to := sharedFrom.With(t), sharedTo.With(t)
		from.Empty()
		to.Empty()
		for _, bundle := range storetest.History(t) {
			from.Import(storetest.Bundle(t, bundle))
		}
		from.Options.BatchSize, from.Options.Limits.RecordSize = pick(t, 1000, 1000, 2), pick(t, 0, 4096)
		seed(t, from, to)
	})
}

// publishedOrder has the children of each element that has several kinds, as
// Oracle's schemas order them. A Clearance's StoreID is dimp's own.
var publishedOrder = map[string]string{
	"TaxImport":          "GEOCode GEOTaxJurisdiction TaxAuthority TaxableGroup TaxGroupRule",
	"GEOCode":            "GeoCodeID TaxJurisdictionName",
	"GEOTaxJurisdiction": "GeoCodeID PostalCode",
	"TaxAuthority": "TaxAuthorityID TaxAuthorityName RoundingCode RoundingDigitsQuantity AddressLine City State " +
		"PostalCode CountryCode GeoCodeID JurisdictionTypeCode",
	"TaxableGroup": "TaxGroupID TaxGroupName TaxGroupDescription ReceiptPrintCode LocalizedTaxGroupNameDescription",
	"TaxGroupRule": `TaxAuthorityID TaxGroupID TaxTypeID TaxTypeName TaxHolidayFlag TaxRuleName TaxRuleDescription
		CompoundRateSequenceNumber TaxOnGrossAmountFlag CalculationMethodCode TaxRateRuleUsageCode InclusiveTaxFlag TaxRateRule`,
	"TaxRateRule": `RateTypeCode TaxAmount TaxPercentageRate TaxAboveThresholdAmountFlag ThresholdAmount TaxRateEffectiveTimestamp
		TaxRateExpirationTimestamp MinimumTaxableAmount MaximumTaxableAmount`,
	"CurrencyImport": "Currency ExchangeRate",

	"MerchandiseHierarchy": "PreloadData HierarchyList",
	"StoreHierarchy":       "PreloadData HierarchyList",
	"PreloadData": `POSDepartment MerchandiseGroup StoreRegion StoreDistrict RetailStore
		Color Size Style UOM Manufacturer MerchandiseClassification Supplier Message`,
	"Hierarchy": "LocalizedName LevelList NodeList",
	"Node":      "LocalizedNameDescription RetailStoreId",
	"POSDepartment": "ChangeType POSDepartmentID ParentPOSDepartmentID LocalizedName DepartmentDefaultTaxGroup " +
		"RetailStorePOSDepartment",
	"RetailStorePOSDepartment": "ChangeType RetailStoreId DefaultEntryCode EnabledFlag ListSortIndex",
	"MerchandiseGroup":         "ChangeType ID Name MerchantID Description LocalizedNameDescription",
	"StoreRegion":              "ChangeType RegionID RegionName LocalizedRegionName",
	"StoreDistrict":            "ChangeType DistrictID RegionID DistrictName LocalizedDistrictName",
	"RetailStore":              "ChangeType RetailStoreID LocationName LocalizedLocationName DistrictID RegionID GeoCode Address",
	"Address": `AddressID AddressTypeCode AddressLine1 AddressLine2 AddressLine3 City State PostalCode Territory Country
		TelephoneCountryCode TelephoneAreaCode TelephoneLocalNumber`,

	"CustomerImport":   "CustomerGroup PricingGroup Customer BusinessCustomer",
	"Customer":         "Address Telephone Email CustomerGroupID",
	"BusinessCustomer": "Address Telephone Email CustomerGroupID",
	"Employee": `ChangeType EmployeeID EmployeeFirstName EmployeeLastName EmployeeMiddleName EmployeeFullName EmployeeRole PartyID Email
		StatusCode Locale EmployeeAccess EmployeeType NumberDaysValid TempEmployeeExpirationDate EmployeeStoreOrHierarchyAssn`,
	"EmployeeAccess": "EmployeeLoginID AccessPassword WorkGroupID EmployeeAltID NewPasswordRequired " +
		"PasswordCreationDate PasswordHistory",
	"PasswordHistoryEntry":  "PasswordCreationDate AccessPassword",
	"EmployeeHierarchyAssn": "NodeID NodeType StoreGroupFunctionID",

	"ItemImport": "PreloadData Item",
	"Item": "LocalizedNameDescription MerchandiseHierarchy RetailStoreItem DisplayMessage UINLabel " +
		"Classification RelatedItemAssociation",
	"RetailStoreItem": "RetailStoreID RegularPrice POSIdentity",

	"PricingImport":  "PriceChange PricePromotion DiscountRule Clearance ClearanceReset",
	"PriceChange":    "LocalizedDescription Item StoreID",
	"PricePromotion": "LocalizedNameDescription DiscountPercent DiscountAmount NewPrice Item StoreID",
	"Clearance":      "DiscountPercent DiscountAmount NewPrice Item StoreID",
	"ClearanceReset": "Item StoreID",
	"DiscountRule":   "PricingRule Sources Targets CancelItems",
	"PricingRule":    "LocalizedName SourceThreshold SourceLimit TargetThreshold TargetLimit StoreID",
	"Sources":        "Source Thresholds",
	"Targets":        "DiscountPercent DiscountAmount NewPrice Target",
}

type anyElement struct {
	XMLName  xml.Name
	Children []anyElement `xml:",any"`
}

func expectPublishedOrder(t storetest.T, name, content string) {
	var root anyElement
	if err := xml.Unmarshal([]byte(content), &root); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for open := []anyElement{root}; len(open) > 0; open = append(open[1:], open[0].Children...) {
		parent, children := open[0].XMLName.Local, open[0].Children
		order := strings.Fields(publishedOrder[parent])
		for i := 1; i < len(children); i++ {
			a, b := children[i-1].XMLName.Local, children[i].XMLName.Local
			if at := slices.Index(order, a); a != b && (at < 0 || at > slices.Index(order, b)) {
				t.Errorf("%s: %s has %s before %s", name, parent, a, b)
			}
		}
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	change := func(id int, price string) string {
		return fmt.Sprintf(`<PriceChange ID="%d" StartDate="2026-06-01"><Item ID="1"><Price>%s</Price></Item></PriceChange>`, id, price)
	}
	const (
		reset = `<ClearanceReset ID="1" ResetDateTime="2026-06-01T00:00:00"><Item ID="1"><Price>5</Price></Item></ClearanceReset>`
		sale  = `<PricePromotion ID="1" StartDateTime="2026-06-01T00:00:00" Type="NewPrice">%s<StoreID>%s</StoreID></PricePromotion>`
		stop  = `<PricePromotion ID="1"><CancelItems EffectiveDateTime="2026-06-10T00:00:00">%s</CancelItems></PricePromotion>`
		one   = `<Item ID="1"><Price>2</Price></Item>`
	)
	many := func(format string) (all string) {
		for i := range 1100 {
			all += fmt.Sprintf(format, i)
		}
		return all
	}
	pictured := func(id, name, content string) files {
		return together(items(delta, fmt.Sprintf(`<Item ID=%q ImageFileName=%q/>`, id, name)),
			files{strings.TrimPrefix(name, "../"): content})
	}
	tree := func(group string) files {
		return files{
			"Store.xml": fmt.Sprintf(`<StoreHierarchy FillType="FullIncremental" GroupType=%q><HierarchyList>`+
				`<Hierarchy FunctionID="1%[1]s"/></HierarchyList></StoreHierarchy>`, group),
		}
	}
	stock := items(fill, stocked("1", "9"))
	sharedFrom, sharedTo := storetest.New(t), storetest.New(t)
	for _, c := range []struct {
		name    string
		history []files
		options dimp.Options
		target  files  // what the seeded store had
		extra   string // entries other than the manifest and each type's first file
		own     string // dimp's own attributes
	}{
		{name: "every field", history: []files{storetest.EveryField()}, extra: "front.jpg"},
		{name: "nothing", target: stock},
		{
			name: "widest numbers", history: []files{
				items(fill, stocked("1", "-1234567890123"), stocked("2", "0.01"), `<Item ID="3" PackItemWeightCount="0.000012345"/>`),
			},
		},
		{name: "the last imported price change", history: []files{stock, pricing(delta, change(2, "3"), change(1, "4"))}},
		{name: "a reset after a price change", history: []files{stock, pricing(delta, change(1, "3"), reset)}},
		{
			name:    "a price change after a reset",
			history: []files{stock, pricing(delta, change(2, "3"), reset, change(1, "4"))}, extra: "Pricing_2.xml",
		},
		{name: "a withdrawn opening price", history: []files{stock, pricing(fill)}, own: "Withdrawn"},
		{
			name: "stores that cancel alike", history: []files{
				stock, pricing(delta, fmt.Sprintf(sale, one, "7"), fmt.Sprintf(sale, one, "4241"),
					fmt.Sprintf(stop, `<CancelItem ID="1"/>`)),
			},
		},
		{name: "stores that cancel differently", own: "StoreID", history: []files{
			stock, pricing(delta, fmt.Sprintf(sale, one, "7"), fmt.Sprintf(stop, `<CancelItem ID="1"/>`)),
			pricing(delta, fmt.Sprintf(sale, one, "4241")),
		}},
		{name: "long lists", options: dimp.Options{Limits: dimp.Limits{RecordSize: 16 << 10}}, history: []files{
			items(fill, `<Item ID="1"><RetailStoreItem>`+many(`<RetailStoreID>%d</RetailStoreID>`)+
				`</RetailStoreItem><RetailStoreItem>`+many(`<POSIdentity POSItemID="%d"/>`)+`</RetailStoreItem></Item>`),
			pricing(fill, fmt.Sprintf(sale, many(`<Item ID="%d"><Price>2</Price></Item>`), "7"),
				fmt.Sprintf(stop, many(`<CancelItem ID="%d"/>`))),
		}},
		{name: "images of one name, and of unsafe names", own: "ImageEntry", extra: "_images/4 _images/d _images/e a.jpg", history: []files{
			pictured("1", "a.jpg", "1"), pictured("2", "a.jpg", "2"), pictured("3", "../b.jpg", "3"),
			pictured("4", "A.JPG", "5"), pictured("5", "a.jpg", "1"),
		}},
		{name: "group types", history: []files{tree("1"), tree("2"), tree("")}, extra: "Store_2.xml Store_3.xml"},
		{
			name: "only pricing groups", history: []files{customers(fill, `<PricingGroup ID="7"/>`)},
			target: customers(fill, `<Customer ChangeType="ADD" ID="1"/>`), extra: "Customer_2.xml",
		},
		{name: "a language that no feed can name", options: dimp.Options{Locale: "da_DK"}, history: []files{stock}},
	} {
		t.Run(c.name, func(t *testing.T) {
			from, to := sharedFrom.With(t), sharedTo.With(t)
			from.Empty()
			if to.Empty(); c.target != nil {
				to.Import(storetest.Bundle(t, c.target))
			}
			from.Options.Locale = c.options.Locale
			for _, bundle := range c.history {
				from.Import(storetest.Bundle(t, bundle))
			}
			from.Options.Limits = c.options.Limits
			entries := seed(t, from, to)

			var extra []string
			own := map[string]bool{}
			for _, name := range slices.Sorted(maps.Keys(entries)) {
				if name != "META-INF/MANIFEST.MF" && !slices.Contains(dimp.Types(), strings.TrimSuffix(name, ".xml")) {
					extra = append(extra, regexp.MustCompile(`[0-9a-f]{63}$`).ReplaceAllString(name, ""))
				}
				for _, found := range regexp.MustCompile(` (Withdrawn|StoreID|ImageEntry)=`).FindAllStringSubmatch(entries[name], -1) {
					own[found[1]] = true
				}
			}
			if got := strings.Join(extra, " "); got != c.extra {
				t.Errorf("the further entries are %q, want %q", got, c.extra)
			}
			if got := strings.Join(slices.Sorted(maps.Keys(own)), " "); got != c.own {
				t.Errorf("dimp's own attributes are %q, want %q", got, c.own)
			}
		})
	}
}

// meddler changes the store when the export first writes.
type meddler struct {
	bytes.Buffer
	meddle func()
}

func (m *meddler) Write(p []byte) (int, error) {
	if m.Len() == 0 {
		m.meddle()
	}
	return m.Buffer.Write(p)
}

func TestExportReadsOneSnapshot(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	// A name that does not compress, so that the archive is written to before Item is read.
	s.Exec("update store.geo_code set name = (select string_agg(md5(n::text), '') from generate_series(1, 10000) n)")
	_, want := exportOf(t, s)
	to := &meddler{meddle: func() { s.Feed("ItemImport", fill, stocked("1", "9")) }}
	if err := dimp.Export(t.Context(), s.URL, to, nil, s.Options); err != nil {
		t.Fatal(err)
	}
	s.Expect(itemIDs, "1")
	storetest.Same(t, "the export", storetest.Snapshot(want), storetest.Snapshot(unzipped(t, to.Bytes())))
}
