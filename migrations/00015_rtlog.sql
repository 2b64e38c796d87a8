-- +goose Up
create schema rtlog;
comment on schema rtlog is 'The tills'' transactions, and the RTLog files that carry them to Sales Audit';

create table rtlog.day (
    store_id      text collate "C",
    business_date date,
    primary key (business_date, store_id)
);
comment on table rtlog.day is 'A store day that has a transaction or a file';

create table rtlog.file (
    id            bigint generated always as identity primary key,
    name          text not null unique,
    dir           text not null,
    store_id      text collate "C" not null,
    business_date date not null,
    created_at    timestamptz not null default now(),
    transactions  integer not null,
    closes_day    boolean not null,
    named         boolean not null default false
);
comment on table rtlog.file is 'An RTLog file. The row is committed with its transactions, while the file is whole but hidden';
create index file_by_day on rtlog.file (business_date, store_id);
create index file_to_name on rtlog.file (id) where not named;

create table rtlog.transaction (
    store_id      text collate "C" not null,
    business_date date not null,
    register      text collate "C" not null,
    number        text collate "C" not null,
    id            bigint generated always as identity unique,
    received_at   timestamptz not null default now(),
    source        text not null,
    content       json not null,
    digest        bytea not null,
    voids         boolean generated always as (content ->> 'voids_number' is not null) stored,
    file_id       bigint references rtlog.file,
    problem       text,
    primary key (store_id, business_date, register, number)
);
comment on table rtlog.transaction is 'A till''s transaction, however often it was sent';
comment on column rtlog.transaction.content is 'What the POSLog said, before any mapping. Of a card''s number it has the last four digits at most';
comment on column rtlog.transaction.problem is 'Why it is kept back';
create index transaction_in_order on rtlog.transaction (store_id, business_date, id);
create index transaction_to_export on rtlog.transaction (store_id, business_date, id) where file_id is null;
create index transaction_that_voids on rtlog.transaction (store_id, business_date) where voids;

create table rtlog.delivery (
    name  text primary key,
    state text not null check (state in ('staged', 'delivered', 'consumed')),
    since timestamptz not null
);
comment on table rtlog.delivery is 'How far a file of the export folder has come toward Sales Audit';
