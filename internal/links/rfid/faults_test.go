package rfid

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

const rowWithNoLocation = "REPLACE,tag0,A,,1\n"

// receive leaves a set of tags at location 1 waiting in the inbound table, as a sender does. The first has no item.
func (s store) receive(tags int) {
	ctx := s.t.Context()
	must(s.t, s.link.BDI.Prepare(ctx, s.link.Module, bdi.In))
	set := &bdi.Set{Side: bdi.In, Key: "received", Source: "EXTERNAL", Type: bdi.Full, Rows: tags}
	must(s.t, pgx.BeginFunc(ctx, s.Conn, func(tx pgx.Tx) error {
		return set.Create(ctx, tx, s.link.Module, func() error {
			_, err := tx.Exec(ctx, `
				insert into bdi.ext_rfid_in (epc, item_id, location_id, location_type)
				select 'tag' || n, case when n > 1 then 'A' end, '1', '1' from generate_series(1, $1) n`, tags)
			return err
		})
	}))
}

func TestACountNeedsOneConnection(t *testing.T) {
	s := newStore(t)
	const tags = 2*inboundBatch + 1
	s.receive(tags)
	ctx := linktest.LeaveOneConnection(t, s.link.Pool)

	_, err := s.link.BDI.ImportWaiting(ctx, s.link.Module)
	must(t, err)
	s.stock(fmt.Sprint("1|", tags-1))
	s.Expect("select kind from dimp.problem", "rfid_partial")

	s.Exec("update bdi.ext_rfid_in set item_id = 'A'")
	_, err = s.link.Retry(ctx, 1, false)
	must(t, err)
	s.stock(fmt.Sprint("1|", tags))
}

func TestAProblemWaitsForTheCommit(t *testing.T) {
	for name, importCount := range map[string]func(store) error{
		"files": func(s store) error {
			_, err := s.try("", rowWithNoLocation)
			return err
		},
		"job": func(s store) error {
			_, err := s.link.BDI.ImportWaiting(s.t.Context(), s.link.Module)
			return err
		},
		"retry": func(s store) error {
			_, err := s.link.Retry(s.t.Context(), 1, false)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			s.receive(2)
			allowCommits := linktest.RefuseCommits(s.Store, "rfid.failure")
			has(t, fmt.Sprint(importCount(s)), "commit refused")
			s.Expect("select count(*) from dimp.problem where kind = 'rfid_partial'", "0")

			allowCommits()
			must(t, importCount(s))
			linktest.ExpectProblems(s.Store, "rfid_partial")
		})
	}
}

func TestAStoredMessageKeepsItsAdviceApart(t *testing.T) {
	s := newStore(t)
	expect := func(id int64, wantText, wantAdvice string) {
		t.Helper()
		run, err := s.link.Run(t.Context(), id)
		must(t, err)
		if run.Text() != wantText || run.Advice != wantAdvice {
			t.Errorf("count %d has the text %q and the advice %q", id, run.Text(), run.Advice)
		}
		encoded, err := json.Marshal(run)
		must(t, err)
		has(t, string(encoded), fmt.Sprintf(`"message":%q`, wantText+wantAdvice))
		if strings.Contains(strings.ToLower(string(encoded)), "advice") {
			t.Errorf("the JSON has a field for the advice: %s", encoded)
		}
	}
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 40))
	held := s.count(bdi.Held, "", reads("REPLACE", 1, 1, 1))
	incomplete := s.count(bdi.Incomplete, "", rowWithNoLocation)
	expectBoth := func() {
		t.Helper()
		expect(held.ID, "location 1 would lose 39 of its 40 tags", "; to apply it: dimp rfid approve 2; to drop it: dimp rfid discard 2")
		expect(incomplete.ID, "1 row failed", "; mend bdi.ext_rfid_in, and run dimp rfid retry 3")
	}
	expectBoth()

	// The migrations find the same advice in the messages of sets that are older than they are.
	s.Exec("alter table bdi.data_set drop advice; alter table rib.hospital drop error_code")
	s.Exec(linktest.Read(t, linktest.Glob("../../../migrations", "*_link_messages.sql")[0]))
	s.migrateAgain()
	expectBoth()

	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 39))
	expect(held.ID, "a newer count has replaced what was held", "")
	_, err := s.link.Discard(t.Context(), incomplete.ID)
	must(t, err)
	expect(incomplete.ID, "an operator has discarded what was left of it", "")
}
