-- +goose Up
create schema rtlog;
comment on schema rtlog is 'The tills'' transactions, and the RTLog files that carry them to Sales Audit';

create table rtlog.file (
    id            bigint generated always as identity primary key,
    name          text not null unique,
    dir           text not null,
    store_id      text collate "C" not null,
    business_date date not null,
    created_at    timestamptz not null,
    transactions  integer not null,
    closes_day    boolean not null,
    state         text not null check (state in ('drafted', 'written', 'sending', 'delivered', 'archived')),
    delivered_at  timestamptz
);
comment on table rtlog.file is 'An RTLog file. The row is committed with its transactions, while the file is whole but hidden';
comment on column rtlog.file.state is 'Drafted until the file has its name. Sending once Sales Audit''s folder has it whole but hidden';
create index file_by_day on rtlog.file (business_date, store_id);
create index file_by_state on rtlog.file (state) where state <> 'archived';

create table rtlog.transaction (
    store_id      text collate "C" not null,
    business_date date not null,
    register      text collate "C" not null,
    number        text collate "C" not null,
    id            bigint generated always as identity unique,
    received_at   timestamptz not null default now(),
    source        text not null,
    content       jsonb not null,
    digest        bytea not null,
    file_id       bigint references rtlog.file,
    problem       text,
    primary key (store_id, business_date, register, number)
) with (fillfactor = 90);
comment on table rtlog.transaction is 'A till''s transaction, however often it was sent';
comment on column rtlog.transaction.content is 'What the POSLog said, before any mapping. Of a card number it has the last four digits at most';
comment on column rtlog.transaction.problem is 'Why the last export left it out';
create index transaction_to_export on rtlog.transaction (store_id, business_date, id) where file_id is null;
create index transaction_by_day on rtlog.transaction (business_date);
