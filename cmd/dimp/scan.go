package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/till"
)

func (a *app) scanCommand() *cobra.Command {
	var flags priceFlags
	command := &cobra.Command{
		Use:   "scan CODE",
		Short: "Show what a till gets for a barcode or a label",
		Long: `Show what a till gets for a code: the item, its price, its tax and its deals.

CODE is a barcode in any spelling, a scale's label, a GS1 element string such as
"(01)09520123456788(3103)000195", or a GS1 Digital Link URI.

The answer follows from the data as it is now. For what the tills charged at a
past time, use dimp why --at.`,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			at, err := flags.moment(a.zone())
			if err != nil {
				return err
			}
			question := till.Question{At: at, PricingGroup: flags.group(command)}
			if command.Flags().Changed("locale") {
				question.Locale = a.Import.Locale
			}
			ctx := command.Context()
			return a.withConnection(ctx, func(conn *pgx.Conn) error { return a.scan(ctx, conn, question, args[0]) })
		},
	}
	flags.declare(command)
	return command
}

// scanAnswer is the JSON of scan.
type scanAnswer struct {
	Items []scannedItem `json:"items"`
}

type scannedItem struct {
	till.ScannedItem
	TaxRates      []till.TaxRate      `json:"tax_rates"`
	DiscountRules []till.DiscountRule `json:"discount_rules"`
}

func (a *app) scan(ctx context.Context, conn *pgx.Conn, question till.Question, code string) (err error) {
	question.StoreID, err = till.ChooseStore(ctx, conn, a.Import.StoreID)
	if errors.Is(err, till.ErrWhichStore) {
		return cli.Usagef("%v; choose one with --store-id", err)
	}
	if err != nil {
		return err
	}
	found, err := till.Scan(ctx, conn, question, code)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("%q rings up nothing: it is no barcode of this store's, nor a faultless label for one; "+
			"dimp barcode-rules list shows which labels of scales are read", code)
	}
	var answer scanAnswer
	for _, row := range found {
		item := scannedItem{ScannedItem: row}
		item.TaxRates, err = till.TaxRates(ctx, conn, question, row.ItemID)
		if err != nil {
			return err
		}
		item.DiscountRules, err = till.DiscountRules(ctx, conn, question, row.ItemID)
		if err != nil {
			return err
		}
		answer.Items = append(answer.Items, item)
	}
	return a.print(answer, func() {
		for i, item := range answer.Items {
			if i > 0 {
				fmt.Fprintln(a.out)
			}
			a.printScannedItem(item)
		}
		if len(answer.Items) > 1 {
			a.warn(fmt.Sprintf("the code rings up %d items, so a till must ask which is meant", len(answer.Items)))
		}
	})
}

func (a *app) printScannedItem(item scannedItem) {
	line := func(heading string, words ...string) {
		if text := strings.TrimSpace(strings.Join(words, " ")); text != "" {
			fmt.Fprintf(a.out, "%-12s %s\n", heading, cli.Plain(text))
		}
	}
	line("Item", item.ItemID, orEmpty(item.Name))
	line("Barcode", item.Barcode)
	line("Price", orEmpty(item.Price))
	line("Quantity", item.Quantity, orEmpty(item.Unit))
	line("Amount", orEmpty(item.Amount))
	if item.ValidUntil != nil {
		line("Valid until", a.clock(*item.ValidUntil))
	}
	line("Lot", orEmpty(item.Lot))
	line("Serial", orEmpty(item.Serial))
	line("Expires", orEmpty(item.ExpiresOn))
	for _, rate := range item.TaxRates {
		line("Tax", describeRate(rate))
	}
	for _, rule := range item.DiscountRules {
		line("Deal", fmt.Sprintf("rule %d, as its %s:", rule.RuleID, rule.Role), orEmpty(rule.RuleType), orEmpty(rule.Name))
	}
	for _, note := range scanNotes(item) {
		line("Note", note)
	}
}

func describeRate(rate till.TaxRate) string {
	text := orEmpty(rate.Amount)
	if rate.Percent != nil {
		text = *rate.Percent + "%"
	}
	if rate.Inclusive {
		text += ", in the price"
	}
	if rate.Holiday {
		text += ", in a tax holiday"
	}
	return fmt.Sprintf("%s (%s)", text, orEmpty(rate.AuthorityName))
}

// scanNotes says what would keep a cashier from simply selling the item.
func scanNotes(item scannedItem) (notes []string) {
	if !item.AuthorizedForSale {
		notes = append(notes, "It is not for sale.")
	}
	if item.PriceEntryRequired {
		notes = append(notes, "The cashier must enter the price.")
	}
	if !item.HasPrice {
		notes = append(notes, "It has no price in this store.")
	}
	if item.Taxable && len(item.TaxRates) == 0 {
		notes = append(notes, "It is taxable, but no tax rate is in force for it.")
	}
	if item.AgeRestriction != nil && *item.AgeRestriction > 0 {
		notes = append(notes, fmt.Sprintf("It has the age restriction %d.", *item.AgeRestriction))
	}
	return notes
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
