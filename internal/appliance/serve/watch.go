package serve

import (
	"context"
	"fmt"
	"time"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/retry"
	"github.com/dimp/dimp/internal/store/lack"
)

// outagePatience is how long the database may fail before that raises an alarm.
const outagePatience = time.Minute

// keepWatch raises alarms from the register of problems, not as things happen. So
// none is lost in a crash, and imports by other processes are covered too.
func (s *Server) keepWatch(ctx context.Context) {
	nextOutageAlarm := time.Now().Add(outagePatience)
	tick := time.Tick(time.Second)
	for {
		err := s.Look(ctx)
		if err == nil {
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

// Look opens and closes the problems that no event tells of, and raises the alarms of all that are open.
func (s *Server) Look(ctx context.Context) error {
	if err := lack.LookForDead(ctx, s.Pool); err != nil {
		return err
	}
	if err := s.lookForSilence(ctx); err != nil {
		return err
	}
	if err := s.lookForBlockers(ctx); err != nil {
		return err
	}
	return s.Bell.RaiseForProblems(ctx)
}

// lookForBlockers opens a problem for each session that has long kept dimp from its work.
func (s *Server) lookForBlockers(ctx context.Context) error {
	const patience = 5 * time.Minute
	blockers, err := database.Blockers(ctx, s.Pool, patience)
	if err != nil {
		return err
	}
	var found []problems.Problem
	for _, b := range blockers {
		if !b.HasTurn {
			message := fmt.Sprint("the tills may lack newer data, since dimp is waiting for ", b)
			found = append(found, problems.Problem{Subject: fmt.Sprint(b.PID), Message: message, Advice: b.Advice(), Reminds: true})
		}
	}
	return problems.Replace(ctx, s.Pool, problems.Blocked, found)
}

func (s *Server) lookForSilence(ctx context.Context) error {
	last, err := s.LastArrival(ctx)
	if err != nil {
		return err
	}
	limit := s.Settings.Serve.AlarmSilence
	if limit == 0 || s.now().Sub(last) <= limit {
		return problems.Close(ctx, s.Pool, problems.Silence, "")
	}
	return problems.Open(ctx, s.Pool, problems.Problem{
		Kind: problems.Silence,
		Message: fmt.Sprintf("no bundle has been imported since %s, so the tills may lack newer data",
			last.In(s.Runner.Zone).Format(time.DateTime)),
		Advice:  fmt.Sprintf("check that head office sends them, and that the job %s is enabled", inbox.JobName),
		Page:    "/jobs/" + inbox.JobName,
		Reminds: true,
	})
}

// keepInboxSurveyed finds stalled files between the runs of the inbox, which may be a day apart.
func (s *Server) keepInboxSurveyed(ctx context.Context) {
	for retry.Wait(ctx, time.Minute) == nil {
		_, _ = s.Inbox.Survey(ctx) // a failure has become a problem, or is the database's and has its own alarm
	}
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
