package fbdi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

// deal is a transaction, with the debits that an accountant would make of it.
type deal struct {
	store, day, number int
	xml                string
	debits             map[string]decimal.Decimal
}

func (d deal) place() string {
	return fmt.Sprintf("%05d %s", d.store, may(d.day).Format(time.DateOnly))
}

func drawDeal(t *rapid.T, number int) deal {
	d := deal{store: rapid.IntRange(1, 2).Draw(t, "store"), day: rapid.IntRange(1, 3).Draw(t, "day"), number: number}
	price := decimal.New(rapid.Int64Range(1, 9999).Draw(t, "cents"), -2)
	tax := price.Div(amount("10")).Round(2)
	total := price.Add(tax)
	taxXML := fmt.Sprintf("<Tax><TaxableAmount>%s</TaxableAmount><Amount>%s</Amount></Tax>", price, tax)
	switch rapid.SampledFrom([]string{"sale", "return", "voucher sold", "voucher spent", "cancelled"}).Draw(t, "kind") {
	case "sale":
		d.xml = retailXML(lineXML("Sale", price.String(), taxXML), tenderXML("Cash", "Sale", total.String()))
		d.debits = sums{"1010": total, "4000": price.Neg(), "2200": tax.Neg()}
	case "return":
		d.xml = retailXML(lineXML("Return", price.String(), taxXML), tenderXML("Cash", "Refund", total.String()))
		d.debits = sums{"1010": total.Neg(), "4000": price, "2200": tax}
	case "voucher sold":
		voucher := fmt.Sprintf("<GiftCertificate><SerialNumber>V1</SerialNumber><FaceValueAmount>%s</FaceValueAmount></GiftCertificate>",
			price)
		d.xml = retailXML(voucher, tenderXML("Cash", "Sale", price.String()))
		d.debits = sums{"1010": price, "2400": price.Neg()}
	case "voucher spent":
		d.xml = retailXML(lineXML("Sale", price.String(), ""), tenderXML("Voucher", "Sale", price.String()))
		d.debits = sums{"2400": price, "4000": price.Neg()}
	default:
		d.xml = strings.Replace(cashSaleXML(price.String()), "<RetailTransaction", `<RetailTransaction TransactionStatus="Canceled"`, 1)
	}
	return d
}

// auditedCash reads the RTLog files as Sales Audit would, and sums the cash of each store's day. A PVOID counts only in its own day.
func (c chain) auditedCash() sums {
	cashOf := map[[2]string]decimal.Decimal{}
	var voided [][2]string
	for _, path := range glob(c.Sales.Dir, "RTLOG*") {
		text := linktest.Read(c.t, path)
		if report, err := rtlog.Check(strings.NewReader(text), false); err != nil || report.ErrorCount > 0 {
			c.t.Fatal(path, report, err)
		}
		place := fmt.Sprintf("%s %s-%s-%s", text[41:46], text[33:37], text[37:39], text[39:41])
		var number string
		for line := range strings.Lines(text) {
			switch {
			case strings.HasPrefix(line, "THEAD"):
				number = line[34:44]
				if strings.HasPrefix(line[64:], "PVOID") {
					voided = append(voided, [2]string{place, line[76:86]})
				}
			case strings.HasPrefix(line, "TTEND") && strings.HasPrefix(line[15:], "CASH"):
				cash := amount(line[28:48]).Shift(-4)
				if line[27] == 'N' {
					cash = cash.Neg()
				}
				cashOf[[2]string{place, number}] = cash
			}
		}
	}
	total := sums{}
	for key, cash := range cashOf {
		if !slices.Contains(voided, key) {
			total.add(key[0], cash)
		}
	}
	return total
}

func TestAnyDaysGiveTheModelsTotals(t *testing.T) {
	c := newChain(t)
	rapid.Check(t, func(r *rapid.T) {
		c.store.Exec(`delete from fbdi.run; delete from fbdi.journalled; delete from rtlog.original;
			delete from rtlog.transaction; delete from rtlog.file; delete from rtlog.day`)
		c.Out, c.Sales.Dir = t.TempDir(), t.TempDir()
		ledger, cash := sums{}, sums{}
		var transactions []string
		for number := range rapid.IntRange(1, 8).Draw(r, "deals") {
			d := drawDeal(r, number+1)
			transactions = append(transactions, transactionXML(d.store, d.day, d.number, d.xml))
			if d.debits != nil && rapid.IntRange(0, 2).Draw(r, "voided") == 0 {
				day := rapid.IntRange(d.day, 3).Draw(r, "day of the void")
				transactions = append(transactions, transactionXML(d.store, day, 100+number, postVoidXML(d.day, d.number)))
				continue
			}
			for account, debit := range d.debits {
				ledger.add(d.place()+" "+account, debit)
			}
			cash.add(d.place(), d.debits["1010"])
		}
		for _, transaction := range rapid.Permutation(transactions).Draw(r, "order") {
			c.ring(transaction)
			if rapid.IntRange(0, 4).Draw(r, "a night") == 0 {
				c.endDays(rapid.IntRange(1, 3).Draw(r, "last day"))
			}
		}
		c.ring(transactions...) // and all of them again
		has(t, c.endDays(3), " 0 held up")
		if got, want := fmt.Sprint(c.ledger(), c.auditedCash()), fmt.Sprint(ledger, cash); got != want {
			r.Fatalf("the ledger and Sales Audit have\n%s\nwant\n%s", got, want)
		}
		days, err := c.Sales.Days(t.Context(), 10, 0)
		must(t, err)
		for _, day := range days {
			for _, m := range day.Money {
				if m.TakenIn != m.Exported || !amount(m.TakenIn).Equal(amount(m.PostVoided).Add(amount(m.Journalled))) || !day.Closed {
					r.Fatalf("a day does not reconcile: %+v", day)
				}
			}
		}
	})
}
