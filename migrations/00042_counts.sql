-- +goose Up
-- Counts and adjustments outlive the data sets that they came in.
alter table rfid.adjustment drop constraint adjustment_set_id_fkey, add sold numeric;
comment on column rfid.adjustment.sold is 'Units sold with no tag named, between the location''s last count and this one';

alter table rfid.count drop constraint count_set_id_fkey, add read_at timestamptz, add since timestamptz, add sales_revision bigint;
comment on column rfid.count.read_at is 'Its last read';
comment on column rfid.count.since is 'When the location was counted before';
comment on column rfid.count.sales_revision is 'The sum of the revisions of the days from which adjustment.sold was worked out';
update rfid.count c set read_at = last.read_at
from (select set_id, location_id, location_type, max(read_at) as read_at from rfid.tag where present group by 1, 2, 3) last
where (last.set_id, last.location_id, last.location_type) = (c.set_id, c.location_id, c.location_type);

alter table rfid.tag add gone_at timestamptz, add sold boolean not null default false;
comment on column rfid.tag.gone_at is 'When it was sold, or found to have gone';
comment on column rfid.tag.epc is 'The pure identity URI of an SGTIN, other hex in capitals, and else the text as it was sent';
comment on column rfid.tag.set_id is 'The data set that last changed it';

create table rfid.old_spelling as select epc from rfid.tag where gtin is null and epc ~* '^(urn:|[0-9a-fx :-]{16,}$)';
alter table rfid.old_spelling add primary key (epc);
comment on table rfid.old_spelling is 'Tags that an earlier release stored as they were sent. The next count or sale respells them';

create function rfid.is_later(at timestamptz, set_id bigint, other_at timestamptz, other_set_id bigint) returns boolean
language sql stable
return case when at <> other_at and greatest(at, other_at) < now() + interval '1 day' then at > other_at else set_id > other_set_id end;
comment on function rfid.is_later is 'Orders reads by their times. If those are equal, unknown or in the future, it goes by arrival';

create table rfid.sale (
    epc            text collate "C",
    transaction_id bigint,
    returned       boolean,
    at             timestamptz not null,
    voided         boolean not null default false,
    primary key (epc, transaction_id, returned)
);
comment on table rfid.sale is 'A till''s sale or return of a tag';
create index sale_by_transaction on rfid.sale (transaction_id);

-- +goose StatementBegin
create function rfid.apply_sales(epcs text[]) returns void language sql as $$
    with due as (
        select t.epc, t.present as was_present, last.at,
            coalesce(not last.returned and last.at >= coalesce(t.read_at, s.ready_at, '-infinity'), false) as sold
        from rfid.tag t
        left join bdi.data_set s on s.id = t.set_id
        left join lateral (
            select at, returned from rfid.sale where epc = t.epc and not voided order by at desc, transaction_id desc, returned limit 1
        ) last on true
        where t.epc = any(epcs)
    ), changed as (
        update rfid.tag t
        set sold = due.sold, present = not due.sold, gone_at = case when due.sold then due.at end
        from due
        where due.epc = t.epc and due.sold <> t.sold
        returning t.*, due.was_present
    )
    -- A tag that was written off as lost has turned out to be sold.
    insert into rfid.adjustment (set_id, item_id, location_id, location_type, quantity)
    select set_id, item_id, location_id, location_type, count(*) from changed where sold and not was_present group by 1, 2, 3, 4;
$$;
-- +goose StatementEnd
comment on function rfid.apply_sales is 'Marks tags as sold, or as present again. The sales themselves change the stock, so this does not';

-- It has no foreign key: a restore could not order two tables that refer to each other.
alter table rib.message add repeats_document bigint;
comment on column rib.message.repeats_document is 'The document that another message had already made of its shipment';
create index fiscal_document_by_shipment on rib.fiscal_document (bol_nbr, asn_nbr);
