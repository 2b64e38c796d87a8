package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// dayFromToday is a date in the store's zone.
func dayFromToday(days int) string {
	return time.Now().In(storetest.Chicago).AddDate(0, 0, days).Format(time.DateOnly)
}

// promotionOfItem1 runs from the start of one day to the end of another, counted from today.
func promotionOfItem1(id, firstDay, lastDay int, attributes, name, price string) string {
	return fmt.Sprintf(`<PricePromotion ID="%d" Type="NewPrice" StartDateTime="%sT00:00:00" EndDateTime="%sT23:59:59" %s>`+
		`<Name>%s</Name><NewPrice>%[6]s</NewPrice><Item ID="1"><Price>%[6]s</Price></Item></PricePromotion>`,
		id, dayFromToday(firstDay), dayFromToday(lastDay), attributes, name, price)
}

func TestShelfLabelsByDay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, `<Item ID="1"><ShortName>=1+1</ShortName><RetailStoreItem><RegularPrice>10</RegularPrice>`+
		`<POSIdentity POSItemID="0042"/></RetailStoreItem></Item>`)
	s.Feed("PricingImport", delta, promotionOfItem1(1, 1, 2, "", "Weekend", "0"))
	s.Undo(s.Import(storetest.Bundle(t, items(delta, storetest.Items(2, 2, "7")))).ID)

	s.call("GET /labels", nil, http.StatusOK, `href="/labels?day=tomorrow"`)
	s.call("GET /labels?day=yesterday", nil, http.StatusOK, "No price changes")
	s.call("GET /labels?day=tomorrow", nil, http.StatusOK, "promotion start", "/api/v1/labels.csv?since="+dayFromToday(1))
	s.call("GET /labels?since="+dayFromToday(-1)+"T00:00&until="+dayFromToday(1), nil, http.StatusOK, ">import 3<", ">undo 4<")
	s.call("GET /api/v1/labels?day="+dayFromToday(3), nil, http.StatusOK, `"total":1`, `"old":"0.00","new":"10.00","cause":"promotion_end"`)
	s.call("GET /api/v1/labels.csv?day=tomorrow", nil, http.StatusOK,
		"\ufeffitem,barcode,name,store,old_price,new_price,from,cause,import\r\n"+
			"1,'0042,'=1+1,'04241,10.00,0.00,"+dayFromToday(1)+" 00:00:00,promotion_start,\r\n")
	s.call("GET /api/v1/labels.csv?day=tomorrow&plain=true", nil, http.StatusOK, "\r\n1,0042,=1+1,04241,")
	s.call("GET /api/v1/imports/2/price-changes", nil, http.StatusOK, `"total":2`, `"old":"0.00","new":"10.00"`)
	s.call("GET /api/v1/imports/3/price-changes.csv", nil, http.StatusOK, ",,7.00,")
	s.call("GET /imports/3", nil, http.StatusOK, "Price changes")

	s.call("GET /labels?day=soon", nil, http.StatusBadRequest, "tomorrow, yesterday or a date")
	s.call("GET /api/v1/labels?since=2026-06-02&until=2026-06-01", nil, http.StatusBadRequest, "must be after since")
	s.Exec("update dimp.import_file set pruned = true where id = 1")
	for _, path := range []string{"/labels", "/api/v1/labels", "/api/v1/labels.csv"} {
		s.call("GET "+path+"?day="+dayFromToday(-2), nil, http.StatusNotFound, "cannot know")
	}
}

func TestAnItemsPageSettlesADispute(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, `<Item ID="1" AuthorizedForSale="false" POSDepartmentID="D1">`+
		`<RetailStoreItem><RegularPrice>10</RegularPrice></RetailStoreItem></Item><Item ID="2" AuthorizedForSale="true"/>`)
	rule := func(id int, name, end, entries string) string {
		return fmt.Sprintf(`<DiscountRule><PricingRule ID="%d" StartDateTime="2020-01-01T00:00:00" EndDateTime="%sT23:59:59" `+
			`Type="BuyNofXforZ$"><Name>%s</Name></PricingRule>%s</DiscountRule>`, id, end, name, entries)
	}
	const ofItem, newPrice = `<Sources><Source ID="1"/></Sources>`, `<Targets><NewPrice>3</NewPrice></Targets>`
	records := `<PricingGroup ID="7"><LocalizedName Name="Staff"/></PricingGroup>` +
		promotionOfItem1(1, -1, 1, "", "Spring sale", "8") +
		promotionOfItem1(2, -1, 1, `PricingGroupID="7"`, "Our own", "6") +
		rule(1, "Two for three", dayFromToday(9), ofItem+newPrice) +
		rule(2, "Long over", "2020-02-01", ofItem+newPrice) +
		rule(3, "Whole aisle", dayFromToday(9), `<Sources Type="Department"><Source ID="D1"/></Sources>`+newPrice) +
		rule(4, "Another class", dayFromToday(9), `<Sources Type="Class"><Source ID="1"/></Sources>`+newPrice)
	for week := 1; week <= 12; week++ {
		records += promotionOfItem1(100+week, 7*week, 7*week+1, "", "Later", "9")
	}
	s.Feed("PricingImport", delta, records)

	page := s.call("GET /item?id=1", nil, http.StatusOK,
		"That is by promotion 1 (Spring sale)", "It is not for sale",
		"Promotion 2 (Our own) offers it at 6.00", "only for pricing group 7 (Staff)",
		"Discount rule 1 (Two for three) names it", "Discount rule 3 (Whole aisle) names its department",
		"(now)", ">promotion 1 (Spring sale)</td>").body
	if strings.Contains(page, "Long over") || strings.Contains(page, "Another class") {
		t.Errorf("the page has a rule that does not bear on the item:\n%s", page)
	}
	if strings.Contains(s.call("GET /item?id=1&timeline=1", nil, http.StatusOK, "promotion 112").body, "(now)") {
		t.Error("the first page of the timeline has today")
	}
	s.call("GET /api/v1/items/2", nil, http.StatusOK, `"for_sale":true`)
}
