package rib

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/links"
)

const (
	pagePath        = "/links/rib"
	rejectedKind    = "rib_rejected"
	interruptedKind = "rib_interrupted"
)

func patientPath(id int64) string { return fmt.Sprint(pagePath, "/", id) }

// The problems leave a message's error to its page, since that may quote a customer's address.

type patientRow struct {
	ID       int64
	ObjectID string
}

func (row patientRow) problem(message string) problems.Problem {
	return problems.Problem{
		Subject: fmt.Sprint(row.ID),
		Message: message,
		Advice:  "see the cause; then mend the message and try it again, or drop it",
		Command: fmt.Sprint("dimp rib hospital show ", row.ID),
		Page:    patientPath(row.ID),
	}
}

// The checks of the hospital take rib_max_attempts. Each message there is found by just one of them, or waits behind one that is.
const needsOperator = "(next_attempt_at is null or message is not null and attempts >= $1)"

var rejectedCheck = links.Check[patientRow]{
	Kind:  rejectedKind,
	Topic: "message",
	Query: "select id, object_id from rib.hospital where message is not null and " + needsOperator + " order by id",
	Describe: func(row patientRow) problems.Problem {
		shipment := cmp.Or(row.ObjectID, "with no ID")
		return row.problem(fmt.Sprintf("the shipment %s has no fiscal document, since its message %d is rejected", shipment, row.ID))
	},
}

var fatalCheck = links.Check[patientRow]{
	Kind:  "rib_fatal",
	Topic: "message",
	Query: "select id, object_id from rib.hospital where message is null and " + needsOperator + " order by id",
	Describe: func(row patientRow) problems.Problem {
		return row.problem(fmt.Sprintf("the receiver lacks schedule %s, since its message %d cannot be published", row.ObjectID, row.ID))
	},
}

type countRow struct{ Count int }

var unpublishedCheck = links.Check[countRow]{
	Kind:  interruptedKind,
	Topic: "hospital",
	Query: "select count(*) from rib.hospital where attempts >= $1 and not " + needsOperator + " having count(*) > 0",
	Describe: func(row countRow) problems.Problem {
		return problems.Problem{
			Message: fmt.Sprintf("the receivers lack %s, which dimp tries to publish again and again",
				english.Plural(row.Count, "schedule", "")),
			Advice:  "see the cause, and check that the bus or the outbox can be reached",
			Command: "dimp rib hospital list",
			Page:    pagePath,
			Extent:  int64(row.Count),
			Reminds: true,
		}
	},
}

var retryingCheck = links.Check[countRow]{
	Kind:  "rib_retrying",
	Topic: "hospital",
	Query: "select count(*) from rib.hospital where attempts between 1 and $1 - 1 and not " + needsOperator + " having count(*) > 0",
	Describe: func(row countRow) problems.Problem {
		return problems.Problem{
			Message: fmt.Sprintf("schedules or fiscal documents are late, since the hospital has %s to try again",
				english.Plural(row.Count, "message", "")),
			Advice:  "see the causes, unless this goes by itself in a few minutes",
			Command: "dimp rib hospital list",
			Page:    pagePath,
			Extent:  int64(row.Count),
		}
	},
}

func (l *Link) checkHospital(ctx context.Context, tx pgx.Tx) error {
	for _, check := range []links.Check[patientRow]{rejectedCheck, fatalCheck} {
		if err := check.Run(ctx, tx, l.MaxAttempts); err != nil {
			return err
		}
	}
	if err := unpublishedCheck.Run(ctx, tx, l.MaxAttempts); err != nil {
		return err
	}
	return retryingCheck.Run(ctx, tx, l.MaxAttempts)
}

type documentRow struct{ ID int64 }

var fiscalCheck = links.Check[documentRow]{
	Kind:  "rib_fiscal_rejected",
	Topic: "document",
	Query: "select id from rib.fiscal_document where status = 'rejected' order by id",
	Describe: func(row documentRow) problems.Problem {
		return problems.Problem{
			Subject: fmt.Sprint(row.ID),
			Message: fmt.Sprintf("a shipment has no authorized fiscal document, since the provider has rejected document %d", row.ID),
			Advice:  "see the provider's answer, and settle it with them",
			Page:    pagePath,
		}
	},
}

func (l *Link) failedFiles() links.FailedFiles {
	return links.FailedFiles{Env: l.Env, Inbox: l.Inbox, Kind: rejectedKind, Page: pagePath, Lack: "shipments may lack fiscal documents"}
}

// The loops of Serve, which are also the subjects of their problems.
const (
	consuming  = "consuming"
	retrying   = "retrying"
	publishing = "publishing"
)

func (l *Link) openInterruption(ctx context.Context, loop string, cause error) error {
	return problems.Open(ctx, l.Pool, problems.Problem{
		Kind:    interruptedKind,
		Subject: loop,
		Message: fmt.Sprintf("schedules or fiscal documents may be missing, since %s messages does not work: %v", loop, cause),
		Advice:  "check that the bus or the folder can be reached",
		Page:    pagePath,
		Reminds: true,
	})
}

func (l *Link) closeInterruption(ctx context.Context, loop string) error {
	return problems.Close(ctx, l.Pool, interruptedKind, loop)
}

// ReviewProblems works the link's problems out anew.
func (l *Link) ReviewProblems(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := l.checkHospital(ctx, tx); err != nil {
			return err
		}
		return fiscalCheck.Run(ctx, tx)
	})
	if err != nil {
		return err
	}
	return l.failedFiles().ReviewIfLocal(ctx)
}
