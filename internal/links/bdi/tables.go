package bdi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

const actionColumn = "bdi_dataset_action"

// sentColumns returns the names of the columns that go to a receiver: the action, and then the interface's own.
func (i Interface) sentColumns() []string {
	names := []string{actionColumn}
	for _, column := range i.Columns {
		names = append(names, strings.Fields(column)[0])
	}
	return names
}

func (i Interface) table(side string) string { return "bdi." + i.Name + "_" + side }

// columnList quotes names that have been checked against columnForm.
func columnList(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

// Prepare makes a side's interface tables, or adds the columns that they lack.
func (l *Link) Prepare(ctx context.Context, m *Module, side string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, "bdi tables"); err != nil {
			return err
		}
		for _, i := range m.Interfaces {
			if err := i.prepareTable(ctx, tx, m.Name, side); err != nil {
				return err
			}
		}
		return nil
	})
}

func (i Interface) prepareTable(ctx context.Context, tx pgx.Tx, module, side string) error {
	// A table's comment names the module that it belongs to.
	var existingColumns []string
	var owner string
	err := tx.QueryRow(ctx, `
		select array(select attname::text from pg_attribute where attrelid = to_regclass($1)),
			coalesce(obj_description(to_regclass($1), 'pg_class'), $2)`,
		i.table(side), module).Scan(&existingColumns, &owner)
	if err != nil {
		return err
	}
	if owner != module {
		return fmt.Errorf("%s and %s both have an interface named %s; rename one", owner, module, i.Name)
	}
	sql := ""
	if len(existingColumns) == 0 {
		sql = i.createTableSQL(module, side)
	}
	for _, column := range i.Columns {
		name, columnType, _ := strings.Cut(column, " ")
		if !slices.Contains(existingColumns, name) {
			sql += fmt.Sprintf("alter table %s add %q %s;", i.table(side), name, columnType)
		}
	}
	_, err = tx.Exec(ctx, sql)
	return err
}

// createTableSQL makes a table with the columns that every interface has.
func (i Interface) createTableSQL(module, side string) string {
	key := ""
	identity := "alter table " + i.table(side) + " replica identity full;" // in case it is published
	if side == Out {                                                       // its rows are sent in this order
		key = "primary key"
		identity = ""
	}
	return fmt.Sprintf(`
		create table %[1]s (
			bdi_seq_id       bigserial %[2]s,
			bdi_app_name     text default current_setting('bdi.app_name', true),
			bdi_dataset_type text default current_setting('bdi.dataset_type', true),
			%[3]s text
		);
		%[5]s
		comment on table %[1]s is '%[4]s';`,
		i.table(side), key, actionColumn, module, identity)
}
