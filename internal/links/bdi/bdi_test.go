package bdi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has = linktest.Must, linktest.Has

// side is an application with the example's module and flow.
type side struct {
	*storetest.Store
	link *Link
	t    *testing.T
	url  string
	// meddle, if set, sees each request first, and may fail it.
	meddle atomic.Pointer[func(*http.Request) error]
}

func newSide(t *testing.T, more storetest.Files, receivers map[string]string) *side {
	s, c := &side{Store: storetest.New(t), t: t}, Config{Dir: t.TempDir(), Receivers: receivers}
	must(t, os.CopyFS(c.Dir, os.DirFS("../../../examples/bdi")))
	storetest.WriteFolder(c.Dir, more)
	for app := range receivers {
		c.AppsInScope = append(c.AppsInScope, app)
	}
	slices.Sort(c.AppsInScope)
	s.link = linktest.SetUp(t, s.URL, &Link{Config: c})
	s.link.Runner = &jobs.Runner{Pool: s.link.Pool, Zone: s.link.Zone, Log: s.link.Log, Jobs: s.link.Jobs()}
	must(t, s.link.Runner.Declare(t.Context(), true))
	mux := http.NewServeMux()
	for pattern, handle := range s.link.Routes() {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var err error
			if meddle := s.meddle.Load(); meddle != nil {
				err = (*meddle)(r)
			}
			if err == nil {
				err = handle(w, r)
			}
			if err != nil {
				http.Error(w, fmt.Sprintf(`{"detail":%q}`, err), http.StatusBadRequest)
			}
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *side) onRequest(meddle func(*http.Request) error) { s.meddle.Store(&meddle) }

// start begins the flow with variables or, if there are none, restarts it.
func (s *side) start(flow, status string, variables map[string]string) *Execution {
	s.t.Helper()
	ctx := s.t.Context()
	begin := func() (*Execution, error) { return s.link.Begin(ctx, flow, variables) }
	if variables == nil {
		begin = func() (*Execution, error) { return s.link.Resume(ctx, flow, 0) }
	}
	e, err := begin()
	must(s.t, err)
	_, err = s.link.Runner.RunNow(ctx, flow)
	must(s.t, err)
	e, err = s.link.Execution(ctx, flow, e.ID)
	if must(s.t, err); e.Status != status {
		s.t.Fatalf("it is %s, want %s: %s", e.Status, status, e.Message)
	}
	return e
}

func trace(e *Execution) (text string) {
	for _, v := range e.Events {
		text += strings.TrimSpace(v.Activity+" "+v.Destination) + " " + Word(v.Status) + ", "
	}
	return text
}

const suppliers = `create table supplier as select n as supplier_id,
	case n when 1 then e'"a",\n\\.\n' when 2 then '' when 3 then null else repeat(md5(n::text), 30) end as name,
	date '2026-01-01' + n % 2 as since from generate_series(1, 4000) n`

const digest = "select count(*), md5(string_agg(s::text, '' order by supplier_id)) from "

var none = map[string]string{}

func TestATransportResumes(t *testing.T) {
	to := newSide(t, nil, nil)
	from := newSide(t, nil, map[string]string{"SIM": to.url})
	from.Exec(suppliers)
	to.onRequest(func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/blocks/2") {
			r.URL.RawQuery += "0" // its checksum
		}
		return nil
	})
	has(t, from.start("Suppliers", ProcessFailed, none).Message, "block 2 does not match its checksum")
	to.Expect("select count(*), (select count(*) from bdi.data_set), to_regclass('bdi.supplier_in') from bdi.block", "2|0|")
	linktest.ExpectProblems(from.Store, "bdi_flow_failed", "bdi_not_delivered", "job_failed", "job_failed")
	linktest.ExpectReviewToFind(t, from.Store, from.link, "bdi_flow_failed", "bdi_not_delivered")

	var paths []string
	to.onRequest(func(r *http.Request) error { paths = append(paths, path.Base(r.URL.Path)); return nil })
	has(t, trace(from.start("Suppliers", ProcessCompleted, nil)),
		"extract completed, transport SIM started, transport SIM failed, "+
			"transport SIM started, transport SIM completed, import SIM started")
	has(t, fmt.Sprint(paths[1:]), "[2 3 finish import]")
	to.Expect(digest+"supplier_copy s", from.Query(digest+"supplier s"))
	to.Expect("select (select count(*) from bdi.block), count(*) from bdi.supplier_in", "0|0")
	from.Expect("select status, (select count(*) from bdi.supplier_out) from bdi.data_set", "sent|0")
	linktest.ExpectProblems(from.Store)
}

