package rtlog

import "fmt"

// The kinds of transaction that the code knows. A control transaction's kind is the
// name of its element, so there are more. Each kind is a name in Codes: type.PaidIn.
const (
	kindRetail    = "" // as stored; mapping decides between kindSale and kindReturn
	kindSale      = "sale"
	kindReturn    = "return"
	kindTraining  = "training"
	kindCancelled = "cancelled"
	kindSuspended = "suspended"
	kindPostVoid  = "PostVoid" // cancels a transaction that was already complete
	kindPaidIn    = "PaidIn"
	kindPaidOut   = "PaidOut"
	kindOther     = "other"
)

// cashTender is the type of a tender that names none.
const cashTender = "Cash"

// transaction is what a till said, with signs as it gave them. It is stored as JSON, and
// a digest of that JSON recognises a repeat. So no field may change its name or its place.
// If the same XML comes to give other JSON, raise readerVersion.
type transaction struct {
	Store    string `json:"store"`
	Date     string `json:"date"`
	Register string `json:"register"`
	Number   string `json:"number"`
	Time     string `json:"time"`
	Operator string `json:"operator,omitempty"`
	Currency string `json:"currency,omitempty"`
	// Kind is kindRetail for a sale or a return.
	Kind   string `json:"kind,omitempty"`
	Reason string `json:"reason,omitempty"`
	// The transaction that a post-void cancels, or that a sale replaces. What is not stated is as in this one.
	VoidsRegister string `json:"voids_register,omitempty"`
	VoidsNumber   string `json:"voids_number,omitempty"`

	Customer   *customer  `json:"customer,omitempty"`
	Items      []item     `json:"items,omitempty"`
	Discounts  []discount `json:"discounts,omitempty"` // on the whole transaction
	Reward     *reward    `json:"reward,omitempty"`
	Taxes      []tax      `json:"taxes,omitempty"`
	Deposits   []amount   `json:"deposits,omitempty"`
	Tenders    []tender   `json:"tenders,omitempty"`
	Rounding   amount     `json:"rounding,omitzero"`
	GrandTotal *amount    `json:"grand,omitempty"`
	TaxTotal   *amount    `json:"tax_total,omitempty"`

	VoidsStore  string `json:"voids_store,omitempty"`
	VoidsDate   string `json:"voids_date,omitempty"`
	Salesperson string `json:"salesperson,omitempty"`
	// Declared has the amounts of a count or a deposit.
	Declared []declared `json:"declared,omitempty"`
	// Unread names the elements that have an amount, and that dimp does not understand.
	Unread []string `json:"unread,omitempty"`
}

func (t *transaction) String() string {
	return fmt.Sprintf("store %s, day %s, register %s, transaction %s", t.Store, t.Date, t.Register, t.Number)
}

// item is a line that sells or returns something.
type item struct {
	ID          string     `json:"id"`
	Voucher     bool       `json:"voucher,omitempty"`
	Returned    bool       `json:"returned,omitempty"`
	Voided      bool       `json:"voided,omitempty"`
	Keyed       bool       `json:"keyed,omitempty"` // typed, and not scanned
	TaxIncluded bool       `json:"tax_included,omitempty"`
	Taxable     string     `json:"taxable,omitempty"` // "" if the till does not say
	Unit        string     `json:"unit,omitempty"`
	Reason      string     `json:"reason,omitempty"`
	Quantity    amount     `json:"quantity"`
	Extended    amount     `json:"extended"`          // the amount of the whole line
	Regular     *amount    `json:"regular,omitempty"` // the regular price of one unit
	Discounts   []discount `json:"discounts,omitempty"`
	Taxes       []tax      `json:"taxes,omitempty"`

	Salesperson string `json:"salesperson,omitempty"`
	Override    string `json:"override,omitempty"` // why the price was overridden
	// Order is the name of the line's element, if it is for delivery, pickup or layaway.
	Order       string   `json:"order,omitempty"`
	OrderNumber string   `json:"order_number,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

// declared is an amount that a till or a cash office states, such as the cash at the end of a shift.
type declared struct {
	Name   string `json:"name"`
	Tender string `json:"tender,omitempty"`
	Amount amount `json:"amount"`
}

type discount struct {
	Amount    amount `json:"amount"`
	Promotion string `json:"promotion,omitempty"`
	// IsOverride marks what an override took off. To Sales Audit that is a lower price, and no discount.
	IsOverride bool `json:"override,omitempty"`
}

// reward stands for all of a transaction's loyalty lines. Their own amounts count some
// discounts twice, so the real discount is worked out from the transaction's total.
type reward struct {
	Promotion string `json:"promotion,omitempty"`
	// Limit is the sum of their amounts, if they give any. The discount cannot be larger.
	Limit *amount `json:"most,omitempty"`
}

type tax struct {
	Amount    amount  `json:"amount"`
	Percent   amount  `json:"percent,omitzero"`
	Authority string  `json:"authority,omitempty"`
	Taxable   *amount `json:"taxable,omitempty"`
}

// tender is a payment. Its Amount is negative for change and refunds.
type tender struct {
	Type   string `json:"type"`
	Amount amount `json:"amount"`
	// Cards has the card's issuer and its kind, as far as they were given.
	Cards         []string `json:"cards,omitempty"`
	Card          string   `json:"card,omitempty"` // the number, masked
	Authorization string   `json:"authorization,omitempty"`

	// The numbers of a voucher, a cheque or a coupon.
	Voucher string `json:"voucher,omitempty"`
	Check   string `json:"check,omitempty"`
	Coupon  string `json:"coupon,omitempty"`
	// Foreign is the amount in another Currency than the sale's.
	Foreign  *amount `json:"foreign,omitempty"`
	Currency string  `json:"currency,omitempty"`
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
