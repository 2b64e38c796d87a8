package rtlog

import "github.com/shopspring/decimal"

// DayTotal is what one store took in one currency on a business day. The sum of
// Tenders equals Sales + Tax + Deposits + PaidIn - PaidOut + Rounding.
type DayTotal struct {
	StoreID, Currency string
	// Sales is without tax, whether or not the prices include it.
	Sales, Tax, Deposits, PaidIn, PaidOut, Rounding decimal.Decimal
	// Tenders is by tender group, such as CASH.
	Tenders map[string]decimal.Decimal
}
