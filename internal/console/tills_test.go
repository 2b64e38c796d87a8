package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAPriceCheckerAsksWithTheReadToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	first := s.Query("select store.version()")
	s.Import(storetest.Bundle(t, items(delta, `<Item ChangeType="UPS" ID="BRIE" UOMCode="KG">`+
		`<RetailStoreItem><RegularPrice>20</RegularPrice><POSIdentity POSItemID="9520123456788"/></RetailStoreItem></Item>`)))
	second := s.Query("select store.version()")
	link := url.PathEscape("https://id.example/01/09520123456788?3103=000195&17=261225")

	for _, c := range []struct {
		path   string
		status int
		want   string
	}{
		{"/scan/" + link, http.StatusOK, `"quantity":"0.195","amount":"3.90","valid_until":null`},
		{"/scan/%1D0109520123456788", http.StatusOK, `"item_id":"BRIE"`},
		{"/scan/9520123456788?store=7", http.StatusOK, "[]"},
		{"/scan/%00%ff", http.StatusOK, "[]"},
		{"/scan/1?at=soon", http.StatusBadRequest, "soon"},
		{"/scan/1?pricing_group=trade", http.StatusBadRequest, "whole number"},
		{"/tax-rates/BRIE", http.StatusOK, "[]"},
		{"/discount-rules/1001?at=2026-06-15", http.StatusOK, `"rule_id":601`},
		{"/customer-pricing-group/C1", http.StatusOK, `{"pricing_group":7}`},
		{"/version", http.StatusOK, `{"version":` + second + `}`},
		{"/changed-items?since=" + first, http.StatusOK, `{"version":` + second + `,"items":["BRIE"]}`},
		{"/changed-items?since=" + second, http.StatusOK, `"items":[]`},
		{"/changed-items?since=999", http.StatusGone, "read everything again"},
		{"/items?q=09520123456788", http.StatusOK, `"item_id":"BRIE"`},
	} {
		got := s.ask("GET /api/v1"+c.path, nil, "Authorization", "Bearer "+readToken)
		if got.StatusCode != c.status || !strings.Contains(got.body, c.want) {
			t.Errorf("%s: got %s %s, want %d and %s", c.path, got.Status, got.body, c.status, c.want)
		}
	}
}
