-- +goose Up
alter table rtlog.day add revision bigint not null default 0;
comment on column rtlog.day.revision is 'Goes up whenever the day''s totals may have changed';

alter table rtlog.transaction
    add reader smallint not null default 0,
    add currency text not null default '',
    add takings numeric not null default 0,
    add server_void_sent boolean not null default false;
comment on column rtlog.transaction.reader is 'The version of the code that made its content and its digest';
comment on column rtlog.transaction.takings is 'The money that it adds to its day';
comment on column rtlog.transaction.server_void_sent
    is 'Whether the server has sent a PVOID in its place, into the day of the sale that it takes back';

update rtlog.transaction
set currency = coalesce(content ->> 'currency', ''),
    takings = coalesce((
        select sum(case coalesce(content ->> 'kind', '') when '' then amount when 'PaidIn' then abs(amount)
            when 'PaidOut' then -abs(amount) end)
        from json_to_recordset(content -> 'tenders') t(amount numeric)), 0),
    server_void_sent = voids and file_id is not null;

-- PostgreSQL expects one row of a new day. For a lookup by key it would take this index as gladly as the
-- primary key's, and read the whole day. The condition is always true, and keeps the index for queries that state it.
drop index rtlog.transaction_in_order;
create index transaction_in_order on rtlog.transaction (store_id, business_date, id) where id > 0;

create view rtlog.void_link as
select v.id, v.store_id, v.business_date, v.received_at, v.content ->> 'kind' is null as is_replacement,
    link.store_id as voided_store, coalesce(voided.business_date, link.day, v.business_date) as voided_date,
    link.register as voided_register, link.number as voided_number, voided.id as voided_id,
    link.day is null and voided.business_date < v.business_date as is_guess
from rtlog.transaction v
cross join lateral (
    select coalesce(content ->> 'voids_store', v.store_id) collate "C" as store_id, (content ->> 'voids_date')::date as day,
        coalesce(content ->> 'voids_register', v.register) collate "C" as register,
        regexp_replace(content ->> 'voids_number', '^0+(?=[0-9]+$)', '') collate "C" as number
    offset 0 -- reads the JSON once
) link
left join lateral (
    select t.id, t.business_date
    -- A link that names no day means its own, or else the nearest of the 35 before.
    from generate_series(0, case when link.day is null then 35 else 0 end) with ordinality days (back, turn),
    lateral (
        select * from rtlog.transaction t
        where (t.store_id, t.business_date, t.register, t.number)
            = (link.store_id, coalesce(link.day, v.business_date) - days.back, link.register, link.number) and t.id <> v.id
        offset 0
    ) t
    where case
        when link.day is not null then true
        -- Nothing takes back a sale that its own register made later.
        when days.back = 0 then not ((t.store_id, t.register) = (v.store_id, v.register)
            and (length(t.number), t.number) > (length(v.number), v.number) and t.content ->> 'time' > v.content ->> 'time')
        -- A register that counts from 1 each day has that number on every day.
        else not exists (
            select from rtlog.transaction later
            where (later.store_id, later.business_date, later.register) = (link.store_id, v.business_date, link.register)
                and ((length(later.number), later.number) <= (length(t.number), t.number) or exists (
                    select from rtlog.transaction same
                    where (same.store_id, same.business_date, same.register, same.number)
                        = (t.store_id, t.business_date, t.register, later.number))))
    end
    order by days.turn
    limit 1
) voided on true
where v.voids;
comment on view rtlog.void_link is 'Searches for the transaction that each post-void or replacement takes back';

create table rtlog.void as select * from rtlog.void_link;
alter table rtlog.void add primary key (id);
create index void_by_day on rtlog.void (business_date, store_id);
create index void_by_day_of_sale on rtlog.void (voided_date, voided_store);
create index void_by_link on rtlog.void (voided_number, voided_register, voided_store);
create index void_by_sale on rtlog.void (voided_id);
drop index rtlog.transaction_that_voids; -- rtlog.void takes its place
comment on table rtlog.void is 'What rtlog.void_link has found. voided_id is null until that transaction has come';
comment on column rtlog.void.is_guess is 'Whether the link names no day, and has been taken to mean an earlier one';

create function rtlog.money(amount numeric) returns text language sql immutable
return round(coalesce(amount, 0), greatest(2, min_scale(amount)))::text;
comment on function rtlog.money is 'An amount with two decimals, or as many more as it needs';

create table rtlog.original (
    store_id      text collate "C",
    business_date date,
    register      text collate "C",
    number        text collate "C",
    kept_at       timestamptz not null default now(),
    customers     text[],
    staff         text[],
    xml           text not null,
    primary key (store_id, business_date, register, number)
);
comment on table rtlog.original is 'A transaction''s XML, with cards'' numbers masked, and the people whom it names';
create index original_by_age on rtlog.original using brin (kept_at);

-- lz4 is several times as fast as the default, where the server has it.
-- +goose StatementBegin
do $$
begin
    alter table rtlog.original alter xml set compression lz4;
    alter table rtlog.transaction alter content set compression lz4;
exception when feature_not_supported then
end
$$;
-- +goose StatementEnd

alter table rtlog.reject
    add rejected_at timestamptz not null default now(),
    add currency text not null default '',
    add takings numeric not null default 0,
    add customers text[],
    add staff text[],
    add xml text;
comment on column rtlog.reject.takings is 'Its money, as far as that could be read';

alter table fbdi.run add settings text not null default '';
comment on column fbdi.run.settings is 'A digest of all but the source that decides whether it can be converted';

create table fbdi.posted (
    run_id        bigint not null references fbdi.run on delete cascade,
    store_id      text collate "C" not null,
    business_date date not null,
    currency      text not null,
    role          text not null,
    description   text not null,
    debit         numeric not null
);
comment on table fbdi.posted is 'By how much a run changed what the ledger has of a store''s day. It counts once the run is staged';
create index posted_by_day on fbdi.posted (business_date, store_id);
create index posted_by_run on fbdi.posted (run_id);

create table fbdi.journalled (
    store_id      text collate "C",
    business_date date,
    target        text,
    revision      bigint not null,
    transactions  integer not null,
    at            timestamptz not null default now(),
    primary key (business_date, store_id, target)
);
comment on table fbdi.journalled is 'The revision of a store''s day that a ledger''s folder has had all of';
