package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// The two IDs of a copy are settings of the transaction, since a cursor's query has no parameters.
const (
	ownStore = "(select current_setting('dimp.own_store'))"
	newStore = "(select current_setting('dimp.new_store'))"
)

// storeCopy is set where an Export gives one store's rows to another.
type storeCopy struct {
	// isListed is set if head office's list of stores has the new one. That list then stays
	// as it is, since it has the new store's real address and so its taxes.
	isListed bool
}

// AsStore gives the rows of the store own to the store newID, in place of any that that has.
// If own is empty, it is the one store that the imported bundles were for. Call it before Files.
func (e *Export) AsStore(ctx context.Context, own, newID string) (err error) {
	if own == "" || own == dto.AllStores {
		own, err = e.onlyStore(ctx)
		if err != nil {
			return err
		}
	}
	if own == newID {
		return nil
	}
	var hasRows bool
	e.copy = &storeCopy{}
	err = e.tx.QueryRow(ctx, `
		select exists (select from store.retail_store where store_id = $2),
			exists (select from store.store_item where store_id in ($1, 'CORP')) or not exists (select from store.store_item)
		from set_config('dimp.own_store', $1, true) own, set_config('dimp.new_store', $2, true) new`, own, newID).
		Scan(&e.copy.isListed, &hasRows)
	if err == nil && !hasRows {
		return fmt.Errorf("store %s has no items here, so its copy would ring up nothing; set store_id to the store to copy", own)
	}
	return err
}

func (e *Export) onlyStore(ctx context.Context) (string, error) {
	rows, _ := e.tx.Query(ctx, `
		select distinct store.store_id(store_id) from dimp.import
		where id in (select import_id from dimp.standing_file) and store.store_id(store_id) not in ('', 'CORP') limit 2`)
	stores, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return "", err
	}
	if len(stores) != 1 {
		return "", errors.New("the imported bundles do not tell which store this is; set store_id to the store to copy")
	}
	return stores[0], nil
}

// copied returns a relation with the rows of another as the copy has them.
func (e *Export) copied(from table.Relation) table.Relation {
	return func(t *table.Table) string {
		query := from(t)
		if e.copy == nil || query == "" || t.Position("store_id") < 0 || t.Entity.Type == dto.StoreType && e.copy.isListed {
			return query
		}
		columns := make([]string, len(t.Columns))
		for i := range t.Columns {
			columns[i] = table.Names(t.Columns[i : i+1])
		}
		columns[t.Position("store_id")] = "case store_id when " + ownStore + " then " + newStore + " else store_id end as store_id"
		isKept := "store_id <> " + newStore
		if t.Entity.Type == dto.EmployeeType { // the new store's own staff stay
			isKept += " or employee_id not in (select employee_id from store.employee_store where store_id = " + ownStore + ")"
		}
		return fmt.Sprintf("select part, %s from (%s) t where %s", strings.Join(columns, ", "), query, isKept)
	}
}

// rowsOf is a subquery for all the rows that the export has of a table.
func (e *Export) rowsOf(name string) string {
	return "(" + e.copied(table.RowsWhere("true"))(table.Named(name)) + ") " + name
}
