package rib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// shipment is the example with an object's ID, a message's ID and pairs of replacements.
func (o *office) shipment(object string, id int, changes ...string) string {
	changes = append(changes, "<bol_nbr>B-81", fmt.Sprint("<bol_nbr>B-", id))
	changes = append(changes, "<id>B-81", "<id>"+object, "|1", fmt.Sprint("|", id))
	return strings.NewReplacer(changes...).Replace(linktest.Read(o.t, "../../../examples/rib/shipinfo.xml"))
}

func (o *office) take(text string) (last Consumed) {
	o.t.Helper()
	must(o.t, o.Consume(o.t.Context(), "a.xml", strings.NewReader(text), func(c Consumed) { last = c }))
	return last
}

func (o *office) listen() {
	_, err := o.ensureStream(o.t.Context(), o.conn, false)
	must(o.t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = o.subscribe(o.t.Context(), o.conn) })
	o.t.Cleanup(running.Wait)
}

func (o *office) send(text string) {
	_, err := o.conn.Publish(context.Background(), "rib.shipinfo", []byte(text))
	must(o.t, err)
}

func TestEveryCombination(t *testing.T) {
	o := newOffice(t)
	valid := map[string]string{"ST T/N warehouse": returnToWarehouse, "WH T/N warehouse": ordinaryTransfer, "ST /N vendor": Ignored}
	for _, from := range []string{"ST ", "WH "} {
		valid[from+"T/Y non-stockholding"], valid[from+"C/Y null"], valid[from+"T/N store"] = directDelivery, storePickup, ordinaryTransfer
		for _, to := range []string{" store", " warehouse"} {
			valid[from+"T/Y"+to], valid[from+"S/N"+to], valid[from+"A/N"+to] = multiSiteTransfer, ordinaryTransfer, ordinaryTransfer
		}
	}
	o.listen()
	want := map[string]string{}
	for _, from := range []string{"ST", "WH"} {
		for _, docType := range []string{"T", "C", "S", "A", "", "X"} {
			for _, direct := range []string{"Y", "N", ""} {
				for to, place := range map[string][2]string{
					"store": {"ST", "04242"}, "warehouse": {"WH", "10"}, "non-stockholding": {"ST", "9000"},
					"vendor": {"SU", "77"}, "null": {}, "unknown": {"ST", "1"},
				} {
					name := fmt.Sprintf("%s %s/%s %s", from, docType, direct, to)
					want[name] = cmp.Or(valid[name], Rejected)
					o.send(o.shipment(name, len(want), "to_loc_type>ST", "to_loc_type>"+place[0], "4242", place[1],
						"from_loc_type>ST", "from_loc_type>"+from, "doc_type>T", "doc_type>"+docType, "direct>N", "direct>"+direct))
				}
			}
		}
	}
	o.Await("select count(*) from rib.message", fmt.Sprint(len(want)))
	for row := range strings.Lines(o.Query(`select m.object_id, coalesce(d.type, outcome),
		coalesce(error ~ 'no valid combination', l.quantity = 2, outcome = 'ignored')
		from rib.message m
		left join rib.fiscal_document d on d.message = m.id
		left join rib.fiscal_document_line l on document_id = d.id
		left join rib.hospital h on h.message = m.id`)) {
		if name, got, _ := strings.Cut(strings.TrimSpace(row), "|"); got != want[name]+"|t" {
			t.Errorf("%s is %s, want %s", name, got, want[name])
		}
	}
}

func TestMessagesAsTheyAreWritten(t *testing.T) {
	o := newOffice(t)
	payload := regexp.MustCompile(`(?s)<!\[CDATA\[(.*)\]\]>`).FindStringSubmatch(o.shipment("", 1))
	distro := regexp.MustCompile(`(?s)<ShipInfoDistro>.*</ShipInfoDistro>`).FindString(payload[1])
	for n, c := range [][]string{
		{"transfer", payload[0], html.EscapeString(`  <?xml version="1.0" encoding="UTF-16"?>` + payload[1])},
		{"transfer", payload[0], payload[1]},
		{"transfer", "</ShipInfoDistro>", `</ShipInfoDistro>` +
			`<ExtOfShipInfoDesc xmlns="http://www.oracle.com/retail/integration/custom/bo/ExtOfShipInfoDesc/v1"><a/></ExtOfShipInfoDesc>`},
		{"transfer", "<to_loc_type>ST</to_loc_type>", "", "<customFlag>", "<more/><customFlag>"},
		{"mixed", distro, distro + strings.Replace(distro, "direct>N", "direct>Y", 1)},
		{"line 14 of its payload", distro, distro + "\n" + strings.Replace(distro, "type>T", "type>C", 1)},
		{`line 11: unit_qty is "2,5"`, "qty>2", "qty>2,5"},
		{`"ShipInfoItm" in ShipInfoCtn would be lost`, "</ShipInfoCtn>", "<ShipInfoItm/></ShipInfoCtn>"},
		{"what can come here is asn_nbr", "<bol_nbr>B-81</bol_nbr>", ""},
		{"nothing to put on", distro, ""},
		{"in the namespace http://www.oracle.com/retail/integration/base/bo/ShipInfoDesc/v1", "Desc/v1", "Desc/v2"},
		{"consumes only shipinfo", "ShipInfoCre", "ASNOutCre"},
		{"its envelope is not valid", "<family>ShipInfo</family>", ""},
	} {
		got := o.take(o.shipment("", n, c[1:]...))
		has(t, got.Type+got.Error, c[0])
	}
	if again := o.take(strings.ReplaceAll(o.shipment("", 1, payload[0], payload[1]), "\n", "\r\n")); !again.Repeat {
		t.Errorf("a message that comes again is %+v", again)
	}
	has(t, o.take(o.shipment("", 1, "qty>2", "qty>3")).Error, "has had its ribmessageID")
	o.listen()
	o.send("\x00 not XML")
	o.send(o.shipment("last", 99))
	o.Await("select outcome from rib.message where source like 'bus%' order by id", Rejected, Accepted)
}

