package fbdi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// maxUnbalanced limits the memory that a file takes if its journals' lines are scattered.
const maxUnbalanced = 50_000

// balancer checks that each journal's debits equal its credits. It forgets a journal as
// soon as they do, so a file may have any number of journals.
type balancer struct {
	keyColumns  []int // their values tell one journal from another
	pairs       []sidePair
	currency    int // its column, or -1
	statistical string
	// unbalanced is keyed by a byte for the pair's index, and then each key column's value with a NUL after it.
	unbalanced map[string]*imbalance
	key        []byte // reused for each line
}

// sidePair is a debit column and its credit column. Each pair must balance on its own.
type sidePair struct {
	debit, credit         int
	debitName, creditName string
}

type imbalance struct {
	firstLine int
	pair      *sidePair
	excess    decimal.Decimal // debits less credits
	// journal is the key without the currency, as long as each line has had an amount in the ledger's currency too.
	journal string
}

func newBalancer(t *template) *balancer {
	b := &balancer{keyColumns: t.indexes(t.Balance.By), unbalanced: map[string]*imbalance{}}
	b.currency = t.index(t.Balance.Currency)
	b.statistical = t.Balance.Statistical
	for _, names := range t.Balance.Sides {
		debit, credit := names[0], names[1]
		b.pairs = append(b.pairs, sidePair{debit: t.index(debit), credit: t.index(credit), debitName: debit, creditName: credit})
	}
	return b
}

// post adds a line to its journal. The line's amounts must have been checked by field.read.
func (b *balancer) post(line int, values []string) error {
	for i := range b.pairs {
		pair := &b.pairs[i]
		debit, credit := values[pair.debit], values[pair.credit]
		isDebit, isCredit := isNonZero(debit), isNonZero(credit)
		if isDebit && isCredit {
			return fmt.Errorf("it has both %s and %s; give each a line of its own", pair.debitName, pair.creditName)
		}
		isStatistical := b.currency >= 0 && values[b.currency] == b.statistical
		if !isDebit && !isCredit || isStatistical {
			continue
		}
		b.setKey(i, values, i == 0)
		journal := b.unbalanced[string(b.key)]
		if journal == nil {
			if len(b.unbalanced) == maxUnbalanced {
				return fmt.Errorf("%d journals do not balance by this line; sort the file by journal", maxUnbalanced)
			}
			journal = &imbalance{firstLine: line, pair: pair}
			b.unbalanced[string(b.key)] = journal
			if i == 0 && b.hasLedgerAmount(values) {
				b.setKey(i, values, false)
				journal.journal = string(b.key)
				b.setKey(i, values, true)
			}
		}
		if !b.hasLedgerAmount(values) {
			journal.journal = ""
		}
		if isDebit {
			journal.excess = journal.excess.Add(decimal.RequireFromString(debit))
		} else {
			journal.excess = journal.excess.Sub(decimal.RequireFromString(credit))
		}
		if journal.excess.IsZero() {
			delete(b.unbalanced, string(b.key))
		}
	}
	return nil
}

func isNonZero(number string) bool { return strings.Trim(number, "-0.") != "" }

func (b *balancer) hasLedgerAmount(values []string) bool {
	isFilled := func(p sidePair) bool { return values[p.debit] != "" || values[p.credit] != "" }
	return b.currency >= 0 && slices.ContainsFunc(b.pairs[1:], isFilled)
}

func (b *balancer) setKey(pairIndex int, values []string, withCurrency bool) {
	b.key = append(b.key[:0], byte(pairIndex))
	for _, column := range b.keyColumns {
		if withCurrency || column != b.currency {
			b.key = append(b.key, values[column]...)
		}
		b.key = append(b.key, 0)
	}
}

// firstUnbalanced describes the earliest journal that does not balance, if there is one.
func (b *balancer) firstUnbalanced() (line int, err error) {
	var first *imbalance
	var firstKey string
	// A journal in several currencies need only balance in the ledger's.
	currencies := map[string]int{}
	for _, journal := range b.unbalanced {
		currencies[journal.journal]++
	}
	for key, journal := range b.unbalanced {
		if journal.journal != "" && currencies[journal.journal] > 1 {
			continue
		}
		if first == nil || journal.firstLine < first.firstLine {
			first = journal
			firstKey = key
		}
	}
	if first == nil {
		return 0, nil
	}
	larger, smaller := first.pair.debitName, first.pair.creditName
	if first.excess.IsNegative() {
		larger, smaller = smaller, larger
	}
	keyValues := strings.FieldsFunc(firstKey[1:], func(r rune) bool { return r == 0 })
	decimals := max(0, -first.excess.Exponent())
	return first.firstLine, fmt.Errorf("the journal (%s) does not balance from this line on: %s exceeds %s by %s",
		strings.Join(keyValues, ", "), larger, smaller, first.excess.Abs().StringFixed(decimals))
}
