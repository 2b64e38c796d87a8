package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/store/lack"
)

// The subject of a stalled file's problem starts with one of these, for the folder that it is in.
const (
	inLocalFolder  = "inbox "
	inRemoteFolder = "remote "
)

// ErrUnreadable is in the error of a Survey that could not read the inbox. That has become a problem.
var ErrUnreadable = errors.New("the inbox cannot be read")

// Survey is Queue, but also opens and closes the problems of the inbox and of the files in it.
func (in *Inbox) Survey(ctx context.Context) ([]Arrival, error) {
	queue, err := in.Queue(ctx)
	if err != nil {
		unreadable := fmt.Errorf("%w: %w", ErrUnreadable, err)
		err := problems.Open(ctx, in.Pool, problems.Problem{
			Kind:    problems.InboxUnreadable,
			Message: fmt.Sprint("no bundle can reach the tills, since ", unreadable),
			Advice:  "see that the folder is there, and that dimp may read it",
			Command: "dimp doctor",
			Reminds: true,
		})
		if err != nil {
			return nil, err
		}
		return nil, unreadable
	}
	if err := problems.Close(ctx, in.Pool, problems.InboxUnreadable, ""); err != nil {
		return nil, err
	}
	if in.Remote == "" { // there may have been one under earlier settings
		if err := in.reportStalled(ctx, inRemoteFolder, "", nil); err != nil {
			return nil, err
		}
	}
	return queue, in.reportStalled(ctx, inLocalFolder, "the inbox", queue)
}

// reportStalled makes the problems of one folder be those of its stalled files.
func (in *Inbox) reportStalled(ctx context.Context, folder, where string, arrivals []Arrival) error {
	var stalled []problems.Problem
	for _, a := range arrivals {
		if !a.Stalled {
			continue
		}
		stalled = append(stalled, problems.Problem{
			Subject: fmt.Sprintf("%s%.200s %d", folder, a.Name, a.Modified.UnixNano()),
			Message: fmt.Sprintf("%s in %s is %s, and has not changed for %s, so the tills lack what it has",
				a.Name, where, a.State, a.still.Round(time.Second)),
			Advice:  "have it sent again, or remove it",
			Reminds: true,
		})
	}
	return problems.ReplaceAmong(ctx, in.Pool, problems.Stalled, folder, stalled)
}

// reportRepeat reports a bundle that has arrived again, and has not run although it is not applied.
func (in *Inbox) reportRepeat(ctx context.Context, a Arrival, result *dimp.Result) error {
	messages := slices.Concat(result.Warnings, result.Errors)
	why := messages[len(messages)-1]
	message := fmt.Sprintf("%s has arrived again: %s", a.Name, why.Text())
	lacking, err := lack.Remains(ctx, in.Pool, result.ID)
	if err != nil {
		return err
	}
	if !lacking { // other data has taken its place, so this is news and no problem
		subject := fmt.Sprint(result.ID, a.Modified)
		in.Bell.Raise(ctx, alarm.Alarm{Kind: problems.Repeat, Subject: subject, ImportID: result.ID, Message: message})
		return nil
	}
	p := problems.Problem{
		Kind:     problems.Repeat,
		Subject:  lack.Subject(result.ID),
		ImportID: result.ID,
		Message:  message,
		Advice:   "have head office send the right data or, if this is right, import it by hand",
		Page:     fmt.Sprint("/imports/", result.ID),
	}
	return pgx.BeginFunc(ctx, in.Pool, func(tx pgx.Tx) error {
		// Each arrival is a problem of its own, with an alarm.
		if err := problems.Close(ctx, tx, p.Kind, p.Subject); err != nil {
			return err
		}
		return problems.Open(ctx, tx, p)
	})
}

// reportStuck reports a waiting import that is refused when its turn comes. The importer closes the problem.
func (in *Inbox) reportStuck(ctx context.Context, id int32, refusal error) error {
	text := refusal.Error()
	if f, isFault := errors.AsType[*fault.Fault](refusal); isFault {
		text = f.Text
	}
	message := fmt.Sprintf("import %d cannot go on, so the tills lack its data: %s", id, text)
	jobs.NoteTrouble(ctx, message)
	return problems.Open(ctx, in.Pool, problems.Problem{
		Kind:     problems.Failed,
		Subject:  lack.StuckSubject(id),
		ImportID: id,
		Message:  message,
		Advice:   "have its data sent again, and discard it",
		Command:  fmt.Sprint("dimp discard ", id),
		Page:     fmt.Sprint("/imports/", id),
		Reminds:  true,
	})
}
