-- +goose Up
create schema bdi;
comment on schema bdi is 'Bulk data sets and process flows. Each module''s interface tables, NAME_out and NAME_in, are made here when it is first used';

create table bdi.data_set (
    id          bigint generated always as identity primary key,
    side        text not null check (side in ('out', 'in')),
    key         text not null,
    module      text not null,
    source      text not null,
    type        text not null check (type in ('FULL', 'PARTIAL')),
    name        text not null default '',
    status      text not null default 'ready' check (status in ('ready', 'sent', 'processed', 'partial', 'held', 'discarded')),
    row_count   bigint not null default 0,
    ready_at    timestamptz not null default now(),
    finished_at timestamptz,
    message     text not null default '',
    unique (key, side)
);
comment on table bdi.data_set is 'The data control row of a set. It commits with the set''s rows, so it says that they are all there';
comment on column bdi.data_set.key is 'The same on both sides, however often the set is sent';
create index data_set_waiting on bdi.data_set (module, id) where status = 'ready';

create table bdi.data_set_interface (
    set_id    bigint references bdi.data_set,
    interface text,
    begin_seq bigint not null,
    end_seq   bigint not null,
    primary key (set_id, interface)
);
comment on table bdi.data_set_interface is 'The range of bdi_seq_id that a set has in an interface table';

create table bdi.delivery (
    set_id      bigint references bdi.data_set,
    destination text,
    sent_at     timestamptz,
    primary key (set_id, destination)
);
comment on table bdi.delivery is 'A destination of an outbound set';

create table bdi.transmission (
    key        text primary key,
    header     json not null,
    touched_at timestamptz not null default now()
);
comment on table bdi.transmission is 'A set that is partly received';

create table bdi.block (
    key       text references bdi.transmission on delete cascade,
    number    integer,
    interface text not null,
    sha256    text not null,
    content   bytea not null,
    primary key (key, number)
);
comment on table bdi.block is 'Rows of a transmission, as gzipped CSV';
alter table bdi.block alter content set storage external;

create table bdi.execution (
    id          bigint generated always as identity primary key,
    key         uuid not null default gen_random_uuid(),
    flow        text not null,
    status      text not null default 'PROCESS_STARTED',
    variables   jsonb not null,
    started_at  timestamptz not null default now(),
    finished_at timestamptz,
    message     text not null default ''
);
comment on table bdi.execution is 'An execution of a process flow. A restart goes on with the same one';
create index execution_by_flow on bdi.execution (flow, id);
create unique index execution_under_way on bdi.execution (flow) where status in ('PROCESS_STARTED', 'PROCESS_HELD');

create table bdi.activity_event (
    id           bigint generated always as identity primary key,
    execution_id bigint not null references bdi.execution on delete cascade,
    activity     text not null,
    destination  text not null,
    status       text not null,
    at           timestamptz not null default clock_timestamp(),
    message      text not null
);
comment on table bdi.activity_event is 'The state before an activity, ACTIVITY_STARTED, and after it';
create index activity_event_by_execution on bdi.activity_event (execution_id, id);

create table bdi.activity_choice (
    flow     text,
    activity text,
    choice   text not null check (choice in ('skip', 'hold')),
    primary key (flow, activity)
);
comment on table bdi.activity_choice is 'An operator''s choice, which lasts until it is released';
