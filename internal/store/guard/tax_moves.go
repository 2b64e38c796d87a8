package guard

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// RateMove is a steep change in a rate of a tax rule that bears on a store.
type RateMove struct {
	StoreID     string
	AuthorityID int64
	TaxGroupID  string
	// Old and New read like 8.25% or, for an amount, like 0.10.
	Old, New string
}

// A small rate moves by a large factor in an ordinary change of the law, such
// as from 0.25% to 1.5%. So a steep move must also be wider than these.
var (
	mildPoints = decimal.NewFromInt(2)
	mildAmount = decimal.New(2, -2)
)

// storedRate is a row of store.tax_rate.
type storedRate struct {
	value     decimal.Decimal
	isPercent bool
	// bracket tells apart the lines of a tax table, by the amounts that they tax.
	bracket string
	// It is in force from began until just before ended, in microseconds since 1970.
	began, ended int64
}

func (r storedRate) String() string {
	if r.isPercent {
		return r.value.String() + "%"
	}
	return r.value.StringFixed(2)
}

func (r storedRate) equals(other storedRate) bool {
	return r.isPercent == other.isPercent && r.bracket == other.bracket && r.value.Equal(other.value)
}

// isFarFrom reports whether two rates of one kind differ by a factor or more.
func (r storedRate) isFarFrom(other storedRate, factor float64) bool {
	mild := mildAmount
	if r.isPercent {
		mild = mildPoints
	}
	low, high := decimal.Min(r.value, other.value), decimal.Max(r.value, other.value)
	return high.Sub(low).GreaterThan(mild) && high.InexactFloat64() >= low.InexactFloat64()*factor*(1-1e-12)
}

// readRates returns the rates of each rule, the lowest first.
func (in *Inspection) readRates(ctx context.Context, read tableReader) (map[taxRuleKey][]storedRate, error) {
	rows, _ := in.tx.Query(ctx, `
		select authority_id, tax_group_id, tax_type_id, coalesce(percent, amount)::text, percent is not null,
			format('%s/%s', coalesce(minimum_taxable, 0.00), coalesce(threshold, 0.00)), starts_at, expires_at
		from `+read("tax_rate", `authority_id, tax_group_id, tax_type_id, holiday,
			percent, amount, minimum_taxable, threshold, starts_at, expires_at`)+` r
		where not holiday and coalesce(percent, amount) is not null
		order by coalesce(percent, amount)`, pgtx.Once)
	rates := map[taxRuleKey][]storedRate{}
	var rule taxRuleKey
	var rate storedRate
	var starts, expires *time.Time
	columns := []any{&rule.authority, &rule.group, &rule.taxType, &rate.value, &rate.isPercent, &rate.bracket, &starts, &expires}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		rate.began, rate.ended = -price.Never, price.Never
		if starts != nil {
			rate.began = starts.UnixMicro()
		}
		if expires != nil {
			rate.ended = expires.Add(time.Second).UnixMicro() // its last second is included
		}
		rates[rule] = append(rates[rule], rate)
		return nil
	})
	return rates, err
}

func ratesInForce(rates []storedRate, at time.Time) []storedRate {
	var inForce []storedRate
	for _, rate := range rates {
		if rate.began <= at.UnixMicro() && at.UnixMicro() < rate.ended {
			inForce = append(inForce, rate)
		}
	}
	return inForce
}

