package console_test

import (
	"net/http"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestUndoingOneItem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", "KillAndFill", storetest.Items(1, 3, "10"))
	s.Feed("ItemImport", "KillAndFill", storetest.Items(1, 3, "11"))
	s.call("GET /imports/2", nil, http.StatusOK, `action="/imports/2/undo-plan"`)
	s.call("GET /api/v1/imports/2/undo-plan?item=1", nil, http.StatusOK, `"before":3,"added":0,"changed":1`)
	s.call("GET /imports/2/undo-plan?item=1", nil, http.StatusOK, "Only item 1", `name="item" value="1"`, "The largest moves")
	s.call("GET /api/v1/imports/1/undo-plan", nil, http.StatusConflict, "item 1, item 2 and item 3")

	s.resultOf(s.submit("/imports/2/undo", "item=1"))
	s.call("POST /api/v1/imports/2/undo?item=2", nil, http.StatusOK, `"undoes":2`)
	s.call("POST /api/v1/imports/2/undo?file=Nothing.xml", nil, http.StatusConflict, "has no file")
	s.Expect("select opening_price from store.store_item order by item_id", "10.00", "10.00", "11.00")
	s.call("GET /imports/2", nil, http.StatusOK, "A part of it was undone")
}
