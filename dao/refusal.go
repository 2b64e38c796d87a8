package dao

import (
	"errors"
	"fmt"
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
	const dataException, integrityViolation, raised, tooLarge = "22", "23", "P0", "54000"
	for _, class := range []string{dataException, integrityViolation, raised, tooLarge} {
		if strings.HasPrefix(refused.Code, class) {
			// Detail is left out, since it holds the whole row.
			return fmt.Sprintf("the database refused it: %s (SQLSTATE %s); mend the record, or the rule in the database", refused.Message, refused.Code)
		}
	}
	return ""
}
