package bdi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// SetVariables lets a transaction's SQL read each variable as current_setting('bdi.NAME').
func SetVariables(ctx context.Context, tx pgx.Tx, variables map[string]string) error {
	_, err := tx.Exec(ctx, "select set_config('bdi.' || key, value, true) from jsonb_each_text($1)", variables)
	return err
}

// RunImporter runs the module's import.sql.
func (m *Module) RunImporter(ctx context.Context, tx pgx.Tx) error {
	return runSQL(ctx, tx, m.Name+"/import.sql", m.importSQL)
}

// runSQL runs the retailer's statements inside a DO block, where they cannot commit.
// If the database refuses one, the error starts with name and, if it is known, the line.
func runSQL(ctx context.Context, tx pgx.Tx, name, sql string) error {
	_, err := tx.Exec(ctx, `
		select set_config('dimp.sql', $1, true),
			set_config('search_path', 'bdi, ' || current_setting('search_path'), true)`,
		sql)
	if err != nil {
		return locateSQLError(err, name, sql)
	}
	_, err = tx.Exec(ctx, "do $$ begin execute current_setting('dimp.sql'); end $$")
	return locateSQLError(err, name, sql)
}

func locateSQLError(err error, name, sql string) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		return err
	}
	characters := []rune(sql) // PostgreSQL's positions count characters, not bytes
	if refusal.InternalQuery != sql || int(refusal.InternalPosition) > len(characters) {
		return fmt.Errorf("%s: %w", name, err)
	}
	line := 1 + strings.Count(string(characters[:refusal.InternalPosition]), "\n")
	return fmt.Errorf("%s, line %d: %w", name, line, err)
}
