-- The temporary table seen has the set's rows, decoded. A row that has failed has only its EPC, and in the
-- column failure a JSON array: its nine cells as they came, and then the cause.
analyze seen (epc, location_id, location_type, present, failure);

-- The locations in the set. A full count resets a location: the tags that it has not read there are lost.
-- A set resets a location only once, however often it is retried, and not at all if it has been counted later.
create temporary table place on commit drop as
select p.*,
    counted and current_setting('bdi.dataset_type') = 'FULL' and not exists (
        select from rfid.count c
        where (c.set_id, c.location_id, c.location_type, c.status) = (p.set_id, p.location_id, p.location_type, 'processed')
    ) as resets,
    case when exists (
        select from rfid.count c
        where (c.location_id, c.location_type, c.status) = (p.location_id, p.location_type, 'processed')
            and c.set_id <> p.set_id and rfid.is_later(c.read_at, c.set_id, p.read_at, p.set_id)
    ) then 'discarded' else 'processed' end as status,
    0 as present_before,
    0 as lost
from (
    select current_setting('bdi.set_id')::bigint as set_id, location_id, location_type, count(*) as reads, bool_or(present) as counted,
        max(read_at) as read_at
    from seen
    where failure is null
    group by location_id, location_type
) p;
analyze place;

-- The tags that the resets would lose. A tag whose row has failed is not among them.
create temporary table lost on commit drop as
select t.epc, t.location_id, t.location_type
from rfid.tag t join place p using (location_id, location_type)
where p.resets and t.present and t.set_id <> p.set_id and rfid.is_later(p.read_at, p.set_id, t.read_at, t.set_id) and not exists (
    select from seen s
    where s.epc = t.epc and (s.failure is not null or (s.location_id, s.location_type) = (t.location_id, t.location_type))
);
analyze lost;

-- A location that would lose too many is held, unless an operator has approved the set.
update place p set lost = l.lost
from (select location_id, location_type, count(*) as lost from lost group by 1, 2) l
where (l.location_id, l.location_type) = (p.location_id, p.location_type);

update place p
set present_before = (
    select count(*) from rfid.tag t where (t.location_id, t.location_type) = (p.location_id, p.location_type) and present
)
where resets;

update place set status = 'held'
where status = 'processed' and not current_setting('bdi.approve')::boolean
    and lost >= current_setting('bdi.lost_min')::integer
    and lost * 100 > present_before * current_setting('bdi.lost_percent')::numeric;

insert into rfid.count
select set_id, location_id, location_type, status, reads, present_before, lost, read_at, (
    select max(coalesce(c.read_at, s.ready_at)) from rfid.count c left join data_set s on s.id = c.set_id
    where (c.location_id, c.location_type, c.status) = (p.location_id, p.location_type, 'processed')
)
from place p
where resets
on conflict (set_id, location_id, location_type) do update
set status = excluded.status, reads = excluded.reads, present_before = excluded.present_before, lost = excluded.lost,
    since = excluded.since;

-- The changes of stock, which are added up into adjustments below.
create temporary table move (item_id text collate "C", location_id bigint, location_type smallint, quantity bigint) on commit drop;

with gone as (
    update rfid.tag t set present = false, gone_at = p.read_at, set_id = p.set_id
    from lost l join place p using (location_id, location_type)
    where t.epc = l.epc and p.status = 'processed'
    returning t.item_id, t.location_id, t.location_type
)
insert into move select item_id, location_id, location_type, -count(*) from gone group by 1, 2, 3;

