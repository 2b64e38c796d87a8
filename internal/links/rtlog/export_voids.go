package rtlog

import (
	"context"
)

// A PVOID names a register and a number, and no day: Sales Audit looks for that sale in the day of the PVOID's file.
// So when a till takes back a sale of another day, its own transaction goes out as an OTHER, and a PVOID from the
// server goes into that other day. The server also voids a sale that a till has replaced without voiding it.

// owedVoidsSQL has the transactions for which the server owes a PVOID, and has not sent it.
// A replacement needs none if a post-void takes the same sale back.
const owedVoidsSQL = `
	select v.id, voided_store, voided_date
	from rtlog.void v
	where (v.is_replacement or (voided_store, voided_date) <> (store_id, business_date))
		and exists (select from rtlog.transaction own where own.id = v.id and not own.server_void_sent)
		and not (v.is_replacement and exists (
			select from rtlog.void other where other.voided_id = v.voided_id and not other.is_replacement))
		and exists (select from rtlog.transaction sale where sale.id = v.voided_id and sale.file_id is not null)`

// exportOwedVoids writes the server's PVOIDs into the days of their sales. It waits until a sale itself has gone out.
// With a day, it writes only that day's.
func (x *exporter) exportOwedVoids(ctx context.Context, only *storeDay) error {
	days, err := x.link.queryDays(ctx, "select distinct voided_store, voided_date from ("+owedVoidsSQL+") owed order by 2, 1")
	if err != nil {
		return err
	}
	for _, day := range days {
		if only != nil && (day.Store != only.Store || !day.Date.Equal(only.Date)) {
			continue
		}
		if err := x.exportVoidsOf(ctx, day); err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) exportVoidsOf(ctx context.Context, day storeDay) error {
	rows, _ := x.link.Pool.Query(ctx, `
		select id, content, digest, '', false
		from (`+owedVoidsSQL+`) owed join rtlog.transaction using (id)
		where (voided_store, voided_date) = ($1, $2) and problem is null
		order by id`, day.Store, day.Date)
	voids, err := collectTransactions(rows)
	if err != nil || len(voids) == 0 {
		return err
	}
	progress, err := x.progressOf(ctx, day)
	if err != nil {
		return err
	}
	file := exportedFile{day: day}
	file.name, err = x.stageFile(ctx, day, func(w *fileWriter) error {
		if err := w.reopenIfClosed(progress); err != nil {
			return err
		}
		for _, stored := range voids {
			file.voidIDs = append(file.voidIDs, stored.ID)
			if err := w.writeTransaction(w.mapping.serverVoid(stored)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return x.publish(ctx, file)
}
