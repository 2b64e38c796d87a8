package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Loss is how many of its barcodes or items a store has lost, in some respect.
type Loss struct {
	StoreID   string
	Lost, Had int
	Example   string
	// Cause is the type of data whose change most likely did it.
	Cause dto.Type
}

// lossQuestion asks which stores have lost too many of something.
type lossQuestion struct {
	// had returns a query for each store and key that there was before the work.
	// It looks only at the items that meet a condition on item_id.
	had func(items string) string
	// lost is a query for a store and a key. Those that were had are lost.
	lost string
	// args are the named arguments of both, besides @stores.
	args pgx.NamedArgs
}

// StoppedBarcodes returns the stores in which too many barcodes that rang up
// an item now ring up nothing.
func (in *Inspection) StoppedBarcodes(ctx context.Context, limit Limit) ([]Loss, error) {
	t := table.Named("barcode")
	if !in.work.Reaches(t) {
		return nil, nil
	}
	deleted := fmt.Sprintf("%s where deleted and %s", t.Journal(), in.work.Files.Has("changed_file"))
	counts, err := in.countByStore(ctx, "select store_id, count(*) from "+deleted+" group by 1")
	if err != nil {
		return nil, err
	}
	return in.suspectedLosses(ctx, limit, counts, lossQuestion{
		had: func(items string) string {
			return fmt.Sprintf("select distinct %s as store, barcode as key from %s b where %s",
				seenInStore, in.before("barcode", "item_id, store_id, barcode"), items)
		},
		lost: fmt.Sprintf("select %[1]s as store, barcode as key from %[2]s except select %[1]s, barcode from %[3]s",
			seenInStore, deleted, t.Live()),
	})
}

// TakenOffSale returns the stores in which too many items were authorized for
// sale, still exist, and are now not authorized or not in the store.
func (in *Inspection) TakenOffSale(ctx context.Context, limit Limit) ([]Loss, error) {
	changes, err := in.changedItems(ctx)
	if err != nil {
		return nil, err
	}
	onSale := func(read tableReader, items string) string {
		return fmt.Sprintf(`select distinct %s as store, item_id as key
			from (select * from %s s where %[4]s) s join (select * from %[3]s i where %[4]s) i using (item_id)
			where authorized_for_sale`,
			seenInStore, read("store_item", "item_id, store_id"), read("item", "item_id, authorized_for_sale"), items)
	}
	return in.suspectedLosses(ctx, limit, changes.offSale, lossQuestion{
		had:  func(items string) string { return onSale(in.before, items) },
		lost: "select unnest(@stores::text[]) as store, item_id as key from store.item except " + onSale(in.after, "true"),
	})
}

// suspectedLosses answers a question only if the suspects are enough to matter.
func (in *Inspection) suspectedLosses(ctx context.Context, limit Limit, counts suspects, question lossQuestion) ([]Loss, error) {
	if counts.most() < max(limit.Min, 1) {
		return nil, nil
	}
	safe, err := in.isSurelyWithin(ctx, limit, counts, question)
	if err != nil || safe {
		return nil, err
	}
	return in.losses(ctx, limit, question)
}

// isSurelyWithin reports whether each store had so much that it could lose all
// its suspects. It counts only among the first few items, by their index.
func (in *Inspection) isSurelyWithin(ctx context.Context, limit Limit, counts suspects, question lossQuestion) (bool, error) {
	// Twice as many as are needed, since not every item has what is counted.
	sample := 2 * limit.safeTotal(counts.most())
	var lastItem string
	err := in.tx.QueryRow(ctx, "select item_id from store.item order by item_id offset $1 limit 1", pgtx.Once, sample).Scan(&lastItem)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	args, err := in.argsOf(ctx, question)
	if err != nil {
		return false, err
	}
	args["last_item"] = lastItem
	// With both bounds the planner takes the index even if the table has no statistics.
	firstItems := question.had("item_id between '' and @last_item")
	had, err := in.countByStore(ctx, "select store, count(*) from ("+firstItems+") had group by 1", args)
	if err != nil {
		return false, err
	}
	mayExceed := func(store string) bool { return limit.IsExceeded(counts.in(store), had[store]) }
	return !slices.ContainsFunc(in.stores, mayExceed), nil
}

// losses answers a question from the whole tables.
func (in *Inspection) losses(ctx context.Context, limit Limit, question lossQuestion) ([]Loss, error) {
	args, err := in.argsOf(ctx, question)
	if err != nil {
		return nil, err
	}
	rows, _ := in.tx.Query(ctx, fmt.Sprintf(`
		select store, count(lost.key), count(*), coalesce(min(lost.key), '')
		from (%s) had left join (%s) lost using (store, key)
		group by store order by store`, question.had("true"), question.lost), pgtx.Once, args)
	var losses []Loss
	loss := Loss{Cause: dto.ItemType}
	_, err = pgx.ForEachRow(rows, []any{&loss.StoreID, &loss.Lost, &loss.Had, &loss.Example}, func() error {
		if limit.IsExceeded(loss.Lost, loss.Had) {
			losses = append(losses, loss)
		}
		return nil
	})
	return losses, err
}

func (in *Inspection) argsOf(ctx context.Context, question lossQuestion) (pgx.NamedArgs, error) {
	stores, err := in.judgedStores(ctx)
	if err != nil {
		return nil, err
	}
	args := pgx.NamedArgs{"stores": stores}
	maps.Copy(args, question.args)
	return args, nil
}

// countByStore runs a query for stores and a count of each.
func (in *Inspection) countByStore(ctx context.Context, query string, args ...any) (map[string]int, error) {
	counts := map[string]int{}
	var store string
	var count int
	rows, _ := in.tx.Query(ctx, query, append([]any{pgtx.Once}, args...)...)
	_, err := pgx.ForEachRow(rows, []any{&store, &count}, func() error {
		counts[store] = count
		return nil
	})
	return counts, err
}
