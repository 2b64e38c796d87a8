package bdi

import "context"

// prune forgets the sets that were finished longer ago than the retention. Their rows left the interface tables then.
func (l *Link) prune(ctx context.Context) error {
	if l.Retention == 0 {
		return nil
	}
	_, err := l.Pool.Exec(ctx, `
		with old as (
			delete from bdi.data_set where status in ('sent', 'processed', 'discarded') and finished_at < now() - $1::interval returning id
		), ranges as (
			delete from bdi.data_set_interface where set_id in (select id from old)
		), deliveries as (
			delete from bdi.delivery where set_id in (select id from old)
		)
		delete from rfid.failure where set_id in (select id from old)`, l.Retention)
	return err
}
