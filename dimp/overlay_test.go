package dimp_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const (
	overlaidItems = "select string_agg(concat(item_id, '=', tax_group_id, case when tax_group_from_overlay then '*' end), " +
		"' ' order by item_id) from store.item"
	overlaidStores = "select string_agg(concat(store_id, '=', geo_code, case when geo_code_from_overlay then '*' end), " +
		"' ' order by store_id) from store.retail_store"
)

// overlayRules reads rules that are written as "subject key value".
func overlayRules(texts ...string) (rules []overlay.OverlayRule) {
	for _, text := range texts {
		words := strings.Fields(text)
		rules = append(rules, overlay.OverlayRule{Subject: words[0], Key: words[1], Value: words[2]})
	}
	return rules
}

func setOverlay(t *testing.T, s *storetest.Store, wantChanged int, rules ...string) {
	t.Helper()
	changed, err := overlay.Replace(t.Context(), s.Conn, overlayRules(rules...), func(overlay.Stray) error { return nil })
	if err != nil || changed != wantChanged {
		t.Fatalf("%d rows changed, want %d; error: %v", changed, wantChanged, err)
	}
}

func itemInGroup(id, group, attributes string) string {
	return fmt.Sprintf(`<Item ChangeType="UPS" ID=%q %s><MerchandiseHierarchy>%s</MerchandiseHierarchy></Item>`, id, attributes, group)
}

func storeInPostalCode(id, postalCode, more string) string {
	return fmt.Sprintf(`<RetailStore><ChangeType>ADD</ChangeType><RetailStoreID>%s</RetailStoreID>%s`+
		`<Address><AddressID>1</AddressID><AddressTypeCode>Work</AddressTypeCode>
		<AddressLine1>1 Example Road</AddressLine1><City>Austin</City><PostalCode>%s</PostalCode></Address></RetailStore>`,
		id, more, postalCode)
}

func TestOverlayFillsWhatFeedsLeaveEmpty(t *testing.T) {
	for _, method := range []string{fill, full, delta} {
		t.Run(method, func(t *testing.T) {
			s := storetest.New(t)
			setOverlay(t, s, 0, "item 1 10", "item 3 30", "merchandise_group G 20", "store 00001 A", "store 00003 C", "postal_code P B")
			feed := func(own, ownGeoCode string) {
				s.Feed("ItemImport", method,
					itemInGroup("1", "G", "")+itemInGroup("2", "G", `TaxGroup=""`)+itemInGroup("3", "G", own)+itemInGroup("4", "H", ""))
				s.Feed("StoreHierarchy", method, "<PreloadData>"+storeInPostalCode("1", "P", "")+storeInPostalCode("2", "P", "")+
					storeInPostalCode("3", "P", ownGeoCode)+storeInPostalCode("4", "Q", "")+"</PreloadData>")
			}
			feed("", "")
			s.Expect(overlaidItems, "1=10* 2=20* 3=30* 4=")
			s.Expect(overlaidStores, "00001=A* 00002=B* 00003=C* 00004=")

			before := s.Versions()
			feed("", "")
			storetest.Same(t, "the same feed wrote rows", before, s.Versions())

			feed(`TaxGroup="30"`, "<GeoCode>OWN</GeoCode>")
			s.Expect(overlaidItems, "1=10* 2=20* 3=30 4=")
			s.Expect(overlaidStores, "00001=A* 00002=B* 00003=OWN 00004=")

			if feed("", ""); method == delta { // which keeps the feed's value until it is cleared
				s.Expect(overlaidItems, "1=10* 2=20* 3=30 4=")
				feed(`TaxGroup=""`, "<GeoCode/>")
			}
			s.Expect(overlaidItems, "1=10* 2=20* 3=30* 4=")
			s.Expect(overlaidStores, "00001=A* 00002=B* 00003=C* 00004=")

			s.Feed("ItemImport", method,
				itemInGroup("1", "H", "")+itemInGroup("2", "H", "")+itemInGroup("3", "H", "")+itemInGroup("4", "G", ""))
			s.Expect(overlaidItems, "1=10* 2= 3=30* 4=20*")
		})
	}
}

