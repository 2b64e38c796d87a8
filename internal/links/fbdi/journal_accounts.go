package fbdi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/links/rtlog"
)

// defaultAccounts has an account for each role. The role "tender" is for each
// tender group that has no role of its own, such as "tender.cash".
var defaultAccounts = map[string]string{
	"tender.cash": "01-000-1010",
	"tender":      "01-000-1100",
	"tax":         "01-000-2200",
	"deposits":    "01-000-2300",
	"vouchers":    "01-000-2400",
	"sales":       "01-000-4000",
	"paid_in":     "01-000-4900",
	"paid_out":    "01-000-6900",
	"rounding":    "01-000-6950",
	"over_short":  "01-000-6960",
}

// maxSegments is how many parts an account may have.
const maxSegments = 30

// accountsInForce returns fbdi_accounts, and the default for each role that it lacks.
func (l *Link) accountsInForce() (map[string]string, error) {
	accounts := maps.Clone(defaultAccounts)
	if l.Accounts["tender"] != "" { // an account for all tenders is meant for cash too
		delete(accounts, "tender.cash")
	}
	for role, account := range l.Accounts {
		if defaultAccounts[role] == "" && !strings.HasPrefix(role, "tender.") {
			roles := slices.Sorted(maps.Keys(defaultAccounts))
			return nil, fmt.Errorf("fbdi_accounts: %q is not tender.GROUP or one of %s", role, strings.Join(roles, ", "))
		}
		if account == "" || strings.Count(account, "-") >= maxSegments {
			return nil, fmt.Errorf("fbdi_accounts: %s needs from 1 to %d segments, joined by hyphens", role, maxSegments)
		}
		accounts[role] = account
	}
	// A voucher that is spent pays off what was owed since it was sold.
	spent := tenderRole(rtlog.VoucherGroup)
	accounts[spent] = cmp.Or(accounts[spent], accounts["vouchers"])
	return accounts, nil
}

func tenderRole(group string) string { return "tender." + strings.ToLower(group) }

// segmentsOf splits an account into maxSegments cells, and fills in {store}.
func segmentsOf(account, storeID string) []string {
	segments := make([]string, maxSegments)
	for i, segment := range strings.Split(account, "-") {
		segments[i] = strings.ReplaceAll(segment, "{store}", storeID)
	}
	return segments
}