func TestOneDestinationDoesNotHoldUpAnother(t *testing.T) {
	down, up := newSide(t, nil, nil), newSide(t, nil, nil)
	from := newSide(t, nil, map[string]string{"A": down.url, "B": up.url})
	from.Exec(suppliers)
	down.onRequest(func(*http.Request) error { return errors.New("down") })
	from.start("Suppliers", ProcessFailed, none)
	from.Exec("update supplier set name = 'new' where since = '2026-01-02'")
	from.start("Suppliers", ProcessFailed, map[string]string{"since": "2026-01-02", "dataset_type": "partial"})
	up.Expect(digest+"supplier_copy s", from.Query(digest+"supplier s"))

	down.onRequest(func(*http.Request) error { return nil })
	from.start("Suppliers", ProcessCompleted, nil)
	down.Expect("select type, row_count, status from bdi.data_set order by id", "FULL|4000|processed", "PARTIAL|2000|processed")
	down.Expect(digest+"supplier_copy s", from.Query(digest+"supplier s"))
}

func TestASetThatFailsKeepsLaterOnesWaiting(t *testing.T) {
	to := newSide(t, nil, nil)
	m := to.link.modules["Supplier_Fnd"]
	send := func(text string) (Receipt, error) {
		return SendFiles(t.Context(), to.url, "", m, Files{Paths: []string{storetest.Write(t, "a.csv", []byte(text))}})
	}
	for text, want := range map[string]string{
		"Supplier ID;Name;Since\n1;a;\n1;b;\n":     "{ID:",
		"supplier_id,name,since\nx,a,\n":           "invalid input syntax for type integer",
		"supplier_id,name,since\n1,a,02/03/2026\n": "line 2: the since",
		"supplier_id,name,since\n":                 "empty",
	} {
		if r, err := send(text); err == nil {
			has(t, fmt.Sprintf("%+v", *r.Set), want)
		} else {
			has(t, err.Error(), want)
		}
	}
	for _, repeat := range []bool{false, true} {
		if r, err := send("name,supplier_id,since\nb,2,2026-03-02\n"); err != nil || r.Repeat != repeat {
			t.Fatal(r, err)
		}
	}
	_, err := to.link.ImportWaiting(t.Context(), m)
	has(t, fmt.Sprint(err), "discard the set", "Supplier_Fnd/import.sql", "duplicate key")
	sets, err := to.link.Sets(t.Context(), "", In, 9, 0)
	must(t, err)
	if sets[1].Status != Ready || sets[1].Outcome != Failed || sets[0].Outcome != Ready {
		t.Errorf("the sets are %+v", sets)
	}
	linktest.ExpectProblems(to.Store, "bdi_import_failed")
	linktest.ExpectReviewToFind(t, to.Store, to.link, "bdi_import_failed")
	for range 2 {
		set, err := to.link.Discard(audit.Because(audit.By(t.Context(), "night shift"), "sent twice"), sets[1].ID)
		must(t, err)
		has(t, fmt.Sprint(set.Outcome, len(set.Decisions), set.Decisions), "discarded1 [{discard night shift sent twice")
	}
	linktest.ExpectProblems(to.Store)
	_, err = to.link.ImportWaiting(t.Context(), m)
	must(t, err)
	to.Expect("select *, (select count(*) from bdi.supplier_in) from supplier_copy", "2|b|2026-03-02|0")
}

func TestAnExtractorSeesOneSnapshot(t *testing.T) {
	s := newSide(t, storetest.Files{"modules/Supplier_Fnd/extract.sql": `insert into supplier_out (supplier_id) select * from n;
		select pg_advisory_xact_lock(7); insert into supplier_out (supplier_id) select * from n`}, map[string]string{Self: ""})
	s.Exec("create table n as select 1; select pg_advisory_lock(7)")
	done := make(chan error)
	go func() {
		_, err := s.link.extract(t.Context(), s.link.modules["Supplier_Fnd"])
		done <- err
	}()
	s.Await("select count(*) from pg_locks where not granted and objid = 7", "1")
	s.Exec("update n set \"?column?\" = 2")
	s.Exec("select pg_advisory_unlock(7)")
	must(t, <-done)
	s.Expect("select supplier_id, bdi_app_name, bdi_dataset_type from bdi.supplier_out", "1|PURCHASING|FULL", "1|PURCHASING|FULL")
}

