package search_test

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/store/search"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestFindingWhatIsTypedAnotherWay(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	records := ""
	for id, name := range map[string]string{
		"1": "Café noir", "2": "CAFE au lait", "3": "Chef's knife", "4": "Chef’s hat",
		"AB-1": "Süße Smørrebrød", "ab-12": "100％ wool",
	} {
		records += `<Item ID="` + id + `"><ShortName>` + name + `</ShortName></Item>`
	}
	s.Feed("ItemImport", "KillAndFill", records)
	expectFinds := func() {
		t.Helper()
		for typed, want := range map[string]string{
			"cafe noir": "1", "café LAIT": "2", "cafe\u0301 lait": "2", "Chef’s knife": "3", "chef's hat": "4",
			"ab-1": "ab-12 AB-1", "AB-1": "AB-1 ab-12", "Ab-12": "ab-12",
			"susse smorrebrod": "AB-1", "％": "ab-12", "\u0301": "", "a_-1": "",
		} {
			found, err := search.FindItems(t.Context(), s.Conn, typed, 10)
			if got := strings.Join(found, " "); err != nil || got != want {
				t.Errorf("%q finds %q, want %q (%v)", typed, got, want, err)
			}
		}
	}
	expectFinds() // with no index and no extension

	s.Exec(`
		create extension pg_trgm;
		create index item_name_search on store.item_text using gin (coalesce(name, description) gin_trgm_ops);
		insert into store.item (item_id) select 'Z' || n from generate_series(1, 3000) n;
		insert into store.item_text (item_id, locale, name) select 'Z' || n, 'en', 'zinc' from generate_series(1, 3000) n`)
	for _, want := range []bool{true, false} {
		made, err := search.IndexNames(t.Context(), s.Conn)
		if made != want || err != nil {
			t.Fatal(made, err)
		}
	}
	s.Exec("analyze store.item, store.item_text")
	expectFinds()
	s.Exec("select pg_stat_force_next_flush()")
	s.Await(`select indexrelname, idx_scan > 0 from pg_stat_user_indexes where indexrelname like 'item%\_search' order by 1`,
		"item_folded_name_search|t", "item_id_search|t")
}
