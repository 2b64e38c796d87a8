-- +goose Up
create table dimp.installation (
    id          text primary key,
    restored_at timestamptz
);
comment on table dimp.installation is 'One row. A restore that takes the links'' records from its backup gives it a new ID';
-- A database and its earlier backups get the same ID from this.
insert into dimp.installation select left(md5(to_char(min(tstamp), 'YYYYMMDDHH24MISSUS')), 16) from dimp.schema_version;

create table rib.position (
    only_row       boolean primary key default true check (only_row),
    consumer       text not null default 'dimp',
    stream_created timestamptz,
    sequence       bigint not null,
    doubtful_up_to bigint not null default 0
);
comment on table rib.position is 'The last message of the bus''s stream that has been stored';
comment on column rib.position.doubtful_up_to is 'The messages up to this one were consumed by a database that has been lost';
insert into rib.position (sequence)
select coalesce((
    select substr(source, 13)::bigint from rib.message where source ~ '^bus message [0-9]{1,18}$' order by id desc limit 1
), 0);

-- A published table that has no primary key refuses updates and deletes, unless its whole rows identify it.
-- +goose StatementBegin
do $$
declare
    name regclass;
begin
    for name in
        select c.oid from pg_class c join pg_namespace n on n.oid = relnamespace
        where nspname in ('dimp', 'store', 'rtlog', 'fbdi', 'bdi', 'rfid', 'rib') and relkind = 'r' and relreplident = 'd'
            and pg_has_role(relowner, 'usage') and not exists (select from pg_index where indrelid = c.oid and indisprimary)
    loop
        execute format('alter table %s replica identity full', name);
    end loop;
end
$$;
-- +goose StatementEnd
