package rfid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

// migrateAgain runs the part of the migration that gives older counts their outcomes.
func (s store) migrateAgain() {
	migration := linktest.Read(s.t, linktest.Glob("../../../migrations", "*_link_problems.sql")[0])
	s.Exec("alter table bdi.data_set drop applied, drop dropped")
	const start = "alter table bdi.data_set"
	_, rest, _ := strings.Cut(migration, start)
	s.Exec(start + rest)
}

func (s store) expectOutcome(id int64, status, outcome string) {
	s.t.Helper()
	run, err := s.link.Run(s.t.Context(), id)
	must(s.t, err)
	if run.Status != status || run.Outcome != outcome {
		s.t.Errorf("count %d has the status %s and the outcome %s, want %s and %s", id, run.Status, run.Outcome, status, outcome)
	}
}

func TestACountReadsAsWhatItDid(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	s.receive(3) // count 1, which the next overtakes
	s.Exec("update bdi.ext_rfid_in set item_id = 'A'")
	applied := s.count(bdi.Incomplete, "", reads("REPLACE", 1, 1, 5)+rowWithNoLocation)
	allBad := s.count(bdi.Incomplete, "", rowWithNoLocation)
	s.expectOutcome(allBad.ID, bdi.Incomplete, bdi.Failed)
	linktest.ExpectProblems(s.Store, "rfid_partial", "rfid_partial")
	linktest.ExpectReviewToFind(t, s.Store, s.link.BDI, "rfid_partial", "rfid_partial")

	for _, id := range []int64{applied.ID, applied.ID, allBad.ID} {
		_, err := s.link.Discard(ctx, id)
		must(t, err)
	}
	_, err := s.link.BDI.ImportWaiting(ctx, s.link.Module)
	must(t, err)
	linktest.ExpectProblems(s.Store)
	expectAll := func() {
		t.Helper()
		s.expectOutcome(1, bdi.Discarded, bdi.Discarded)
		s.expectOutcome(applied.ID, bdi.Processed, bdi.Incomplete)
		s.expectOutcome(allBad.ID, bdi.Discarded, bdi.Discarded)
	}
	expectAll()

	// These are the statuses that an earlier release gave the same counts.
	s.Exec("update bdi.data_set set status = case id when 1 then 'processed' else 'discarded' end")
	s.migrateAgain()
	expectAll()
}

func TestAHeldCountShowsWhatApprovingItWritesOff(t *testing.T) {
	s := newStore(t)
	const inHex = "REPLACE,3074257bf7194e4000001a85,C,1,1,"
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 30)+strings.ReplaceAll(reads("REPLACE", 1, 31, 40), `"A"`, "B")+inHex+"\n")
	held := s.count(bdi.Held, "", reads("REPLACE", 1, 1, 2)+inHex+"no zone\n")
	if got := fmt.Sprint(held.WriteOffs); got != "[{A 1 1 28} {B 1 1 10}]" {
		t.Errorf("it would write off %s", got)
	}
	linktest.ExpectProblems(s.Store, "rfid_held")

	approved, err := s.link.Retry(audit.Because(audit.By(t.Context(), "manager"), "flood"), held.ID, true)
	must(t, err)
	has(t, fmt.Sprint(approved.Decisions), "approve manager flood")
	s.Expect("select item_id, quantity from rfid.adjustment where set_id = 2 order by 1", "A|-28", "B|-10")
	linktest.ExpectProblems(s.Store, "rfid_partial")
}

func TestANewerCountEndsTheProblemOfAHeldOne(t *testing.T) {
	s := newStore(t)
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 40))
	held := s.count(bdi.Held, "", reads("REPLACE", 1, 1, 1)+reads("REPLACE", 2, 50, 51))
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 39))
	linktest.ExpectProblems(s.Store)
	s.expectOutcome(held.ID, bdi.Processed, bdi.Incomplete) // location 2 was applied
}

func TestACountThatNothingImportsBecomesAProblem(t *testing.T) {
	s := newStore(t)
	s.receive(2)
	linktest.ExpectReviewToFind(t, s.Store, s.link.BDI)
	s.Exec("update bdi.data_set set ready_at = ready_at - interval '25h'")
	linktest.ExpectReviewToFind(t, s.Store, s.link.BDI, "bdi_waiting")
	_, err := s.link.BDI.ImportWaiting(t.Context(), s.link.Module)
	must(t, err)
	linktest.ExpectProblems(s.Store, "rfid_partial")
}
