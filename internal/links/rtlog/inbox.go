package rtlog

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/links"
)

// ingestInbox is the job that takes the watched folder's files.
func (l *Link) ingestInbox(ctx context.Context) (string, error) {
	stored := 0
	err := l.TakeFiles(ctx, l.Inbox, func(f *links.Taken) error {
		in := l.newIngester(f.Name, &Ingested{})
		err := in.takeFile(ctx, f)
		stored += in.counts.Stored
		return err
	})
	if err == nil {
		err = l.failedFiles().Review(ctx)
	}
	return fmt.Sprint(stored, " new transactions"), err
}

// takeFile removes a file with no faults, and does not archive it, since it may hold cards' numbers.
func (in *ingester) takeFile(ctx context.Context, f *links.Taken) error {
	if err := in.read(ctx, f); err != nil {
		return err
	}
	isBroken := in.breakFault != nil
	if isBroken && f.MayBeArriving() {
		return nil // it is read again next time
	}
	failedFiles := in.link.failedFiles()
	if !isBroken {
		if err := failedFiles.RemoveCutCopies(ctx, f); err != nil {
			return err
		}
	}
	if in.counts.ErrorCount == 0 {
		return f.Remove()
	}

	jobs.NoteTrouble(ctx, fmt.Sprintf("%s has %s, and is in failed/ now", in.file, english.Plural(in.counts.ErrorCount, "error", "")))
	if isBroken && in.last == nil { // there is no transaction to know it by when it comes again
		return failedFiles.Add(ctx, f, fmt.Sprintf("line %d: %s", in.breakFault.Line, in.breakFault.Message))
	}
	if isBroken {
		if err := in.recordBreak(ctx); err != nil {
			return err
		}
	}
	_, err := in.link.Pool.Exec(ctx, "insert into rtlog.failed_file values ($1) on conflict do nothing", database.Text(f.ArchivedName()))
	if err != nil {
		return err
	}
	return f.MoveTo(links.FailedFolder)
}

func (l *Link) failedFiles() links.FailedFiles {
	return links.FailedFiles{
		Env:   l.Env,
		Inbox: l.Inbox,
		Kind:  rejectedCheck.Kind,
		Page:  pagePath,
		Lack:  "Sales Audit may lack sales",
		Exempt: func(ctx context.Context, names []string) ([]string, error) {
			rows, _ := l.Pool.Query(ctx, "select name from rtlog.failed_file where name = any($1)", names)
			return pgx.CollectRows(rows, pgx.RowTo[string])
		},
	}
}
