package rtlog

import (
	"strings"
	"testing"
)

// PostgreSQL has no statistics of a new day, and so expects one row of it. It must not read the whole day for each key.
func TestANewDaysTransactionsAreFoundByTheirKeys(t *testing.T) {
	l, s := newLink(t)
	day := make([]string, 3000)
	for i := range day {
		day[i] = simple(i)
	}
	ingest(t, l, poslog(day...))
	for range 2 { // before the table has statistics, and after
		plan := s.Query(`explain select content from rtlog.transaction
			where (store_id, business_date, register, number) = ('04241', '2026-03-03', '1', '7')`)
		if !strings.Contains(plan, "transaction_pkey") {
			t.Errorf("the key is not used:\n%s", plan)
		}
		s.Exec("analyze rtlog.transaction")
	}
}
