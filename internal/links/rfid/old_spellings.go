package rfid

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// respellOldTags gives the tags that an earlier release stored as they were sent their one spelling.
// Of a tag that was stored twice, the second row stays as it is, for the next count to write off.
func respellOldTags(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, "delete from rfid.old_spelling returning epc")
	old, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(old) == 0 {
		return err
	}
	epcs := make([]string, len(old))
	gtins := make([]string, len(old))
	for i, sent := range old {
		epcs[i], gtins[i] = spell(sent)
	}
	_, err = tx.Exec(ctx, `
		update rfid.tag t set epc = n.epc, gtin = nullif(n.gtin, '')
		from (
			select distinct on (n.epc) n.*
			from unnest($1::text[], $2::text[], $3::text[]) n (old, epc, gtin) join rfid.tag t on t.epc = n.old
			order by n.epc, t.present desc
		) n
		where t.epc = n.old and not exists (select from rfid.tag where epc = n.epc)`, old, epcs, gtins)
	return err
}
