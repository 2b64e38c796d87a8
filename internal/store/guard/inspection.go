package guard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Inspection answers the guards' questions about what the latest work would do
// to each store's tills. A store's tills see its own rows and those of CORP.
//
// Every import is inspected, so each question goes first to the journal, and
// reads whole tables only if the answer could pass its limit.
type Inspection struct {
	work history.Work
	tx   pgx.Tx
	now  time.Time
	// steepFactor is the smallest factor by which a move of a price matters.
	steepFactor float64

	// Each of these is read when it is first needed.
	stores      []string
	itemChanges *itemChanges
	taxes       *taxChange
}

// Inspect calls ask with an Inspection that is good until ask returns. Prices
// that move by less than steepFactor may go unreported.
func Inspect(ctx context.Context, db pgtx.Beginner, w history.Work, steepFactor float64, ask func(*Inspection) error) error {
	return pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		return ask(&Inspection{work: w, tx: tx, now: time.Now().Truncate(time.Second), steepFactor: steepFactor})
	})
}

// Limit is a share that must be exceeded, by at least Min things.
type Limit struct {
	Percent float64
	Min     int
}

// IsExceeded reports whether count, out of a total, is past the limit.
func (l Limit) IsExceeded(count, total int) bool {
	return count >= max(l.Min, 1) && float64(count)*100 > l.Percent*float64(total)
}

// safeTotal returns a total out of which count is within the limit. If there is
// none, it returns more rows than a table has.
func (l Limit) safeTotal(count int) int64 {
	const endless = 1 << 50
	if l.Percent <= 0 {
		return endless
	}
	return int64(min(float64(count)*100/l.Percent+1, endless))
}

// before is a FROM item: some columns of a table as it was before the work.
func (in *Inspection) before(name, columns string) string {
	return in.work.Files.Without(table.Named(name), columns)
}

// after is a FROM item: some columns of a table as the work has left it.
func (in *Inspection) after(name, columns string) string {
	return fmt.Sprintf("(select %s from %s)", columns, table.Named(name).Live())
}

// tableReader is Inspection.before or Inspection.after.
type tableReader func(name, columns string) string

func (in *Inspection) hasRows(ctx context.Context, query string) (bool, error) {
	var found bool
	err := in.tx.QueryRow(ctx, "select exists ("+query+")", pgtx.Once).Scan(&found)
	return found, err
}

// hasReplaced reports whether the work changed or deleted a row of any of the tables.
func (in *Inspection) hasReplaced(ctx context.Context, tableNames ...string) (bool, error) {
	for _, name := range tableNames {
		t := table.Named(name)
		if !in.work.Reaches(t) {
			continue
		}
		found, err := in.hasRows(ctx, "select from "+t.Journal()+" where "+in.work.Files.Replaced())
		if err != nil || found {
			return found, err
		}
	}
	return false, nil
}

func (in *Inspection) queryTexts(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, _ := in.tx.Query(ctx, query, append([]any{pgtx.Once}, args...)...)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// judgedStores returns the stores that had data: those with rows of their own
// before the work, and the one that the import is for.
//
// If there is no such store, the CORP rows served one store whose ID we must
// guess. It is the only one in the Store data, or else one that has rows now.
// As a last resort it goes by the name CORP.
func (in *Inspection) judgedStores(ctx context.Context) ([]string, error) {
	if in.stores != nil {
		return in.stores, nil
	}
	ofImport := `select unnest(array[store_id, this_store_id]) as store_id from dimp.import
		where id in (select import_id from dimp.import_file where ` + in.work.Files.Has("id") + ")"
	sources := []string{
		"(" + ofImport + " union all " + in.before("store_item", "store_id") + ")",
		"(select min(store_id) as store_id from " + in.before("retail_store", "store_id") + " r having count(*) = 1)",
		in.after("store_item", "store_id"),
	}
	for _, source := range sources {
		stores, err := in.queryTexts(ctx, "select distinct store_id from "+source+" s where store_id not in ('', 'CORP')")
		if err != nil {
			return nil, err
		}
		if len(stores) > 0 {
			slices.Sort(stores)
			in.stores = stores
			return stores, nil
		}
	}
	in.stores = []string{dto.AllStores}
	return in.stores, nil
}

// seenInStore is a select-list item. It repeats a CORP row for each of the
// stores in the named argument @stores, and leaves any other row as it is.
const seenInStore = "unnest(case store_id when 'CORP' then @stores::text[] else array[store_id] end)"
