package fbdi

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// chain is some stores' tills, with both links behind them.
type chain struct {
	*Link
	store *storetest.Store
	t     *testing.T
}

func newChain(t *testing.T) chain {
	l, s := newLink(t)
	l.Sales = linktest.WithDefaults(&rtlog.Link{})
	must(t, l.Sales.SetUp(l.Env))
	return chain{l, s, t}
}

func may(day int) time.Time { return time.Date(2024, 5, day, 0, 0, 0, 0, time.UTC) }

func transactionXML(store, day, number int, content string) string {
	return fmt.Sprintf(`<Transaction><RetailStoreID>%d</RetailStoreID><WorkstationID>1</WorkstationID><SequenceNumber>%d</SequenceNumber>
		<BusinessDayDate>%s</BusinessDayDate><EndDateTime>%[3]sT10:00:00</EndDateTime><OperatorID>1</OperatorID>
		<CurrencyCode>USD</CurrencyCode>%s</Transaction>`, store, number, may(day).Format(time.DateOnly), content)
}

func retailXML(lines ...string) string {
	return "<RetailTransaction><LineItem>" + strings.Join(lines, "</LineItem><LineItem>") + "</LineItem></RetailTransaction>"
}

func lineXML(name, amount, more string) string {
	return fmt.Sprintf("<%s><ItemID>1</ItemID><ExtendedAmount>%s</ExtendedAmount><Quantity>1</Quantity>%s</%[1]s>", name, amount, more)
}

func tenderXML(tenderType, typeCode, amount string) string {
	return fmt.Sprintf(`<Tender TenderType="%s" TypeCode="%s"><Amount>%s</Amount></Tender>`, tenderType, typeCode, amount)
}

func cashSaleXML(amount string) string {
	return retailXML(lineXML("Sale", amount, ""), tenderXML("Cash", "Sale", amount))
}

func postVoidXML(day, number int) string {
	return fmt.Sprintf(`<RetailTransaction TransactionStatus="PostVoided"><TransactionLink><SequenceNumber>%d</SequenceNumber>
		<BusinessDayDate>%s</BusinessDayDate></TransactionLink></RetailTransaction>`, number, may(day).Format(time.DateOnly))
}

func (c chain) ring(transactions ...string) {
	c.t.Helper()
	var result rtlog.Ingested
	must(c.t, c.Sales.Ingest(c.t.Context(), "till.xml", strings.NewReader("<POSLog>"+strings.Join(transactions, "")+"</POSLog>"), &result))
	if result.Rejected+result.Broken > 0 {
		c.t.Fatal(result)
	}
}

func (c chain) endDays(last int) string {
	c.t.Helper()
	summary, err := c.EndDays(c.t.Context(), may(last))
	must(c.t, err)
	return summary
}

// sums are amounts by name.
type sums map[string]decimal.Decimal

func (s sums) add(name string, more decimal.Decimal) {
	s[name] = s[name].Add(more)
	if s[name].IsZero() {
		delete(s, name)
	}
}

// ledger posts all that has been delivered, by store, day and account. No two files may share a group ID.
func (c chain) ledger() sums {
	posted := sums{}
	packageOf := map[string]string{}
	for _, path := range glob(c.Out, "*.zip") {
		lines, err := csv.NewReader(strings.NewReader(storetest.Unzip(c.t, path)["GlInterface.csv"])).ReadAll()
		must(c.t, err)
		for _, cells := range lines {
			account, debit, credit, batch, group := cells[10], cells[38], cells[39], strings.Fields(cells[42]), cells[66]
			posted.add(batch[1]+" "+batch[3]+" "+account, amount(cmp.Or(debit, "-"+credit)))
			if other := packageOf[group]; other != "" && other != path {
				c.t.Errorf("%s and %s have the group ID %s", other, path, group)
			}
			packageOf[group] = path
		}
	}
	return posted
}

func (c chain) expectLedger(want string) {
	c.t.Helper()
	if got := strings.ReplaceAll(fmt.Sprint(c.ledger()), " 2024-05-", "/"); got != "map["+want+"]" {
		c.t.Errorf("the ledger has %s, want %s", got, want)
	}
}

