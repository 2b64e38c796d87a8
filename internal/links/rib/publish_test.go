package rib

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has = linktest.Must, linktest.Has

// office is a link with a bus of its own.
type office struct {
	*storetest.Store
	*Link
	t    testing.TB
	conn *bus.Conn
}

func newOffice(t testing.TB) *office {
	s := storetest.New(t)
	l := linktest.SetUp(t, s.URL, &Link{Config: Config{Enabled: true, Listen: "127.0.0.1:0", MaxAttempts: 2, RetryDelay: time.Hour}})
	conn, done, err := l.Connect()
	must(t, err)
	t.Cleanup(done)
	_, err = l.LoadLocations(t.Context(), "../../../examples/rib/locations.csv")
	must(t, err)
	return &office{s, l, t, conn}
}

func schedule(number int, kind, to string, quantity int) string {
	asn := map[string]string{oneLegged: `"asn_nbr": "A5",`}[kind]
	return fmt.Sprintf(`{"schedule_nbr": %d, "kind": %q, "from": {"id": 77, "type": "W"}, "to": {"id": "010", "type": %q}, %s "lines": [
		{"document": 9, "carton": "c", "item_id": "<1>", "quantity": %d}, `+
		`{"document": 9, "carton": "c", "item_id": "<1>", "quantity": "0.5"}, `+
		`{"document": 8, "carton": "d", "item_id": 2, "quantity": 3}]}`,
		number, kind, to, asn, quantity)
}

func (o *office) submit(text string) error {
	schedules, err := ReadSchedules(strings.NewReader(text))
	if err == nil {
		_, err = o.Submit(o.t.Context(), schedules)
	}
	return err
}

func (o *office) publish(want int) {
	o.t.Helper()
	if count, err := o.Publish(o.t.Context(), o.conn); err != nil || count != want {
		o.t.Fatalf("%d are published, want %d: %v %s", count, want, err, o.Query("select error from rib.hospital"))
	}
}

func (o *office) last(subject string) (envelope string, m message) {
	o.t.Helper()
	stream, err := o.conn.Stream(o.t.Context(), streamName)
	must(o.t, err)
	stored, err := stream.GetLastMsgForSubject(o.t.Context(), subject)
	must(o.t, err)
	must(o.t, eachMessage("", strings.NewReader(string(stored.Data)), func(read message) error { m = read; return read.fault }))
	return string(stored.Data), m
}

// secondOpinion validates a whole document, as another program would.
func secondOpinion(t *testing.T, root, text string) {
	xmllint := exec.CommandContext(t.Context(), "xmllint", "--noout", "--nonet", "--schema", "../../../xsd/rib/"+root+".xsd", "-")
	xmllint.Stdin = strings.NewReader(text)
	if verdict, err := xmllint.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, verdict)
	}
}

var markup = regexp.MustCompile(`(</[^>]*>|\s)+|<[A-Z][^>]*>`)

func fields(xml string) string {
	return strings.Join(strings.Fields(markup.ReplaceAllString(xml, " ")), " ")
}

func TestEachKindOfSchedule(t *testing.T) {
	o := newOffice(t)
	const toStore = "<auto_receive>Y <to_location>010 <to_loc_type>S <from_location>77 <from_loc_type>W "
	const toWarehouse = " <to_location>010 <to_loc_type>W <from_location>77 <from_loc_type>W "
	for n, c := range [][4]string{
		{po, "W", "poschedulecre", "<schedule_nbr>1 <physical_wh>010 <requisition_nbr>9 <requisition_type>P " +
			"<item_id>&lt;1&gt; <consolidate_qty>12.5 <requisition_nbr>8"},
		{po, "S", "asnoutcre", toStore + "<asn_nbr>1 <asn_type>C <container_qty>1 <bol_nbr>1 <distro_nbr>9 " +
			"<distro_doc_type>P <container_id>00000000000000000001 <item_id>&lt;1&gt; <unit_qty>12.5 <container_qty>1 <distro_nbr>8"},
		{oneLegged, "S", "asnoutmod", toStore + "<asn_nbr>A5 <asn_type>C <container_qty>1 <bol_nbr>A5 " +
			"<distro_nbr>9 <distro_doc_type>T <container_id>c "},
		{oneLegged, "W", "asnoutmod", "<schedule_nbr>4" + toWarehouse + "<asn_nbr>A5 <asn_type>T <container_qty>1"},
		{twoLegged, "S", "asnoutcre", toStore + "<asn_nbr>2 <asn_type>C <container_qty>1 <bol_nbr>2 " +
			"<distro_nbr>9 <distro_doc_type>T <container_id>00000000000000000003"},
		{twoLegged, "W", "asnoutcre", "<schedule_nbr>6" + toWarehouse + "<asn_nbr>3"},
		{repair, "S", "asnoutcre", toStore + "<asn_nbr>4"},
		{repair, "W", "asnoutcre", "<schedule_nbr>8" + toWarehouse + "<asn_nbr>5"},
	} {
		must(t, errors.Join(o.submit(schedule(n+1, c[0], c[1], 12)), o.submit(schedule(n+1, c[0], c[1], 12))))
		o.publish(1)
		family := c[2][:len(c[2])-3]
		from := "<routingInfo> <name>from_phys_loc <value>77 <detail> <dtl_name>from_phys_loc_type <dtl_value>W "
		envelope, m := o.last("rib." + family + "." + c[1] + ".10")
		if family == "poschedule" {
			from = ""
		}
		has(t, "^"+fields(m.Payload), "^"+c[3])
		has(t, fields(envelope), fmt.Sprintf("<family>%s <type>%s <id>%d <ribmessageID>%s %s"+
			"<routingInfo> <name>to_phys_loc <value>010 <detail> <dtl_name>to_phys_loc_type <dtl_value>%s "+
			"<routingInfo> <name>source_app <value>ORFM <publishTime>",
			family, c[2], n+1, m.ID, from, c[1]))
		secondOpinion(t, "RibMessages", envelope)
		secondOpinion(t, payloadRoots[family], m.Payload)
	}
	o.Expect("select (select count(*) from rib.queue) + (select count(*) from rib.staging_header) + count(*) from rib.staging_detail", "0")
}

