package dimp_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const (
	openProblems = "select kind, import_id from dimp.problem where closed_at is null order by import_id, kind"
	openMessages = "select message from dimp.problem where closed_at is null order by id"
)

// troubledStore has items 1 to 4, as import 1.
type troubledStore struct {
	*storetest.Store
	t *testing.T
}

func newTroubledStore(t *testing.T, s *storetest.Store) troubledStore {
	s = s.With(t)
	s.Exec(s.Query(forgetAll))
	s.Options.DataDir = t.TempDir()
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 4, "10")...)))
	return troubledStore{s, t}
}

// send imports a bundle, and expects some problems to be open afterwards.
func (s troubledStore) send(bundle files, open ...string) *dimp.Result {
	s.t.Helper()
	result := s.Try(storetest.Bundle(s.t, bundle))
	s.Expect(openProblems, open...)
	return result
}

func (s troubledStore) expectMessage(part string) {
	s.t.Helper()
	if got := s.Query(openMessages); !strings.Contains(got, part) {
		s.t.Errorf("the problems say %q, want %q", got, part)
	}
}

func (s troubledStore) must(_ *dimp.Result, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func playTroubles(t *testing.T, stories map[string]func(troubledStore)) {
	shared := storetest.New(t)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) { story(newTroubledStore(t, shared)) })
	}
}

func mend(t *testing.T, partial *dimp.Result, from, to string) files {
	rejects := storetest.Unzip(t, partial.Rejects)
	for name, content := range rejects {
		rejects[name] = strings.ReplaceAll(content, from, to)
	}
	return rejects
}

func TestRejectsAreAProblemUntilThoseRecordsCome(t *testing.T) {
	t.Parallel()
	const rejected = "partial|2"
	twoLost := items(delta, stocked("1", "11"), costing("UPS", "2", "1,5", "12"))
	playTroubles(t, map[string]func(troubledStore){
		"in later deltas, under any name, changing nothing": func(s troubledStore) {
			s.send(twoLost, rejected)
			s.expectMessage("the tills lack 2 records of Item.xml")
			s.send(items(delta, stocked("3", "13")), rejected)
			s.send(named("ItemOther.xml", items(delta, stocked("1", "10"))), rejected)
			s.expectMessage("the tills lack 1 record of Item.xml")
			s.send(named("ItemLast.xml", items(full, stocked("2", "12"))))
		},
		"but not in a batch that is lost again": func(s troubledStore) {
			s.send(twoLost, rejected)
			s.send(items(delta, stocked("1", "11"), stocked("2", "12"), badItem), rejected, "partial|3")
			s.send(taxes(fill, taxRule("5")), rejected, "partial|3")
			s.send(items(fill, catalogue(1, 3, "10")...))
		},
		"nor as an update of what was never added": func(s troubledStore) {
			s.send(items(delta, costing("ADD", "9", "1,5", "9")), rejected)
			s.send(items(delta, costing("UPD", "9", "1", "9")), rejected)
			s.send(items(delta, costing("ADD", "9", "1", "9")))
		},
		"nor as another component of a promotion": func(s troubledStore) {
			const promotion = `<PricePromotion ID="5" PromoCompID="%d" StartDateTime="2026-06-01T00:00:00" Type="NewPrice">` +
				`<Item ID="1"><Price>%s</Price></Item></PricePromotion>`
			s.send(pricing(delta, fmt.Sprintf(promotion, 1, "1,5")), rejected)
			s.send(pricing(delta, fmt.Sprintf(promotion, 2, "2")), rejected)
			s.send(pricing(delta, fmt.Sprintf(promotion, 1, "2")))
		},
		"mended twice, with a key that was itself wrong": func(s troubledStore) {
			tooLong := strings.Repeat("9", 40)
			first := s.send(items(delta, costing("UPS", tooLong, "1,5", "12")), rejected)
			second := s.send(mend(s.t, first, "1,5", "1.5"), rejected, "partial|3")
			s.send(mend(s.t, second, tooLong, "9"))
		},
		"and again once the mending is undone": func(s troubledStore) {
			mended := mend(s.t, s.send(twoLost, rejected), "1,5", "1.5")
			s.Undo(s.send(mended).ID)
			s.Expect(openProblems, rejected, "undone|3")
			s.expectMessage("the tills lack 2 records of Item.xml")
			s.send(mended)
		},
		"and again once the fill is undone": func(s troubledStore) {
			s.send(twoLost, rejected)
			s.Undo(s.send(items(fill, catalogue(1, 4, "11")...)).ID)
			s.Expect(openProblems, rejected, "undone|3")
			s.send(items(delta, catalogue(1, 4, "11")...), "undone|3")
		},
		"or their import is undone, and all of it is lacking": func(s troubledStore) {
			s.Options.BatchSize = 1
			s.Undo(s.send(twoLost, rejected).ID)
			s.Expect(openProblems, "undone|2")
			s.send(items(delta, stocked("2", "12")), "undone|2")
			s.send(items(delta, stocked("1", "11")))
		},
		"which a fill of only the pricing groups does not bring": func(s troubledStore) {
			s.send(customers(delta, `<Customer ChangeType="ADD" ID="SECRET77" BirthDate="never"/>`), rejected)
			s.send(customers(fill, `<PricingGroup ID="1"><LocalizedName Name="Staff" Language="en"/></PricingGroup>`), rejected)
			s.send(customers(fill, `<Customer ChangeType="ADD" ID="SECRET77" BirthDate="never"/>`), rejected, "failed|4")
			s.Expect("select count(*) from dimp.problem p where p::text like '%SECRET%'", "0")
		},
	})
}

