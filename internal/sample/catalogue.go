package sample

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dimp/dimp/internal/dto"
)

const foodTax, generalTax = 100, 200

var departments = []struct {
	name            string
	taxGroup        int
	dearest         int // in dollars
	kinds, products []string
	sizes           []string
}{
	{
		name: "Produce", taxGroup: foodTax, dearest: 6,
		kinds:    []string{"Organic", "Local", "Ripe", "Loose"},
		products: []string{"apples", "avocados", "carrots", "limes", "tomatoes"},
		sizes:    []string{"1 lb", "2 lb", "5 lb"},
	},
	{
		name: "Pantry", taxGroup: foodTax, dearest: 14,
		kinds:    []string{"Whole grain", "Roasted", "Smoked", "Sweet & salty"},
		products: []string{"almonds", "coffee", "crackers", "granola", "rice"},
		sizes:    []string{"8 oz", "12 oz", "2 lb"},
	},
	{
		name: "Kitchen", taxGroup: generalTax, dearest: 90,
		kinds:    []string{"Cast iron", "Enamel", "Steel", "Stoneware"},
		products: []string{"casserole", "colander", "kettle", "sauté pan", "skillet"},
		sizes:    []string{"small", "medium", "large"},
	},
	{
		name: "Linens", taxGroup: generalTax, dearest: 60,
		kinds:    []string{"Cotton", "Flannel", "Linen", "Wool"},
		products: []string{"blanket", "pillowcase", "sheet", "tablecloth", "throw"},
		sizes:    []string{"blue", "grey", "white"},
	},
}

// product is what the files must agree on about the nth item.
type product struct {
	id, name   string
	department int
	price      int // in cents
}

func (s Store) product(n int) product {
	dice := s.dice(productKind, n)
	department := n % len(departments)
	d := departments[department]
	return product{
		id:         strconv.Itoa(100001 + n),
		name:       fmt.Sprintf("%s %s, %s", pick(dice, d.kinds...), pick(dice, d.products...), pick(dice, d.sizes...)),
		department: department,
		price:      100*(1+dice.IntN(d.dearest)) + pick(dice, 29, 49, 99),
	}
}

func departmentID(department int) dto.Text { return text(strconv.Itoa(10 + department)) }
func groupID(department int) dto.Text      { return text(fmt.Sprintf("3:%04d", 10+department)) }

// barcode is an EAN-13 from the range that is reserved for use inside a company.
func barcode(n int) string {
	digits := fmt.Sprintf("20%010d", n+1)
	// For the check digit, the digits count once and three times in turn.
	sum := 0
	for i, digit := range digits {
		sum += int(digit-'0') * (1 + 2*(i%2))
	}
	return digits + strconv.Itoa((10-sum%10)%10)
}

func (s Store) merchandise(emit emit) {
	for i, d := range departments {
		emit(&dto.Department{
			Change: dto.Add, ID: departmentID(i), TaxGroupID: whole(d.taxGroup), Captions: named(d.name),
			Stores: []dto.StoreDepartment{{
				Change: dto.Add, StoreID: text(s.ID), DefaultEntryCode: text("false"), Enabled: yes, SortIndex: whole(i),
			}},
		})
	}
	emit(&dto.MerchandiseGroup{Change: dto.Add, ID: text("1:0001"), Name: text("Food and home")})
	for i, d := range departments {
		emit(&dto.MerchandiseGroup{Change: dto.Add, ID: groupID(i), Name: text(d.name)})
	}
	emit(&dto.MerchandiseHierarchy{FunctionID: whole(1), Name: text("Merchandise")})
	emit(&dto.MerchandiseLevel{ID: whole(1), Name: text("Division")})
	emit(&dto.MerchandiseLevel{ID: whole(3), ParentID: whole(1), Name: text("Department")})
	emit(&dto.MerchandiseNode{ID: text("1:0001"), LevelID: whole(1)})
	for i := range departments {
		emit(&dto.MerchandiseNode{ID: groupID(i), ParentID: text("1:0001"), LevelID: whole(3)})
	}
}

