package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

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

var vocabulary = strings.Fields("smoked ripe loose dark roast linen wool enamel kettle skillet " +
	"almond pâté crêpe soft twin salt&amp;pepper jumbo classic")

func phrase(dice *rand.Rand, length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = vocabulary[dice.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}

// itemID leaves gaps between IDs, for the items that replace others.
func itemID(n int) int { return 200_000_000 + 3*n }

// writeBundle writes the feed as a zip archive.
func (f feed) writeBundle(to io.Writer) error {
	name := f.typ + ".xml"
	bundle, err := manifests.NewWriter(to, "04241", "1", []manifests.File{{Name: name}})
	if err != nil {
		return err
	}
	entry, err := bundle.Create(name)
	if err != nil {
		return err
	}
	if err := f.writeXML(entry); err != nil {
		return err
	}
	return bundle.Close()
}

func (f feed) writeXML(to io.Writer) error {
	xml := bufio.NewWriter(to)
	dice := rand.New(rand.NewPCG(1, 1))
	fmt.Fprintf(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%sImport FillType=%q>\n", f.typ, f.method)
	for n := range f.records {
		cents := 99 + n*7919%15_000 // a prime step scatters the prices
		if dice.Float64() < f.changed {
			cents += 50
		}
		price := fmt.Sprintf("%d.%02d", cents/100, cents%100)
		if dice.Float64() < f.bad {
			price = strings.Replace(price, ".", ",", 1)
		}
		id := itemID(n)
		if dice.Float64() < f.replaced {
			id++
		}
		f.writeRecord(xml, dice, id, cents, price)
	}
	fmt.Fprintf(xml, "</%sImport>\n", f.typ)
	return xml.Flush()
}

// An item is about 900 bytes and five rows.
const itemXML = `  <Item ChangeType="%[1]s" ID="%[2]d" Type="Stock" POSDepartmentID="%[3]d" ItemCost="%[4]d.%02[5]d"` +
	` UOMCode="EA" Size="L" Color="GRN" TaxGroup="200" Taxable="true" Discountable="true"` +
	` DamageDiscountable="true" RegistryEligible="false" AuthorizedForSale="true"` +
	` SerializedItem="false" SizeRequired="false">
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

const priceChangeXML = `  <PriceChange ChangeType="%s" ID="%d" StartDate="2026-01-05">
    <Description>%s</Description>
    <Item ID="%[2]d"><Price CurrencyCode="USD">%[4]s</Price></Item>
    <StoreID>04241</StoreID>
  </PriceChange>
`

const customerXML = `  <Customer ChangeType="%s" ID="%d" FirstName="Customer" LastName="No. %[2]d" Status="Active"` +
	` ContactByMail="true" ContactByEmail="false" PreferredLanguage="en">
    <Address Type="Home" Address1="%d Example Road" City="%s" State="IL" PostalCode="%05[3]d" Country="US"/>
    <Telephone Type="Home" Number="555-0100"/>
    <Email Type="Home" Address="%[2]d@example.com"/>
  </Customer>
`

func (f feed) changeType() string {
	switch {
	case f.method != delta:
		return "ADD"
	case f.typ == "Item":
		return "UPS"
	default:
		return "UPD"
	}
}

func (f feed) writeRecord(xml io.Writer, dice *rand.Rand, id, cents int, price string) {
	change := f.changeType()
	switch f.typ {
	case "Item":
		department := 1 + dice.IntN(90)
		cost := cents / 2
		name := phrase(dice, 3)
		description := phrase(dice, 8)
		group := dice.IntN(2000)
		barcode := dice.Int64N(1e13)
		fmt.Fprintf(xml, itemXML, change, id, department, cost/100, cost%100, name, description, group, price, barcode)
	case "Pricing":
		fmt.Fprintf(xml, priceChangeXML, change, id, phrase(dice, 2), price)
	default:
		// A customer has no price, so it is the address that changes with cents.
		fmt.Fprintf(xml, customerXML, change, id, cents, phrase(dice, 1))
	}
}
