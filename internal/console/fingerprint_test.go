package console_test

import (
	"net/http"
	"testing"

	"github.com/dimp/dimp/internal/store/fingerprint"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAnEditShowsUntilAKillAndFill(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Import(storetest.Bundle(t, items(fill, storetest.Items(1, 3, "10"))))
	digests, err := fingerprint.Of(t.Context(), s.Conn)
	must(t, err)

	const open = "select kind from dimp.problem where closed_at is null"
	s.Exec("update store.store_item set opening_price = 1 where item_id = '2'")
	s.call("POST /api/v1/jobs/edits/run", nil, http.StatusOK)
	s.Await(open, "edited")
	s.Await("select status from dimp.job_run where job = 'edits'", "succeeded")
	s.call("GET /problems", nil, http.StatusOK, "1 changed in store.store_item: (2,04241)")

	s.Import(storetest.Bundle(t, items(fill, storetest.Items(1, 3, "10"))))
	s.call("POST /api/v1/jobs/edits/run", nil, http.StatusOK)
	s.Await(open)
	s.call("GET /api/v1/fingerprint", nil, http.StatusOK, `"Item":"`+digests["Item"]+`"`)
	s.call("GET /audit/fingerprint", nil, http.StatusOK, digests["Item"])
}
