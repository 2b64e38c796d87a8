package dimp_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

const priceOfOne = "select store.price('4241', '1', '2026-07-01')"

func TestTiesAfterAFillFallAsInAnEmptyStore(t *testing.T) {
	t.Parallel()
	shared, empty := storetest.New(t), storetest.New(t)
	event := rapid.Custom(func(t *rapid.T) string {
		id, content := pick(t, 1, 2, 3), at(pick(t, "1", "2"))
		return pick(t, priceChange(id, "06-01", content), priceChange(id, "06-01", at("3")), reset(id, "06-01", content))
	})
	const basis = "select price, basis, event_id from store.price_basis('4241', '1', '2026-07-01')"
	rapid.Check(t, func(t *rapid.T) {
		s, fresh := shared.With(t), empty.With(t)
		s.Empty()
		s.Import(storetest.Bundle(t, anItem))
		records := rapid.SliceOfN(event, 2, 5).Draw(t, "records")
		for range 3 {
			if pick(t, false, true) {
				s.Import(storetest.Bundle(t, pricing(full, event.Draw(t, "between"))))
			}
			records = rapid.Permutation(records).Draw(t, "order")
			s.Options.BatchSize = pick(t, 1, 1000)
			s.Import(storetest.Bundle(t, pricing(fill, records...)))
			fresh.Empty()
			fresh.Import(storetest.Bundle(t, together(anItem, pricing(fill, records...))))
			if got, want := s.Query(basis), fresh.Query(basis); got != want {
				t.Fatalf("the price is %s, and in an empty store %s:\n%s", got, want, strings.Join(records, "\n"))
			}
		}
	})
}

func TestSettlingATieIsUndoneWithItsFill(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	cheap, dear := priceChange(1, "06-01", at("0.40")), priceChange(2, "06-01", at("4"))
	s.Import(storetest.Bundle(t, together(anItem, pricing(fill, dear, cheap))))
	before := s.Rows()
	turned := s.Import(storetest.Bundle(t, pricing(fill, cheap, dear)))
	s.Expect(priceOfOne, "4.00")

	settled := s.Versions()
	again := s.Import(storetest.Bundle(t, pricing(fill, cheap, dear)))
	storetest.Same(t, "a tie that falls right was written", settled, s.Versions())
	s.Undo(again.ID)
	s.Undo(turned.ID)
	storetest.Same(t, "the tables", before, s.Rows())
}

func TestAListingThatComesAgainUnchangedKeepsItsPlaceInAnyBatch(t *testing.T) {
	t.Parallel()
	for _, batchSize := range []int{1, 1000} {
		s := storetest.New(t)
		s.Import(storetest.Bundle(t, anItem))
		s.Options.BatchSize = batchSize
		s.Import(storetest.Bundle(t, pricing(full,
			priceChange(1, "06-01", at("130")),
			priceChange(2, "06-01", at("12")),
			priceChange(1, "06-01", from("08-10", "5")+at("130")))))
		s.Expect("select store.price('4241', '1', '2026-07-01')", "12.00")
	}
}
