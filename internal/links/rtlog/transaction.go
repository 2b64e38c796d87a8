package rtlog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

type amount = decimal.Decimal

// transaction is what a till said, with signs as it gave them. It is stored as
// JSON, so no field may be renamed.
type transaction struct {
	Store    string `json:"store"`
	Date     string `json:"date"`
	Register string `json:"register"`
	Number   string `json:"number"`
	Time     string `json:"time"`
	Operator string `json:"operator,omitempty"`
	Currency string `json:"currency,omitempty"`
	// Kind is "" for a sale or a return.
	Kind   string `json:"kind,omitempty"`
	Reason string `json:"reason,omitempty"`
	// The transaction that a post-void cancels.
	VoidsRegister string `json:"voids_register,omitempty"`
	VoidsNumber   string `json:"voids_number,omitempty"`

	Customer  *customer  `json:"customer,omitempty"`
	Items     []item     `json:"items,omitempty"`
	Discounts []discount `json:"discounts,omitempty"`
	Reward    *reward    `json:"reward,omitempty"`
	Taxes     []tax      `json:"taxes,omitempty"`
	Deposits  []amount   `json:"deposits,omitempty"`
	Tenders   []tender   `json:"tenders,omitempty"`
	Rounding  amount     `json:"rounding,omitzero"`
	Grand     *amount    `json:"grand,omitempty"`
	TaxTotal  *amount    `json:"tax_total,omitempty"`
}

func (t *transaction) String() string {
	return fmt.Sprintf("store %s, day %s, register %s, transaction %s", t.Store, t.Date, t.Register, t.Number)
}

type item struct {
	ID          string     `json:"id"`
	Voucher     bool       `json:"voucher,omitempty"`
	Returned    bool       `json:"returned,omitempty"`
	Voided      bool       `json:"voided,omitempty"`
	Keyed       bool       `json:"keyed,omitempty"`
	TaxIncluded bool       `json:"tax_included,omitempty"`
	Taxable     string     `json:"taxable,omitempty"`
	Unit        string     `json:"unit,omitempty"`
	Reason      string     `json:"reason,omitempty"`
	Quantity    amount     `json:"quantity"`
	Extended    amount     `json:"extended"`
	Regular     *amount    `json:"regular,omitempty"`
	Discounts   []discount `json:"discounts,omitempty"`
	Taxes       []tax      `json:"taxes,omitempty"`
}

type discount struct {
	Amount    amount `json:"amount"`
	Promotion string `json:"promotion,omitempty"`
}

// reward stands for loyalty lines, whose own amounts count some discounts twice.
type reward struct {
	Promotion string `json:"promotion,omitempty"`
	// Most is what they come to, if they give amounts.
	Most *amount `json:"most,omitempty"`
}

type tax struct {
	Amount    amount `json:"amount"`
	Percent   amount `json:"percent,omitzero"`
	Authority string `json:"authority,omitempty"`
}

// tender's Amount is negative for change and refunds.
type tender struct {
	Type   string `json:"type"`
	Amount amount `json:"amount"`
	// Cards has the card's issuer and its kind, as far as they were given.
	Cards         []string `json:"cards,omitempty"`
	Card          string   `json:"card,omitempty"`
	Authorization string   `json:"authorization,omitempty"`
}

type customer struct {
	ID         string   `json:"id"`
	Name       string   `json:"name,omitempty"`
	Address    []string `json:"address,omitempty"`
	City       string   `json:"city,omitempty"`
	State      string   `json:"state,omitempty"`
	PostalCode string   `json:"postal_code,omitempty"`
	Country    string   `json:"country,omitempty"`
	Email      string   `json:"email,omitempty"`
	Gender     string   `json:"gender,omitempty"`
}

// lastFour is all that is kept of a card's number.
func lastFour(number string) string {
	digits := []rune(strings.NewReplacer(" ", "", "-", "").Replace(number))
	return strings.Repeat("*", max(0, len(digits)-4)) + string(digits[max(0, len(digits)-4):])
}

var cardLike = regexp.MustCompile(`\b[2-6](?:[ -]?[0-9]){13,18}\b`)

// withoutCards masks what has the length and the check digit of a card's number.
func withoutCards(text string) string {
	if len(text) < 14 {
		return text
	}
	return cardLike.ReplaceAllStringFunc(text, func(number string) string {
		sum, double := 0, false
		for i := len(number) - 1; i >= 0; i-- {
			if digit := int(number[i] - '0'); digit <= 9 {
				if double {
					digit = 2*digit%10 + digit/5
				}
				sum, double = sum+digit, !double
			}
		}
		if sum%10 != 0 {
			return number
		}
		return lastFour(number)
	})
}