func (s Store) items(emit emit) {
	emit(&dto.UnitOfMeasure{Code: text("UN"), SortIndex: whole(1), IsDefault: yes, Captions: named("Each")})
	for n := range s.Items {
		p := s.product(n)
		d := departments[p.department]
		emit(&dto.Item{
			Change: dto.Add, ID: text(p.id), Type: text("Stock"), DepartmentID: departmentID(p.department), GroupID: groupID(p.department),
			Cost: cents(p.price * 6 / 10), UnitCode: text("UN"), TaxGroupID: whole(d.taxGroup), AuthorizedForSale: yes,
			Captions: []dto.Caption{{Locale: text("en"), Name: text(p.name), Description: text(d.name + ": " + p.name)}},
			Stores: []dto.StoreItem{{
				StoreID: text(s.ID), OpeningPrice: dto.Money{Amount: cents(p.price), Currency: text("USD")},
				Barcodes: []dto.Barcode{{Code: text(barcode(n)), Returnable: dto.Of(d.taxGroup != foodTax)}},
			}},
		})
	}
}

// pricing gives some items a price change, a promotion, a deal or a clearance.
func (s Store) pricing(emit emit) {
	key := func(id int) dto.EventKey { return dto.EventKey{ID: whole(id), StoreID: text(s.ID)} }
	event := func(kind string, n, percent int, starts dto.Time) *dto.PriceEvent {
		p := s.product(n)
		return &dto.PriceEvent{
			Change: dto.Add, Kind: text(kind), EventKey: key(5000 + n), StartsAt: starts,
			Items: []dto.PricedItem{{ItemID: text(p.id), Price: dto.Money{Amount: cents(p.price * percent / 100)}}},
		}
	}
	for n := 0; n < s.Items; n += 10 {
		emit(event(dto.PriceChange, n, 110, day(2026, time.February, 1+n%28)))
	}
	for n := 1; n < s.Items; n += 25 {
		e := event(dto.Promotion, n, 80, day(2026, time.March, 1))
		e.PromotionType, e.Discount.Percent, e.Captions = text("PercentOff"), cents(20_00), named("20% off")
		if n%2 == 0 {
			e.PricingGroupID = whole(tradeGroup)
		}
		emit(e)
	}
	for n := 2; n+1 < s.Items; n += 100 {
		emit(&dto.DiscountRule{
			Change: dto.Add, EventKey: key(5000 + n), StartsAt: day(2026, time.January, 1), Type: text("BuyNofXgetYatZ%off"),
			Captions: named("Buy one, get another at half price"), Discount: dto.Discount{Percent: cents(50_00)},
			Sources: []dto.RuleSource{{ID: text(s.product(n).id), Quantity: whole(1)}},
			Targets: []dto.RuleTarget{{ID: text(s.product(n + 1).id)}},
		})
	}
	for n := 7; n < s.Items; n += 50 {
		emit(event(dto.Clearance, n, 50, day(2026, time.April, 1)))
	}
	for n := 7; n < s.Items; n += 100 {
		emit(event(dto.ClearanceReset, n, 100, day(2026, time.May, 1)))
	}
}

func (s Store) scanSheet(emit emit) {
	emit(&dto.ScanSheetComponent{
		Change: dto.Add, ID: whole(1), Type: text("Category"), CategoryID: text("produce"), Order: whole(1),
		Faces: []dto.ButtonFace{{Locale: text("en"), Name: text("Produce"), Image: []dto.Image{{FileName: text(imageName)}}}},
	})
	const buttons = 12
	for i := 0; i < buttons && i*len(departments) < s.Items; i++ {
		emit(&dto.ScanSheetComponent{
			Change: dto.Add, ID: whole(2 + i), Type: text("Item"), Order: whole(1 + i),
			ItemID: text(s.product(i * len(departments)).id), ParentCategoryID: text("produce"),
		})
	}
}
