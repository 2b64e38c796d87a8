package bdi

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/links"
)

type setRow struct {
	ID     int64
	Module string
}

// failedSetsQuery takes a side. A set that still waits has a message only if a try has failed.
// The problems leave that message to the page, since it may quote the data.
const failedSetsQuery = "select id, module from bdi.data_set where side = $1 and status = 'ready' and message <> '' order by id"

func (row setRow) problem(message string) problems.Problem {
	return problems.Problem{
		Subject: fmt.Sprint(row.ID),
		Message: fmt.Sprintf("data set %d of %s %s", row.ID, row.Module, message),
		Advice:  "see the cause and mend it, or discard the set",
		Command: "dimp bdi sets",
		Page:    setPath(row.ID),
	}
}

var importFailedCheck = links.Check[setRow]{
	Kind:  "bdi_import_failed",
	Topic: "set",
	Query: failedSetsQuery,
	Describe: func(row setRow) problems.Problem {
		return row.problem("could not be imported, so this store lacks its rows and those of all later sets")
	},
}

var notDeliveredCheck = links.Check[setRow]{
	Kind:  "bdi_not_delivered",
	Topic: "set",
	Query: failedSetsQuery,
	Describe: func(row setRow) problems.Problem {
		return row.problem("could not be sent, so a destination lacks its rows and those of all later sets")
	},
}

// waitingCheck finds the sets that nothing has tried for a day, as when their job is disabled or their flow was stopped.
// It names the oldest of each module and side, unless a failed one is in front of them.
var waitingCheck = links.Check[setRow]{
	Kind:  "bdi_waiting",
	Topic: "set",
	Query: `
		select id, module
		from (select distinct on (module, side) * from bdi.data_set where status = 'ready' order by module, side, id) oldest
		where message = '' and ready_at < now() - interval '1 day'`,
	Describe: func(row setRow) problems.Problem {
		p := row.problem("has waited for over a day, so its destination lacks its rows and those of all later sets")
		p.Advice = "run its flow or its importer, or discard the set"
		return p
	},
}

// CheckSets brings the problems of data sets up to date. Call it last in a transaction that has changed one of the module's.
func (m *Module) CheckSets(ctx context.Context, tx pgx.Tx) error {
	if err := importFailedCheck.Run(ctx, tx, In); err != nil {
		return err
	}
	if err := notDeliveredCheck.Run(ctx, tx, Out); err != nil {
		return err
	}
	if err := waitingCheck.Run(ctx, tx); err != nil {
		return err
	}
	if m.CheckProblems == nil {
		return nil
	}
	return m.CheckProblems(ctx, tx)
}

// recordFailure saves why a set that still waits could not be imported or sent. A try that was cut off has not failed.
func (l *Link) recordFailure(ctx context.Context, m *Module, s *Set, cause string) error {
	if ctx.Err() != nil {
		return nil
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "update bdi.data_set set message = $2 where id = $1 and status = 'ready'", s.ID, database.Text(cause))
		if err != nil {
			return err
		}
		return m.CheckSets(ctx, tx)
	})
}

const (
	flowFailedKind = "bdi_flow_failed"
	flowHeldKind   = "bdi_flow_held"
)

// reportFlow opens and closes a flow's problems as the status of its execution calls for. A failure
// lasts until an execution completes, so that each new try does not bring a new alarm.
func reportFlow(ctx context.Context, db database.Session, flow, status string) error {
	p := problems.Problem{Subject: flow, Command: "dimp flows show " + flow, Page: flowPath(flow)}
	switch status {
	case ProcessStarted:
		return nil
	case ProcessHeld:
		p.Kind = flowHeldKind
		p.Message = fmt.Sprintf("the flow %s is held, so its destinations lack what its remaining activities bring", flow)
		p.Advice = "release the activity and restart the flow, or stop it"
		return problems.Open(ctx, db, p)
	}
	if err := problems.Close(ctx, db, flowHeldKind, flow); err != nil {
		return err
	}
	switch status {
	case ProcessFailed:
		p.Kind = flowFailedKind
		p.Message = fmt.Sprintf("the flow %s has failed, so its destinations lack what its remaining activities bring", flow)
		p.Advice = "see the cause and mend it, and then restart the flow"
		return problems.Open(ctx, db, p)
	case ProcessCompleted:
		return problems.Close(ctx, db, flowFailedKind, flow)
	}
	return nil
}

// ReviewProblems works the link's problems out anew.
func (l *Link) ReviewProblems(ctx context.Context) error {
	for _, m := range l.modules {
		if err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error { return m.CheckSets(ctx, tx) }); err != nil {
			return err
		}
	}
	for flow := range l.flows {
		if err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error { return reviewFlow(ctx, tx, flow) }); err != nil {
			return err
		}
	}
	return nil
}

// reviewFlow goes by the execution that is unfinished, or else by the one that ended last.
func reviewFlow(ctx context.Context, tx pgx.Tx, flow string) error {
	var status string
	err := tx.QueryRow(ctx, `
		select status from bdi.execution where flow = $1 order by finished_at desc nulls first limit 1 for share`, flow).Scan(&status)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return reportFlow(ctx, tx, flow, status)
}