func TestAFailureIsAProblemUntilItsDataComes(t *testing.T) {
	t.Parallel()
	const failed = "failed|2"
	three := items(delta, catalogue(1, 3, "11")...)
	playTroubles(t, map[string]func(troubledStore){
		"a fill takes a fill": func(s troubledStore) {
			s.send(together(items(fill, badItem), pricing(delta, priceChange(1, "06-01", at("5")))), failed)
			s.expectMessage("the tills lack its Item and Pricing data: Item.xml, line 2")
			s.send(items(delta, catalogue(1, 4, "11")...), failed)
			s.send(items(fill, catalogue(1, 4, "11")...), failed)
			s.expectMessage("the tills lack its Pricing data")
			s.send(pricing(delta, priceChange(1, "06-01", at("5"))))
		},
		"a file that was cut short takes all that it had, and more": func(s troubledStore) {
			whole := strings.Replace(three["Item.xml"], "FillType=", `CreationDate="2026-06-01T01:00:00Z" FillType=`, 1)
			s.send(files{"Item.xml": whole[:strings.LastIndex(whole, "<POSIdentity")]}, failed)
			s.send(items(delta, catalogue(1, 2, "11")...), failed)
			s.send(items(delta, catalogue(2, 9, "11")...), failed)
			s.send(items(delta, catalogue(1, 9, "11")...), failed) // longer, but another file
			s.send(files{"ItemAgain.xml": whole})
		},
		"a bundle that cannot be read takes its own name": func(s troubledStore) {
			s.Try(storetest.Write(s.t, "night.zip", []byte("no zip")))
			s.send(three, failed)
			s.Import(storetest.Write(s.t, "night.zip", storetest.Zip(three)))
			s.Expect(openProblems)
		},
		"or a fill": func(s troubledStore) {
			s.Try(storetest.Write(s.t, "night.zip", []byte("no zip")))
			s.send(taxes(fill, taxRule("5")), failed)
			s.send(items(fill, catalogue(1, 4, "11")...))
		},
		"a stopped import runs again, or its records come": func(s troubledStore) {
			stop := func(path string) {
				ctx, cancel := context.WithCancel(s.t.Context())
				options := s.Options
				options.Progress = func(dimp.Progress) { cancel() }
				if _, err := dimp.Import(ctx, s.URL, path, options); err == nil {
					s.t.Fatal("it was not stopped")
				}
			}
			path := storetest.Bundle(s.t, three)
			stop(path)
			s.Expect(openProblems, "cut_off|2")
			s.Import(path)
			stop(storetest.Bundle(s.t, three))
			s.Expect(openProblems, "cut_off|3")
			s.send(named("ItemAgain.xml", three))
		},
		"a killed one is found by whoever looks": func(s troubledStore) {
			s.Exec(`insert into dimp.import (id, bundle, sha256, store_id, batch_id, status, started_at, source,
				locale, time_zone, this_store_id, keep_good)
				values (2, 'killed.zip', 'ab', '', '', 'running', now(), '', 'en', 'UTC', '', false)`)
			storetest.Await(s.t, "the last import to let go of its lock", func() bool {
				s.must(nil, lack.LookForDead(s.t.Context(), s.Conn))
				return s.Query(openProblems) == "cut_off|2"
			})
			s.send(items(fill, catalogue(1, 4, "11")...))
		},
		"a plan opens and closes nothing": func(s troubledStore) {
			s.send(items(fill, badItem), failed)
			for _, path := range []string{
				storetest.Bundle(s.t, items(fill, catalogue(1, 4, "11")...)),
				storetest.Bundle(s.t, items(delta, badItem)),
				storetest.Write(s.t, "night.zip", []byte("no zip")),
			} {
				_, err := dimp.Plan(s.t.Context(), s.URL, path, s.Options)
				s.must(nil, err)
				s.Expect(openProblems, failed)
			}
		},
	})
}

