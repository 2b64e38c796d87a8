-- +goose Up
create schema rfid;
comment on schema rfid is 'Tags, and what counting them has changed. Rows that failed or are held wait in bdi.ext_rfid_in';

-- Half of each page is left free, since a count rewrites most rows to note when they were read.
create table rfid.tag (
    location_id   bigint not null,
    zone_id       bigint,
    read_at       timestamptz,
    set_id        bigint not null,
    location_type smallint not null,
    present       boolean not null,
    epc           text collate "C" primary key,
    gtin          text collate "C",
    item_id       text collate "C" not null
) with (fillfactor = 50);
comment on table rfid.tag is 'One unit of stock, where it was last read';
comment on column rfid.tag.epc is 'The pure identity URI of an SGTIN-96, and else the text as it was sent';
comment on column rfid.tag.location_type is '1 is a store and 2 a warehouse';
comment on column rfid.tag.set_id is 'The data set that last changed it. An older one leaves it alone';
create index tag_by_location on rfid.tag (location_id);

create table rfid.adjustment (
    id            bigint generated always as identity primary key,
    set_id        bigint not null references bdi.data_set,
    made_at       timestamptz not null default now(),
    item_id       text collate "C" not null,
    location_id   bigint not null,
    location_type smallint not null,
    quantity      integer not null
);
comment on table rfid.adjustment is 'By how much a data set changed the number of an item''s tags that are present';
create index adjustment_by_set on rfid.adjustment (set_id);

create table rfid.count (
    set_id         bigint references bdi.data_set,
    location_id    bigint,
    location_type  smallint,
    status         text not null check (status in ('processed', 'held', 'discarded')),
    reads          integer not null,
    present_before integer not null,
    lost           integer not null,
    primary key (set_id, location_id, location_type)
);
comment on table rfid.count is 'A full count of a location. Once it is processed, its data set does not reset that location again';
create index count_by_location on rfid.count (location_id, set_id);

create table rfid.failure (
    set_id  bigint references bdi.data_set,
    row_id  bigint,
    message text,
    primary key (set_id, row_id)
);
comment on table rfid.failure is 'A row that failed, by its bdi_seq_id';
comment on column rfid.failure.message is 'Only the first ten of a file have one';

create table rfid.outgoing (
    action        text not null default 'REPLACE' check (action in ('REPLACE', 'DELETE')),
    epc           text not null,
    item_id       text not null,
    location_id   bigint not null,
    location_type smallint not null default 1,
    zone_id       bigint,
    event_date    timestamptz
);
comment on table rfid.outgoing is 'Reads that the flow ExtRfid_Tx_ProcessFlow_From_EXTERNAL will take away. Add a whole count in one transaction';
