package fbdi

import (
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
)

const mostOpenJournals = 50_000

// books checks that journals balance. It forgets each as soon as it does, so a
// file may have any number of them.
type books struct {
	*template
	by    []int
	sides [][]int
	open  map[string]*imbalance
	key   []byte
}

type imbalance struct {
	line, pair int
	excess     decimal.Decimal // of debits
}

func newBooks(t *template) *books {
	b := &books{template: t, by: t.indexes(t.Balance.By), open: map[string]*imbalance{}}
	for _, names := range t.Balance.Sides {
		b.sides = append(b.sides, t.indexes(names[:]))
	}
	return b
}

func (b *books) post(line int, values []string) error {
	for pair, sides := range b.sides {
		debit, credit := values[sides[0]], values[sides[1]]
		isDebit, isCredit := strings.Trim(debit, "-0.") != "", strings.Trim(credit, "-0.") != ""
		if isDebit && isCredit {
			return fmt.Errorf("it has both %s and %s; give each a line of its own", b.Balance.Sides[pair][0], b.Balance.Sides[pair][1])
		} else if !isDebit && !isCredit {
			continue
		}
		b.key = append(b.key[:0], byte(pair))
		for _, i := range b.by {
			b.key = append(append(b.key, values[i]...), 0)
		}
		journal := b.open[string(b.key)]
		if journal == nil {
			if len(b.open) == mostOpenJournals {
				return fmt.Errorf("%d journals do not balance by this line; sort the file by journal", mostOpenJournals)
			}
			journal = &imbalance{line: line, pair: pair}
			b.open[string(b.key)] = journal
		}
		if isDebit { // both have been read as numbers
			journal.excess = journal.excess.Add(decimal.RequireFromString(debit))
		} else {
			journal.excess = journal.excess.Sub(decimal.RequireFromString(credit))
		}
		if journal.excess.IsZero() {
			delete(b.open, string(b.key))
		}
	}
	return nil
}

// close reports the first journal that does not balance.
func (b *books) close() (line int, err error) {
	for key, journal := range b.open {
		if line != 0 && journal.line >= line {
			continue
		}
		names := b.Balance.Sides[journal.pair]
		if journal.excess.IsNegative() {
			names[0], names[1] = names[1], names[0]
		}
		line, err = journal.line, fmt.Errorf("the journal (%s) does not balance from this line on: %s exceeds %s by %s",
			strings.Join(strings.FieldsFunc(key[1:], func(r rune) bool { return r == 0 }), ", "),
			names[0], names[1], journal.excess.Abs().StringFixed(max(0, -journal.excess.Exponent())))
	}
	return line, err
}
