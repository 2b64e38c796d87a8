package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/manifests"
)

// feed is a bundle of one file. The same values give the same bytes.
type feed struct {
	typ, method string
	records     int
	// The share of records whose price or address has changed, that are bad, and
	// that have been replaced by new ones.
	changed, bad, replaced float64
}

const fill, delta = "KillAndFill", "DeltaIncremental"

var vocabulary = strings.Fields("smoked ripe loose dark roast linen wool enamel kettle skillet almond pâté crêpe soft twin salt&amp;pepper jumbo classic")

func phrase(dice *rand.Rand, length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = vocabulary[dice.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}

func itemID(n int) int { return 200_000_000 + 3*n }

func (f feed) write(path string) error {
	return files.Write(path, func(to io.Writer) error {
		bundle, err := manifests.NewWriter(to, "04241", "1", []manifests.File{{Name: f.typ + ".xml"}})
		if err != nil {
			return err
		}
		entry, err := bundle.Create(f.typ + ".xml")
		if err != nil {
			return err
		}
		xml, dice := bufio.NewWriter(entry), rand.New(rand.NewPCG(1, 1))
		fmt.Fprintf(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%sImport FillType=%q>\n", f.typ, f.method)
		for n := range f.records {
			cents, id := 99+n*7919%15_000, itemID(n)
			if dice.Float64() < f.changed {
				cents += 50
			}
			price := fmt.Sprintf("%d.%02d", cents/100, cents%100)
			if dice.Float64() < f.bad {
				price = strings.Replace(price, ".", ",", 1)
			}
			if dice.Float64() < f.replaced {
				id++
			}
			f.record(xml, dice, id, cents, price)
		}
		fmt.Fprintf(xml, "</%sImport>\n", f.typ)
		if err := xml.Flush(); err != nil {
			return err
		}
		return bundle.Close()
	})
}

// An item is about 900 bytes and five rows.
const item = `  <Item ChangeType="%[1]s" ID="%[2]d" Type="Stock" POSDepartmentID="%[3]d" ItemCost="%[4]d.%02[5]d" UOMCode="EA" Size="L" Color="GRN" TaxGroup="200" Taxable="true" Discountable="true" DamageDiscountable="true" RegistryEligible="false" AuthorizedForSale="true" SerializedItem="false" SizeRequired="false">
    <ShortName>%[6]s</ShortName>
    <LongDescription>%[7]s</LongDescription>
    <MerchandiseHierarchy>5:%04[3]d%08[8]d</MerchandiseHierarchy>
    <RetailStoreItem ChangeType="%[1]s" AgeRestrictionId="0" VatCode="">
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice CurrencyCode="USD">%[9]s</RegularPrice>
      <POSIdentity ChangeType="%[1]s" POSItemID="%[2]d" Returnable="true"/>
      <POSIdentity ChangeType="%[1]s" POSItemID="%013[10]d" Returnable="true"/>
    </RetailStoreItem>
  </Item>
`

const priceChange = `  <PriceChange ChangeType="%s" ID="%d" StartDate="2026-01-05">
    <Description>%s</Description>
    <Item ID="%[2]d"><Price CurrencyCode="USD">%[4]s</Price></Item>
    <StoreID>04241</StoreID>
  </PriceChange>
`

const customer = `  <Customer ChangeType="%s" ID="%d" FirstName="Customer" LastName="No. %[2]d" Status="Active" ContactByMail="true" ContactByEmail="false" PreferredLanguage="en">
    <Address Type="Home" Address1="%d Example Road" City="%s" State="IL" PostalCode="%05[3]d" Country="US"/>
    <Telephone Type="Home" Number="555-0100"/>
    <Email Type="Home" Address="%[2]d@example.com"/>
  </Customer>
`

func (f feed) record(xml io.Writer, dice *rand.Rand, id, cents int, price string) {
	change := "ADD"
	if f.method != fill {
		change = map[bool]string{true: "UPS", false: "UPD"}[f.typ == "Item"]
	}
	switch f.typ {
	case "Item":
		fmt.Fprintf(xml, item, change, id, 1+dice.IntN(90), cents/200, cents/2%100, phrase(dice, 3), phrase(dice, 8), dice.IntN(2000), price, dice.Int64N(1e13))
	case "Pricing":
		fmt.Fprintf(xml, priceChange, change, id, phrase(dice, 2), price)
	default:
		fmt.Fprintf(xml, customer, change, id, cents, phrase(dice, 1))
	}
}