func TestOneShipmentMakesOneDocument(t *testing.T) {
	o := newOffice(t)
	send := func(id int, quantity string) Consumed {
		return o.take(o.shipment("", id, "<bol_nbr>B-81", "<bol_nbr>B-7", "qty>2", "qty>"+quantity))
	}
	first := send(1, "2")
	if again := send(2, "2.00"); !again.Repeat || again.DocumentID != first.DocumentID || again.Outcome != Accepted {
		t.Errorf("the same shipment under another ID is %+v", again)
	}
	has(t, send(3, "5").Error, "has fiscal document 1 already, with other content")
	has(t, send(4, "-2").Error, "unit_qty is -2")
	o.Expect("select count(*) from rib.fiscal_document", "1")

	must(t, o.Record(t.Context(), first.DocumentID, Answer{Status: answerRejected}))
	has(t, send(5, "3").Outcome, Accepted)
	o.Expect("select quantity from rib.fiscal_document_line order by document_id", "2", "3")
}

func TestLaterMessagesWaitWhileOthersFlow(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	for n, c := range [][3]string{
		{"a", "5", Rejected}, {"a", "4242", Waiting}, {"b", "4242", Accepted}, {"a", "6", Waiting}, {"a", "4242", Waiting},
	} {
		has(t, o.take(o.shipment(c[0], n, "4242", c[1], "qty>2", fmt.Sprint("qty>", n))).Outcome, c[2])
	}
	_, err := o.Retry(ctx, 2)
	has(t, fmt.Sprint(err), "waits behind")
	o.Exec("update rib.hospital set next_attempt_at = now()")
	must(t, o.retryDue(ctx))
	o.Expect("select attempts, next_attempt_at is null from rib.hospital order by id limit 2", "2|t", "0|f")
	linktest.ExpectProblems(o.Store, "rib_rejected")
	linktest.ExpectReviewToFind(t, o.Store, o.Link, "rib_rejected")

	_, err = o.LoadLocations(ctx, storetest.Write(t, "a.csv", []byte("Stores\nLocation;Stockholding\n00005;yes\n")))
	must(t, errors.Join(err, o.retryDue(ctx), o.Drop(ctx, 3)))
	o.Expect(`select string_agg(quantity::text, ' ' order by document_id), (select count(*) from rib.hospital)
		from rib.fiscal_document_line`, "2 0 1 4|0")
	linktest.ExpectProblems(o.Store)
}

func TestTheInboxAndTheProvider(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	o.Inbox, o.Provider = t.TempDir(), t.TempDir()
	storetest.WriteFolder(o.Inbox, storetest.Files{
		"1.xml": o.shipment("a", 1), "2.xml": o.shipment("a", 2)[:500], "3.xml": o.shipment("a", 3),
	})
	run := func(want string) {
		t.Helper()
		_, taking := o.consumeInbox(ctx)
		_, handing := o.handOver(ctx)
		has(t, fmt.Sprint(errors.Join(taking, handing)), want)
	}
	run("<nil>")
	has(t, linktest.Read(t, o.Provider+"/1.json"), `"item_id":"3101","quantity":"2"`, "ShipInfoDesc")
	storetest.WriteFolder(o.Provider, storetest.Files{"1.answer.json": "\ufeff" + `{"status": "Rejected", "message": "no CFOP"}`})
	run("<nil>")
	o.Expect("select status, provider_answer, (select kind from dimp.problem) from rib.fiscal_document",
		"rejected|no CFOP|rib_fiscal_rejected")

	answers := make(chan string, 3)
	answers <- ""
	answers <- `{"status": "authorized", "key": "35"}`
	answers <- "thanks"
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := <-answers
		if answer == "" {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer provider.Close()
	o.Provider = provider.URL
	storetest.WriteFolder(o.Inbox, storetest.Files{"2.xml": o.shipment("a", 2)})
	run("has not taken document 2: 502")
	run("<nil>")
	o.Expect("select status, provider_key from rib.fiscal_document where id > 1 order by id", "authorized|35", "sent|")
}
