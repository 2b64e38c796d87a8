package rtlog

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// on moves a transaction of 2 March to another day and hour.
func on(day, hour int, transaction string) string {
	date := fmt.Sprintf("03-%02d", day)
	return strings.NewReplacer("03-02T09", fmt.Sprintf("%sT%02d", date, hour), "03-02<", date+"<").Replace(transaction)
}

// voidOf is a post-void whose link names no day.
func voidOf(number, sale int) string {
	return numbered(number, withStatus("PostVoided", retail("0", linkTo(sale, ""))))
}

const linkedSales = `
	select own.number, sale.business_date::text, sale.number
	from rtlog.void v join rtlog.transaction own using (id) left join rtlog.transaction sale on sale.id = v.voided_id
	order by 1`

func TestALinkWithNoDayFindsTheSameSaleInAnyOrder(t *testing.T) {
	for name, c := range map[string]struct {
		transactions []string
		want         string
	}{
		"a register that counts on": {
			[]string{on(2, 9, simple(1)), on(2, 9, simple(2)), on(3, 9, simple(3)), on(3, 9, voidOf(4, 2))}, "4|2026-03-02|2"},
		"one that counts from 1 each day": {
			[]string{on(2, 9, simple(1)), on(2, 9, simple(2)), on(3, 9, simple(2)), on(3, 9, voidOf(4, 2))}, "4|2026-03-03|2"},
		"the same, with the sale still to come": {
			[]string{on(2, 9, simple(2)), on(3, 9, simple(1)), on(3, 9, voidOf(4, 2))}, "4||"},
		"a sale that was made after the void": {
			[]string{on(2, 9, simple(5)), on(3, 9, voidOf(1, 5)), on(3, 10, simple(5))}, "1||"},
	} {
		t.Run(name, func(t *testing.T) {
			l, s := newLink(t)
			rapid.Check(t, func(r *rapid.T) {
				s.Exec("delete from rtlog.original; delete from rtlog.void; delete from rtlog.transaction")
				for _, transaction := range rapid.Permutation(c.transactions).Draw(r, "order") {
					ingest(t, l, poslog(transaction))
				}
				s.With(r).Expect(linkedSales, c.want)
			})
		})
	}
}

func TestACorrectionTakesALinkAway(t *testing.T) {
	l, s := newLink(t)
	unknown := lineOf("<Raffle><Amount>1</Amount></Raffle>")
	keptBack := withStatus("Replaced", retail("7", sold("1", "7", "7"), unknown, cash("7"), linkTo(1, "")))
	ingest(t, l, poslog(simple(1), numbered(2, keptBack)))
	s.Expect(linkedSales, "2|2026-03-02|1")
	ingest(t, l, poslog(simple(2)))
	s.Expect(linkedSales)
}
