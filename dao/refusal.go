package dao

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Refusal words an error with which the database turned data down, as a
// retailer's own constraint or trigger may. For any other error, such as a lost
// connection or a full disk, it returns "": those are never a record's fault.
func Refusal(err error) string {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return ""
	}
	in := func(classes ...string) bool {
		return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(refused.Code, class) })
	}
	const dataException, integrityViolation, raised, tooLarge = "22", "23", "P0", "54000"
	const connection, rollback, resources, busy, intervention, system, internal = "08", "40", "53", "55", "57", "58", "XX"
	// A trigger's RAISE may give any code.
	ownCode := refused.Routine == "exec_stmt_raise" && !in(connection, rollback, resources, busy, intervention, system, internal)
	if !ownCode && !in(dataException, integrityViolation, raised, tooLarge) {
		return ""
	}
	// Detail is left out, since it holds the whole row.
	return fmt.Sprintf("the database refused it: %s (SQLSTATE %s); mend the record, or the rule in the database", refused.Message, refused.Code)
}
