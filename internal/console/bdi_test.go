package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestTheCatalogueGoesToAnExternalApplication(t *testing.T) {
	const flow, job = "Item_Fnd_ProcessFlow_From_DIMP", "Item_Fnd_DownloaderAndTransporterToExternalJob"
	to := newSite(t, "--bdi-token", "senders")
	s := newSite(t, "--apps-in-scope", "EXTERNAL", "--bdi-receivers", "external="+strings.Replace(to.url, "//", "//:senders@", 1))
	s.Feed("ItemImport", fill, storetest.Items(1, 3, "1"))
	jobs := s.call("GET /batch/jobs", nil, http.StatusOK, "Item_Fnd_ExtractorJob")
	flows := s.call("GET /batch/processes", nil, http.StatusOK, flow)
	if strings.Contains(jobs.body+flows.body, "EXTERNAL") {
		t.Error("a disabled job or flow is listed")
	}
	s.call("GET /batch/jobs?all=true&q=external", nil, http.StatusOK, job)
	s.call("GET /batch/jobs/is-job-ready-to-start/"+job, nil, http.StatusOK, "false")
	s.call("POST /batch/jobs/"+job, nil, http.StatusConflict, "is disabled")
	s.call("POST /batch/processes/operator/"+flow, nil, http.StatusConflict, job+" is disabled")
	s.call("POST /batch/jobs/enable-disable", []byte(`[{"name":"`+job+`","enabled":true}]`), http.StatusOK)

	s.call("POST /batch/processes/operator/"+flow+"/activities/import/hold", nil, http.StatusOK, `"choice":"hold"`)
	s.call("POST /batch/processes/operator/"+flow, []byte(`{"variables":{"dataset_type":"FULL"}}`), http.StatusOK, bdi.ProcessStarted)
	s.Await("select status from dimp.job_run where job = '"+flow+"'", "succeeded")
	s.call("GET /batch/processes/executions/status/process_held", nil, http.StatusOK, "ACTIVITY_WAITING_DUE_TO_HOLD")
	s.call("POST /links/bdi/"+flow+"/release?activity=import", nil, http.StatusSeeOther)
	s.call("POST /batch/processes/operator/"+flow+"/1", nil, http.StatusOK)
	s.Await("select status from bdi.execution", bdi.ProcessCompleted)
	to.Expect("select item_id, name, barcode from bdi.catalogue_item join bdi.catalogue_barcode using (item_id) order by 1",
		"1|Item 1|B1", "2|Item 2|B2", "3|Item 3|B3")

	s.call("GET /batch/processes/executions/"+flow+"/1/activities/2", nil, http.StatusOK, "has 9 rows")
	s.call("GET /batch/processes/executions/time/2020-01-01T00:00:00Z/2021-01-01T00:00:00Z", nil, http.StatusOK, "[]")
	s.call("GET /batch/jobs/"+job+"/executions", nil, http.StatusOK, `"batch_status":"COMPLETED"`)
	s.call("GET /batch/jobs/executions/2", nil, http.StatusOK, "Item_Fnd_ExtractorJob")
	s.call("POST /batch/jobs/executions/2", nil, http.StatusConflict)
	s.call("DELETE /batch/jobs/executions/2", nil, http.StatusConflict)
	s.call("GET /batch/jobs/executions/executions", nil, http.StatusUnprocessableEntity)
	s.call("POST /batch/jobs/"+job, nil, http.StatusOK, `"cause":"operator"`)
}

func TestTheTransmitterAndItsToken(t *testing.T) {
	s := newSite(t, "--bdi-token", "senders")
	send := func(token string) error {
		files := bdi.Files{Paths: []string{"../../examples/rfid/monday.csv"}}
		_, err := bdi.SendFiles(t.Context(), s.url, token, linkOf[*rfid.Link](s).Module, files)
		return err
	}
	for _, token := range []string{"", "wrong", readToken} {
		if send(token) == nil {
			t.Errorf("the token %q can send", token)
		}
	}
	if a := s.ask("GET /batch/jobs", nil, "Authorization", "Bearer senders"); a.StatusCode != http.StatusForbidden {
		t.Errorf("a sender's look at the jobs gets %s", a.Status)
	}
	must(t, send("senders"))
	s.Expect("select count(*), (select count(*) from rfid.tag) from bdi.ext_rfid_in", "3|0")
	s.call("POST /api/v1/jobs/rfid-import/run", nil, http.StatusOK)
	s.Await("select count(*), (select count(*) from rfid.tag) from bdi.ext_rfid_in", "0|3")
	s.call("GET /api/v1/rfid/adjustments?after=1", nil, http.StatusOK,
		`"item_id":"3102","location_id":4241,"location_type":1,"quantity":1`)
}

func TestAFlowsPageSaysWhatIsTrue(t *testing.T) {
	const noDestination = "/links/bdi/Item_Fnd_ProcessFlow_From_DIMP"
	s := newSite(t, "--bdi-dir", "../../examples/bdi")
	s.call("GET "+noDestination, nil, http.StatusOK, "status disabled", "has no destination")
	s.call("POST "+noDestination+"/enable", nil, http.StatusSeeOther)
	s.call("POST "+noDestination+"/start", nil, http.StatusConflict)

	s.call("POST /links/bdi/Suppliers/hold?activity=import&reason=stocktaking", nil, http.StatusSeeOther)
	for range 2 {
		s.call("POST /links/bdi/Suppliers/start", nil, http.StatusSeeOther)
	}
	s.Await("select status from dimp.job_run where job = 'Suppliers'", "succeeded")
	s.call("GET /links/bdi", nil, http.StatusOK, "status held", "cannot start")
	s.call("GET /links/bdi/Suppliers", nil, http.StatusOK, "stocktaking", "The flow is held")
	linktest.ExpectProblems(s.Store, "bdi_flow_held")
	for range 2 {
		s.call("POST /links/bdi/Suppliers/stop", nil, http.StatusSeeOther)
	}
	linktest.ExpectProblems(s.Store)

	s.call("GET /links/bdi/sets/2", nil, http.StatusOK, "Supplier_Fnd_ImporterJob", "Discard it")
	s.call("POST /api/v1/bdi/sets/2/discard?reason=stale", nil, http.StatusOK, `"outcome":"discarded"`, `"reason":"stale"`)
	s.call("POST /links/bdi/sets/2/discard", nil, http.StatusSeeOther)
	s.call("GET /links/bdi/sets/2", nil, http.StatusOK, "<q>stale</q>")
}

func TestApprovingAHeldCountTwice(t *testing.T) {
	s := newSite(t, "--rfid-lost-min", "1")
	for _, text := range []string{example(t, "rfid/monday.csv"), "REPLACE,a,3101,4241,1\n"} {
		files := bdi.Files{Paths: []string{storetest.Write(t, "count.csv", []byte(text))}}
		_, err := linkOf[*rfid.Link](s).ImportFiles(t.Context(), files, false)
		must(t, err)
	}
	s.call("GET /links/rfid/2", nil, http.StatusOK, "would write off", "3102", "This cannot be undone")
	for range 2 {
		s.call("POST /links/rfid/2/approve?reason=flood", nil, http.StatusSeeOther)
	}
	s.call("GET /links/rfid/2", nil, http.StatusOK, "status processed", "<q>flood</q>")
	s.Expect("select action from dimp.decision", "approve")
}
