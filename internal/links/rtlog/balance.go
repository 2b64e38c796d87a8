package rtlog

import (
	"errors"
	"fmt"
	"slices"
)

// recordSums is what a transaction's records come to.
type recordSums struct {
	items     []amount // each TITEM, less its IDISCs
	itemTax   amount   // IGTAX
	additions amount   // TTAX, TPYMT and the rounding in THEAD
	tendered  amount   // TTEND
	hasTTAX   bool
}

// checkBalance checks that the tenders of a sale, a return or an exchange pay for
// it. The records start with THEAD.
func checkBalance(records []record, codes Codes) error {
	switch records[0].get("tran_type") {
	case "SALE", "RETURN", "EEXCH":
	default:
		return nil
	}
	sums := sumRecords(withoutUnpaid(records, codes))
	if sums.hasTTAX && !sums.itemTax.IsZero() {
		return errors.New("it has both TTAX and IGTAX")
	}

	// The records do not say whether the till rounded each item or only the sum,
	// nor whether IGTAX is already in the prices. Any reading that balances will do.
	isPaid := func(due amount) bool {
		return equalToTheCent(due, sums.tendered) || equalToTheCent(due.Add(sums.itemTax), sums.tendered)
	}
	exact := sums.additions.Add(sum(sums.items, func(net amount) amount { return net }))
	if isPaid(exact) {
		return nil
	}
	roundedItems := sum(sums.items, func(net amount) amount { return round(net, centPlaces) })
	if isPaid(sums.additions.Add(roundedItems)) {
		return nil
	}
	return fmt.Errorf("it does not balance: its lines, tax and deposits come to %s, and its tenders to %s",
		exact.StringFixed(centPlaces), sums.tendered.StringFixed(centPlaces))
}

// withoutUnpaid leaves out the items that are only ordered, with their discounts.
func withoutUnpaid(records []record, codes Codes) []record {
	order, layaway := codes.lookup("line", statusOrder), codes.lookup("line", statusLayaway)
	isUnpaid := false
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool {
		if r.name == "TITEM" {
			status := r.get("item_status")
			isUnpaid = status == order || status == layaway
		}
		return isUnpaid && (r.name == "TITEM" || r.name == "IDISC")
	})
}

func sumRecords(records []record) recordSums {
	sums := recordSums{additions: records[0].number("rounded_off_amt")}
	for _, r := range records[1:] {
		switch r.name {
		case "TITEM":
			sums.items = append(sums.items, r.number("qty").Mul(r.number("unit_retail")))
		case "IDISC":
			last := len(sums.items) - 1
			if last >= 0 {
				sums.items[last] = sums.items[last].Sub(r.number("qty").Mul(r.number("unit_discount")))
			}
		case "IGTAX":
			sums.itemTax = sums.itemTax.Add(r.number("amount"))
		case "TTAX":
			sums.hasTTAX = true
			sums.additions = sums.additions.Add(r.number("amount"))
		case "TPYMT":
			sums.additions = sums.additions.Add(r.number("amount"))
		case "TTEND":
			sums.tendered = sums.tendered.Add(r.number("amount"))
		}
	}
	return sums
}
