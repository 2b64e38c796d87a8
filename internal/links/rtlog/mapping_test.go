package rtlog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/xsd"
)

func poslog(transactions ...string) string {
	return `<POSLog xmlns="http://www.nrf-arts.org/IXRetail/namespace/" xmlns:v="urn:vendor">` + "\n" +
		strings.Join(transactions, "\n") + "</POSLog>"
}

func numbered(number int, body string) string {
	return fmt.Sprintf(`<Transaction><RetailStoreID>4241</RetailStoreID><WorkstationID>1</WorkstationID>`+
		`<SequenceNumber>%d</SequenceNumber><BusinessDayDate>2026-03-02</BusinessDayDate>`+
		`<EndDateTime>2026-03-02T09:15:00</EndDateTime>%s</Transaction>`, number, body)
}

func retail(grand string, lines ...string) string {
	return `<RetailTransaction>` + strings.Join(lines, "") +
		`<Total TotalType="TransactionGrandAmount">` + grand + `</Total></RetailTransaction>`
}

func sold(quantity, price, extended string, more ...string) string {
	return fmt.Sprintf(`<LineItem><Sale><ItemID>A</ItemID><RegularSalesUnitPrice>%s</RegularSalesUnitPrice>`+
		`<ExtendedAmount>%s</ExtendedAmount><Quantity>%s</Quantity>%s</Sale></LineItem>`,
		price, extended, quantity, strings.Join(more, ""))
}

func voided(line string) string {
	return strings.Replace(line, "<LineItem>", `<LineItem VoidFlag="true">`, 1)
}
func lineOf(xml string) string { return "<LineItem>" + xml + "</LineItem>" }
func cash(sum string) string   { return paidBy(`TenderType="Cash"`, sum, "") }
func levied(sum string) string { return "<Tax><Amount>" + sum + "</Amount></Tax>" }

func paidBy(attributes, sum, more string) string {
	return lineOf("<Tender " + attributes + "><Amount>" + sum + "</Amount>" + more + "</Tender>")
}

func off(sum string) string {
	return `<RetailPriceModifier><Amount Action="Subtract">` + sum + `</Amount></RetailPriceModifier>`
}

// mapOne maps a POSLog's only transaction.
func mapOne(document string) (out *mapped, err error) {
	broken := xsd.EachChild(strings.NewReader(document), "POSLog", maxTransactionBytes, func(e *xsd.Element) bool {
		if t, fault := readTransaction(e); fault != nil {
			err = fault
		} else {
			out, err = mapping{defaultCodes, narrowLayout, time.UTC}.apply(t, false)
		}
		return true
	})
	if broken != nil {
		return nil, broken
	}
	return out, err
}

func (out *mapped) String() string {
	var parts []string
	for _, r := range out.records {
		switch r.name {
		case "THEAD":
			parts = append(parts, r.get("tran_type"))
		case "TITEM":
			parts = append(parts, fmt.Sprintf("%s %sx%s", r.get("item_status"), r.number("qty"), r.number("unit_retail")))
		case "IDISC":
			parts = append(parts, fmt.Sprintf("off %sx%s", r.number("qty"), r.number("unit_discount")))
		case "TTEND":
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.get("tender_group"), r.number("amount"), r.get("cc_no"))))
		case "IGTAX", "TTAX", "TPYMT":
			parts = append(parts, fmt.Sprintf("%s %s", r.name, r.number("amount")))
		}
	}
	return strings.Join(parts, ", ")
}

func TestWidths(t *testing.T) {
	for typ, want := range map[string]int{"FHEAD": 84, "THEAD": 473, "TCUST": 950, "CATT": 27, "TITEM": 699, "IDISC": 245,
		"IGTAX": 193, "TTAX": 162, "TPYMT": 36, "TTEND": 427, "TTAIL": 25, "FTAIL": 25} {
		if wide := want + map[string]int{"IDISC": 24, "TTEND": 24}[typ]; narrowLayout[typ].width != want || wideLayout[typ].width != wide {
			t.Errorf("%s is %d and %d bytes, want %d and %d", typ, narrowLayout[typ].width, wideLayout[typ].width, want, wide)
		}
	}
}

