package dao

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// The starts of SQLSTATE codes.
var (
	// dataFaults say that the data is at fault.
	dataFaults = []string{
		"22",    // data exception
		"23",    // integrity constraint violation
		"P0",    // raised by PL/pgSQL
		"54000", // too large, as for an index
	}
	// serverFaults say that it is not, even if a trigger raises them.
	serverFaults = []string{
		"08", // connection exception
		"40", // transaction rollback
		"53", // insufficient resources
		"55", // an object is busy
		"57", // operator intervention
		"58", // system error
		"XX", // internal error
	}
)

// Refusal returns the message for an error with which the database turned data down,
// as a retailer's own constraint or trigger may. For any other error, such as a lost
// connection or a full disk, it returns "": those are never a record's fault.
func Refusal(err error) string {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return ""
	}
	startsCode := func(start string) bool { return strings.HasPrefix(refused.Code, start) }
	// A trigger's RAISE may give any code.
	byTrigger := refused.Routine == "exec_stmt_raise" && !slices.ContainsFunc(serverFaults, startsCode)
	if !byTrigger && !slices.ContainsFunc(dataFaults, startsCode) {
		return ""
	}
	// Detail is left out, since it holds the whole row.
	return fmt.Sprintf("the database refused it: %s (SQLSTATE %s); mend the record, or the rule in the database",
		refused.Message, refused.Code)
}
