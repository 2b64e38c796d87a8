package rfid

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links/bdi"
)

// WriteOff is how many tags of an item a held count would mark as lost.
type WriteOff struct {
	ItemID       string `json:"item_id"`
	LocationID   int64  `json:"location_id"`
	LocationType int    `json:"location_type"`
	Tags         int    `json:"tags"`
}

// writeOffs returns what approving a held count would lose now, the largest first. It finds
// the lost tags by the same rule as the table lost in ExtRfid_Tx/import.sql.
func (l *Link) writeOffs(ctx context.Context, s *bdi.Set, limit int) ([]WriteOff, error) {
	spared, err := l.tagsOfFailedRows(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	rows, _ := l.Pool.Query(ctx, `
		select item_id, location_id, location_type, count(*)
		from rfid.tag t join rfid.count c using (location_id, location_type)
		where c.set_id = $1 and c.status = 'held' and t.present
			and t.set_id <> $1 and rfid.is_later(c.read_at, c.set_id, t.read_at, t.set_id)
			and not exists (select from unnest($2::text[]) spared where spared = t.epc)
			and not exists (
				select from (select * `+s.From(l.Module.Interfaces[0])+`) i
				where (i.epc, i.location_id, i.location_type) = (t.epc, t.location_id::text, t.location_type::text))
		group by item_id, location_id, location_type
		order by count(*) desc, item_id, location_id, location_type
		limit $3`, s.ID, spared, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[WriteOff])
}

// tagsOfFailedRows spells the EPCs as rfid.tag does. Failed rows keep them as they were sent.
func (l *Link) tagsOfFailedRows(ctx context.Context, id int64) ([]string, error) {
	rows, _ := l.Pool.Query(ctx, `
		select epc from rfid.failure join bdi.ext_rfid_in on bdi_seq_id = row_id
		where set_id = $1 and epc is not null`, id)
	tags, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i, sent := range tags {
		tags[i], _ = spell(sent)
	}
	return tags, err
}
