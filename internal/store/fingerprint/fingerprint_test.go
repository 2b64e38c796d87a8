package fingerprint_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/dimp/dimp/internal/store/fingerprint"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func fingerprintOf(t *testing.T, s *storetest.Store) map[string]string {
	t.Helper()
	digests, err := fingerprint.Of(t.Context(), s.Conn)
	if err != nil {
		t.Fatal(err)
	}
	return digests
}

func expectDiffering(t *testing.T, what string, a, b map[string]string, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(typ string) bool { return a[typ] == b[typ] })
	if !slices.Equal(got, want) {
		t.Errorf("%s: the fingerprints of %v differ, want %v", what, got, want)
	}
}

func TestFingerprintFollowsTheDataAlone(t *testing.T) {
	plain, other := storetest.New(t), storetest.New(t)
	empty := fingerprintOf(t, plain)
	plain.Import(storetest.Bundle(t, storetest.EveryField()))
	want := fingerprintOf(t, plain)
	expectDiffering(t, "an empty store", want, empty,
		"Currency", "Customer", "Employee", "Item", "Merchandise", "Pricing", "ScanSheet", "Store", "Tax")

	other.Feed("ItemImport", "KillAndFill", storetest.Items(1, 3, "1.00"))
	other.Import(storetest.Bundle(t, storetest.EveryField()))
	other.Exec(`set timezone = 'Asia/Tokyo'; set datestyle = 'German'; set bytea_output = 'escape';
		update store.barcode set minimum_quantity = minimum_quantity * 1.000, source_line = 0`)
	expectDiffering(t, "another history and session", want, fingerprintOf(t, other))

	other.Exec("update store.item_text set name = name || '.'")
	expectDiffering(t, "another name", want, fingerprintOf(t, other), "Item")
}

func TestFingerprintShowsTiesThatChangeThePrice(t *testing.T) {
	s := storetest.New(t)
	s.Feed("ItemImport", "KillAndFill", storetest.Items(1, 1, "1.00"))
	s.Exec(`
		insert into store.price_event (kind, event_id, component_id, detail_id, store_id, starts_at, source_file, source_record)
		select 'price_change', id, 0, 0, '04241', '2026-06-01', 1, id from generate_series(1, 3) id;
		insert into store.price_event_item (kind, event_id, component_id, detail_id, store_id, item_id, starts_at, price,
			source_file, source_record)
		select kind, event_id, 0, 0, store_id, '1', '-infinity', case event_id when 1 then 9 else 5 end, 1, 0 from store.price_event`)
	const price = "select price from store.price_basis('04241', '1', '2026-06-02')"
	s.Expect(price, "5.00")
	before := fingerprintOf(t, s)

	s.Exec("update store.price_event set source_file = 2 where event_id = 2")
	s.Expect(price, "5.00")
	expectDiffering(t, "another winner at the same price", before, fingerprintOf(t, s))

	s.Exec("update store.price_event set source_file = 3 where event_id = 1")
	s.Expect(price, "9.00")
	expectDiffering(t, "a winner at another price", before, fingerprintOf(t, s), "Pricing")
}
