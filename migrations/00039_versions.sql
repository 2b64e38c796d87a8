-- +goose Up
-- A commit notes only which files it applied or took back. The items are worked out
-- from the origins and the journal when a till asks, so an import pays nothing for that.

create table dimp.version (
    number       bigint primary key default nextval('dimp.commit_number'),
    files        integer[] not null default '{}',
    item_ids     text[] collate "C" not null default '{}',
    moves_stores boolean not null default false,
    is_break     boolean not null default false,
    locale       text default store.default_locale()
);
comment on table dimp.version is 'A commit that changed what the tills read';
comment on column dimp.version.files is 'The files that it applied or took back';
comment on column dimp.version.item_ids is 'The items that it changed with no file, as the tax overlay does';
comment on column dimp.version.moves_stores is 'Whether it changed a store''s geocode with no file';
comment on column dimp.version.is_break is 'Whether nothing tells what it changed, as after a restore';

insert into dimp.version (number, is_break)
select max(commit_number), true from dimp.import_file having max(commit_number) is not null;

create function store.version() returns bigint
language sql stable security definer set search_path = ''
as 'select coalesce(max(number), 0) from dimp.version';
comment on function store.version is 'The number of the last commit. It never falls';

-- PostgreSQL sends a notification at the commit, and sends equal ones only once.
create function dimp.announce_version() returns trigger language plpgsql
as 'begin perform pg_notify(''store_changed'', store.version()::text); return null; end';
create trigger announce_version after insert on dimp.version for each statement execute function dimp.announce_version();

-- An undo has a file for each that it took back, of the same name.
-- +goose StatementBegin
create function dimp.note_version() returns trigger language plpgsql as $$
begin
    insert into dimp.version (number, files)
    select new.commit_number, new.id || array(
        select undone.id from dimp.import undo join dimp.import_file undone on undone.import_id = undo.undoes
        where undo.id = new.import_id and undone.name = new.name)
    on conflict (number) do update set files = version.files || excluded.files;
    return null;
end
$$;
-- +goose StatementEnd
create trigger note_version after update of commit_number on dimp.import_file for each row
when (old.commit_number is null and new.commit_number is not null) execute function dimp.note_version();

-- changed_keys returns a query for the keys of a table's rows that the files $1 have added or removed,
-- or in which they have changed one of some columns.
-- +goose StatementBegin
create function dimp.changed_keys(table_name text, key text, columns text) returns text
language sql immutable
return format($query$
    select %2$s from (
        select %2$s, row(%3$s)::text as content, false as is_older, false as deleted
        from store.%1$I where source_file = any($1)
        union all
        select %2$s, row(%3$s)::text, (source_file = any($1)) is not true, deleted
        from dimp.%4$I where changed_file = any($1) or ended_file = any($1)
    ) versions
    group by %2$s
    having not bool_or(is_older) or bool_or(deleted) or min(content collate "C") <> max(content collate "C")
$query$, table_name, key, columns, 'journal_' || table_name);
-- +goose StatementEnd

-- Each of the next three returns a query for the items that the files $1 may have changed.

