package fbdi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// lastDayOver returns the latest business day that has ended.
func (l *Link) lastDayOver(now time.Time) time.Time {
	local := now.In(l.Zone)
	// Reckon by the wall clock, so that a change to summer time moves nothing.
	wall := time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), local.Second(), 0, time.UTC)
	return wall.Add(-l.DayEndsAfter).Truncate(24 * time.Hour)
}

// EndDays closes each store's days up to the last, exports them and delivers their journals.
// Sales Audit and the ledger do not wait for each other.
func (l *Link) EndDays(ctx context.Context, last time.Time) (summary string, _ error) {
	exported, auditErr := l.Sales.CloseDaysUpTo(ctx, last)
	if auditErr == nil && l.Sales.Destination != "" {
		_, auditErr = l.Sales.Deliver(ctx)
	}
	summary = fmt.Sprintf("up to %s: %s",
		last.Format(time.DateOnly), english.Plural(len(exported.Files), "RTLog file", ""))
	if exported.ErrorCount > 0 {
		const trouble = "some days stay open, since transactions are kept back"
		summary += "; " + trouble
		jobs.NoteTrouble(ctx, trouble)
	}
	if l.Out == "" {
		return summary + "; no journals, since fbdi_out is not set", auditErr
	}
	report, ledgerErr := l.forJournal().withSender(ctx, func(ctx context.Context, s *sender) error { return s.journalDays(ctx, last) })
	summary += fmt.Sprintf("; journals: %d delivered, %d held up", len(report.Runs)-report.Failed(), report.Failed())
	return summary, errors.Join(auditErr, ledgerErr)
}

// journalDays delivers each day that has changed since it was last journalled.
func (s *sender) journalDays(ctx context.Context, last time.Time) error {
	rows, _ := s.Pool.Query(ctx, `
		select distinct business_date from rtlog.day d
		where business_date <= $1 and revision > (
			select coalesce(max(revision), 0) from fbdi.journalled where (store_id, business_date) = (d.store_id, d.business_date))
		order by 1`, last)
	days, err := pgx.CollectRows(rows, pgx.RowTo[time.Time])
	if err != nil {
		return err
	}
	var failures []error
	for _, day := range days {
		d := &dayDelivery{sender: s, day: day, unattended: true}
		failures = append(failures, d.deliver(ctx))
	}
	return errors.Join(failures...)
}
