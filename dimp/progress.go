package dimp

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/importlog"
)

// How often a running import tells the database how far it has come.
const progressInterval = 250 * time.Millisecond

// progress shows a running import to dimp status and the console. The import's
// own connection is in a transaction, so it uses another.
type progress struct {
	done int64 // bytes of the tasks that have had their turn

	reports chan progressReport // holds only the latest; nil unless started
	cancel  context.CancelFunc
	sending sync.WaitGroup
}

type progressReport struct {
	importlog.Progress
	files []*File
}

func (p *progress) start(dbCtx context.Context, conn *pgx.Conn, importID int32) error {
	if err := importlog.StartProgress(dbCtx, conn, importID); err != nil {
		return err
	}
	config := conn.Config()
	config.RuntimeParams["application_name"] += " progress"
	ctx, cancel := context.WithCancel(dbCtx)
	reports := make(chan progressReport, 1)
	p.reports, p.cancel = reports, cancel
	p.sending.Go(func() { sendProgress(ctx, config, importID, reports) })
	return nil
}

// sendProgress gives up at the first error, since the import does not depend on it.
func sendProgress(ctx context.Context, config *pgx.ConnConfig, importID int32, reports <-chan progressReport) {
	pause := func() bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(progressInterval):
			return true
		}
	}
	if !pause() {
		return // a short import needs no second connection
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(context.WithoutCancel(ctx))
	_, err = conn.Exec(ctx, "set synchronous_commit = off")
	for going := err == nil; going; going = err == nil && pause() {
		select {
		case <-ctx.Done():
			return
		case report := <-reports:
			err = importlog.SaveProgress(ctx, conn, importID, report.Progress, report.files)
		}
	}
}

// stop returns once no more progress will be written.
func (p *progress) stop() {
	if p.reports != nil {
		p.cancel()
		p.sending.Wait()
		p.reports = nil
	}
}

// report tells the caller and the database that a file has been read up to an offset.
func (r *run) report(f *File, offset int64) {
	r.publishProgress(f, offset)
	r.options.Progress(Progress{File: f.Name, Records: f.Read, Done: r.progress.done + offset, Total: r.bundle.size()})
}

func (r *run) publishProgress(current *File, offset int64) {
	reports := r.progress.reports
	if reports == nil {
		return
	}
	percent := min(100, 100*(r.progress.done+offset)/max(r.bundle.size(), 1))
	report := progressReport{Progress: importlog.Progress{File: current.Name, Records: current.Read, Percent: int(percent)}}
	for _, f := range r.result.Files {
		shown := *f
		shown.Messages = importlog.NoMessages()
		if f.Status.Done() && f.Commit == 0 {
			shown.Status = Running // no till has it before the commit
		}
		report.files = append(report.files, &shown)
	}
	select {
	case <-reports: // not sent yet, and out of date
	default:
	}
	reports <- report
}
