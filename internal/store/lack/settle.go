package lack

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/importlog"
)

// sameStore is the condition that import i can bring what lack l is about.
const sameStore = `(l.store_id in ('', 'CORP', i.store_id) or i.store_id in ('', 'CORP'))`

// settle has a file settle the lacks that meet a condition, and returns their imports. In the
// condition l is the lack, f the file and i its import. more are $2 and on.
func settle(ctx context.Context, tx pgx.Tx, f *importlog.File, condition string, more ...any) ([]int32, error) {
	rows, _ := tx.Query(ctx, `
		update dimp.lack l set settled_by = f.id
		from dimp.import_file f join dimp.import i on i.id = f.import_id
		where f.id = $1 and l.settled_by is null and (`+condition+`)
		returning coalesce(l.import_id, 0)`, append([]any{f.ID}, more...)...)
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}

// SettleSentAgain has an applied file settle the lacks of which it is itself the data:
// the same bytes, the missing batch, or a readable copy of what could not be read.
// It returns the imports to Report on.
func SettleSentAgain(ctx context.Context, tx pgx.Tx, i *importlog.Import, f *importlog.File) ([]int32, error) {
	batch, _ := strconv.ParseInt(i.BatchID, 10, 64) // no batch 0 is ever missing
	return settle(ctx, tx, f, `
		l.sha256 <> '' and l.sha256 = i.sha256 and l.name in ('', f.name) and l.import_id is distinct from i.id
		or l.batch = $2 and l.store_id = i.store_id
		or l.records = $3 and l.bundle = i.bundle and l.import_id < i.id and (l.name = '' or l.type in ('', f.type))`,
		batch, unreadable)
}

// SettleByFill has a fill that replaced all of its type settle the lacks of that type, but for
// those of newer data. It returns the imports to Report on.
func SettleByFill(ctx context.Context, tx pgx.Tx, fill *importlog.File) ([]int32, error) {
	const (
		cameEarlier = `(l.kind = 'restored' or l.import_id < i.id or l.kind = 'batch_gap' and l.import_id = i.id)`
		// Bundles that a restore has lost may be imported again. Each then makes up only for those before it.
		lostAfterIt = `l.kind = 'restored' and l.id > (select max(id) from dimp.lack where kind = 'restored' and sha256 = i.sha256)`
		// Rejects cannot be mended after any fill, even an older one.
		isRejects = `exists (select from dimp.import_file where import_id = l.import_id and name = l.name and status = 'partial')`
	)
	return settle(ctx, tx, fill, `l.type = f.type and (
		`+isRejects+` and l.import_id <> i.id
		or `+cameEarlier+` and (l.created_at > f.created_at) is not true and (`+lostAfterIt+`) is not true)`)
}

// Unsettle has all stand again that some undone files had settled, also where a later file brought
// the last of a lack's records. It returns the imports to Report on.
func Unsettle(ctx context.Context, tx pgx.Tx, undone []*importlog.File) ([]int32, error) {
	var ids []int32
	for _, f := range undone {
		ids = append(ids, f.ID)
	}
	rows, _ := tx.Query(ctx, `
		with records as (update dimp.lacking_record set settled_by = null where settled_by = any($1) returning lack_id)
		update dimp.lack set settled_by = null
		where settled_by = any($1) or id in (select lack_id from records)
		returning coalesce(import_id, 0)`, ids)
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}
