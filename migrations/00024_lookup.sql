-- +goose Up
-- The functions for tills give the answers of 00011_price.sql, at less cost.
--
-- Most of a scan's time goes into starting its plans, each part of which is set
-- up whether it runs or not. So the statements here are small, and an item that
-- is in no price event needs only one.
--
-- A till keeps its plans all day, and must probe the right index even if it made
-- them while the tables were empty. Hence the settings on the functions, and:
--   * OFFSET 0 keeps a subquery a probe for each row;
--   * ORDER BY in a subquery, with sorting turned off, names the index to use;
--   * (kind = 'promotion') IS TRUE suits the two indexes below, but not the primary
--     keys, which begin with the kind and would lead through every promotion.

-- Incremental feeds never remove a promotion. This finds those that have not ended.
create index price_event_by_end on store.price_event (store_id, coalesce(ends_at, 'infinity'))
where (kind = 'promotion') is true;

-- This finds an item's other listings without reading its promotions. A table that
-- has had no rows yet lacks the index: the import that brings them makes it.
-- +goose StatementBegin
do $$
begin
    if to_regclass('store.price_event_item_by_item') is not null then
        -- Built first, since dropping an index holds up the tills until the commit.
        create index price_event_item_wider on store.price_event_item (item_id, store_id, (kind = 'promotion'));
        drop index store.price_event_item_by_item;
        alter index store.price_event_item_wider rename to price_event_item_by_item;
    end if;
end
$$;
-- +goose StatementEnd

-- In PL/pgSQL, since a function in SQL is planned anew for each scan.
-- +goose StatementBegin
create or replace function store.default_locale() returns text
language plpgsql stable security definer set search_path = '' set enable_seqscan = off as $$
begin
    return (select locale from dimp.import order by id desc limit 1);
end
$$;
-- +goose StatementEnd

alter function store.item_name set plan_cache_mode = force_generic_plan;

-- Its callers have the settings that it needs.
-- +goose StatementBegin
create function store.unended_listings(the_store text, the_item text, at timestamptz) returns store.price_event_item[]
language plpgsql stable as $$
declare
    -- A promotion's last second is part of it.
    this_second timestamptz := date_trunc('second', at);
    few bigint := 16;
    smaller_side text;
    unended store.price_event_item[];
begin
    -- Which are fewer: the item's listings in promotions, or the store's promotions that have not ended?
    -- Neither is counted much further than the smaller goes.
    while smaller_side is null loop
        smaller_side := case
            when not exists (
                select from store.price_event_item
                where item_id = the_item and store_id in (the_store, 'CORP') and (kind = 'promotion') is true
                offset few
            ) then 'listings'
            when not exists (
                select from store.price_event
                where (kind = 'promotion') is true and store_id in (the_store, 'CORP') and coalesce(ends_at, 'infinity') >= this_second
                order by store_id, coalesce(ends_at, 'infinity')
                offset few
            ) then 'promotions'
        end;
        few := 4 * few;
    end loop;

    -- From that side, find the item's listings in promotions that have not ended.
    if smaller_side = 'listings' then
        unended := array(
            select i from store.price_event_item i
            where item_id = the_item and store_id in (the_store, 'CORP') and (kind = 'promotion') is true
              and this_second <= (
                  select coalesce(ends_at, 'infinity') from store.price_event
                  where (kind, event_id, component_id, detail_id, store_id)
                      = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id)));
    else
        unended := array(
            select listed
            from (
                select kind, event_id, component_id, detail_id, store_id from store.price_event
                where (kind = 'promotion') is true and store_id in (the_store, 'CORP') and coalesce(ends_at, 'infinity') >= this_second
                order by store_id, coalesce(ends_at, 'infinity')
            ) e,
            lateral (
                select i as listed from store.price_event_item i
                where (kind, event_id, component_id, detail_id, store_id, item_id)
                    = (e.kind, e.event_id, e.component_id, e.detail_id, e.store_id, the_item)
                order by starts_at
            ) l);
    end if;
    return unended;
end
$$;
-- +goose StatementEnd
comment on function store.unended_listings is 'Not for tills: an item''s listings in the promotions that have not ended';

-- +goose StatementBegin
create function store.event_price(the_store text, the_item text, at timestamptz, pricing_group bigint)
returns table (
    price numeric, basis text, event_id bigint, event_store_id text, starts_at timestamptz, source_file integer, source_line integer
)
language plpgsql stable rows 1
set jit = off set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    unended store.price_event_item[] := store.unended_listings(the_store, the_item, at);
    listing record;
    last_reset timestamptz := '-infinity';
