-- +goose Up
create schema rib;
comment on schema rib is 'Shipment messages to and from the bus';

create sequence rib.asn_number;
create sequence rib.carton_number;

create table rib.schedule (
    recv_no      integer primary key,
    kind         text not null,
    digest       bytea not null,
    asn_nbr      text,
    submitted_at timestamptz not null default now()
);
comment on table rib.schedule is 'A receiving schedule, which is a business object. While a transaction locks its row, its messages wait';

create table rib.queue (
    seq_no     bigint generated always as identity primary key,
    recv_no    integer not null references rib.schedule,
    family     text not null,
    type       text not null,
    message_id text not null default 'dimp|' || gen_random_uuid(),
    pub_status text not null default 'U' check (pub_status in ('U', 'H', 'E'))
);
comment on table rib.queue is 'A message to publish: U not yet tried, H in hospital, E refused for good. It is deleted once the bus has it';
create index queue_by_object on rib.queue (recv_no, seq_no);

create table rib.staging_header (
    seq_no            bigint primary key references rib.queue on delete cascade,
    kind              text not null,
    from_location     text not null,
    from_type         text not null,
    to_location       text not null,
    to_type           text not null,
    asn_nbr           text not null,
    bol_nbr           text not null,
    shipment_date     text not null,
    est_arr_date      text not null,
    carrier_code      text not null
);
create table rib.staging_detail (
    seq_no   bigint references rib.queue on delete cascade,
    line_no  integer,
    document text not null,
    carton   text not null,
    item_id  text not null,
    quantity numeric not null,
    primary key (seq_no, line_no)
);
comment on table rib.staging_header is 'What a queued message will say, with the numbers that were generated for it';
comment on table rib.staging_detail is 'A line of a queued message';

create table rib.message (
    id          bigint generated always as identity primary key,
    message_id  text not null,
    digest      bytea not null,
    source      text not null,
    family      text not null,
    type        text not null,
    object_id   text not null,
    payload     text not null,
    received_at timestamptz not null default now(),
    outcome     text not null check (outcome in ('accepted', 'ignored', 'rejected', 'waiting', 'dropped')),
    unique (message_id, digest)
);
comment on table rib.message is 'A message that has come, staged once however often it was delivered';

create table rib.hospital (
    id              bigint generated always as identity primary key,
    seq_no          bigint unique references rib.queue on delete cascade,
    message         bigint unique references rib.message,
    family          text not null,
    type            text not null,
    object_id       text not null,
    error           text not null default '',
    attempts        integer not null default 0,
    next_attempt_at timestamptz,
    admitted_at     timestamptz not null default now(),
    edited          text,
    check (num_nonnulls(seq_no, message) = 1)
);
comment on table rib.hospital is 'A message that could not be published (seq_no) or consumed (message), or has come behind one that could not';
comment on column rib.hospital.next_attempt_at is 'Null if it waits for an operator';
comment on column rib.hospital.edited is 'An operator''s payload, which replaces the message''s own';
create index hospital_by_object on rib.hospital (family, object_id, id);

create table rib.location (
    location_id  text,
    type         text check (type in ('ST', 'WH', 'SU', '')),
    stockholding boolean not null,
    primary key (location_id, type)
);
comment on table rib.location is 'A store, warehouse or supplier. An ID of digits has no leading zeros';

create table rib.fiscal_document (
    id              bigint generated always as identity primary key,
    message         bigint not null unique references rib.message,
    type            text not null,
    from_location   text not null,
    from_type       text not null,
    to_location     text,
    to_type         text,
    asn_nbr         text,
    bol_nbr         text not null,
    payload         text not null,
    created_at      timestamptz not null default now(),
    status          text not null default 'new' check (status in ('new', 'sent', 'authorized', 'rejected')),
    provider_key    text not null default '',
    provider_answer text not null default ''
);
comment on table rib.fiscal_document is 'What an accepted ShipInfo asks a fiscal provider to issue, and the provider''s answer';
create index fiscal_document_to_send on rib.fiscal_document (id) where status = 'new';

create table rib.fiscal_document_line (
    document_id    bigint references rib.fiscal_document,
    line_no        integer,
    type           text not null,
    distro_nbr     text not null,
    cust_order_nbr text not null,
    container_id   text not null,
    item_id        text not null,
    quantity       numeric not null,
    primary key (document_id, line_no)
);
comment on table rib.fiscal_document_line is 'An item in a carton of a distro';

create table rib.staged_file (
    id     bigint generated always as identity primary key,
    folder text not null,
    name   text not null
);
comment on table rib.staged_file is 'A file that is in its folder under a hidden name, and is yet to get its own';
