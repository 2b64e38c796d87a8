package rfid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

const shirt = pureURI + "2000000.003101."

// countOn counts some shirts in store 77, on an evening of May.
func (s store) countOn(status string, day int, serials ...int) {
	s.t.Helper()
	rows := ""
	for _, serial := range serials {
		rows += fmt.Sprintf("REPLACE,%s%d,3101,77,1,,2024-05-%02d 22:00\n", shirt, serial, day)
	}
	s.count(status, "", rows)
}

func newShop(t *testing.T) store {
	s := newStore(t)
	sales := linktest.WithDefaults(&rtlog.Link{})
	must(t, sales.SetUp(s.link.Env))
	s.link.HearSales(sales)
	return s
}

// ring takes in a transaction of a morning in May.
func (s store) ring(day, number int, content string) {
	s.t.Helper()
	text := fmt.Sprintf(`<POSLog><Transaction><RetailStoreID>77</RetailStoreID><WorkstationID>1</WorkstationID>
		<SequenceNumber>%d</SequenceNumber><BusinessDayDate>2024-05-%02d</BusinessDayDate>
		<EndDateTime>2024-05-%02[2]dT10:00:00</EndDateTime><OperatorID>1</OperatorID><CurrencyCode>USD</CurrencyCode>
		%s</Transaction></POSLog>`, number, day, content)
	var result rtlog.Ingested
	err := s.link.Sales.Ingest(s.t.Context(), "till.xml", strings.NewReader(text), &result)
	if err != nil || result.Stored != 1 {
		s.t.Fatal(result, err)
	}
}

func saleOf(serial string) string {
	return `<RetailTransaction><LineItem><Sale><ItemID>3101</ItemID><ExtendedAmount>9</ExtendedAmount><Quantity>1</Quantity>
		<SerialNumber>` + serial + `</SerialNumber></Sale></LineItem>
		<LineItem><Tender TenderType="Cash"><Amount>9</Amount></Tender></LineItem></RetailTransaction>`
}

const presentAndAdjusted = "select count(*), (select sum(quantity) from rfid.adjustment) from rfid.tag where present"

func TestASoldTagIsNoLossInAnyOrder(t *testing.T) {
	for order, want := range map[string]string{"asb": "2|3", "abs": "2|3", "sab": "2|3", "bsa": "2|2", "sba": "2|2"} {
		t.Run(order, func(t *testing.T) {
			s := newShop(t)
			for _, step := range order {
				switch {
				case step == 's':
					s.ring(2, 1, saleOf(shirt+"3"))
				case step == 'b':
					s.countOn(bdi.Processed, 2, 1, 2)
				case strings.HasSuffix(order, "a"):
					s.countOn(bdi.Discarded, 1, 1, 2, 3)
				default:
					s.countOn(bdi.Processed, 1, 1, 2, 3)
				}
			}
			s.Expect(presentAndAdjusted, want)
		})
	}
}

func TestATagComesBackWithItsReturnOrPostVoid(t *testing.T) {
	s := newShop(t)
	s.countOn(bdi.Processed, 1, 1, 2, 3)
	s.ring(2, 1, saleOf(shirt+"1"))
	s.ring(2, 2, saleOf(shirt+"2"))
	s.Expect(presentAndAdjusted, "1|3")
	s.ring(3, 3, strings.NewReplacer("Sale>", "Return>", `"Cash"`, `"Cash" TypeCode="Refund"`).Replace(saleOf(shirt+"1")))
	s.ring(3, 4, `<RetailTransaction TransactionStatus="PostVoided"><TransactionLink ReasonCode="PostVoid">
		<SequenceNumber>2</SequenceNumber><BusinessDayDate>2024-05-02</BusinessDayDate></TransactionLink></RetailTransaction>`)
	s.Expect(presentAndAdjusted, "3|3")
}

func TestUnitsSoldStandBesideAnAdjustment(t *testing.T) {
	s := newShop(t)
	s.countOn(bdi.Processed, 1, 1, 2, 3, 4)
	s.countOn(bdi.Processed, 3, 1)
	for number, step := range []struct {
		day  int
		sold string
	}{{1, "0"}, {2, "1"}, {3, "2"}, {4, "2"}} {
		s.ring(step.day, number+1, saleOf(""))
		all, err := s.link.Adjustments(t.Context(), 0, 0, 10, 0)
		must(t, err)
		if all[0].Sold != "" || all[1].Quantity != -3 || all[1].Sold != step.sold {
			t.Errorf("after the sale of day %d: %+v", step.day, all)
		}
	}
}

func TestAHandfulOfTags(t *testing.T) {
	s := newShop(t)
	s.countOn(bdi.Processed, 1, 1, 2)
	reads := []Read{
		{EPC: shirt + "7", ItemID: "３１０１", LocationID: 77},
		{EPC: shirt + "8", ItemID: "3101", LocationID: 77},
		{EPC: shirt + "1", ItemID: "3101", LocationID: 77, Action: "DELETE", EventDate: "soon"},
	}
	_, err := s.link.TakeReads(t.Context(), reads)
	has(t, fmt.Sprint(err), `tag 3: the event_date is "soon"`)
	reads[2].EventDate = ""
	for _, want := range []int{1, 0} {
		changes, err := s.link.TakeReads(t.Context(), reads)
		if err != nil || len(changes) != want {
			t.Fatal(changes, err)
		}
	}
	s.Expect(presentAndAdjusted, "3|3")
	s.Expect("select count(*) from bdi.data_set", "1")
}

func TestOneTagInAnySpelling(t *testing.T) {
	const long = "36347A1200030760C262C8000000000000000000000000000000"
	for want, spellings := range map[string][]string{
		shirt + "5":                {"30347A120003074000000005", "300030347A120003074000000005", "3034 7a12 0003 0740 0000 0005"},
		shirt + "AB12":             {long, long[:50], "6800" + long, strings.ToLower(long), tagURI198 + "1.2000000.003101.AB12"},
		shirt + "a%2Fb":            {shirt + "a%2fb", shirt + "a/b"},
		"E28011606000020A1B2C3D4E": {"e2-80-11-60-60-00-02-0a-1b-2c-3d-4e", "3000E28011606000020A1B2C3D4E"},
	} {
		for _, spelling := range append(spellings, want) {
			epc, gtin := spell(spelling)
			if epc != want || (gtin == "02000000031019") != strings.HasPrefix(want, shirt) {
				t.Errorf("%s is %s and %q, want %s", spelling, epc, gtin, want)
			}
		}
	}
	s := newStore(t)
	s.Exec(`insert into rfid.tag (epc, item_id, location_id, location_type, present, set_id) values ('` + long + `', 'A', 1, 1, true, 0);
		insert into rfid.old_spelling select epc from rfid.tag`)
	s.count(bdi.Processed, "", "REPLACE,"+long+",A,1,1\n")
	s.Expect("select epc, gtin, present from rfid.tag", shirt+"AB12|02000000031019|t")
}