func TestLateSalesGoAsADifference(t *testing.T) {
	c := newChain(t)
	send := func(again bool) string {
		report, err := c.SendJournal(t.Context(), may(1), again)
		return fmt.Sprint(report, err)
	}
	has(t, send(false), "no sales of 2024-05-01")
	c.ring(transactionXML(1, 1, 1, cashSaleXML("10")))
	has(t, send(false), "1 delivered, 0 failed")
	has(t, send(false), "0 delivered, 1 failed")
	c.ring(transactionXML(1, 1, 2, cashSaleXML("5")), transactionXML(2, 1, 1, cashSaleXML("7")))
	has(t, send(false), "1 delivered, 0 failed")
	const whole = "00001/01 1010:15 00001/01 4000:-15 00002/01 1010:7 00002/01 4000:-7"
	c.expectLedger(whole)

	must(t, os.RemoveAll(c.Out)) // as when those journals are reversed
	has(t, send(true), "1 delivered")
	has(t, c.endDays(1), "journals: 0 delivered, 0 held up")
	c.expectLedger(whole)
	linktest.ExpectProblems(c.store)

	c.Out = t.TempDir()
	c.ring(transactionXML(1, 1, 3, cashSaleXML("1")))
	has(t, c.endDays(1), "journals: 0 delivered")
	has(t, linktest.OpenProblems(c.store), "this day has gone to")
}

func TestADayThatAnOlderReleaseDelivered(t *testing.T) {
	c := newChain(t)
	c.ring(transactionXML(1, 1, 1, cashSaleXML("10")))
	c.store.Exec(`insert into fbdi.run (kind, name, digest, source, target, state)
		values ('journal', 'sales of 2024-05-01', 'sales of 2024-05-01', '', '` + c.Out + `', 'done')`)
	c.ring(transactionXML(1, 1, 2, cashSaleXML("5")))
	c.endDays(1)
	c.expectLedger("00001/01 1010:5 00001/01 4000:-5")
}

func TestABadTransactionHoldsUpOnlyItsStore(t *testing.T) {
	c := newChain(t)
	uncoded := retailXML(lineXML("Sale", "3", ""), tenderXML("Shells", "Sale", "3"))
	unknown := retailXML("<Lottery><Amount>2</Amount></Lottery>", tenderXML("Cash", "Sale", "2"))
	c.ring(transactionXML(1, 1, 1, uncoded), transactionXML(2, 1, 1, unknown), transactionXML(2, 1, 2, cashSaleXML("4")))
	has(t, c.endDays(1), "are kept back; journals: 1 delivered, 1 held up")
	has(t, linktest.OpenProblems(c.store), "sales of 2024-05-01 in store 00002 was not sent", "Lottery")
	c.ring(transactionXML(2, 2, 3, postVoidXML(1, 1)))
	has(t, c.endDays(2), "journals: 1 delivered, 0 held up")
	c.expectLedger("00001/01 1100:3 00001/01 4000:-3 00002/01 1010:4 00002/01 4000:-4")
	c.store.Expect("select kind from dimp.problem where closed_at is null and kind ~ 'fbdi'")
}

func TestADayInDoubtAfterARestoreWaitsForAPerson(t *testing.T) {
	c := newChain(t)
	c.ring(transactionXML(1, 1, 1, cashSaleXML("10")), transactionXML(1, 2, 2, cashSaleXML("5")))
	c.store.Exec("update dimp.installation set restored_at = '2024-05-02 18:00Z'")
	has(t, c.endDays(2), "journals: 1 delivered, 1 held up")
	has(t, linktest.OpenProblems(c.store), "2024-05-01 in store 00001", "may have gone after the backup")
	_, err := c.SendJournal(t.Context(), may(1), false)
	must(t, err)
	linktest.ExpectProblems(c.store)
}

func TestWhenADayIsOver(t *testing.T) {
	l := &Link{}
	l.Zone = storetest.Chicago
	for after, want := range map[time.Duration]int{22 * time.Hour: 2, 24 * time.Hour: 1, 48 * time.Hour: 0} {
		l.DayEndsAfter = after
		if got := l.lastDayOver(time.Date(2024, 5, 2, 23, 0, 0, 0, l.Zone)); !got.Equal(may(want)) {
			t.Errorf("after %v it is %v", after, got)
		}
	}
}