func TestOverlayWhereAFillRepeatsAnItem(t *testing.T) {
	s := storetest.New(t)
	s.Options.BatchSize = 1
	setOverlay(t, s, 0, "merchandise_group G 20")
	feed := func() {
		s.Feed("ItemImport", fill, itemInGroup("1", "G", `TaxGroup="5"`)+itemInGroup("2", "G", "")+itemInGroup("3", "G", "")+
			`<Item ID="1"/><Item ID="2" TaxGroup="6"/><Item ID="3"/>`)
		s.Expect(overlaidItems, "1=5 2=6 3=20*")
	}
	feed()
	before := s.Versions()
	feed()
	storetest.Same(t, "the same feed wrote rows", before, s.Versions())
}

func TestOverlayFollowsItsRules(t *testing.T) {
	s := storetest.New(t)
	s.Feed("ItemImport", fill, itemInGroup("1", "G", "")+itemInGroup("2", "G", "")+itemInGroup("3", "G", `TaxGroup="5"`))
	s.Feed("StoreHierarchy", fill, "<PreloadData>"+storeInPostalCode("1", "P", "")+"</PreloadData>")
	bare := s.Rows()
	setOverlay(t, s, 3, "item 1 10", "merchandise_group G 20", "postal_code P B")
	s.Expect(overlaidItems, "1=10* 2=20* 3=5")
	s.Expect(overlaidStores, "00001=B*")
	setOverlay(t, s, 2, "merchandise_group G 20", "postal_code P B", "store 00001 A")
	s.Expect(overlaidItems, "1=20* 2=20* 3=5")
	s.Expect(overlaidStores, "00001=A*")
	setOverlay(t, s, 3)
	storetest.Same(t, "with the rules gone", bare, s.Rows())
}

func TestOverlayAfterUndo(t *testing.T) {
	s := storetest.New(t)
	setOverlay(t, s, 0, "item 1 10", "item 2 20")
	s.Feed("ItemImport", fill, `<Item ID="1"/><Item ID="2"/><Item ID="3"/>`)
	last := s.Import(storetest.Feed(t, "ItemImport", fill, `<Item ID="1" TaxGroup="5"/>`))
	setOverlay(t, s, 0, "item 1 11", "item 3 33")
	if _, err := dimp.Undo(t.Context(), s.URL, last.ID, s.Options); err != nil {
		t.Fatal(err)
	}
	s.Expect(overlaidItems, "1=11* 2= 3=33*")
}

func TestOverlayJudge(t *testing.T) {
	s := storetest.New(t)
	s.Feed("ItemImport", fill, `<Item ID="007"/><Item ID="08"/><Item ID="8"/>`)
	setOverlay(t, s, 1, "item 8 1")
	var strays []string
	refusal := errors.New("refused")
	withStrays := overlayRules("item 7 2", "item 8 2", "item 9 2", "store 00001 A")
	_, err := overlay.Replace(t.Context(), s.Conn, withStrays, func(stray overlay.Stray) error {
		if strays = append(strays, stray.Key+"~"+stray.Like); stray.Subject == table.StoreRule {
			return refusal
		}
		return nil
	})
	if diff := cmp.Diff([]string{"7~007", "9~", "00001~"}, strays); diff != "" || !errors.Is(err, refusal) {
		t.Errorf("error: %v\n%s", err, diff)
	}
	rules, err := overlay.Rules(t.Context(), s.Conn)
	if diff := cmp.Diff(overlayRules("item 8 1"), rules); diff != "" || err != nil {
		t.Errorf("error: %v\n%s", err, diff)
	}
	s.Expect(overlaidItems, "007= 08= 8=1*")
}
