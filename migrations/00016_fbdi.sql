-- +goose Up
create schema fbdi;
comment on schema fbdi is 'What has been sent to the ledger';

create table fbdi.run (
    id         bigint generated always as identity primary key,
    kind       text not null check (kind in ('source', 'resubmit', 'journal')),
    name       text not null,
    digest     text not null,
    source     text not null,
    target     text not null,
    started_at timestamptz not null default now(),
    state      text not null default 'started' check (state in ('started', 'failed', 'staged', 'delivered', 'done')),
    files      text[] not null default '{}',
    lines      bigint not null default 0,
    archived   text not null default '',
    error      jsonb
);
comment on table fbdi.run is 'One source or daily journal, and the packages made of it';
comment on column fbdi.run.digest is 'SHA-256 of the source, in hex. For a journal, its name';
comment on column fbdi.run.state is 'Staged once the target has all files whole but hidden. Delivered once they have their names. Done once the source is archived';
create index run_by_digest on fbdi.run (digest);
create index run_unfinished on fbdi.run (id) where state in ('staged', 'delivered');
