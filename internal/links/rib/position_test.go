package rib

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// listenUntil consumes from the bus until the database has some number of messages, and the bus knows that.
func (o *office) listenUntil(messages int) {
	o.t.Helper()
	ctx, stop := context.WithCancel(o.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = o.subscribe(ctx, o.conn) })
	defer running.Wait()
	defer stop()
	o.Await("select count(*) from rib.message", fmt.Sprint(messages))
	storetest.Await(o.t, "the acknowledgement", func() bool {
		consumer, err := o.conn.Consumer(ctx, streamName, o.Query("select consumer from rib.position"))
		return err == nil && consumer.CachedInfo().NumAckPending == 0
	})
}

func TestEachInstallationReadsFromItsOwnPosition(t *testing.T) {
	o := newOffice(t)
	_, err := o.ensureStream(t.Context(), o.conn, false)
	must(t, err)
	for n := range 3 {
		o.send(o.shipment("", n))
	}
	o.listenUntil(3)

	other := newOffice(t)
	other.conn = o.conn
	other.Exec("update dimp.installation set id = 'other'")
	other.listenUntil(3)

	// As after a restore of a backup that was made after the first message.
	for round, provider := range []string{"", t.TempDir()} {
		o.Provider = provider
		o.Exec(fmt.Sprintf(`delete from rib.fiscal_document_line where document_id > 1; delete from rib.fiscal_document where id > 1;
			delete from rib.message where id > 1; update rib.position set sequence = 1; update dimp.installation set id = '%d'`, round))
		o.listenUntil(3)
		o.Expect("select count(*) from rib.fiscal_document", []string{"3", "1"}[round])
	}
	o.send(o.shipment("new", 4))
	o.listenUntil(4)
	o.Expect("select outcome from rib.message order by id", Accepted, Rejected, Rejected, Accepted)
	has(t, o.Query("select error from rib.hospital"), "the provider may have its document already")
}

func TestAShortDuplicateWindowIsAProblem(t *testing.T) {
	o := newOffice(t)
	_, err := o.conn.CreateStream(t.Context(), jetstream.StreamConfig{Name: streamName, Subjects: []string{"rib.>"}})
	must(t, err)
	must(t, o.reportFaultsOf(t.Context(), o.conn))
	has(t, linktest.OpenProblems(o.Store), "remembers IDs only for 2m0s")
	_, err = o.ensureStream(t.Context(), o.conn, true)
	must(t, errors.Join(err, o.reportFaultsOf(t.Context(), o.conn)))
	linktest.ExpectProblems(o.Store)
}
