package rtlog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/linktest"
)

func withStatus(status, body string) string {
	return strings.Replace(body, "<RetailTransaction>", `<RetailTransaction TransactionStatus="`+status+`">`, 1)
}

func linkTo(number int, day string) string {
	return fmt.Sprintf("<TransactionLink><SequenceNumber>%d</SequenceNumber><BusinessDayDate>%s</BusinessDayDate></TransactionLink>",
		number, day)
}

func TestTheFormsThatTillsWrite(t *testing.T) {
	item := sold("1", "7", "7")
	sale := retail("7", item, cash("7"))
	as := func(name string) string { return strings.ReplaceAll(item, "Sale>", name+">") }
	taxBy := func(authority, sum string) string {
		return "<Tax><TaxAuthority>" + authority + "</TaxAuthority><Amount>" + sum + "</Amount></Tax>"
	}
	const plain = "SALE, S 1x7, CASH 7"
	for _, c := range [][3]string{
		{"no wrapper", item + cash("7"), plain},
		{"a customer order", strings.ReplaceAll(sale, "RetailTransaction", "CustomerOrderTransaction"), plain},
		{"a delivery", retail("7", as("SaleForDelivery"), cash("7")), plain},
		{"a pickup", retail("7", as("SaleForPickup"), cash("7")), plain},
		{"a layaway that groups", retail("7", lineOf("<Layaway>"+item+"</Layaway>"), cash("7")), plain},
		{"cancelled", withStatus("Cancelled", sale), "VOID"},
		{"canceled", withStatus("v:CANCELED", sale), "VOID"},
		{"flagged", strings.Replace(sale, "<RetailTransaction>", `<RetailTransaction VoidedFlag="true">`, 1), "VOID"},
		{"a post-void that restates", withStatus("PostVoided", retail("7", item, cash("7"), linkTo(9, "2026-03-02"))), "PVOID"},
		{
			"a discount that restates",
			retail("6", sold("1", "7", "6", off("1")), lineOf("<Discount><Amount>1</Amount></Discount>"), cash("6")),
			"SALE, S 1x7, off 1x1, CASH 6",
		},
		{
			"two authorities",
			retail("8.5", sold("1", "7", "7", taxBy("GST", "1"), taxBy("PST", "0.5")), cash("8.5")),
			"SALE, S 1x7, TTAX 1, TTAX 0.5, CASH 8.5",
		},
		{
			"tax stays on its line",
			retail("19", sold("1", "12", "12", levied("2")), item, cash("19")),
			"SALE, S 1x12, IGTAX 2, S 1x7, CASH 19",
		},
		{"an unknown line", retail("7", item, lineOf("<Lottery><Amount>2</Amount></Lottery>"), cash("7")), "it has the element Lottery"},
		{"an unknown transaction", "<Raffle><Amount>2</Amount></Raffle>", "it has the element Raffle"},
	} {
		out, err := mapOne(poslog(numbered(1, c[1])))
		if err == nil && out.String() != c[2] || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, %v; want %s", c[0], out, err, c[2])
		}
	}
}

func TestFieldsThatTheRTLogHas(t *testing.T) {
	override := `<RetailPriceModifier MethodCode="PriceOverride"><Amount Action="Subtract">1</Amount>` +
		`<ReasonCode>DENT</ReasonCode></RetailPriceModifier>`
	out, err := mapOne(poslog(numbered(1, retail("6",
		sold("1", "7", "6", override, "<Associate><AssociateID>S9</AssociateID></Associate>"),
		paidBy(`TenderType="Voucher"`, "2", "<Voucher><SerialNumber>V77</SerialNumber></Voucher>"),
		paidBy(`TenderType="Check"`, "4", "<Check><CheckNumber>4455</CheckNumber></Check>")))))
	must(t, err)
	has(t, out.records[1].get("override_reason")+" "+out.records[1].get("salesperson"), "DENT S9")
	last := len(out.records) - 1
	has(t, out.records[last-2].get("voucher_no"), "V77")
	has(t, string(out.records[last-1].line), "4455")

	for body, want := range map[string]string{
		"<TenderControlTransaction><Deposit><Amount>900</Amount></Deposit></TenderControlTransaction>":           "900",
		"<TenderControlTransaction><TenderPickup><Amount>200</Amount></TenderPickup></TenderControlTransaction>": "PULL, CASH -200",
	} {
		out, err := mapOne(poslog(numbered(1, body)))
		must(t, err)
		has(t, fmt.Sprint(out, " ", out.records[0].number("value")), want)
	}
}

func TestAPostVoidOfAnotherDayGoesIntoThatDay(t *testing.T) {
	l, _ := newLink(t)
	nextDay := strings.NewReplacer("2026-03-02", "2026-03-03", "SALE'S DAY", "2026-03-02").Replace
	ingest(t, l,
		poslog(simple(1), nextDay(simple(1)), nextDay(numbered(2, withStatus("PostVoided", retail("0", linkTo(1, "SALE'S DAY")))))))
	e, err := l.Export(t.Context())
	must(t, err)
	has(t, fmt.Sprint(sound(t, e.Files...)), "1 SALE 1 SALE 2 OTHER PostVoid", " PVOID 2026-03-03")
	has(t, contentOf(t, e.Files[2])[:46], "2026030204241")
}

func TestKeptXMLIsMaskedAndCanBeReadAgain(t *testing.T) {
	l, s := newLink(t)
	card := paidBy(`TenderType="CreditDebit"`, "7",
		"<CreditDebit><PrimaryAccountNumber>4111111111111111</PrimaryAccountNumber></CreditDebit>")
	ingest(t, l, poslog(numbered(1, retail("7", sold("1", "7", "7"), lineOf("<v:Note>4111 1111 1111 1111</v:Note>"), card))))
	s.Expect("select xml ~ '4111', xml ~ '1111<', xml ~ 'Note' from rtlog.original", "f|t|t")

	// As if an earlier release had not understood its lines.
	s.Exec(`update rtlog.transaction set content = (content::jsonb - 'items')::json, digest = 'x', reader = 0`)
	e, err := l.Export(t.Context())
	if err != nil || e.ErrorCount != 1 {
		t.Fatal(e, err)
	}
	_, err = l.Reread(t.Context(), time.Time{})
	must(t, err)
	linktest.ExpectProblems(s)

	s.Exec("update rtlog.original set kept_at = now() - interval '2 days'")
	l.KeepXML = 24 * time.Hour
	e, err = l.Export(t.Context())
	must(t, err)
	has(t, fmt.Sprint(sound(t, e.Files...)), "[1 SALE]")
	s.Expect("select count(*) from rtlog.original", "0")
}
