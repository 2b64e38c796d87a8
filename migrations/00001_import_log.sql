-- +goose Up
create schema store;
comment on schema store is 'Master data, as head office sent it';
comment on schema dimp is 'What dimp did: the import log and the journal';

create domain dimp.status as text check (value in (
    'running', 'processed', 'partial', 'failed', 'held', 'blocked', 'skipped', 'undone', 'discarded'
));

create table dimp.import (
    id            integer primary key,
    bundle        text not null,
    sha256        text not null,
    store_id      text not null,
    batch_id      text not null,
    status        dimp.status not null,
    started_at    timestamptz not null,
    finished_at   timestamptz,
    undoes        integer references dimp.import,
    approved      boolean not null default false,
    rejects       text not null default '',
    source        text not null,
    archive       text not null default '',
    concluded     boolean not null default false,
    locale        text not null,
    time_zone     text not null,
    this_store_id text not null,
    keep_good     boolean not null
);
comment on table dimp.import is 'One import of a bundle, however often it was resumed';
comment on column dimp.import.sha256 is 'With the name, the identity of the bundle. Empty if it could not be read';
comment on column dimp.import.undoes is 'Set if this is no bundle, but the undoing of another import';
comment on column dimp.import.rejects is 'The path of the bundle of its rejected records, if there are any';
comment on column dimp.import.source is 'The path from which it was read';
comment on column dimp.import.archive is 'Where the inbox put the bundle';
comment on column dimp.import.concluded is 'False while it runs, and if it was cut off';
comment on column dimp.import.locale is 'This and the next three are settings, which an approval uses again. store.lookup prefers the latest locale';
create index import_running on dimp.import (id) where status = 'running';
create index import_troubled on dimp.import (finished_at) where status in ('failed', 'partial');
create index import_by_bundle on dimp.import (bundle, sha256);

create table dimp.import_file (
    id                     integer primary key,
    import_id              integer not null references dimp.import,
    name                   text not null,
    type                   text not null,
    fill_type              text not null,
    status                 dimp.status not null,
    applied                bigint not null default 0,
    skipped                bigint not null default 0,
    rejected               bigint not null default 0,
    rolled_back            bigint not null default 0,
    read                   bigint generated always as (applied + skipped + rejected + rolled_back) stored,
    error_count            bigint not null default 0,
    checkpoint             bigint not null default 0,
    checkpoint_rejected    bigint not null default 0,
    checkpoint_rolled_back bigint not null default 0,
    checkpoint_errors      bigint not null default 0,
    created_at             timestamptz,
    expires_at             timestamptz,
    version                text,
    priority               bigint,
    batch                  bigint,
    started_at             timestamptz not null default clock_timestamp(),
    finished_at            timestamptz,
    waiting                boolean not null default false,
    pruned                 boolean not null default false,
    unique (import_id, name)
);
comment on table dimp.import_file is 'One file of an import. The ids give the order in which files ran';
comment on column dimp.import_file.error_count is 'All errors, including those that dimp.import_message does not keep';
comment on column dimp.import_file.checkpoint is 'How many records the committed batches cover; a restart goes on after them, with the checkpoint_ counts';
comment on column dimp.import_file.created_at is 'The root''s CreationDate. The next four columns are the root''s too';
comment on column dimp.import_file.waiting is 'Whether it is blocked only until a hold ends';
comment on column dimp.import_file.pruned is 'Whether its part of the journal has been dropped';
create index import_file_by_type on dimp.import_file (type, id);
create index import_file_open on dimp.import_file (id) where status = 'running' or status = 'held' or waiting;
create index import_file_to_prune on dimp.import_file (finished_at) where not pruned;

create view dimp.standing_file as
select f.id, f.import_id, f.type, f.created_at from dimp.import_file f join dimp.import i on i.id = f.import_id
where i.undoes is null and (f.status in ('processed', 'partial') or f.status <> 'undone' and f.applied > 0);
comment on view dimp.standing_file is 'The files whose work is in the tables';

create table dimp.reject (
    file_id      integer not null references dimp.import_file,
    first_record bigint not null,
    last_record  bigint not null,
    reason       text not null
);
comment on table dimp.reject is 'A rejected record or, with no reason, a batch that was rolled back. Committed with the checkpoint';
create index reject_by_file on dimp.reject (file_id);

create table dimp.tax_overlay (
    subject text check (subject in ('item', 'merchandise_group', 'store', 'postal_code')),
    key     text collate "C",
    value   text not null check (subject in ('store', 'postal_code') or value ~ '^[0-9]{1,9}$'),
    primary key (subject, key)
);
comment on table dimp.tax_overlay is 'Rules that give items a tax group and stores a geocode, where their feeds do not';

create table dimp.import_message (
    import_id  integer not null references dimp.import,
    file_id    integer references dimp.import_file,
    is_warning boolean not null,
    position   integer not null,
    line       bigint not null,
    key        text not null,
    message    text not null,
    count      bigint not null
);
comment on table dimp.import_message is 'The errors and warnings of a file or, with no file_id, of the bundle';
comment on column dimp.import_message.count is 'How often a warning came; line and key are those of the first time';
create index import_message_by_import on dimp.import_message (import_id, file_id, is_warning);

create table dimp.sent_opening_price (
    file_id   integer not null references dimp.import_file,
    item_ids  text[] collate "C" not null,
    store_ids text[] collate "C" not null
);
comment on table dimp.sent_opening_price is 'The opening prices that a batch sent, until the Pricing Kill And Fill of its bundle has run';

create table dimp.origin (
    source_file   integer,
    source_line   integer,
    source_record integer
);
comment on table dimp.origin is 'The columns with which each table of schema store ends. It holds no rows';
comment on column dimp.origin.source_file is 'The dimp.import_file that last changed the row';
comment on column dimp.origin.source_line is 'The line of the record that did so';
comment on column dimp.origin.source_record is 'That record''s place in the file, from 1';

-- A column added to a table must be added to its journal too.
-- +goose StatementBegin
create procedure dimp.create_journal(table_name text) language plpgsql as $$
declare
    journal text := 'journal_' || table_name;
begin
    execute format('create table dimp.%I (
        like store.%I,
        changed_file integer not null,
        changed_line integer not null,
        deleted      boolean not null
    )', journal, table_name);
    execute format('create index on dimp.%I using brin (changed_file)', journal);
    execute format('comment on table dimp.%I is %L', journal,
        format('Rows of store.%s as they were before changed_file changed or deleted them', table_name));
end
$$;
-- +goose StatementEnd
