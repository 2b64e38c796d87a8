package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const allPrices = "select item_id, store.price('4241', item_id) from store.item order by 1"

// rejecting imports a bundle in batches of four, into a store with items 1 and 2,
// and returns its rejects with each "1,5" mended.
func rejecting(t *testing.T, keepGood bool, bundle files) (*storetest.Store, files) {
	t.Helper()
	s := storetest.New(t)
	s.Options.DataDir = t.TempDir()
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 2, "10")...)))
	partial := *s
	partial.Options.BatchSize, partial.Options.KeepGoodRecords = 4, keepGood
	rejects := storetest.Unzip(t, partial.Try(storetest.Bundle(t, bundle)).Rejects)
	for name, content := range rejects {
		rejects[name] = strings.ReplaceAll(content, "1,5", "1.5")
	}
	return s, rejects
}

func costing(change, id, cost, price string) string {
	return fmt.Sprintf(`<Item ChangeType=%q ID=%q ItemCost=%q><RetailStoreItem><RegularPrice>%s</RegularPrice></RetailStoreItem></Item>`,
		change, id, cost, price)
}

func TestMendedRecordsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	lost := []string{
		costing("UPD", "1", "1", "11"), costing("ADD", "3", "1", "5"), costing("ADD", "4", "1", "9"), costing("UPD", "2", "1,5", "10"),
	}
	later := []string{costing("UPD", "1", "1", "12"), costing("UPD", "3", "1", "6"), fmt.Sprintf(deletion, 4)}
	for name, bundle := range map[string]files{
		"in one file":  items(delta, append(lost, later...)...),
		"in two files": together(named("Item1.xml", items(delta, lost...)), named("Item2.xml", items(delta, later...))),
	} {
		t.Run(name, func(t *testing.T) {
			s, mended := rejecting(t, false, bundle)
			for range 2 { // the second time changes nothing
				s.Import(storetest.Bundle(t, mended))
				s.Expect(allPrices, "1|12.00", "2|10.00", "3|6.00")
			}
		})
	}
	t.Run("where only the bad record was lost", func(t *testing.T) {
		s, mended := rejecting(t, true,
			items(delta, costing("UPD", "3", "1", "6"), costing("ADD", "3", "1,5", "5"), costing("UPD", "1", "1", "11")))
		if strings.Contains(mended["Item.xml"], `ID="1"`) {
			t.Errorf("the rejects have a record of another key:\n%s", mended["Item.xml"])
		}
		s.Import(storetest.Bundle(t, mended))
		s.Expect(allPrices, "1|11.00", "2|10.00", "3|6.00")
	})
	t.Run("as Windows saves them", func(t *testing.T) {
		s, mended := rejecting(t, false, items(delta, append(lost, later...)...))
		s.Import(storetest.Bundle(t, files{"Item mended.xml": "\ufeff" + strings.ReplaceAll(mended["Item.xml"], "\n", "\r\n")}))
		s.Expect(allPrices, "1|12.00", "2|10.00", "3|6.00")
	})
}

func TestMendedRecordsYieldToLaterImports(t *testing.T) {
	t.Parallel()
	partial := items(delta, costing("UPD", "1", "1", "11"), costing("UPD", "2", "1,5", "12"))
	t.Run("a delta", func(t *testing.T) {
		s, mended := rejecting(t, false, partial)
		s.Import(storetest.Bundle(t, items(delta, stocked("1", "20"))))
		result := s.Try(storetest.Bundle(t, mended))
		storetest.Says(t, result, dimp.Processed, "[1] the mended record was skipped: a later import has changed it")
		expectFiles(t, result, "Item.xml processed 1/1/0/0")
		s.Expect(allPrices, "1|20.00", "2|12.00")
		s.Options.Force = true
		s.Import(storetest.Bundle(t, mended))
		s.Expect(allPrices, "1|11.00", "2|12.00")
	})
	t.Run("a fill that changed nothing", func(t *testing.T) {
		s, mended := rejecting(t, false, partial)
		s.Import(storetest.Bundle(t, items(fill, catalogue(1, 2, "10")...)))
		storetest.Says(t, s.Try(storetest.Bundle(t, mended)), dimp.Processed, "the Kill And Fill of import 3")
		s.Expect(allPrices, "1|10.00", "2|10.00")
	})
	t.Run("but not to one that is undone", func(t *testing.T) {
		s, mended := rejecting(t, false, partial)
		s.Undo(s.Import(storetest.Bundle(t, items(delta, stocked("1", "20")))).ID)
		s.Import(storetest.Bundle(t, mended))
		s.Expect(allPrices, "1|11.00", "2|12.00")
	})
}

func TestAMendedPriceKeepsItsPlaceInATie(t *testing.T) {
	t.Parallel()
	event := func(id int, price string) string { return priceChange(id, "06-01", at(price)) }
	t.Run("after an earlier one", func(t *testing.T) {
		s, mended := rejecting(t, true, pricing(full, event(1, "4"), event(2, "1,5")))
		s.Import(storetest.Bundle(t, mended))
		s.Expect(priceOfOne, "1.50")
	})
	t.Run("before a later one in its file", func(t *testing.T) {
		s, mended := rejecting(t, true, pricing(full, event(1, "1,5"), event(2, "4")))
		before := s.Rows()
		result := s.Import(storetest.Bundle(t, mended))
		s.Expect(priceOfOne+", count(*) from store.price_event", "4.00|2")
		s.Undo(result.ID)
		storetest.Same(t, "the tables", before, s.Rows())
	})
	t.Run("whichever of two is mended first", func(t *testing.T) {
		for _, order := range [][2]int{{0, 1}, {1, 0}} {
			s, first := rejecting(t, false, pricing(full, event(1, "1,5")))
			second := storetest.Unzip(t, s.Try(storetest.Bundle(t, pricing(full, event(2, "2,5")))).Rejects)
			second["Pricing.xml"] = strings.ReplaceAll(second["Pricing.xml"], "2,5", "2.5")
			for _, i := range order {
				s.Import(storetest.Bundle(t, []files{first, second}[i]))
			}
			s.Expect(priceOfOne+", count(*) from store.price_event", "2.50|2")
		}
	})
	t.Run("when settling it has touched another import's event", func(t *testing.T) {
		s, first := rejecting(t, true, pricing(full, event(3, "9"), priceChange(3, "06-02", at("1,5"))))
		s.Options.KeepGoodRecords = true
		second := storetest.Unzip(t, s.Try(storetest.Bundle(t, pricing(full, event(1, "2,5"), event(2, "12")))).Rejects)
		second["Pricing.xml"] = strings.ReplaceAll(second["Pricing.xml"], "2,5", "2.5")
		s.Import(storetest.Bundle(t, second))
		s.Import(storetest.Bundle(t, first))
		s.Expect(priceOfOne, "1.50")
	})
	t.Run("before a later import's", func(t *testing.T) {
		s, mended := rejecting(t, false, pricing(full, event(1, "1,5")))
		s.Import(storetest.Bundle(t, pricing(full, event(2, "4"))))
		s.Import(storetest.Bundle(t, mended))
		s.Expect(priceOfOne, "4.00")
	})
}
