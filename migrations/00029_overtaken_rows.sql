-- +goose Up
-- When a file is undone after a later one has changed its rows, the journal is
-- relinked so that the later file can be undone too. ended_file keeps what
-- really happened, so that the tables can still be read as they were.
-- +goose StatementBegin
create or replace procedure dimp.create_journal(table_name text) language plpgsql as $$
declare
    journal text := 'journal_' || table_name;
begin
    execute format('create table dimp.%I (
        like store.%I,
        changed_file integer not null,
        changed_line integer not null,
        deleted      boolean not null,
        ended_file   integer
    )', journal, table_name);
    execute format('create index on dimp.%I using brin (changed_file)', journal);
    execute format('comment on table dimp.%I is %L', journal,
        format('Rows of store.%s as they were before changed_file changed or deleted them', table_name));
    execute format('comment on column dimp.%I.ended_file is %L', journal, 'The first changed_file, if an undo has altered that since');
end
$$;
-- +goose StatementEnd

-- +goose StatementBegin
do $$
declare
    journal text;
begin
    for journal in
        select attrelid::regclass::text from pg_attribute join pg_class c on c.oid = attrelid
        where relnamespace = 'dimp'::regnamespace and relkind = 'r' and relname like 'journal\_%' and attname = 'changed_file'
    loop
        execute format('alter table %s add ended_file integer', journal);
        execute format('comment on column %s.ended_file is %L', journal, 'The first changed_file, if an undo has altered that since');
    end loop;
end
$$;
-- +goose StatementEnd