-- +goose StatementBegin
create function dimp.changed_by_item_files() returns text
language sql immutable
return format($query$
    with barcode as materialized (%s),
    -- A new barcode can take scans away from an item that has the same one, or another spelling of it.
    number as materialized (
        select ltrim(barcode, '0') from barcode
        union all select ltrim(store.upc_a(barcode), '0') from barcode where barcode like '0_______'
    )
    select item_id from barcode
    union all select item_id from store.barcode where exists (table number) and ltrim(barcode, '0') in (table number)
    union all select item_id from store.barcode
        where exists (table number) and barcode like '0_______' and ltrim(store.upc_a(barcode), '0') in (table number)
    union all select item_id from (%s) item
    union all select item_id from (%s) item_text
    union all select item_id from (%s) store_item
    union all select item_id from (%s) withdrawn
$query$,
    dimp.changed_keys('barcode', 'item_id, store_id, barcode', 'returnable, price_entry_required, price_modifiable, quantity_entry'),
    -- The tax overlay gives a group by the merchandise group.
    dimp.changed_keys('item', 'item_id', 'tax_group_id, tax_group_from_overlay, merchandise_group_id, taxable, authorized_for_sale,
        discountable, serialized, size_required, activation_required, unit_code'),
    dimp.changed_keys('item_text', 'item_id, locale', 'coalesce(name, description)'),
    dimp.changed_keys('store_item', 'item_id, store_id', 'tax_group_id, age_restriction, opening_price'),
    dimp.changed_keys('withdrawn_opening_price', 'item_id, store_id', ''));
-- +goose StatementEnd

-- A row's origin counts here, since it settles a tie between prices.
-- +goose StatementBegin
create function dimp.changed_by_pricing_files() returns text
language sql immutable
return format($query$
    select item_id from store.price_event_item where (kind, event_id, component_id, detail_id, store_id) in (%s)
    union all select item_id from (%s) listing
    union all select item_id from (%s) cancellation
    union all select item_id from (%s) withdrawn
$query$,
    dimp.changed_keys('price_event', 'kind, event_id, component_id, detail_id, store_id', 'source_file'),
    dimp.changed_keys('price_event_item', 'kind, event_id, component_id, detail_id, store_id, item_id, starts_at', 'source_file'),
    dimp.changed_keys('price_event_cancellation', 'kind, event_id, component_id, detail_id, store_id, item_id, effective_at', ''),
    dimp.changed_keys('withdrawn_opening_price', 'item_id, store_id', ''));
-- +goose StatementEnd

-- $2 says that a store has moved in some other way.
-- +goose StatementBegin
create function dimp.changed_by_tax_files() returns text
language sql immutable
return format($query$
    with rule as (
        select tax_group_id from (%s) rule
        union select tax_group_id from (%s) rate
        union select tax_group_id from store.tax_rule
        where authority_id in (%s) or authority_id in (select authority_id from (%s) place) or exists (%s) or $2
    ), changed_group as materialized (
        select ltrim(tax_group_id, '0') from rule
    )
    select item_id from store.item
    where exists (table changed_group) and taxable is not false and ltrim(tax_group_id::text, '0') in (table changed_group)
    union all
    select item_id from store.store_item
    where exists (table changed_group) and ltrim(tax_group_id::text, '0') in (table changed_group)
$query$,
    dimp.changed_keys('tax_rule', 'authority_id, tax_group_id, tax_type_id, holiday', 'source_file'),
    dimp.changed_keys('tax_rate', 'authority_id, tax_group_id, tax_type_id, holiday, position', 'source_file'),
    dimp.changed_keys('tax_authority', 'authority_id', 'name, rounding_code, rounding_digits, jurisdiction_type_code'),
    dimp.changed_keys('tax_authority_geo_code', 'authority_id, geo_code', ''),
    dimp.changed_keys('retail_store', 'store_id', 'geo_code, geo_code_from_overlay, postal_code'));
-- +goose StatementEnd

-- +goose StatementBegin
create function store.changed_items(since bigint) returns table (item_id text)
language plpgsql stable security definer set search_path = '' set jit = off set enable_nestloop = off as $$
declare
    the_files integer[] := array(select distinct unnest(files) from dimp.version where number > since);
    stores_moved boolean := exists (select from dimp.version where number > since and moves_stores);
    types text[] := array(select type from dimp.import_file where id = any(the_files) and not pruned);
    queries text[] := array['select unnest(item_ids) from dimp.version where number > $3'];
begin
    if since is null or since > store.version() or cardinality(types) < cardinality(the_files)
        or exists (select from dimp.version where number > since and is_break)
    then
        raise exception 'what changed after version % is not known; read everything again', since
        using errcode = 'DM001', hint = 'That version is older than the journal or than a restore, or is not this store''s.';
    end if;

    if 'Item' = any(types) then
        queries := queries || dimp.changed_by_item_files();
    end if;
    if 'Pricing' = any(types) then
        queries := queries || dimp.changed_by_pricing_files();
    end if;
    if types && '{Tax,Store}' or stores_moved then
        queries := queries || dimp.changed_by_tax_files();
    end if;
    if exists (select from dimp.version where number >= since and locale <> store.default_locale()) then
        queries := queries || 'select item_id from store.item_text group by item_id having count(*) > 1'::text;
    end if;
    return query
    execute format('select distinct * from ((%s)) changed order by 1', array_to_string(queries, ') union all ('))
    using the_files, stores_moved, since;
end
$$;
-- +goose StatementEnd
comment on function store.changed_items is 'The items whose scan or tax may have changed after a version';