// SteepRates returns a move for each rule whose rate moves by a factor or more,
// now or from a later moment. New rules and holiday rules are left out.
func (in *Inspection) SteepRates(ctx context.Context, factor float64) ([]RateMove, error) {
	t := table.Named("tax_rate")
	if !in.work.Reaches(t) {
		return nil, nil
	}
	touched, err := in.hasRows(ctx, in.work.Files.Touched(t, "holiday"))
	if err != nil || !touched {
		return nil, err
	}
	taxes, err := in.changedTaxes(ctx)
	if err != nil {
		return nil, err
	}
	var moves []RateMove
	for rule, before := range taxes.before.rates {
		store := slices.IndexFunc(taxes.stores, func(store string) bool { return taxes.boreOn(store, rule.authority) })
		if store < 0 {
			continue
		}
		pair := firstSteepPair(before, taxes.after.rates[rule], in.now, factor)
		if pair != nil {
			moves = append(moves, RateMove{
				StoreID: taxes.stores[store], AuthorityID: rule.authority, TaxGroupID: rule.group,
				Old: pair.old.String(), New: pair.next.String(),
			})
		}
	}
	slices.SortFunc(moves, func(a, b RateMove) int {
		byRule := cmp.Or(cmp.Compare(a.AuthorityID, b.AuthorityID), cmp.Compare(a.TaxGroupID, b.TaxGroupID))
		return cmp.Or(byRule, cmp.Compare(a.Old, b.Old), cmp.Compare(a.New, b.New))
	})
	return moves, nil
}

// ratePair is a rate, and the one that takes its place.
type ratePair struct{ old, next storedRate }

// firstSteepPair compares a rule's rates now, and at each later moment at which
// one starts or ends. It returns nil if no move is steep.
func firstSteepPair(before, after []storedRate, now time.Time, factor float64) *ratePair {
	turns := []int64{now.UnixMicro()}
	for _, rate := range slices.Concat(before, after) {
		for _, moment := range []int64{rate.began, rate.ended} {
			if moment > now.UnixMicro() && moment != price.Never {
				turns = append(turns, moment)
			}
		}
	}
	slices.Sort(turns)
	var old []storedRate
	for _, turn := range slices.Compact(turns) {
		// Once the old rates have run out, their successors are compared with the last of them.
		inForce := ratesInForce(before, time.UnixMicro(turn))
		if len(inForce) > 0 {
			old = inForce
		}
		pair := steepPair(old, ratesInForce(after, time.UnixMicro(turn)), factor)
		if pair != nil {
			return pair
		}
	}
	return nil
}

// steepPair compares the rates of one moment. A feed may list them in any order,
// so it pairs them off by likeness, and what remains on both sides has moved steeply.
func steepPair(before, after []storedRate, factor float64) *ratePair {
	sameKind := func(a, b storedRate) bool { return a.isPercent == b.isPercent }
	sameLine := func(a, b storedRate) bool { return sameKind(a, b) && a.bracket == b.bracket }
	near := func(a, b storedRate) bool { return sameKind(a, b) && !a.isFarFrom(b, factor) }

	old, next := pairOff(before, after, storedRate.equals)
	old, next = pairOff(old, next, func(a, b storedRate) bool { return sameLine(a, b) && near(a, b) })
	pair := findPair(old, next, sameLine)
	if pair != nil {
		return pair
	}
	// The brackets may have shifted too.
	old, next = pairOff(old, next, near)
	pair = findPair(old, next, sameKind)
	if pair != nil {
		return pair
	}
	// A rate that starts later takes the place of one that was given no end.
	return findPair(before, next, func(a, b storedRate) bool { return sameLine(a, b) && b.began > a.began && !near(a, b) })
}

// pairOff returns the rates of each list that find no match in the other.
func pairOff(before, after []storedRate, match func(old, next storedRate) bool) (oldLeft, nextLeft []storedRate) {
	nextLeft = slices.Clone(after)
	for _, old := range before {
		i := slices.IndexFunc(nextLeft, func(next storedRate) bool { return match(old, next) })
		if i < 0 {
			oldLeft = append(oldLeft, old)
		} else {
			nextLeft = slices.Delete(nextLeft, i, i+1)
		}
	}
	return oldLeft, nextLeft
}

func findPair(before, after []storedRate, match func(old, next storedRate) bool) *ratePair {
	for _, old := range before {
		for _, next := range after {
			if match(old, next) {
				return &ratePair{old, next}
			}
		}
	}
	return nil
}
