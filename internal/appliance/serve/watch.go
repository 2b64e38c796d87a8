package serve

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/store/importlog"
)

// outagePatience is how long the database may fail before that raises an alarm.
const outagePatience = time.Minute

// keepWatch raises alarms from what the import log says, not as things happen. So
// none is lost in a crash, and imports by other processes are covered too.
func (s *Server) keepWatch(ctx context.Context) {
	since := time.Now().Add(-7 * 24 * time.Hour)
	nextOutageAlarm := time.Now().Add(outagePatience)
	tick := time.Tick(time.Second)
	for {
		lookedAt := time.Now()
		err := s.lookForTrouble(ctx, since)
		if err == nil {
			// An import's end is stamped a little before it is committed.
			since = lookedAt.Add(-10 * time.Second)
			err = s.Bell.Send(ctx)
		}
		switch {
		case err == nil:
			nextOutageAlarm = time.Now().Add(outagePatience)
		case ctx.Err() == nil && time.Now().After(nextOutageAlarm):
			nextOutageAlarm = s.raiseOutage(ctx, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// raiseOutage returns when to raise the alarm again: soon, if the webhook has not taken it.
func (s *Server) raiseOutage(ctx context.Context, cause error) time.Time {
	retryAt := time.Now().Add(outagePatience)
	taken := s.Bell.RaiseUnstored(ctx, alarm.Alarm{Kind: "database", Message: "the database cannot be used: " + cause.Error()})
	if !taken {
		return retryAt
	}
	return time.Now().Add(max(s.Bell.Repeat, outagePatience))
}

func (s *Server) lookForTrouble(ctx context.Context, since time.Time) error {
	imports, err := importlog.Troubled(ctx, s.Pool, since)
	if err != nil {
		return err
	}
	for _, result := range imports {
		s.raiseTrouble(ctx, result, since)
	}
	if err := s.lookForSilence(ctx); err != nil {
		return err
	}
	return s.Bell.RaiseForProblems(ctx)
}

// raiseTrouble raises one alarm when an import ends badly, and a lasting one while it is held.
func (s *Server) raiseTrouble(ctx context.Context, result *dimp.Result, since time.Time) {
	// An import that was cut off is not Concluded. Its cause has an alarm of its
	// own, and the inbox runs it again.
	if result.Concluded && result.Status != dimp.Held && result.FinishedAt.After(since) {
		s.Bell.Raise(ctx, alarm.Alarm{
			Kind:     string(result.Status),
			Subject:  fmt.Sprint(result.ID, result.FinishedAt.UnixMicro()),
			ImportID: result.ID,
			Message:  describeTrouble(result, result.Status),
		})
	}
	if result.Has(dimp.Held) {
		s.Bell.Raise(ctx, alarm.Alarm{
			Kind:     string(dimp.Held),
			Subject:  fmt.Sprint(result.ID),
			ImportID: result.ID,
			Lasting:  true,
			Message:  describeTrouble(result, dimp.Held),
		})
	}
}

func (s *Server) lookForSilence(ctx context.Context) error {
	last, err := s.LastArrival(ctx)
	if err != nil {
		return err
	}
	limit := s.Settings.Serve.AlarmSilence
	if limit == 0 || time.Since(last) <= limit {
		return nil
	}
	message := fmt.Sprintf("no bundle has been imported since %s; check that head office sends them, and that the job %s is enabled",
		last.In(s.Runner.Zone).Format(time.DateTime), inbox.JobName)
	s.Bell.Raise(ctx, alarm.Alarm{Kind: "silence", Subject: fmt.Sprint(last.UnixMicro()), Lasting: true, Message: message})
	return nil
}

// LastArrival is when the latest new bundle was taken or, if none has been, when
// there was first a job to take one.
func (s *Server) LastArrival(ctx context.Context) (last time.Time, err error) {
	err = s.Pool.QueryRow(ctx, `
		select coalesce(
			greatest(
				(select started_at from dimp.import where undoes is null order by id desc limit 1),
				(select known_since from dimp.job where name = $1)),
			now())`, inbox.JobName).Scan(&last)
	return last, err
}

// describeTrouble says what gave an import a status.
func describeTrouble(result *dimp.Result, status dimp.Status) string {
	text := fmt.Sprintf("import %d (%s) is %s", result.ID, result.Bundle, status)
	if status == dimp.Held {
		file := result.HoldReason()
		return fmt.Sprintf("%s: %s: %s", text, file.Name, file.LastError().Message)
	}
	for _, file := range result.Files {
		if file.Status == status && len(file.Errors) > 0 {
			return text + ": " + describeFile(file, result.ID)
		}
	}
	if len(result.Errors) > 0 {
		return text + ": " + result.Errors[0].Message
	}
	return text
}

// describeFile says what went wrong in a file that has errors.
func describeFile(file *dimp.File, importID int32) string {
	if file.Status == dimp.Partial {
		return fmt.Sprintf("%s had %s rejected and %d rolled back; see dimp status %d",
			file.Name, english.Plural(file.Rejected, "record", ""), file.RolledBack, importID)
	}
	last := file.Errors[len(file.Errors)-1]
	if last.Line > 0 {
		return fmt.Sprintf("%s, line %d: %s", file.Name, last.Line, last.Message)
	}
	return file.Name + ": " + last.Message
}
