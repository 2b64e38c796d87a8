-- +goose Up
create function dimp.last_migration() returns bigint language plpgsql stable
as 'begin return (select max(version_id) from dimp.schema_version); end';

create table dimp.own_write (
    first_xid      bigint not null default pg_current_xact_id()::text::bigint,
    last_xid       bigint,
    commit_number  bigint,
    files          integer[] not null default '{}',
    row_counts     jsonb not null default '{}',
    schema_version bigint not null default dimp.last_migration()
);
comment on table dimp.own_write is 'A transaction in which dimp wrote master data, until the next look for edits';
comment on column dimp.own_write.last_xid is 'The low 32 bits of the ID of its last subtransaction, which wrote this row';
comment on column dimp.own_write.row_counts is 'By table, how many rows its files left. Only tables that were quick to count are there';

-- +goose StatementBegin
create function dimp.note_own_write() returns trigger language plpgsql set jit = off as $$
declare
    its_files integer[];
    counts jsonb := '{}';
    table_name text;
    counted bigint;
    noted tid;
begin
    its_files := array(select id from dimp.import_file where import_id = new.import_id and commit_number = new.commit_number);
    if new.id is distinct from (select min(id) from unnest(its_files) id) then
        return null; -- one file speaks for the commit
    end if;
    -- A table is counted only if that costs next to nothing beside the inserts.
    for table_name in
        select relname from pg_class, pg_stat_get_xact_tuples_inserted(oid) inserted
        where relnamespace = 'store'::regnamespace and relkind = 'r' and inserted > 0
          and to_regclass(format('dimp.%I', 'journal_' || relname)) is not null
          and pg_relation_size(oid) / 8192 <= 64 + inserted / 10
    loop
        execute format('select count(*) from store.%I where source_file = any($1)', table_name) into counted using its_files;
        counts := counts || jsonb_build_object(table_name, counted);
    end loop;
    -- A block with a handler is a subtransaction, and so has an ID above those of all savepoints before it.
    begin
        insert into dimp.own_write (commit_number, files, row_counts) values (new.commit_number, its_files, counts)
        returning ctid into noted;
        update dimp.own_write set last_xid = xmin::text::bigint where ctid = noted;
    exception when unique_violation then
        raise;
    end;
    return null;
end
$$;
-- +goose StatementEnd

-- It is on the log, and runs once, at the commit. The tables of master data have no trigger.
create constraint trigger note_own_write after update of commit_number on dimp.import_file
deferrable initially deferred for each row
when (old.commit_number is null and new.commit_number is not null) execute function dimp.note_own_write();

create table dimp.seen_table (
    table_name     text primary key,
    stamp          text not null,
    last_commit    bigint not null,
    last_erasure   bigint not null,
    schema_version bigint not null
);
comment on table dimp.seen_table is 'A table at the last look for edits';
comment on column dimp.seen_table.stamp is 'It changes with any write to the table';

create table dimp.seen_row (
    digest      bigint not null,
    source_file integer,
    table_name  text collate "C" not null,
    key         text collate "C" not null
);
comment on table dimp.seen_row is 'A row of master data at the last look for edits. For customers and employees, key is a hash';
create index seen_row_by_table on dimp.seen_row (table_name);

create table dimp.edit (
    table_name   text collate "C",
    key          text collate "C",
    action       text not null check (action in ('added', 'changed', 'deleted', 'lost')),
    row_count    bigint not null default 1,
    right_digest bigint,
    after_commit bigint not null,
    primary key (table_name, key)
);
comment on table dimp.edit is 'A change that no import made. Lost rows were deleted before any look, so their keys are unknown';
comment on column dimp.edit.right_digest is 'That of the row before the edit: null if there was no row, and 0 if no look had seen it';
comment on column dimp.edit.after_commit is 'A Kill And Fill with a higher commit number puts it right, for as long as that stands';
