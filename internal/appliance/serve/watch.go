package serve

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/store/importlog"
)

// keepWatch raises alarms from what the log says, not as things happen. So none
// is lost in a crash, and imports by other processes are covered too.
func (s *Server) keepWatch(ctx context.Context) {
	const patience = time.Minute
	since := time.Now().Add(-7 * 24 * time.Hour)
	nextOutageAlarm := time.Now().Add(patience)
	for tick := time.Tick(time.Second); ; {
		looked := time.Now()
		err := s.lookForTrouble(ctx, since)
		if err == nil {
			// An import's end is stamped a little before it is committed.
			since, err = looked.Add(-10*time.Second), s.Bell.Send(ctx)
		}
		switch {
		case err == nil:
			nextOutageAlarm = time.Now().Add(patience)
		case ctx.Err() == nil && time.Now().After(nextOutageAlarm):
			if nextOutageAlarm = time.Now().Add(patience); s.Bell.RaiseUnstored(ctx, alarm.Alarm{Kind: "database", Message: "the database cannot be used: " + err.Error()}) {
				nextOutageAlarm = time.Now().Add(max(s.Bell.Repeat, patience))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func (s *Server) lookForTrouble(ctx context.Context, since time.Time) error {
	imports, err := importlog.Troubled(ctx, s.Pool, since)
	if err != nil {
		return err
	}
	for _, i := range imports {
		// What cut an import off has an alarm of its own, and the inbox runs it again.
		if i.Concluded && i.Status != dimp.Held && i.FinishedAt.After(since) {
			s.Bell.Raise(ctx, alarm.Alarm{Kind: string(i.Status), Subject: fmt.Sprint(i.ID, i.FinishedAt.UnixMicro()), ImportID: i.ID, Message: trouble(i, i.Status)})
		}
		if i.Has(dimp.Held) {
			s.Bell.Raise(ctx, alarm.Alarm{Kind: string(dimp.Held), Subject: fmt.Sprint(i.ID), ImportID: i.ID, Lasting: true, Message: trouble(i, dimp.Held)})
		}
	}
	silence := s.Settings.Serve.AlarmSilence
	last, err := s.LastArrival(ctx)
	if err == nil && silence > 0 && time.Since(last) > silence {
		s.Bell.Raise(ctx, alarm.Alarm{Kind: "silence", Subject: fmt.Sprint(last.UnixMicro()), Lasting: true,
			Message: fmt.Sprintf("no bundle has been imported since %s; check that head office sends them, and that the job %s is enabled", last.In(s.Runner.Zone).Format(time.DateTime), inbox.JobName)})
	}
	return err
}

// LastArrival is when the latest new bundle was taken or, if none has been, when
// there was first a job to take one.
func (s *Server) LastArrival(ctx context.Context) (last time.Time, err error) {
	err = s.Pool.QueryRow(ctx, `select coalesce(greatest(
		(select started_at from dimp.import where undoes is null order by id desc limit 1),
		(select known_since from dimp.job where name = $1)), now())`, inbox.JobName).Scan(&last)
	return last, err
}

// trouble says what gave an import a status.
func trouble(i *dimp.Result, status dimp.Status) string {
	text := fmt.Sprintf("import %d (%s) is %s", i.ID, i.Bundle, status)
	if status == dimp.Held {
		f := i.HoldReason()
		return fmt.Sprintf("%s: %s: %s", text, f.Name, f.LastError().Message)
	}
	if at := slices.IndexFunc(i.Files, func(f *dimp.File) bool { return f.Status == status && len(f.Errors) > 0 }); at >= 0 {
		f := i.Files[at]
		if text += ": " + f.Name; status == dimp.Partial {
			return fmt.Sprintf("%s had %s rejected and %d rolled back; see dimp status %d", text, english.Plural(f.Rejected, "record", ""), f.RolledBack, i.ID)
		}
		last := f.Errors[len(f.Errors)-1]
		if last.Line > 0 {
			text += fmt.Sprint(", line ", last.Line)
		}
		return text + ": " + last.Message
	} else if len(i.Errors) > 0 {
		return text + ": " + i.Errors[0].Message
	}
	return text
}
