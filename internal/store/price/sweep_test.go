package price

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/dto"
)

// lastMoment is after every start and end that drawFacts gives. They are few, so that many coincide.
const lastMoment = 9

var testStores = []string{"00001", dto.AllStores, "ZZ"}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func drawEventFact(t *rapid.T) Fact {
	f := Fact{
		Kind:     oneOf(t, dto.Promotion, dto.Promotion, dto.Clearance, dto.PriceChange, dto.ClearanceReset, cancellationFact),
		Store:    oneOf(t, testStores...),
		Event:    [3]int64{oneOf[int64](t, 1, 2, 3), oneOf[int64](t, 0, 0, 1)},
		Price:    oneOf[Cents](t, 0, 1, 2),
		began:    oneOf[int64](t, 1, 2, 3, 4, 5, 6, Never),
		ended:    Never,
		category: oneOf(t, "Regular", "Both", "Clearance", "Other"),
		priority: oneOf[int32](t, 0, 0, 1, -1),
	}
	if f.Kind == dto.Promotion || f.Kind == dto.Clearance {
		f.ended = oneOf[int64](t, Never, 8, 7, 6, 5, 4, 3)
	}
	return f
}

// drawFacts returns an item's facts twice: as ReadFacts sorts them, and as the plain rule wants them.
func drawFacts(t *rapid.T) (sorted, plain Facts) {
	plain = rapid.SliceOfN(rapid.Custom(drawEventFact), oneOf(t, 0, 12), 30).Draw(t, "facts")
	plain = append(plain, Fact{Kind: ItemFact, Priced: true, began: always, ended: Never})
	for _, store := range testStores {
		for _, kind := range oneOf(t, nil, []string{openingFact}, []string{openingFact, withdrawalFact}) {
			plain = append(plain, Fact{Kind: kind, Store: store, Price: 2, Priced: oneOf(t, true, false), began: always, ended: Never})
		}
	}
	for i := range plain {
		plain[i].imported = int64(i)
	}
	slices.SortFunc(plain, func(a, b Fact) int { return latestFirst(&a, &b) })
	sorted = slices.Clone(plain)
	sorted.sort()
	return sorted, plain
}

func sameFact(a, b *Fact) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

func TestSweepFollowsThePlainRule(t *testing.T) {
	t.Parallel()
	var sweep Sweep
	rapid.Check(t, func(t *rapid.T) {
		all, plain := drawFacts(t)
		unpromoted := plain.Lacking(dto.Promotion)
		from := rapid.Int64Range(0, lastMoment).Draw(t, "from")
		for _, store := range append(testStores, "00002") {
			steps := sweep.Steps(all, store, from)
			for at := from; at <= lastMoment; at++ {
				if len(steps) > 1 && steps[1].From == at {
					steps = steps[1:]
				}
				want := plain.plainPriceAt(store, at)
				alone := all.PriceAt(store, at)
				if !sameFact(steps[0].Charged, want) || !sameFact(alone, want) {
					t.Fatalf("store %s at %d: the step has %v and PriceAt %v, want %v", store, at, steps[0].Charged, alone, want)
				}
				want = unpromoted.plainPriceAt(store, at)
				if !sameFact(steps[0].Unpromoted, want) {
					t.Fatalf("store %s at %d without promotions: got %v, want %v", store, at, steps[0].Unpromoted, want)
				}
			}
			if len(steps) > 1 {
				t.Fatalf("store %s has steps after the last moment: %v", store, steps[1:])
			}
		}
	})
}

func TestMovesFollowThePlainRule(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		before, plainBefore := drawFacts(t)
		after, plainAfter := drawFacts(t)
		from := rapid.Int64Range(0, lastMoment).Draw(t, "from")
		finder := MoveFinder{From: time.UnixMicro(from)}
		for _, store := range testStores {
			var want []Move
			var lastOld, lastNew *Fact
			for at := from; at <= lastMoment; at++ {
				old, next := plainBefore.plainPriceAt(store, at), plainAfter.plainPriceAt(store, at)
				if !samePrice(old, next) && (!samePrice(old, lastOld) || !samePrice(next, lastNew)) {
					want = append(want, Move{
						ItemID: "1", StoreID: store, From: time.UnixMicro(at), Old: priceOf(old), New: priceOf(next), ForSale: true,
					})
				}
				lastOld, lastNew = old, next
			}
			if diff := cmp.Diff(want, finder.AppendMoves(nil, "1", store, before, after)); diff != "" {
				t.Fatalf("store %s (-want +got):\n%s", store, diff)
			}
		}
	})
}

// BenchmarkMoves times the moves of one item whose promotions all overlap. Each is the cheapest when it begins.
func BenchmarkMoves(b *testing.B) {
	for _, size := range []struct{ stores, promotions int }{{1, 200}, {1, 2_000}, {1, 20_000}, {100, 5}, {1_000, 5}, {10_000, 5}} {
		before := Facts{{Kind: ItemFact}, {Kind: openingFact, Store: dto.AllStores, Price: 100_000, Priced: true}}
		after := slices.Clone(before)
		for store := range size.stores {
			for i := range int64(size.promotions) {
				after = append(after, Fact{
					Kind: dto.Promotion, Store: fmt.Sprintf("%05d", store), Event: [3]int64{i}, Price: Cents(90_000 - i),
					began: 1 + i, ended: 100_000 - i, category: "Regular",
				})
			}
		}
		after.sort()
		stores := DistinctStores(after.AppendStores(nil))
		b.Run(fmt.Sprintf("stores=%d/promotions=%d", size.stores, size.promotions), func(b *testing.B) {
			finder := MoveFinder{From: time.UnixMicro(0)}
			var moves []Move
			for b.Loop() {
				for _, store := range stores {
					moves = finder.AppendMoves(moves[:0], "1", store, before, after)
				}
			}
		})
	}
}
