package rtlog

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/erasure"
)

// An erasure takes the customer or the cashier out of a transaction, and leaves its amounts.
// Its digest stays that of what the till sent, so the same POSLog is still known as a repeat.

// ErasureSteps makes the link an erasure.Holder.
func (l *Link) ErasureSteps() []erasure.Step {
	// Why a transaction is kept back may quote the person. The next export says it anew.
	drop := func(field, isErased string) erasure.Step {
		return erasure.Step{Counts: "sales", SQL: `
			update rtlog.transaction
			set content = (content::jsonb - '` + field + `')::json,
				problem = case when problem is not null then 'a person was erased from it; the next export tries it again' end
			where ` + isErased}
	}
	return []erasure.Step{
		drop("customer", erasure.IsPending(dto.CustomerType, "content -> 'customer' ->> 'id'")),
		drop("operator", erasure.IsPending(dto.EmployeeType, "content ->> 'operator'")),
	}
}

// Traces returns how a person shows in a backup of the transactions.
func (l *Link) Traces(p erasure.Person) []erasure.Trace {
	field := `"operator": ?`
	if p.Type == dto.CustomerType {
		field = `"customer": ?\{"id": ?`
	}
	id, _ := json.Marshal(p.TrimmedID()) // a string never fails
	asCopied := strings.ReplaceAll(string(id), `\`, `\\`)
	return []erasure.Trace{{Schema: "rtlog", Table: "transaction", Row: regexp.MustCompile(field + regexp.QuoteMeta(asCopied))}}
}

// dropErased takes out of a transaction the people who have been erased since it was rung up.
// It reports whether there were any.
func (in *ingester) dropErased(t *transaction) (dropped bool) {
	if in.erased == nil {
		return false
	}
	shown, _ := wallClock(t.Time, in.link.Zone) // it was checked when it was read
	at, _ := time.ParseInLocation(time.DateTime, shown.Format(time.DateTime), in.link.Zone)
	isErased := func(typ dto.Type, id string) bool {
		return in.erased.StandingOf(erasure.Person{Type: typ, ID: id}, erasure.Age{Created: at}) == erasure.Erased
	}
	if t.Customer != nil && isErased(dto.CustomerType, t.Customer.ID) {
		t.Customer = nil
		dropped = true
	}
	if isErased(dto.EmployeeType, t.Operator) {
		t.Operator = ""
		dropped = true
	}
	return dropped
}
