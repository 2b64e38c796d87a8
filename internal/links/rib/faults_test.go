package rib

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

func TestTheProblemOfARejectionWaitsForTheCommit(t *testing.T) {
	o := newOffice(t)
	o.MaxAttempts = 1
	toUnknownStore := o.shipment("a", 1, "4242", "5")
	allowCommits := linktest.RefuseCommits(o.Store, "rib.hospital")
	err := o.Consume(t.Context(), "a.xml", strings.NewReader(toUnknownStore), func(Consumed) {})
	has(t, fmt.Sprint(err), "commit refused")
	o.Expect("select count(*) from dimp.problem", "0")

	allowCommits()
	ctx := linktest.LeaveOneConnection(t, o.Link.Pool)
	must(t, o.Consume(ctx, "a.xml", strings.NewReader(toUnknownStore), func(Consumed) {}))
	o.Expect("select kind from dimp.problem", "rib_rejected")
}

func TestThePublishersProblemsWaitForTheCommit(t *testing.T) {
	for kind, stream := range map[string]jetstream.StreamConfig{
		"rib_fatal":       {Name: streamName, Subjects: []string{"rib.>"}, MaxMsgSize: 100},
		"rib_interrupted": {Name: streamName, Subjects: []string{"rib.other"}},
	} {
		t.Run(kind, func(t *testing.T) {
			o := newOffice(t)
			o.MaxAttempts = 1
			_, err := o.conn.Ensure(t.Context(), stream, true)
			must(t, err)
			must(t, o.submit(schedule(1, po, "S", 1)))
			allowCommits := linktest.RefuseCommits(o.Store, "rib.hospital")
			_, err = o.Publish(t.Context(), o.conn)
			has(t, fmt.Sprint(err), "commit refused")
			o.Expect("select count(*) from dimp.problem", "0")

			allowCommits()
			o.publish(0)
			o.Expect("select kind from dimp.problem", kind)
		})
	}
}

func TestPostingToTheProviderNeedsOneConnection(t *testing.T) {
	o := newOffice(t)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status": "rejected", "message": "no CFOP"}`)
	}))
	defer provider.Close()
	o.Provider = provider.URL
	o.take(o.shipment("a", 1))

	_, err := o.handOver(linktest.LeaveOneConnection(t, o.Link.Pool))
	must(t, err)
	o.Expect("select status, (select kind from dimp.problem) from rib.fiscal_document", "rejected|rib_fiscal_rejected")
}

func TestNewLocationsWakeMessagesByCode(t *testing.T) {
	o := newOffice(t)
	o.MaxAttempts = 1
	o.take(o.shipment("unknown store", 1, "4242", "5"))
	quoting := o.take(o.shipment("other fault", 2, "ShipInfoCre", "no valid combination"))
	has(t, quoting.Error, "no valid combination")
	locations := storetest.Write(t, "a.csv", []byte("location,stockholding\n5,yes\n"))
	expectOnlyTheFirstToWake := func() {
		t.Helper()
		o.Exec("update rib.hospital set next_attempt_at = null")
		_, err := o.LoadLocations(t.Context(), locations)
		must(t, err)
		o.Expect("select object_id, error_code, next_attempt_at is not null from rib.hospital order by id",
			"unknown store|no_valid_combination|t", "other fault||f")
	}
	expectOnlyTheFirstToWake()

	// The migration gives the same codes to rows that are older than it.
	o.Exec("alter table bdi.data_set drop advice; alter table rib.hospital drop error_code")
	o.Exec(linktest.Read(t, linktest.Glob("../../../migrations", "*_link_messages.sql")[0]))
	expectOnlyTheFirstToWake()

	o.Exec("update rib.hospital set error = 'in other words'")
	expectOnlyTheFirstToWake()
}

func TestTheDelayGrowsToThirtyTimesTheFirst(t *testing.T) {
	o := newOffice(t)
	o.MaxAttempts = 100
	id := o.take(o.shipment("a", 1, "4242", "5")).HospitalID
	const hoursToWait = "select round(extract(epoch from next_attempt_at - now()) / 3600) from rib.hospital"
	o.Expect(hoursToWait, "1")
	for earlierAttempts, want := range map[int]string{1: "2", 28: "29", 50: "30"} {
		o.Exec(fmt.Sprint("update rib.hospital set attempts = ", earlierAttempts))
		_, err := o.Retry(t.Context(), id)
		must(t, err)
		o.Expect(hoursToWait, want)
	}
}

func TestAnEnvelopesErrorLosesOnlyItsLine(t *testing.T) {
	for want, cause := range map[string]error{
		"its envelope is not valid: family: it is missing": &xsd.Error{Line: 3, Message: "family: it is missing"},
		"its envelope is not valid: schema: out of memory": errors.New("schema: out of memory"),
	} {
		if got := envelopeError(cause).Error(); got != want {
			t.Errorf("it is %q, want %q", got, want)
		}
	}
}

func TestTheJSONDecodersErrorIsPassedOnWhole(t *testing.T) {
	_, err := ReadSchedules(strings.NewReader(`{"qty": 1}`))
	has(t, fmt.Sprint(err), `from line 1 it is not a schedule in JSON: json: unknown field "qty"`)
}