func TestHoldsUndoingAndGapsAreProblems(t *testing.T) {
	t.Parallel()
	const decisions = "select subject, action from dimp.decision where subject <> 'import 1' order by id"
	hold := func(s troubledStore) {
		s.t.Helper()
		s.Options.Approve = false
		s.send(items(fill), "held|2")
		s.expectMessage("so the tills lack its Item data: Item.xml: it would empty Item")
	}
	expectReason := func(s troubledStore) {
		s.t.Helper()
		s.Expect("select hold_reason like 'it would empty Item%' and hold_reason not like '%dimp approve%' "+
			"from dimp.import_file where import_id = 2", "t")
	}
	sendBatch := func(s troubledStore, number int, bundle files, open ...string) {
		s.t.Helper()
		s.Options.WarnOfBatchGaps = true
		s.Import(storetest.Write(s.t, fmt.Sprintf("MOM-7-%d.zip", number), storetest.Zip(bundle)))
		s.Expect(openProblems, open...)
	}
	one := items(delta, stocked("1", "11"))
	playTroubles(t, map[string]func(troubledStore){
		"approved": func(s troubledStore) {
			hold(s)
			s.must(dimp.Approve(s.t.Context(), s.URL, 2, s.Options))
			s.Expect(openProblems)
			s.Expect(decisions, "import 2|approve")
			expectReason(s)
		},
		"discarded, with nothing in its place": func(s troubledStore) {
			hold(s)
			s.must(dimp.Discard(s.t.Context(), s.URL, 2, s.Options))
			s.Expect(openProblems, "discarded|2")
			s.send(items(fill, catalogue(1, 4, "11")...))
			s.Expect(decisions, "import 2|discard")
			expectReason(s)
		},
		"discarded, once a fill has come": func(s troubledStore) {
			hold(s)
			s.send(items(fill, catalogue(1, 4, "11")...), "held|2")
			s.must(dimp.Discard(s.t.Context(), s.URL, 2, s.Options))
			s.Expect(openProblems)
		},
		"undone, when its bundle has gone": func(s troubledStore) {
			s.Options.Approve = false
			content := storetest.Zip(one)
			path := storetest.Write(s.t, "gone.zip", content)
			s.Import(path)
			s.must(nil, os.Remove(path))
			s.Undo(2)
			s.Expect(decisions, "import 2|undo")
			s.Import(storetest.Write(s.t, "gone.zip", storetest.Zip(items(delta, stocked("2", "11")))))
			s.Expect(openProblems, "undone|2")
			s.Import(storetest.Write(s.t, "found.zip", content))
			s.Expect(openProblems)
		},
		"missing batches": func(s troubledStore) {
			sendBatch(s, 1, one)
			sendBatch(s, 4, one, "batch_gap|3")
			s.expectMessage("batches 2 and 3 never came before MOM-7-4.zip")
			sendBatch(s, 2, one, "batch_gap|3")
			s.expectMessage("batch 3 never came")
			sendBatch(s, 5, one, "batch_gap|3")
			sendBatch(s, 3, one)
			sendBatch(s, 7, one, "batch_gap|7")
			sendBatch(s, 9, items(fill, catalogue(1, 4, "11")...))
		},
	})
}

func TestUpgradeOpensWhatTheReleaseLeft(t *testing.T) {
	t.Parallel()
	s := troubledStore{releasedStore(t), t}
	// A delta with a reject, of which only its bundle knows the key.
	rejecting := storetest.Write(t, "old.zip", storetest.Zip(taxes(delta, taxRule("much"))))
	validated, _ := dimp.Validate(t.Context(), rejecting, s.Options)
	s.Exec(fmt.Sprintf(`
		insert into dimp.import (id, bundle, sha256, store_id, batch_id, status, started_at, source, concluded,
			locale, time_zone, this_store_id, keep_good)
		values (4, 'old.zip', '%s', '', '', 'partial', now(), '%s', true, 'en', 'UTC', '', false);
		insert into dimp.import_file (id, import_id, name, type, fill_type, status, rejected)
		values (99, 4, 'Tax.xml', 'Tax', 'DeltaIncremental', 'partial', 1);
		insert into dimp.reject values (99, 1, 1, 'wrong')`, validated.SHA256, rejecting))
	conn, err := dimp.Connect(t.Context(), s.URL)
	s.must(nil, err)
	s.must(nil, conn.Close(t.Context()))
	s.Expect(openProblems, "failed|2", "held|3", "waiting|3", "partial|4")

	s.must(dimp.Approve(t.Context(), s.URL, releasedHeldID, s.Options))
	s.Import(storetest.Write(t, "Customer.xml", []byte(releasedHalfFinished["Customer.xml"])))
	s.Expect(openProblems, "partial|4")
	s.send(taxes(delta), "partial|4")
	s.send(taxes(delta, taxRule("6")))
}
