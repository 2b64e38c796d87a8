package bdi

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func (s *side) importFile(path string) {
	s.t.Helper()
	result, err := dimp.Import(s.t.Context(), s.URL, path, dimp.Options{TimeZone: s.link.Zone})
	must(s.t, err)
	if !result.Status.Done() || len(result.Warnings) > 0 && strings.Contains(result.Warnings[0].Message, "manifest") {
		s.t.Fatalf("%s: %+v", path, result)
	}
}

func (s *side) importSheet(text string) { s.importFile(storetest.Write(s.t, "a.csv", []byte(text))) }

func (s *side) sendCatalogue() {
	s.t.Helper()
	_, err := s.link.runFlow(s.t.Context(), s.link.flows["Item_Fnd_ProcessFlow_From_DIMP"])
	must(s.t, err)
}

const whatTillsCharge = `
	select string_agg(concat_ws(' ', store_id, barcode, name, price, authorized_for_sale), E'\n' order by day, store_id, barcode)
	from unnest('{77,78}'::text[]) s, lateral (select lpad(s, 5, '0') as store_id) st, unnest('{111,222,223,333}'::text[]) barcode,
		unnest(array[now(), '2041-04-04', '2041-04-07', '2041-05-02']) day, store.lookup(store_id, barcode, day)`

func TestItemsGoOnToTheTills(t *testing.T) {
	shop := newSide(t, nil, nil)
	var bundle string
	shop.link.ToInbox = func(name string, write func(io.Writer) error) error {
		bundle = filepath.Join(t.TempDir(), name)
		return files.Write(bundle, write)
	}
	shop.link.ImportItems = true
	must(t, shop.link.readDefinitions())
	shop.link.Runner.Jobs = shop.link.Jobs()
	office := newSide(t, nil, map[string]string{"SHOP": shop.url})
	must(t, office.link.Runner.Declare(t.Context(), true))

	for _, sheets := range [][]string{
		{
			"item_id,name,barcode,price,for_sale\n1,'=Tea,111,2.00,\n2,Jam,222,3.00,\n2,Jam,223,3.00,\n3,Oil,333,4.00,no\n",
			"item_id,store,price,starts,ends\n1,77,1.50,2041-04-03,2041-04-09\n1,CORP,2.20,2041-04-06,\n" +
				"2,CORP,2.75,2020-01-01,2041-04-05\n",
		},
		{
			"item_id,barcode,action\n2,223,delete barcode\n3,,delete\n",
			"item_id,store,price,starts,ends,action\n1,77,1.50,2041-04-03,2041-04-09,delete\n1,78,1.90,now,,\n",
		},
		{"item_id,store,price,starts\n1,78,1.95,now\n"},
	} {
		for _, text := range sheets {
			office.importSheet(text)
		}
		office.sendCatalogue()
		shop.importFile(bundle)
		shop.Expect(whatTillsCharge, office.Query(whatTillsCharge))
	}
	has(t, shop.Query(whatTillsCharge), "00078 111 =Tea 1.95 t", "00077 222 Jam 2.75 t", "00077 222 Jam 3.00 t")
}

func TestAnOlderReceiverGetsNoPrices(t *testing.T) {
	shop := newSide(t, nil, nil)
	older := shop.link.modules[catalogueModule]
	older.Interfaces = older.Interfaces[:2]
	older.importSQL = "create table got as select item_id from item_in"
	office := newSide(t, nil, map[string]string{"SHOP": shop.url})
	office.importSheet("item_id,name,price\n1,Tea,2.00\n")
	office.sendCatalogue()
	shop.Expect("select * from bdi.got", "1")

	office.link.Retention = time.Hour
	must(t, office.link.prune(t.Context()))
	office.Expect("select status from bdi.data_set", "sent")
	office.Exec("update bdi.data_set set finished_at = now() - interval '2 hours'")
	must(t, office.link.prune(t.Context()))
	office.Expect("select status from bdi.data_set")
}