func TestSkipHoldStopAndVariables(t *testing.T) {
	s := newSide(t, storetest.Files{"flows/F.yaml": `
variables: {n: "1"}
activities:
  - {name: a, sql: "select set_config('bdi.n', current_setting('bdi.n') || '0', true)"}
  - {name: b, sql: "select 1/0"}
  - {name: c, sql: "select pg_advisory_xact_lock(7); create table public.result as select current_setting('bdi.n')"}`}, nil)
	ctx := t.Context()
	has(t, s.start("F", ProcessFailed, map[string]string{"n": "4"}).Message, "activity b", "division by zero")
	must(t, errors.Join(s.link.Choose(ctx, "F", "b", "skip"), s.link.Choose(ctx, "F", "c", "hold")))
	s.start("F", ProcessHeld, nil)
	job, err := jobs.Get(ctx, s.link.Pool, "F")
	must(t, err)
	has(t, job.LastRun.Outcome()+": "+job.LastRun.Trouble, "troubled: the flow is held")
	linktest.ExpectReviewToFind(t, s.Store, s.link, "bdi_flow_held")
	_, err = s.link.Begin(ctx, "F", nil)
	has(t, fmt.Sprint(err), "under way")
	must(t, s.link.Choose(ctx, "F", "c", "release"))

	s.Exec("select pg_advisory_lock(7)")
	stopping := make(chan error)
	go func() {
		s.Await("select count(*) from pg_locks where not granted and objid = 7", "1")
		stopping <- s.link.Stop(context.Background(), "F")
	}()
	s.start("F", ProcessStopped, nil)
	must(t, <-stopping)
	s.Exec("select pg_advisory_unlock(7)")
	has(t, trace(s.start("F", ProcessCompleted, nil)),
		"a started, a completed, b started, b failed, b skipped, c held, c started, c started, c completed, ")
	s.Expect("select * from result", "40")
	linktest.ExpectProblems(s.Store)
	s.Expect("select action from dimp.decision order by id", "skip b", "hold c", "release c", "stop")
}

func TestDefinitionsThatAreWrong(t *testing.T) {
	for want, files := range map[string]storetest.Files{
		"field activitys not found":          {"flows/F.yaml": "activitys: []"},
		"activity 2 needs a name of its own": {"flows/F.yaml": "activities: [{name: a, job: x}, {name: a, job: y}]"},
		`there is no module "X"`:             {"flows/F.yaml": "activities: [{name: a, extract: X}]"},
		`M/module.yaml: the column "a int;--"`: {
			"modules/M/module.yaml": "interfaces: [{name: m, columns: [a int;--]}]",
			"modules/M/import.sql":  "select",
		},
	} {
		dir := t.TempDir()
		storetest.WriteFolder(dir, files)
		err := (&Link{Config: Config{Dir: dir}}).SetUp(links.Env{})
		has(t, fmt.Sprint(err), want)
	}
}

func TestAReceiverTakesOnlyWhatWasSent(t *testing.T) {
	s, ctx := newSide(t, nil, nil), t.Context()
	m := s.link.modules["Supplier_Fnd"]
	columns := map[string][]string{"supplier": {"name) from program"}}
	_, err := s.link.begin(ctx, "12345678", header{Module: m.Name, Source: "X", Type: Full, Columns: columns})
	has(t, fmt.Sprint(err), "has no column")
	_, err = send(ctx, s.link, m, &Set{Key: "12345678", Source: "X", Type: Full}, func(_ Interface, w io.Writer) error {
		_, err := io.WriteString(w, ",1,a,\n,2,b,\n")
		return err
	})
	has(t, fmt.Sprint(err), "they have 2 rows, and should have 1")
	s.Expect("select count(*) from bdi.supplier_in", "0")
}