begin
    -- The latest clearance that has neither ended nor been reset, or else the latest price change or reset.
    -- The latest is the one with the latest start, then the store's own, then the last imported.
    for listing in
        select i.price, i.kind, i.event_id, i.store_id, began, i.source_file, i.source_line, e.resets_at
        from store.price_event_item i,
        lateral (
            select starts_at, resets_at, source_file, source_record from store.price_event
            where (kind, event_id, component_id, detail_id, store_id) = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id)
            offset 0
        ) e,
        lateral (select case when i.starts_at = '-infinity' then e.starts_at else i.starts_at end) s(began)
        where i.item_id = the_item and i.store_id in (the_store, 'CORP') and (i.kind = 'promotion') is false and began <= at
        order by began desc, i.store_id = 'CORP',
            greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) desc, i.starts_at desc
    loop
        exit when listing.began < last_reset;
        if listing.kind = 'clearance_reset' then
            last_reset := listing.began;
        end if;
        if listing.kind in ('price_change', 'clearance_reset') and basis is null
            or listing.kind = 'clearance' and (listing.resets_at is null or at < listing.resets_at)
        then
            price := listing.price;
            basis := listing.kind;
            event_id := listing.event_id;
            event_store_id := listing.store_id;
            starts_at := listing.began;
            source_file := listing.source_file;
            source_line := listing.source_line;
            exit when basis = 'clearance';
        end if;
    end loop;

    -- The best promotion in force: by the highest priority, then the lowest price, then the latest.
    if cardinality(unended) > 0 then
        return query
        select price::numeric, kind, event_id, store_id, began, source_file, source_line
        from (
            -- Of an item's listings in one promotion, the latest holds.
            select distinct on (i.event_id, i.component_id, i.detail_id, i.store_id)
                i.price, i.kind, i.event_id, i.store_id, began, i.source_file, i.source_line, i.starts_at, e.priority,
                greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) as imported
            from unnest(unended) i,
            lateral (
                select starts_at, price_category, priority, pricing_group_id, source_file, source_record from store.price_event
                where (kind, event_id, component_id, detail_id, store_id) = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id)
                offset 0
            ) e,
            lateral (select case when i.starts_at = '-infinity' then e.starts_at else i.starts_at end) s(began)
            where began <= at and (e.pricing_group_id is null or e.pricing_group_id = pricing_group)
              and coalesce(e.price_category, 'Regular') in ('Both', case basis when 'clearance' then 'Clearance' else 'Regular' end)
              and not exists (
                  select from store.price_event_cancellation
                  where (kind, event_id, component_id, detail_id, store_id, item_id)
                      = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id, the_item) and effective_at <= at
                  offset 0)
            order by i.event_id, i.component_id, i.detail_id, i.store_id, began desc, imported desc, i.starts_at desc
        ) promotion
        order by coalesce(priority, 0) desc, promotion.price, began desc, store_id = 'CORP', imported desc, promotion.starts_at desc
        limit 1;
        if found then
            return;
        end if;
    end if;

    if basis is not null then
        return next;
    end if;
end
$$;
-- +goose StatementEnd
comment on function store.event_price is 'A part of price_basis and lookup, not for tills: the price that an event gives, if any does';

-- +goose StatementBegin
create or replace function store.price_basis(
    store_id text, item_id text, at timestamptz default now(), pricing_group bigint default null
)
returns table (
    price numeric, basis text, event_id bigint, event_store_id text, starts_at timestamptz, source_file integer, source_line integer
)
language plpgsql stable rows 1 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    the_store text := store.store_id(price_basis.store_id);
    the_item text := price_basis.item_id;
    is_listed boolean;
begin
    select exists (select from store.price_event_item where item_id = the_item and store_id in (the_store, 'CORP'))
    into is_listed
    from store.item where item_id = the_item;
    if not found then
        return;
    end if;

    if is_listed then
        return query select * from store.event_price(the_store, the_item, at, pricing_group);
        if found then
            return;
        end if;
    end if;

    return query
    select opening_price::numeric, 'opening_price', null::bigint, store_id, null::timestamptz, source_file, source_line
    from (
        select store_id, opening_price, source_file, source_line from store.store_item
        where item_id = the_item and store_id in (the_store, 'CORP')
        order by store_id = 'CORP' limit 1
    ) s
    where opening_price is not null
      and not exists (select from store.withdrawn_opening_price where item_id = the_item and store_id = s.store_id offset 0);
    if not found then
        price := 0.00;
        basis := 'none';
        return next;
    end if;
end
$$;
-- +goose StatementEnd
