package sample

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
)

const (
	geoCode    = "TX78701"
	tradeGroup = 7
)

func address(number int) dto.Address {
	return dto.Address{
		Line1: text(fmt.Sprintf("%d Example Road", number)), City: text("Austin"), State: text("TX"),
		PostalCode: text("78701"), Country: text("US"),
	}
}

func tax(emit emit) {
	a := address(1)
	emit(&dto.GeoCode{Code: text(geoCode), Name: a.City})
	emit(&dto.GeoPostalCode{GeoCode: text(geoCode), PostalCode: a.PostalCode})
	emit(&dto.TaxAuthority{
		ID: whole(1), Name: text("State and city sales tax"), RoundingCode: whole(4), RoundingDigits: whole(2),
		AddressLine: a.Line1, City: a.City, State: a.State, PostalCode: a.PostalCode, CountryCode: a.Country,
		GeoCodes: []dto.Text{text(geoCode)}, JurisdictionTypeCode: text("STATE"),
	})
	groups := []struct {
		id, rate int
		name     string
	}{{foodTax, 0, "Food"}, {generalTax, 8_25, "General goods"}}
	for _, g := range groups {
		emit(&dto.TaxGroup{ID: whole(g.id), Name: text(g.name), Description: text(g.name)})
	}
	for _, g := range groups {
		emit(&dto.TaxRule{
			AuthorityID: whole(1), GroupID: text(fmt.Sprint(g.id)), TypeID: whole(1), Holiday: no, Inclusive: no,
			Name: text(g.name), Description: text("Sales tax on " + g.name), RateUsage: text("PercentageOrAmount"),
			Rates: []dto.TaxRate{{Type: text("Percentage"), Percent: cents(g.rate)}},
		})
	}
}

func currencies(emit emit) {
	emit(&dto.Currency{
		Change: dto.Add, ISOCode: text("USD"), CountryCode: text("US"), Name: text("US dollar"), IsBase: yes, Priority: whole(0),
	})
	emit(&dto.Currency{Change: dto.Add, ISOCode: text("MXN"), CountryCode: text("MX"), Name: text("Mexican peso"), Priority: whole(1)})
	emit(&dto.ExchangeRate{
		Change: dto.Add, ISOCode: text("MXN"), EffectiveOn: day(2026, time.January, 1), ExpiresOn: day(2036, time.January, 1),
		BuyRate: dto.Of(decimal.New(181250, -4)), SellRate: dto.Of(decimal.New(186500, -4)),
	})
}

func (s Store) stores(emit emit) {
	emit(&dto.Region{Change: dto.Add, ID: text("1"), Name: text("South")})
	emit(&dto.District{Change: dto.Add, ID: text("11"), RegionID: text("1"), Name: text("Central Texas")})
	emit(&dto.RetailStore{
		Change: dto.Add, ID: text(s.ID), Name: text("Downtown"), DistrictID: text("11"), RegionID: text("1"), GeoCode: text(geoCode),
		AddressID: whole(1), AddressType: text("Work"), Address: address(100),
	})
	emit(&dto.StoreHierarchy{FunctionID: whole(1), Name: text("Operations")})
	emit(&dto.StoreLevel{ID: whole(1), Name: text("Region")})
	emit(&dto.StoreLevel{ID: whole(2), ParentID: whole(1), Name: text("District")})
	emit(&dto.StoreNode{ID: whole(1), LevelID: whole(1), Name: text("South")})
	emit(&dto.StoreNode{ID: whole(11), ParentID: whole(1), LevelID: whole(2), Name: text("Central Texas"), Stores: []dto.Text{text(s.ID)}})
}

// employees are numbered instead of named, and have no passwords.
func (s Store) employees(emit emit) {
	for n := range 12 {
		role := "Cashier"
		if n == 0 {
			role = "Manager"
		}
		emit(&dto.Employee{
			Change: dto.Add, ID: text(fmt.Sprint(20001 + n)), FullName: text(fmt.Sprintf("%s %d", role, n+1)), Role: text(role),
			Active: yes, Temporary: no, Stores: []dto.Text{text(s.ID)},
		})
	}
}

func (s Store) customers(emit emit) {
	emit(&dto.CustomerGroup{Change: dto.Add, ID: whole(1), Captions: named("Loyalty club")})
	emit(&dto.PricingGroup{Change: dto.Add, ID: whole(tradeGroup), Captions: named("Trade")})
	for n := range s.Items/5 + 1 {
		dice := s.dice(customerKind, n)
		c := &dto.Customer{
			Change: dto.Add, ID: text(fmt.Sprintf("C%07d", n+1)), FirstName: text("Customer"), LastName: text(fmt.Sprint(n + 1)),
			Status: text("Active"), ReceiptPreference: text(pick(dice, "PRINT", "EMAIL", "BOTH")),
			Addresses:   []dto.CustomerAddress{{Type: text("Home"), Address: address(1 + dice.IntN(9999))}},
			Emails:      []dto.Email{{Type: text("Home"), Address: text(fmt.Sprintf("customer%d@example.com", n+1))}},
			Memberships: []dto.Membership{{GroupID: whole(1)}},
		}
		if dice.IntN(10) == 0 {
			c.PricingGroupID = whole(tradeGroup)
		}
		emit(c)
	}
}
