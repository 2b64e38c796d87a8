package importlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// An import logs its files in its own transaction, where nobody else can see them
// until the commit. Meanwhile it reports its progress over another connection.

// progressReport is the JSON in the column dimp.import.progress.
type progressReport struct {
	Progress
	Files []*File `json:"files"`
}

// liveProgress is SQL for an import's report, or null if the import has died. The
// report names a process of the server, and the import lives while that holds its lock.
const liveProgress = `case
	when progress is null then null
	when exists (select from pg_locks where locktype = 'advisory' and granted and pid = (progress ->> 'backend')::integer) then progress
	end`

// StartProgress shows an import as running, until SaveImport or until conn closes.
func StartProgress(ctx context.Context, conn *pgx.Conn, id int32) error {
	_, err := conn.Exec(ctx, "update dimp.import set progress = jsonb_build_object('backend', pg_backend_pid()) where id = $1", id)
	return err
}

// SaveProgress reports on an import that StartProgress has shown as running.
func SaveProgress(ctx context.Context, conn *pgx.Conn, id int32, progress Progress, files []*File) error {
	_, err := conn.Exec(ctx, "update dimp.import set progress = progress || $2::jsonb where id = $1 and progress is not null",
		id, progressReport{Progress: progress, Files: files})
	return err
}

// EndProgress drops an import's report, so that its logged status shows again.
func EndProgress(ctx context.Context, conn *pgx.Conn, id int32) error {
	_, err := conn.Exec(ctx, "update dimp.import set progress = null where id = $1", id)
	return err
}

// showIn shows an import as running, with the report's progress and files. A nil report changes nothing.
func (r *progressReport) showIn(i *Import) {
	if r == nil {
		return
	}
	i.Status = Running
	i.Concluded = false
	i.FinishedAt = time.Time{}
	i.Progress = &r.Progress
	if r.Files != nil {
		i.Files = r.Files
	}
}
