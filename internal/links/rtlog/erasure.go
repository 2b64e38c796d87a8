package rtlog

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/erasure"
)

// An erasure takes the customer, the cashier or the salesperson out of a transaction, and leaves its amounts. Its XML is deleted.
// Its digest stays that of what the till sent, so the same POSLog is still known as a repeat.

// ErasureSteps makes the link an erasure.Holder.
func (l *Link) ErasureSteps() []erasure.Step {
	// Why a transaction is kept back may quote the person. The next export says it anew.
	const problemAfterErasure = "case when problem is not null then 'a person was erased from it; the next export tries it again' end"
	drop := func(field, isErased string) erasure.Step {
		return erasure.Step{Counts: "sales", SQL: `
			update rtlog.transaction
			set content = (content::jsonb - '` + field + `')::json,
				problem = ` + problemAfterErasure + `
			where ` + isErased}
	}
	namesPending := fmt.Sprintf("(exists (select from unnest(customers) id where %s) or exists (select from unnest(staff) id where %s))",
		erasure.IsPending(dto.CustomerType, "id"), erasure.IsPending(dto.EmployeeType, "id"))
	isPendingSeller := erasure.IsPending(dto.EmployeeType, "line ->> 'salesperson'")
	return []erasure.Step{
		{Counts: "sales' XML", SQL: "delete from rtlog.original where " + namesPending},
		{Counts: "sales' XML", SQL: "update rtlog.reject set xml = null, customers = null, staff = null where " + namesPending},
		drop("salesperson", erasure.IsPending(dto.EmployeeType, "content ->> 'salesperson'")),
		{Counts: "sales", SQL: `
			update rtlog.transaction
			set content = jsonb_set(content::jsonb, '{items}', (
					select jsonb_agg(case when ` + isPendingSeller + ` then line - 'salesperson' else line end order by n)
					from jsonb_array_elements(content::jsonb -> 'items') with ordinality l(line, n)))::json,
				problem = ` + problemAfterErasure + `
			where strpos(content::text, '"salesperson"') > 0
				and exists (select from json_array_elements(content -> 'items') line where ` + isPendingSeller + `)`},
		drop("customer", erasure.IsPending(dto.CustomerType, "content -> 'customer' ->> 'id'")),
		drop("operator", erasure.IsPending(dto.EmployeeType, "content ->> 'operator'")),
	}
}

// Traces returns how a person shows in a backup of the transactions.
func (l *Link) Traces(p erasure.Person) []erasure.Trace {
	field := `"(operator|salesperson)": ?`
	if p.Type == dto.CustomerType {
		field = `"customer": ?\{"id": ?`
	}
	id, _ := json.Marshal(p.TrimmedID()) // a string never fails
	asCopied := strings.ReplaceAll(string(id), `\`, `\\`)
	element := "(Operator|Associate|Employee|Approver)ID"
	if p.Type == dto.CustomerType {
		element = "CustomerID"
	}
	inXML := regexp.MustCompile(element + "[^<>]*>" + regexp.QuoteMeta(escape(p.TrimmedID())) + "<")
	return []erasure.Trace{
		{Schema: "rtlog", Table: "transaction", Row: regexp.MustCompile(field + regexp.QuoteMeta(asCopied))},
		{Schema: "rtlog", Table: "original", Row: inXML},
		{Schema: "rtlog", Table: "reject", Row: inXML},
	}
}

// dropErased takes out of a transaction the people who have been erased since it was rung up.
// It reports whether there were any.
func (in *ingester) dropErased(t *transaction) (dropped bool) {
	if in.erased == nil {
		return false
	}
	at := t.moment(in.link.Zone)
	isErased := func(typ dto.Type, id string) bool {
		return in.erased.StandingOf(erasure.Person{Type: typ, ID: id}, erasure.Age{Created: at}) == erasure.Erased
	}
	if t.Customer != nil && isErased(dto.CustomerType, t.Customer.ID) {
		t.Customer = nil
		dropped = true
	}
	staff := []*string{&t.Operator, &t.Salesperson}
	for i := range t.Items {
		staff = append(staff, &t.Items[i].Salesperson)
	}
	for _, id := range staff {
		if *id != "" && isErased(dto.EmployeeType, *id) {
			*id = ""
			dropped = true
		}
	}
	return dropped
}

// namesErased reports whether some XML names a person who was erased after a time. Such XML is not kept.
func (in *ingester) namesErased(kept original, at time.Time) bool {
	anyErased := func(typ dto.Type, ids []string) bool {
		return slices.ContainsFunc(ids, func(id string) bool {
			return in.erased.StandingOf(erasure.Person{Type: typ, ID: id}, erasure.Age{Created: at}) == erasure.Erased
		})
	}
	return anyErased(dto.CustomerType, kept.customers) || anyErased(dto.EmployeeType, kept.staff)
}
