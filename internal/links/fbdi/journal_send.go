package fbdi

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/sheet"
)

// dayDelivery is one business day on its way to the sender's ledger.
type dayDelivery struct {
	*sender
	day time.Time
	// whole sends all of the day, and not only what the ledger lacks.
	whole bool
	// unattended holds up a store's day that has gone to another folder, which may lead to the same ledger.
	unattended bool

	ready  []rtlog.StoreTotals // the stores that are not held up
	inputs []input
	// changes are by how much the inputs change the ledger, by store.
	changes map[string][]posting
}

func (d *dayDelivery) name() string { return "sales of " + d.day.Format(time.DateOnly) }

// SendJournal delivers what the ledger lacks of a day's sales or, if again is set, the whole day.
func (l *Link) SendJournal(ctx context.Context, day time.Time, again bool) (*Report, error) {
	return l.forJournal().withSender(ctx, func(ctx context.Context, s *sender) error {
		d := &dayDelivery{sender: s, day: day, whole: again}
		if s.hasResumed(kindJournal, d.name()) {
			return nil
		}
		runsBefore := len(s.report.Runs)
		if err := d.deliver(ctx); err != nil || len(s.report.Runs) > runsBefore {
			return err
		}
		return d.sayNothingIsNew(ctx)
	})
}

func (d *dayDelivery) sayNothingIsNew(ctx context.Context) error {
	earlier, err := d.firstSent(ctx, d.name())
	if err != nil {
		return err
	}
	if earlier == nil {
		return noSalesError(d.day)
	}
	// The name stands in for a digest.
	r, err := d.startRun(ctx, kindJournal, d.name(), d.name())
	if err != nil {
		return err
	}
	const advice = "nothing has changed since. To send the whole day again, reverse its journals in the ledger, and use --again"
	return d.failIfFault(ctx, r, d.refuseRepeat(ctx, r, advice))
}

func (d *dayDelivery) deliver(ctx context.Context) error {
	stores, err := d.Sales.Totals(ctx, d.day)
	if err != nil {
		return err
	}
	if err := d.adoptOldRun(ctx, stores); err != nil {
		return err
	}
	d.changes = map[string][]posting{}
	for _, totals := range stores {
		if err := d.holdUpIfFault(ctx, totals.StoreID, d.addStore(ctx, totals)); err != nil {
			return err
		}
	}
	if d.inputs != nil {
		r, err := d.startRun(ctx, kindJournal, d.name(), d.name())
		if err != nil {
			return err
		}
		if err := d.savePostings(ctx, r.ID, d.changes); err != nil {
			return err
		}
		if err := d.send(ctx, r, d.inputs); err != nil || r.State == Failed {
			return err
		}
	}
	return d.markJournalled(ctx)
}

// addStore adds a store's journal to the delivery. What holds up only this store is a *sheet.Error.
func (d *dayDelivery) addStore(ctx context.Context, totals rtlog.StoreTotals) error {
	file := "the journal of store " + totals.StoreID
	if totals.Fault != nil {
		return fileFault(file, "%v", totals.Fault)
	}
	has, err := d.ledgerHas(ctx, totals.StoreID)
	if err != nil {
		return err
	}
	if d.unattended && has.journals == 0 && has.otherFolder != "" {
		return fileFault(file, "this day has gone to %s before; send the rest there with dimp fbdi journal --day %s --out %[1]s",
			has.otherFolder, d.day.Format(time.DateOnly))
	}
	due := postingsOf(totals)
	change := difference(due, has.postings)
	if d.unattended && has.inDoubt && len(change) > 0 {
		return fileFault(file, "this day may have gone after the backup that was restored; "+
			"if the ledger lacks it, send it with dimp fbdi journal --day %s --out FOLDER", d.day.Format(time.DateOnly))
	}
	j := journal{totals.StoreID, d.day, has.journals + 1, change}
	if d.whole {
		j = journal{totals.StoreID, d.day, 1, due}
	}
	inputs, err := d.checkedInputs(ctx, d.layout, j)
	if err != nil {
		return err
	}
	d.inputs = append(d.inputs, inputs...)
	d.changes[totals.StoreID] = change
	d.ready = append(d.ready, totals)
	return nil
}

// holdUpIfFault gives a store that is held up a failed run of its own, and takes that away once the store can go on.
func (d *dayDelivery) holdUpIfFault(ctx context.Context, storeID string, fault error) error {
	name := d.name() + " in store " + storeID
	if fault == nil {
		return pgx.BeginFunc(ctx, d.Pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "delete from fbdi.run where (kind, name) = ($1, $2)", kindJournal, name); err != nil {
				return err
			}
			return failedCheck.Run(ctx, tx)
		})
	}
	if _, isFault := errors.AsType[*sheet.Error](fault); !isFault {
		return fault
	}
	r, err := d.startRun(ctx, kindJournal, name, name)
	if err != nil {
		return err
	}
	return d.failIfFault(ctx, r, fault)
}
