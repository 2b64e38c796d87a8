package problems_test

import (
	"errors"
	"testing"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const selectOpen = "select id, subject, message from dimp.problem where " + problems.IsOpen + " order by id"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOneCauseIsOneProblemUntilItCloses(t *testing.T) {
	s := storetest.New(t)
	ctx := t.Context()
	must(t, problems.Open(ctx, s.Conn, problems.Problem{Kind: "stalled", Subject: "a.zip", Message: "for an hour"}))
	must(t, problems.Open(ctx, s.Conn, problems.Problem{Kind: "stalled", Subject: "a.zip", Message: "for two hours"}))
	must(t, problems.Open(ctx, s.Conn, problems.Problem{Kind: "held", Subject: "7", Message: "held"}))
	s.Expect(selectOpen, "1|a.zip|for two hours", "2|7|held")

	must(t, problems.Replace(ctx, s.Conn, "stalled", []problems.Problem{{Subject: "b.zip", Message: "another"}}))
	s.Expect(selectOpen, "2|7|held", "3|b.zip|another")

	must(t, problems.Replace(ctx, s.Conn, "stalled", nil))
	must(t, problems.Close(ctx, s.Conn, "held", "7"))
	s.Expect(selectOpen)
}

func TestAnAcknowledgementCoversOnlyWhatWasWrongThen(t *testing.T) {
	s := storetest.New(t)
	ctx := audit.By(t.Context(), "manager")
	keepBack := func(sales int64) {
		must(t, problems.Open(ctx, s.Conn, problems.Problem{Kind: "kept_back", Subject: "sales", Message: "kept", Extent: sales}))
	}
	keepBack(3)
	if err := problems.Acknowledge(ctx, s.Conn, 1); !errors.Is(err, problems.ErrNoReason) {
		t.Errorf("without a reason: %v", err)
	}
	ctx = audit.Because(ctx, "training sales")
	if err := problems.Acknowledge(ctx, s.Conn, 9); !errors.Is(err, problems.ErrNoProblem) {
		t.Errorf("an unknown problem: %v", err)
	}
	must(t, problems.Acknowledge(ctx, s.Conn, 1))
	must(t, problems.Acknowledge(ctx, s.Conn, 1))
	s.Expect("select subject, action, person, reason from dimp.decision", "problem 1|acknowledge|manager|training sales")

	keepBack(3)
	keepBack(2)
	s.Expect(selectOpen)
	keepBack(3)
	s.Expect(selectOpen, "2|sales|kept")
}