func TestTheTillsHabits(t *testing.T) {
	reward := lineOf(`<LoyaltyReward><PromotionID>7</PromotionID><v:ExtendedRewardAmount>-1.00</v:ExtendedRewardAmount></LoyaltyReward>`)
	taxTotal := `<Total TotalType="TransactionTaxAmount">1.60</Total>`
	for _, c := range [][3]string{
		{
			"tax added",
			retail("10.80", sold("2", "5", "10"), lineOf(levied("0.80")), cash("10.80")),
			"SALE, S 2x5, TTAX 0.8, CASH 10.8",
		},
		{
			"tax included, in the total only",
			retail("10.000", sold("1", "4", "4"), sold("1", "6", "6"), cash("10.000"), taxTotal),
			"SALE, S 1x4, IGTAX 0.64, S 1x6, IGTAX 0.96, CASH 10",
		},
		{
			"tax included, by item and summed",
			retail("12", sold("1", "12", "12", levied("2")), lineOf(levied("2")), paidBy(`TenderType="DKT:CreditCard"`, "12", "")),
			"SALE, S 1x12, IGTAX 2, CCARD 12",
		},
		{
			"change on a line, and nested",
			retail("7", sold("1", "7", "7"), cash("10"),
				paidBy(`TenderType="Cash"`, "-3", "<TenderChange><Amount>3</Amount></TenderChange>")),
			"SALE, S 1x7, CASH 10, CASH -3",
		},
		{
			"change that is positive",
			retail("7", sold("1", "7", "7"), cash("10"),
				lineOf("<TenderChange><TenderChange><Amount>3.000</Amount></TenderChange></TenderChange>")),
			"SALE, S 1x7, CASH 10, CASH -3",
		},
		{
			"a void that is a second line",
			retail("2", sold("1", "2", "2"), sold("1", "7", "7"), voided(sold("-1", "7", "-7")), cash("2")),
			"SALE, S 1x2, S 1x7, V -1x7, CASH 2",
		},
		{
			"a void that is a mark",
			retail("2", sold("1", "2", "2"), voided(sold("1", "7", "7")), cash("2")),
			"SALE, S 1x2, S 1x7, V -1x7, CASH 2",
		},
		{"a negative item", retail("6", sold("1", "7", "7"), sold("1", "1", "-1"), cash("6")), "SALE, S 1x7, R -1x1, CASH 6"},
		{
			"a return by quantity",
			retail("10", sold("-1", "10", "10"), paidBy(`TenderType="Cash" TypeCode="Refund"`, "10", ""), taxTotal),
			"RETURN, R -1x10, IGTAX -1.6, CASH -10",
		},
		{
			"a Return line",
			retail("-5.40", strings.ReplaceAll(sold("1", "5", "5"), "Sale>", "Return>"), lineOf(levied("-0.40")), cash("-5.40")),
			"RETURN, R -1x5, TTAX -0.4, CASH -5.4",
		},
		{"weighed", retail("2.49", sold("1.25", "1.99", "2.49"), cash("2.49")), "SALE, S 1.25x1.99, CASH 2.49"},
		{"three for 1.00", retail("1", sold("3", "1", "1"), cash("1")), "SALE, S 2x0.3333, S 1x0.3334, CASH 1"},
		{
			"1.00 off three",
			retail("5", sold("3", "2", "5", off("1")), cash("5")),
			"SALE, S 3x2, off 3x0.3333, off 1x0.0001, CASH 5",
		},
		{"an amount before its discount", retail("5", sold("1", "6", "6", off("1")), cash("5")), "SALE, S 1x6, off 1x1, CASH 5"},
		{
			"a reward that is counted twice",
			retail("9.50", sold("1", "4", "4"), sold("1", "6", "6"), reward, reward, lineOf(levied("0.50")), cash("9.50")),
			"SALE, S 1x4, off 1x0.4, S 1x6, off 1x0.6, TTAX 0.5, CASH 9.5",
		},
		{
			"a card",
			retail("1", sold("1", "1", "1"),
				paidBy(`TenderType="CreditDebit"`, "1",
					"<CreditDebit><PrimaryAccountNumber>4111 1111 1111 1111</PrimaryAccountNumber></CreditDebit>")),
			"SALE, S 1x1, CCARD 1 ************1111",
		},
		{"no sale", "<ControlTransaction><NoSale/></ControlTransaction>", "NOSALE"},
		{"signing on", "<ControlTransaction><OperatorSignOn/></ControlTransaction>", "OTHER"},
		{
			"paid out",
			"<TenderControlTransaction><PaidOut><Amount>5</Amount></PaidOut></TenderControlTransaction>",
			"PAIDOU, CASH -5",
		},

		{"a cent short", retail("7", sold("1", "7", "7"), cash("6.99")), "6.99"},
		{"a line is missing", retail("9", sold("1", "7", "7"), cash("9")), "its lines come to 7.00"},
		{"more off than was rewarded", retail("2", sold("1", "7", "7"), reward, cash("2")), "does not balance"},
		{"an unknown tender", retail("7", sold("1", "7", "7"), paidBy(`TenderType="Beads"`, "7", "")), "tender.Beads="},
		{"a decimal comma", retail("7", sold("1", "7", "7,00"), cash("7")), `ExtendedAmount is "7,00"`},
		{
			"an ID that is too long",
			retail("7", strings.Replace(sold("1", "7", "7"), ">A<", ">"+strings.Repeat("A", 26)+"<", 1), cash("7")),
			"longer than 25",
		},
	} {
		out, err := mapOne(poslog(numbered(1, c[1])))
		if err == nil && out.String() != c[2] || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, %v; want %s", c[0], out, err, c[2])
		}
	}
}