-- Of several reads of a tag the latest counts. A DELETE applies only if the tag is at the location that it names.
with change as (
    select s.*, t.epc is null as new,
        t.present as was_present, t.item_id as was_item, t.location_id as was_location, t.location_type as was_type
    from (
        select distinct on (epc) epc, gtin, item_id, location_id, location_type, zone_id, seen.read_at, present, set_id, resets
        from seen join place using (location_id, location_type)
        where status = 'processed' and failure is null
        order by epc, seen.read_at desc nulls last, id desc
    ) s left join rfid.tag t using (epc)
    where case
        when t.epc is null then s.present
        when rfid.is_later(coalesce(t.gone_at, t.read_at), t.set_id, s.read_at, s.set_id) then false
        when not s.present then not t.sold and (t.location_id, t.location_type) = (s.location_id, s.location_type)
        else not resets
            or (t.present, t.item_id, t.location_id, t.location_type, t.zone_id, t.read_at)
                is distinct from (true, s.item_id, s.location_id, s.location_type, s.zone_id, s.read_at)
    end
), added as (
    insert into rfid.tag (epc, gtin, item_id, location_id, location_type, zone_id, read_at, present, set_id)
    select epc, gtin, item_id, location_id, location_type, zone_id, read_at, present, set_id from change where new
), changed as (
    update rfid.tag t
    set (item_id, location_id, location_type, zone_id, present, sold, set_id)
            = (c.item_id, c.location_id, c.location_type, c.zone_id, c.present, false, c.set_id),
        read_at = case when c.present then c.read_at else t.read_at end,
        gone_at = case when not c.present then c.read_at end
    from change c
    where not new and t.epc = c.epc
)
insert into move
select item_id, location_id, location_type, count(*) from change where present group by 1, 2, 3
union all
select was_item, was_location, was_type, -count(*) from change where was_present group by 1, 2, 3;

insert into rfid.adjustment (set_id, item_id, location_id, location_type, quantity)
select current_setting('bdi.set_id')::bigint, item_id, location_id, location_type, sum(quantity)
from move
group by item_id, location_id, location_type
having sum(quantity) <> 0
order by location_id, location_type, item_id;

-- A tag may have been sold since it was read.
select rfid.apply_sales(array(select distinct epc from rfid.sale join seen using (epc)));

-- Once a location is counted, an older count of it that is held is out of date, and is discarded.
with overtaken as (
    update rfid.count c set status = 'discarded'
    from place p
    where c.status = 'held' and (c.location_id, c.location_type) = (p.location_id, p.location_type)
        and rfid.is_later(p.read_at, p.set_id, c.read_at, c.set_id)
        and p.resets and p.status = 'processed'
    returning c.*
)
delete from ext_rfid_in i
using overtaken o join data_set_interface r using (set_id)
where i.bdi_seq_id between r.begin_seq and r.end_seq
    and (i.location_id, i.location_type) = (o.location_id::text, o.location_type::text)
    and not exists (select from rfid.failure f where (f.set_id, f.row_id) = (o.set_id, i.bdi_seq_id));

update data_set s
set message = 'a newer count has replaced what was held',
    advice = '',
    dropped = true,
    status = case
        when exists (select from rfid.failure where set_id = s.id) then 'partial'
        when applied then 'processed'
        else 'discarded'
    end
where module = 'ExtRfid_Tx' and status = 'held' and id <> current_setting('bdi.set_id')::bigint
    and not exists (select from rfid.count where set_id = s.id and status = 'held');

-- Rows that have failed or are held go into the inbound table. One that has been there before keeps its ID.
-- The cause of a failure is logged for the first ten rows of each file.
with kept as (
    select case when s.id > 0 then s.id else nextval('ext_rfid_in_bdi_seq_id_seq') end as row_id, s.*
    from (
        select s.* from seen s left join place p using (location_id, location_type)
        where failure is not null or p.status = 'held'
        order by id
    ) s
), failures as (
    insert into rfid.failure
    select current_setting('bdi.set_id')::bigint, row_id,
        case when row_number() over (partition by failure ->> 7 order by row_id) <= 10 then failure ->> 9 end
    from kept
    where failure is not null
)
insert into ext_rfid_in
    (bdi_seq_id, bdi_dataset_action, epc, item_id, location_id, location_type, zone_id, event_date, source_file, source_line)
select row_id, failure ->> 0, failure ->> 1, failure ->> 2, failure ->> 3, failure ->> 4, failure ->> 5, failure ->> 6,
    failure ->> 7, failure ->> 8
from kept
where failure is not null
union all
select row_id, case when present then 'REPLACE' else 'DELETE' end, epc, item_id, location_id::text, location_type::text, zone_id::text,
    to_json(read_at) #>> '{}', null, null
from kept
where failure is null;
