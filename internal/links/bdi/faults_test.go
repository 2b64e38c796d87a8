package bdi

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/ziplimit"
)

func TestAFlowThatCannotBeMarkedStartedDoesNotRun(t *testing.T) {
	s := newSide(t, storetest.Files{"flows/F.yaml": `activities: [{name: a, sql: "create table public.ran ()"}]`}, nil)
	s.Exec(`
		create function refuse() returns trigger language plpgsql as $$ begin raise 'not now'; end $$;
		create trigger refuse before update on bdi.execution
			for each row when (new.status = 'PROCESS_STARTED') execute function refuse()`)

	has(t, s.start("F", ProcessFailed, none).Message, "not now")
	s.Expect("select to_regclass('ran') is null, count(*) from bdi.activity_event", "t|0")
}

// extractAll is an extractor that needs none of a flow's variables.
var extractAll = storetest.Files{
	"modules/Supplier_Fnd/extract.sql": "insert into supplier_out (supplier_id, name, since) select * from supplier",
}

func TestATransportToItselfNeedsOneConnectionOfThePool(t *testing.T) {
	s := newSide(t, extractAll, map[string]string{Self: ""})
	s.Exec(suppliers) // several blocks
	m := s.link.modules["Supplier_Fnd"]
	ctx := linktest.LeaveOneConnection(t, s.link.Pool)

	_, err := s.link.extract(ctx, m)
	must(t, err)
	_, err = s.link.transport(ctx, m, Self)
	must(t, err)
	_, err = s.link.ImportWaiting(ctx, m)
	must(t, err)
	s.Expect(digest+"supplier_copy s", s.Query(digest+"supplier s"))
}

func TestAdviceForTheShellIsKeptApart(t *testing.T) {
	s := newSide(t, extractAll, map[string]string{Self: ""})
	ctx := t.Context()
	expect := func(err error, wantText, wantAdvice string) {
		t.Helper()
		if err == nil {
			t.Fatalf("there is no error, want %q", wantText)
		}
		text, advice := fault.Split(err)
		if text != wantText || advice != wantAdvice || err.Error() != wantText+"; "+wantAdvice {
			t.Errorf("%q has the text %q and the advice %q", err, text, advice)
		}
	}

	_, noFlow := s.link.Flow(ctx, "X")
	expect(noFlow, `there is no flow "X"`, "dimp flows list --all names them")
	noActivity := s.link.Choose(ctx, "Suppliers", "x", "skip")
	expect(noActivity, `Suppliers has no activity "x" to skip`, "dimp flows show names them")
	if !errors.Is(noFlow, links.ErrNotFound) || !errors.Is(noActivity, links.ErrNotFound) {
		t.Error("they are not of the kind ErrNotFound")
	}

	m := s.link.modules["Supplier_Fnd"]
	s.Exec(suppliers)
	_, err := s.link.extract(ctx, m)
	must(t, err)
	s.Exec("delete from bdi.supplier_out where supplier_id > 1")
	_, err = s.link.transport(ctx, m, Self)
	has(t, fmt.Sprint(err), "data set 1 has not reached DIMP: it had 4000 rows, and the outbound tables have 1 now; discard the set")
}

func TestAZipWithTooManyEntriesIsRefused(t *testing.T) {
	defer func(limits ziplimit.Limits) { expansionLimits = limits }(expansionLimits)
	expansionLimits.Entries = 1
	path := storetest.Write(t, "a.zip", storetest.Zip(storetest.Files{"1.csv": "a", "2.csv": "b"}))
	err := OpenEach(path, func(string, io.Reader) error { return nil })
	has(t, fmt.Sprint(err), "a.zip: it has more than 1 entries")
}