func TestVersion6NamesTheStoreAndTheDayItsOwnWay(t *testing.T) {
	var got string
	const document = `<POSLog xmlns="http://www.nrf-arts.org/IXRetail/v6.0.0/poslog"><Transaction>
		<BusinessUnit><UnitID TypeCode="Country">FR</UnitID></BusinessUnit>
		<BusinessUnit><UnitID TypeCode="RetailStore">7-12</UnitID></BusinessUnit>
		<WorkstationID>3</WorkstationID><SequenceNumber>0009</SequenceNumber>
		<POSLogDateTime TypeCode="Message">2026-03-04T01:00:00Z</POSLogDateTime>
		<POSLogDateTime TypeCode="Transaction">2026-03-02T23:50:00.25+01:00</POSLogDateTime></Transaction></POSLog>`
	must(t, xsd.EachChild(strings.NewReader(document), "POSLog", 1000, func(e *xsd.Element) bool {
		read, fault := readTransaction(e)
		got = fmt.Sprint(read, fault == nil)
		return true
	}))
	has(t, got, "store 7-12, day 2026-03-02, register 3, transaction 9 true")
}

func TestAnyBasketBalancesToTheCent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		var total amount
		for range rapid.IntRange(1, 30).Draw(t, "lines") {
			quantity := decimal.New(rapid.Int64Range(1, 40).Draw(t, "quantity"), 0)
			if rapid.Bool().Draw(t, "weighed") {
				quantity = decimal.New(rapid.Int64Range(1, 30_000).Draw(t, "grams"), -3)
			}
			price := decimal.New(rapid.Int64Range(1, 9999).Draw(t, "price"), -2)
			extended, more := price.Mul(quantity).Round(2), ""
			cut := decimal.New(rapid.Int64Range(0, extended.Shift(2).IntPart()).Draw(t, "cut"), -2)
			switch rapid.IntRange(0, 2).Draw(t, "kind") {
			case 1:
				extended, more = extended.Sub(cut), off(cut.String())
			case 2: // a multi-buy, which the till does not explain
				extended = extended.Sub(cut)
			}
			lines, total = append(lines, sold(quantity.String(), price.String(), extended.String(), more)), total.Add(extended)
		}
		cut := decimal.New(rapid.Int64Range(0, total.Shift(2).IntPart()/2).Draw(t, "basket's cut"), -2)
		tax := decimal.New(rapid.Int64Range(0, 999).Draw(t, "tax"), -2)
		total = total.Sub(cut).Add(tax)
		lines = append(lines, lineOf("<Discount><Amount>"+cut.String()+"</Amount></Discount>"))
		lines = append(lines, lineOf(levied(tax.String())), cash(total.String()))
		out, err := mapOne(poslog(numbered(1, retail(total.String(), lines...))))
		if err != nil {
			t.Fatal(err)
		}
		due := sum(out.records, func(r record) amount {
			switch r.name {
			case "TITEM":
				return r.number("qty").Mul(r.number("unit_retail"))
			case "IDISC":
				return r.number("qty").Mul(r.number("unit_discount")).Neg()
			case "TTAX":
				return r.number("amount")
			}
			return amount{}
		})
		if !due.Round(2).Equal(total) {
			t.Fatalf("the records come to %s, and the till took %s: %s", due, total, out)
		}
	})
}
