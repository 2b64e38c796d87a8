-- +goose Up
-- These tables only save time, so they need not survive a crash.
create unlogged table dimp.fill_memo (
    type       text primary key,
    shape      text not null,
    first_file integer not null,
    last_file  integer not null,
    records    integer not null,
    counts     bigint[] not null,
    writer     xid8 not null,
    horizon    xid8 not null
);
comment on table dimp.fill_memo is 'How the last Kill And Fill of a type left its tables. Deleting a row makes the next one compare everything';

create unlogged table dimp.fill_digest (
    file_id integer not null,
    digests bytea not null
);
alter table dimp.fill_digest alter digests set storage external;
comment on table dimp.fill_digest is 'The digests of a batch of that fill''s records';
