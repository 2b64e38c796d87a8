package rib

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAFailedFileIsAProblemUntilItHasComeWhole(t *testing.T) {
	o := newOffice(t)
	o.Inbox = t.TempDir()
	arrive := func(text string) {
		t.Helper()
		storetest.WriteFolder(o.Inbox, storetest.Files{"1.xml": text})
		longAgo := time.Now().Add(-time.Hour)
		must(t, os.Chtimes(filepath.Join(o.Inbox, "1.xml"), longAgo, longAgo))
		_, err := o.consumeInbox(t.Context())
		must(t, err)
	}
	whole := o.shipment("a", 1)
	arrive(whole[:len(whole)-100])
	has(t, linktest.OpenProblems(o.Store), "1.xml is in failed/: line ")
	linktest.ExpectReviewToFind(t, o.Store, o.Link, "rib_rejected")

	arrive(o.shipment("b", 2))
	linktest.ExpectProblems(o.Store, "rib_rejected")
	arrive(whole)
	linktest.ExpectProblems(o.Store)
}

func TestAScheduleInHospitalIsAProblemUntilItIsPublished(t *testing.T) {
	o := newOffice(t)
	o.Outbox = filepath.Join(storetest.Write(t, "not a folder", nil), "out")
	must(t, o.submit(schedule(1, po, "S", 1)))
	publish := func(wantProblems ...string) {
		t.Helper()
		o.Exec("update rib.hospital set next_attempt_at = now()")
		_, err := o.Publish(t.Context(), nil)
		must(t, err)
		linktest.ExpectProblems(o.Store, wantProblems...)
	}
	publish("rib_retrying")
	publish("rib_interrupted")
	o.Outbox = t.TempDir()
	publish()
}

func TestAnInterruptionEndsWhenTheWorkGoesOn(t *testing.T) {
	o := newOffice(t)
	o.reportInterruption(t.Context(), consuming, 120, errors.New("the bus is down"))
	o.reportInterruption(t.Context(), publishing, 120, errors.New("the bus is down"))
	linktest.ExpectProblems(o.Store, "rib_interrupted", "rib_interrupted")

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { o.repeat(t.Context(), publishing, func() error { return nil }) })
	o.listen()
	o.Await("select count(*) from dimp.problem where closed_at is null", "0")
}

func TestARejectedDocumentIsAProblemUntilItIsAuthorized(t *testing.T) {
	o := newOffice(t)
	id := o.take(o.shipment("a", 1)).DocumentID
	must(t, o.Record(t.Context(), id, Answer{Status: answerRejected}))
	linktest.ExpectReviewToFind(t, o.Store, o.Link, "rib_fiscal_rejected")
	must(t, o.Record(t.Context(), id, Answer{Status: answerAuthorized, Key: "35"}))
	linktest.ExpectProblems(o.Store)
}
