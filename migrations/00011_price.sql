-- +goose Up
create function store.store_id(id text) returns text
language sql immutable parallel safe
return case when id ~ '^[0-9]{1,4}$' then lpad(id, 5, '0') when upper(id) = 'CORP' then 'CORP' else id end;
comment on function store.store_id is 'A store''s ID as it is stored: 4241 is 04241';

create function store.default_locale() returns text
language sql stable security definer set search_path = ''
return (select locale from dimp.import order by id desc limit 1);
comment on function store.default_locale is 'The locale setting of the latest import';

-- A till keeps its plans all day, and must probe indexes even if it made them
-- while the tables were empty. Hence the settings on the functions below.

-- +goose StatementBegin
create function store.price_basis(store_id text, item_id text, at timestamptz default now(), pricing_group bigint default null)
returns table (price numeric, basis text, event_id bigint, event_store_id text, starts_at timestamptz, source_file integer, source_line integer)
language plpgsql stable rows 1 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    the_store text := store.store_id(price_basis.store_id);
    the_item text := price_basis.item_id;
begin
    return query
    with listing as materialized (
        select i.kind, i.event_id, i.component_id, i.detail_id, i.store_id, i.price, began,
               e.ends_at, e.resets_at, e.price_category, e.priority, e.pricing_group_id, i.source_file, i.source_line,
               -- 1 is the latest start, then the store's own, then the last imported.
               row_number() over (order by began desc, i.store_id = 'CORP',
                   greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) desc, i.starts_at desc) as recency
        from store.price_event_item i
        join store.price_event e using (kind, event_id, component_id, detail_id, store_id),
        lateral (select case when i.starts_at = '-infinity' then e.starts_at else i.starts_at end) s(began)
        where i.item_id = the_item and i.store_id in (the_store, 'CORP') and began <= at
    ), clearance as (
        select * from listing c
        where kind = 'clearance' and (resets_at is null or at < resets_at)
          and not exists (select from listing r where r.kind = 'clearance_reset' and r.began > c.began)
    ), promotion as (
        -- Of an item's listings in one promotion, the latest holds.
        select distinct on (event_id, component_id, detail_id, store_id) * from listing p
        where kind = 'promotion' and (ends_at is null or date_trunc('second', at) <= ends_at)
          and (pricing_group_id is null or pricing_group_id = pricing_group)
          and coalesce(price_category, 'Regular') in ('Both', case when exists (select from clearance) then 'Clearance' else 'Regular' end)
          and not exists (
              select from store.price_event_cancellation c
              where (c.kind, c.event_id, c.component_id, c.detail_id, c.store_id, c.item_id)
                  = (p.kind, p.event_id, p.component_id, p.detail_id, p.store_id, the_item) and c.effective_at <= at)
        order by event_id, component_id, detail_id, store_id, recency
    ), store_row as (
        select * from store.store_item where item_id = the_item and store_id in (the_store, 'CORP')
        order by store_id = 'CORP' limit 1
    )
    select c.price, c.kind, c.event_id, c.store_id, c.began, c.source_file, c.source_line
    from (
        select 1 as rank, row_number() over (order by coalesce(priority, 0) desc, price, recency) as turn,
               price::numeric, kind, event_id, store_id, began, source_file, source_line
        from promotion
        union all
        select 2, recency, price, kind, event_id, store_id, began, source_file, source_line from clearance
        union all
        select 3, recency, price, kind, event_id, store_id, began, source_file, source_line
        from listing where kind in ('price_change', 'clearance_reset')
        union all
        select 4, 0, opening_price, 'opening_price', null, store_id, null, source_file, source_line
        from store_row s
        where opening_price is not null
          and not exists (select from store.withdrawn_opening_price w where (w.item_id, w.store_id) = (s.item_id, s.store_id))
        union all
        select 5, 0, 0.00, 'none', null, null, null, null, null
    ) c
    where exists (select from store.item where item_id = the_item)
    order by c.rank, c.turn
    limit 1;
end
$$;
-- +goose StatementEnd
comment on function store.price_basis is 'What a till charges for an item, and what gives that price. No row for an unknown item';

-- +goose StatementBegin
create function store.price(store_id text, item_id text, at timestamptz default now(), pricing_group bigint default null)
returns numeric
language plpgsql stable as $$
begin
    return (select b.price from store.price_basis(store_id, item_id, at, pricing_group) b);
end
$$;
-- +goose StatementEnd
comment on function store.price is 'What a till charges: 0 for an item with no price, null for an unknown item';

-- +goose StatementBegin
create function store.item_name(item_id text) returns text
language plpgsql stable set enable_seqscan = off as $$
declare
    the_locale text := store.default_locale();
begin
    return (
        select coalesce(name, description) from store.item_text t
        where t.item_id = item_name.item_id and coalesce(name, description) is not null
        order by locale <> the_locale, left(locale, 2) <> left(the_locale, 2), locale limit 1);
end
$$;
-- +goose StatementEnd
comment on function store.item_name is 'An item''s name, in the locale setting if it has one there';

-- +goose StatementBegin
create function store.lookup(store_id text, barcode text, at timestamptz default now(), pricing_group bigint default null)
returns table (
    item_id text, name text, price numeric, has_price boolean, tax_group_id integer, taxable boolean,
    authorized_for_sale boolean, discountable boolean, returnable boolean, price_entry_required boolean,
    price_modifiable boolean, quantity_entry text, age_restriction integer, serialized boolean,
    size_required boolean, activation_required boolean
)
language plpgsql stable rows 1 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    the_store text := store.store_id(lookup.store_id);
begin
    return query
    select i.item_id, store.item_name(i.item_id), p.price, p.basis <> 'none', coalesce(s.tax_group_id, i.tax_group_id),
           -- A flag that was sent empty is null in its table; a till gets its default.
           coalesce(i.taxable, true), coalesce(i.authorized_for_sale, false), coalesce(i.discountable, true),
           coalesce(b.returnable, false), coalesce(b.price_entry_required, false), coalesce(b.price_modifiable, false),
           coalesce(b.quantity_entry, 'Optional'), s.age_restriction, coalesce(i.serialized, false),
           coalesce(i.size_required, false), coalesce(i.activation_required, false)
    from (
        select distinct on (item_id) * from (select * from store.barcode where barcode = lookup.barcode offset 0) scanned
        where store_id in (the_store, 'CORP')
        order by item_id, store_id = 'CORP'
    ) b
    cross join lateral (select * from store.item where item_id = b.item_id offset 0) i
    cross join lateral store.price_basis(the_store, b.item_id, at, pricing_group) p
    left join lateral (
        select * from store.store_item where item_id = b.item_id and store_id in (the_store, 'CORP')
        order by store_id = 'CORP' limit 1
    ) s on true
    order by i.item_id;
end
$$;
-- +goose StatementEnd
comment on function store.lookup is 'What a scan needs: a row for each item that has the barcode in the store';
