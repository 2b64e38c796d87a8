package dimp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func drawPricing(t *rapid.T) string {
	id, day, price := pick(t, 1, 2, 3), pick(t, "05-01", "06-10", "06-20"), pick(t, "0", "0.05", "7", "12345678901.23", "-3")
	content := pick(t, at(price), at(price), from(pick(t, "06-10", "06-15"), price), at(price)+from("06-10", "8")) +
		pick(t, "", corp, "<StoreID>7</StoreID>")
	return pick(t,
		priceChange(id, day, content), reset(id, day, content), cancellation(id), as("DEL", priceChange(id, day, "")),
		clearance(id, day, pick(t, "", `ResetDateTime="2026-06-25T00:00:00"`), content),
		promotion(id, pick(t, "", `Priority="1"`, `ItemPriceCategory="Both"`, `ItemPriceCategory="Clearance"`, `PricingGroupID="1"`),
			content))
}

// The tills' function is the judge of the guards' own pricing: the prices before
// an import, with its moves applied, must be the prices after it, also when
// asked after later imports.
func TestMovesAreWhatTillsSee(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	var moments []time.Time
	for _, text := range []string{
		"04-01 00:00:00", "05-01 00:00:00", "06-01 00:00:00", "06-10 00:00:00", "06-15 00:00:00",
		"06-20 00:00:00", "06-25 00:00:00", "06-30 23:59:59", "07-01 00:00:00",
	} {
		moment, _ := time.ParseInLocation(time.DateTime, "2026-"+text, storetest.Chicago)
		moments = append(moments, moment)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		s.Empty()
		charged := func() []string {
			return strings.Fields(s.Query("select store.price('04241', '1', m) "+
				"from unnest($1::timestamptz[]) with ordinality u(m, n) order by n", moments))
		}
		s.Import(storetest.Bundle(t, items(fill, stocked("1", "10"))))
		prices, results := [][]string{charged()}, []*dimp.Result{}
		for range 3 {
			bundle := pricing(pick(t, fill, full, delta, delta), rapid.SliceOfN(rapid.Custom(drawPricing), 1, 6).Draw(t, "records")...)
			results = append(results,
				s.Import(storetest.Bundle(t, pick(t, bundle, bundle, bundle, items(delta, stocked("1", pick(t, "0", "10", "11")))))))
			prices = append(prices, charged())
		}

		periods, err := price.Timeline(t.Context(), s.Conn, "04241", "1")
		for i, moment := range moments {
			var got price.Cents
			for _, p := range periods {
				if !p.From.After(moment) {
					_, got = price.Move{New: p.Price}.Amounts()
				}
			}
			if err != nil || got.String() != prices[3][i] {
				t.Fatalf("at %s the timeline has %s, and a till %s (%v)", moment, got, prices[3][i], err)
			}
		}
		for i, result := range results {
			at := rapid.IntRange(0, len(moments)-1).Draw(t, "moment")
			got := ""
			if err := pgx.BeginFunc(t.Context(), s.Conn, func(tx pgx.Tx) error {
				work, err := importlog.PastWorkOf(t.Context(), tx, result.Files...)
				if err != nil {
					return err
				}
				return price.Moves(t.Context(), tx, work, moments[at], func(moves []price.Move) error {
					for _, m := range moves {
						if old, now := m.Amounts(); m.StoreID == "04241" && m.From.Equal(moments[at]) && old != now {
							got = fmt.Sprint(old, " ", now)
						}
					}
					return nil
				})

			}); err != nil {
				t.Fatal(err)
			}
			want := ""
			if prices[i][at] != prices[i+1][at] {
				want = prices[i][at] + " " + prices[i+1][at]
			}
			if got != want {
				t.Fatalf("import %d moves the price at %s by %q, want %q", i+1, moments[at], got, want)
			}
		}
	})
}
