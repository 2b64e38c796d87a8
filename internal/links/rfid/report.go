package rfid

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
)

// Run is what has become of a data set.
type Run struct {
	*bdi.Set
	Failed      int     `json:"failed"`
	Adjustments int     `json:"adjustments"`
	Counts      []Count `json:"counts"`
	// Errors are the failed rows whose causes are logged.
	Errors []Failure `json:"errors"`
	// WriteOffs are what a held count would lose if it were approved.
	WriteOffs []WriteOff `json:"write_offs,omitempty"`
	// Repeat is set if its files had been imported before.
	Repeat bool `json:"repeat,omitempty"`
}

// Count is a full count of a location.
type Count struct {
	LocationID    int64  `json:"location_id"`
	LocationType  int    `json:"location_type"`
	Status        string `json:"status"`
	Reads         int    `json:"reads"`
	PresentBefore int    `json:"present_before"`
	Lost          int    `json:"lost"`
}

// Failure is a row that stays in the inbound table.
type Failure struct {
	RowID   int64  `json:"row_id"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	EPC     string `json:"epc"`
	ItemID  string `json:"item_id"`
	Message string `json:"message,omitempty"`
}

// getCountSet returns a set by its ID, if it is an RFID count.
func getCountSet(ctx context.Context, db bdi.Querier, id int64) (*bdi.Set, error) {
	s, err := bdi.GetSet(ctx, db, id)
	if err != nil {
		return nil, err
	}
	if s.Module != ModuleName || s.Side != bdi.In {
		return nil, links.Refuse(links.ErrNotFound, "data set %d is not an RFID count", id)
	}
	return s, nil
}

// Run returns what has become of a set, with its first thousand counts, errors and write-offs.
func (l *Link) Run(ctx context.Context, id int64) (*Run, error) {
	const mostListed = 1000
	s, err := getCountSet(ctx, l.Pool, id)
	if err != nil {
		return nil, err
	}
	run := &Run{Set: s}
	run.Errors, err = l.queryFailures(ctx, id, true, mostListed, 0)
	if err != nil {
		return nil, err
	}
	err = l.Pool.QueryRow(ctx, `
		with listed as (
			select * from rfid.count where set_id = $1 order by status <> 'held', location_id, location_type limit $2
		)
		select (select count(*) from rfid.failure where set_id = $1),
			(select count(*) from rfid.adjustment where set_id = $1),
			(select coalesce(json_agg(listed), '[]') from listed)`,
		id, mostListed).Scan(&run.Failed, &run.Adjustments, &run.Counts)
	if err != nil {
		return nil, err
	}
	if s.Status == bdi.Held {
		run.WriteOffs, err = l.writeOffs(ctx, s, mostListed)
		return run, err
	}
	// When an operator discards a set, only the set's own status changes. The counts that were held have gone with it.
	for i := range run.Counts {
		if run.Counts[i].Status == bdi.Held {
			run.Counts[i].Status = bdi.Discarded
		}
	}
	return run, nil
}

// Discard drops the rows that a set still has.
func (l *Link) Discard(ctx context.Context, id int64) (*Run, error) {
	if _, err := getCountSet(ctx, l.Pool, id); err != nil {
		return nil, err
	}
	if _, err := l.BDI.Discard(ctx, id); err != nil {
		return nil, err
	}
	return l.Run(ctx, id)
}

// Failures returns a set's failed rows.
func (l *Link) Failures(ctx context.Context, id int64, limit, offset int) ([]Failure, error) {
	if _, err := getCountSet(ctx, l.Pool, id); err != nil {
		return nil, err
	}
	return l.queryFailures(ctx, id, false, limit, offset)
}

// queryFailures can leave out the rows whose cause was not logged. It is logged for ten in each file.
func (l *Link) queryFailures(ctx context.Context, id int64, onlyLogged bool, limit, offset int) ([]Failure, error) {
	rows, _ := l.Pool.Query(ctx, `
		with page as (
			select * from rfid.failure
			where set_id = $1 and (message is not null or not $2)
			order by row_id
			limit $3 offset $4
		)
		select row_id, coalesce(source_file, ''), coalesce(substring(source_line from '^\d{1,9}')::integer, 0),
			coalesce(epc, ''), coalesce(item_id, ''), coalesce(message, '')
		from page left join bdi.ext_rfid_in on bdi_seq_id = row_id
		order by row_id`,
		id, onlyLogged, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Failure])
}

// Adjustment is a change of an item's stock at a location.
type Adjustment struct {
	ID           int64     `json:"id"`
	SetID        int64     `json:"set_id"`
	MadeAt       time.Time `json:"made_at"`
	ItemID       string    `json:"item_id"`
	LocationID   int64     `json:"location_id"`
	LocationType int       `json:"location_type"`
	Quantity     int       `json:"quantity"`
	Sold         string    `json:"sold,omitempty" doc:"Units sold with no tag named since the last count"`
}

// Adjustments returns the adjustments after an ID, in order. They are those of one set, or of all if set is 0.
func (l *Link) Adjustments(ctx context.Context, set, after int64, limit, offset int) ([]Adjustment, error) {
	if err := l.updateUnitsSold(ctx); err != nil {
		return nil, err
	}
	// The statement is not prepared, since the best plan for one set is not the best for all.
	rows, _ := l.Pool.Query(ctx, `
		select id, set_id, made_at, item_id, location_id, location_type, quantity, coalesce(trim_scale(sold)::text, '')
		from rfid.adjustment
		where $1::bigint in (0, set_id) and id > $2
		order by id
		limit $3 offset $4`,
		pgx.QueryExecModeExec, set, after, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Adjustment])
}
