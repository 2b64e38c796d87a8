package rfid

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/links"
)

type heldRow struct {
	SetID, LocationID   int64
	Lost, PresentBefore int
}

// heldCheck names the location that would lose the most.
var heldCheck = links.Check[heldRow]{
	Kind:  "rfid_held",
	Topic: "count",
	Query: `
		select distinct on (s.id) s.id, location_id, lost, present_before
		from bdi.data_set s join rfid.count c on c.set_id = s.id
		where s.status = 'held' and c.status = 'held'
		order by s.id, lost desc`,
	Describe: func(row heldRow) problems.Problem {
		return problems.Problem{
			Subject: fmt.Sprint(row.SetID),
			Message: fmt.Sprintf("the stock figures lack RFID count %d, which is held: location %d would lose %d of its %d tags",
				row.SetID, row.LocationID, row.Lost, row.PresentBefore),
			Advice:  "see what it would write off, and approve or discard it",
			Command: fmt.Sprint("dimp rfid show ", row.SetID),
			Page:    countPath(row.SetID),
		}
	},
}

type partialRow struct {
	SetID  int64
	Failed int
}

var partialCheck = links.Check[partialRow]{
	Kind:  "rfid_partial",
	Topic: "count",
	Query: `
		select s.id, count(*)
		from bdi.data_set s join rfid.failure f on f.set_id = s.id
		where s.status = 'partial'
		group by s.id
		order by s.id`,
	Describe: func(row partialRow) problems.Problem {
		return problems.Problem{
			Subject: fmt.Sprint(row.SetID),
			Message: fmt.Sprintf("the stock figures lack %s of RFID count %d", english.Plural(row.Failed, "failed row", ""), row.SetID),
			Advice:  "have the rows mended and try them again, or discard them",
			Command: fmt.Sprint("dimp rfid show ", row.SetID),
			Page:    countPath(row.SetID),
			Extent:  int64(row.Failed),
		}
	},
}

// checkProblems is the module's CheckProblems. The BDI link calls it in its review too.
func checkProblems(ctx context.Context, tx pgx.Tx) error {
	if err := heldCheck.Run(ctx, tx); err != nil {
		return err
	}
	return partialCheck.Run(ctx, tx)
}
