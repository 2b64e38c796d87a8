package console_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestATemplateCanBeFilledInAndAPriceCorrected(t *testing.T) {
	s := newSite(t, "--mapping", storetest.Write(t, "mapping.yaml", []byte("columns: {price: VK, cost: Price}")))
	template := s.call("GET /api/v1/templates/items.csv", nil, http.StatusOK, "item_id,name,description,barcode,price")
	s.call("GET /api/v1/templates/prices.xlsx", nil, http.StatusOK, "xl/workbook.xml")
	s.call("GET /api/v1/templates/staff.csv", nil, http.StatusNotFound)

	var upload struct{ ID string }
	created := s.call("POST /api/v1/uploads?name=range.csv", []byte(template.body+"1,Pot,,A,5,,,,,,,\n"), http.StatusCreated)
	must(t, json.Unmarshal([]byte(created.body), &upload))
	s.call("POST /api/v1/uploads/"+upload.ID+"/import", nil, http.StatusOK, `"status":"processed"`)
	s.call("GET /api/v1/sheets/items.csv", nil, http.StatusOK, "1,Pot,,A,5.00")

	s.call("POST /api/v1/items/A/price?price=4.999", nil, http.StatusBadRequest, "at most two decimals")
	s.call("POST /api/v1/items/A/price?price=4,50", nil, http.StatusOK, `"id":2`, "price_correction_")
	s.call("GET /api/v1/items/A", nil, http.StatusOK, `"price":"4.50"`, "Corrected in the console")
	s.call("POST /api/v1/imports/2/undo", nil, http.StatusOK)
	s.call("GET /api/v1/items/A", nil, http.StatusOK, `"price":"5.00"`)
}
