package fingerprint

// Of two listings of an item that start at the same moment, the one imported last wins.
// So two stores with the same rows can charge differently. The digest therefore also covers
// the prices that come out of each tie, but not which listing gave them.

const tieColumns = "item_id, store_id, rivals, began, ends, trim_scale(price)"

// tieWinners has a row for each price that a tie gives, with the time at which that price
// ends. Only clearances give more than one: when the winner resets, the next takes over.
// Two promotions never tie, since the cheaper wins, but two listings within one can.
const tieWinners = `(
	with listing as (
		select item_id, store_id, price, i.starts_at, event_id, component_id, detail_id,
			case kind
				when 'promotion' then concat_ws(' ', kind, event_id, component_id, detail_id)
				when 'clearance_reset' then 'price_change'
				else kind
			end as rivals,
			coalesce(nullif(i.starts_at, '-infinity'), e.starts_at) as began,
			coalesce(case when kind = 'clearance' then e.resets_at end, 'infinity') as ends,
			greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) as imported
		from store.price_event_item i join store.price_event e using (kind, event_id, component_id, detail_id, store_id)
	), tied as (
		select * from (select *, count(*) over (partition by item_id, store_id, rivals, began) as size from listing) l
		where size > 1
	), ranked as (
		select *, max(ends) over (
			partition by item_id, store_id, rivals, began
			order by imported desc, starts_at desc, event_id, component_id, detail_id
			rows between unbounded preceding and 1 preceding) as beaten_until
		from tied
	), winner as (
		select *, lead(price) over (partition by item_id, store_id, rivals, began order by ends) as next_price
		from ranked where ends > greatest(began, beaten_until)
	)
	select * from winner where price is distinct from next_price
) ties`
