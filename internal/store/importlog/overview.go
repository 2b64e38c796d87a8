package importlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// FindImports returns imports whose bundle has a text in its name, the newest first.
func FindImports(ctx context.Context, db pgtx.Beginner, name string, limit, offset int) ([]*Import, error) {
	pattern := "%" + pgtx.EscapeLike(name) + "%"
	return readImports(ctx, db, "where bundle ilike $1 order by id desc limit $2 offset $3", pattern, limit, offset)
}

// LastNight returns the latest imports since a time, and all that run or wait.
func LastNight(ctx context.Context, db pgtx.Beginner, since time.Time) ([]*Import, error) {
	return readImports(ctx, db, `where id in (
		(select id from dimp.import where undoes is null and coalesce(finished_at, started_at) > $1 order by id desc limit 500)
		union select id from dimp.import where status = 'running'
		union select import_id from dimp.import_file where status = 'held' or waiting) order by id`, since)
}

// Night is the imports that started on one day.
type Night struct {
	Date    string `json:"date"`
	Imports int    `json:"imports"`
	Applied int    `json:"applied"`
	// Status is the worst of theirs, or "" if there was none.
	Status Status `json:"status"`
}

// Nights returns the count days that end with the day of last, in its zone.
func Nights(ctx context.Context, db pgtx.Beginner, last time.Time, count int) (nights []Night, err error) {
	var dates []string
	var starts []time.Time
	// There is one start more than there are days, since each day ends where the next starts.
	for n := 1 - count; n <= 1; n++ {
		start := time.Date(last.Year(), last.Month(), last.Day()+n, 0, 0, 0, 0, last.Location())
		noon := start.Add(12 * time.Hour) // where the clocks skip midnight, start may be in the day before
		dates = append(dates, noon.Format(time.DateOnly))
		starts = append(starts, start)
	}
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			select date, count(distinct i.id), coalesce(sum(applied) filter (where f.status <> 'undone'), 0)::bigint,
				coalesce((array_agg(i.status::text order by array_position($4::text[], i.status::text)))[1], '')
			from unnest($1::text[], $2::timestamptz[], $3::timestamptz[]) d(date, since, until)
			left join dimp.import i on undoes is null and i.started_at >= since and i.started_at < until
			left join dimp.import_file f on f.import_id = i.id
			group by date order by date`, dates[:count], starts[:count], starts[1:], Statuses())
		nights, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Night])
		return err
	})
	return nights, err
}