func TestABadScheduleSubmitsNothing(t *testing.T) {
	o, good := newOffice(t), schedule(1, po, "S", 1)
	for want, text := range map[string]string{
		`unknown field "qty"`:             strings.Replace(good, "quantity", "qty", 1),
		`quantity of its line 2 is "0,5"`: strings.Replace(good, "0.5", "0,5", 1),
		`unit_qty is "1.00001"`:           strings.Replace(good, "0.5", "0.00001", 1),
		"its kind must be":                schedule(1, "gift", "S", 1),
		"must be like 2026-06-30":         strings.Replace(good, `"lines"`, `"shipment_date": "03/04/2026", "lines"`, 1),
		"another schedule has its number": schedule(2, po, "S", 2),
		"from line 4":                     strings.Replace(good, "]", ",]", 1),
	} {
		has(t, fmt.Sprint(o.submit("\ufeff"+schedule(2, po, "S", 1)+"\r\n"+text)), want)
	}
	o.Expect("select count(*) from rib.schedule", "0")
}

func TestTheHospitalKeepsAnObjectsOrder(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	must(t, o.submit(schedule(1, oneLegged, "S", 1)+schedule(1, oneLegged, "S", 2)+
		schedule(2, oneLegged, "W", 1)+schedule(3, oneLegged, "W", 1)))
	// The bus has no place for the stores' messages, and a transaction has schedule 3.
	narrow := jetstream.StreamConfig{Name: streamName, Subjects: []string{"rib.*.W.>"}}
	_, err := o.conn.Ensure(ctx, narrow, true)
	must(t, err)
	other := o.Store.Connect()
	_, err = other.Exec(ctx, "begin; select from rib.schedule where recv_no = 3 for update")
	must(t, err)
	o.publish(1)
	_, err = other.Exec(ctx, "commit")
	must(t, err)
	o.publish(1)
	o.Expect("select pub_status, attempts, next_attempt_at > now() from rib.queue left join rib.hospital using (seq_no) order by seq_no",
		"H|1|t", "U||")

	narrow.Subjects, narrow.MaxMsgSize = []string{"rib.>"}, 100
	_, err = o.conn.Ensure(ctx, narrow, true)
	must(t, err)
	o.Exec("update rib.hospital set next_attempt_at = now()")
	o.publish(0)
	o.Expect("select pub_status, kind from rib.queue, dimp.problem where closed_at is null order by seq_no", "E|rib_fatal", "U|rib_fatal")

	_, err = o.ensureStream(ctx, o.conn, true)
	must(t, err)
	p, err := o.Patient(ctx, 1)
	must(t, errors.Join(err, o.Edit(ctx, 1, strings.Replace(p.Payload, "1.5", "7", 1))))
	_, err = o.Retry(ctx, 1)
	must(t, err)
	o.publish(2)
	stream, err := o.conn.Stream(ctx, streamName)
	must(t, err)
	for sequence, want := range map[uint64]string{3: "unit_qty&gt;7&", 4: "unit_qty&gt;2.5&"} {
		stored, err := stream.GetMsg(ctx, sequence)
		must(t, err)
		has(t, string(stored.Data), want)
	}
}

func TestTheOutboxAfterACrashAtEachStep(t *testing.T) {
	o := newOffice(t)
	o.Outbox = t.TempDir()
	for last, crashed := 1, true; crashed; last++ {
		must(t, o.submit(schedule(last, oneLegged, "S", 1)+schedule(last, oneLegged, "S", 2)))
		mortal, taken := *o.Link, ""
		mortal.Pool = storetest.Pool(t, o.Wire(last).URL)
		for _, l := range []*Link{&mortal, o.Link} {
			_, err := l.Publish(t.Context(), nil)
			if l == &mortal {
				crashed, err = err != nil, nil
				mortal.Pool.Close()
			}
			must(t, err)
			for _, path := range linktest.Glob(o.Outbox, "0*.xml") { // as a bridge would
				taken += regexp.MustCompile(`\d\.5&`).FindString(linktest.Read(t, path))
				must(t, os.Remove(path))
			}
		}
		if left, _ := filepath.Glob(o.Outbox + "/*"); taken != "1.5&2.5&" || len(left) > 0 || !crashed && last < 10 {
			t.Fatalf("step %d: %s taken, %v left", last, taken, left)
		}
	}
}

// BenchmarkDrain publishes 10,000 queued schedules, with both disks' syncs on.
func BenchmarkDrain(b *testing.B) {
	const count = 10_000
	o := newOffice(b)
	o.Exec("alter system set fsync = on")
	o.Exec("select pg_reload_conf()")
	for round := 0; b.Loop(); round++ {
		b.StopTimer()
		var text strings.Builder
		for n := range count {
			text.WriteString(schedule(round*count+n+1, []string{po, oneLegged, repair}[n%3], "SW"[n%2:][:1], 1))
		}
		must(b, o.submit(text.String()))
		b.StartTimer()
		o.publish(count)
	}
	b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "schedules/s")
}
