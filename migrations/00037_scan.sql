-- +goose Up
-- store.lookup and store.scan. The start of 00024_lookup.sql explains their settings and their OFFSET 0.

-- +goose StatementBegin
create function store.item_name_in(the_item text, the_locale text) returns text
language plpgsql stable as $$
declare
    wanted text := lower(replace(the_locale, '-', '_'));
    in_language text;
begin
    if wanted <> '' then
        select coalesce(name, description) into in_language from store.item_text
        where item_id = the_item and coalesce(name, description) is not null
          and split_part(lower(locale), '_', 1) = split_part(wanted, '_', 1)
        order by lower(locale) <> wanted, locale limit 1;
    end if;
    return coalesce(in_language, store.item_name(the_item));
end
$$;
-- +goose StatementEnd
comment on function store.item_name_in is 'Not for tills: an item''s name in a locale, or in its language, or else the usual one';

-- PostgreSQL puts this function's text in place of each call, so it costs its callers nothing.
-- +goose StatementBegin
create function store.items_with(the_store text, barcodes text[], at timestamptz, pricing_group bigint, the_locale text)
returns table (
    item_id text, name text, price numeric, has_price boolean, tax_group_id integer, taxable boolean,
    authorized_for_sale boolean, discountable boolean, returnable boolean, price_entry_required boolean,
    price_modifiable boolean, quantity_entry text, age_restriction integer, serialized boolean,
    size_required boolean, activation_required boolean,
    barcode text, unit text, opening_price numeric, is_listed boolean
)
language sql stable as $$
    select b.item_id,
           -- The locale matters only where there is a choice.
           case when cardinality(i.names) > 1 then store.item_name_in(b.item_id, the_locale) else i.names[1] end,
           case when e.basis is not null then e.price else coalesce(s.opening_price, 0.00) end,
           e.basis is not null or s.opening_price is not null,
           coalesce(s.tax_group_id, i.tax_group_id),
           -- A flag that was sent empty is null in its table; a till gets its default.
           coalesce(i.taxable, true), coalesce(i.authorized_for_sale, false), coalesce(i.discountable, true),
           coalesce(b.returnable, false), coalesce(b.price_entry_required, false), coalesce(b.price_modifiable, false),
           coalesce(b.quantity_entry, 'Optional'), s.age_restriction, coalesce(i.serialized, false),
           coalesce(i.size_required, false), coalesce(i.activation_required, false),
           b.barcode, i.unit_code, s.opening_price::numeric, i.is_listed
    from (
        select distinct on (item_id) scanned.*
        from unnest(barcodes) wanted, lateral (
            select item_id, store_id, barcode, returnable, price_entry_required, price_modifiable, quantity_entry
            from store.barcode where barcode = wanted offset 0
        ) scanned
        where store_id in (the_store, 'CORP')
        order by item_id, store_id = 'CORP', barcode
    ) b
    cross join lateral (
        select tax_group_id, taxable, authorized_for_sale, discountable, serialized, size_required, activation_required, unit_code,
               array(
                   select coalesce(name, description) from store.item_text
                   where item_id = b.item_id and coalesce(name, description) is not null
               ) as names,
               exists (
                   select from store.price_event_item where item_id = b.item_id and store_id in (the_store, 'CORP') offset 0
               ) as is_listed
        from store.item where item_id = b.item_id offset 0
    ) i
    left join lateral (
        select tax_group_id, age_restriction,
               case when not exists (
                   select from store.withdrawn_opening_price where item_id = b.item_id and store_id = store_row.store_id offset 0
               ) then opening_price end as opening_price
        from store.store_item store_row where item_id = b.item_id and store_id in (the_store, 'CORP')
        order by store_id = 'CORP' limit 1
    ) s on true
    left join lateral (
        select price, basis from store.event_price(the_store, b.item_id, at, pricing_group) where i.is_listed offset 0
    ) e on true
$$;
-- +goose StatementEnd
comment on function store.items_with is 'Not for tills: the items that have one of some barcodes in a store';

-- +goose StatementBegin
create or replace function store.lookup(store_id text, barcode text, at timestamptz default now(), pricing_group bigint default null)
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
    barcodes text[] := array[lookup.barcode];
begin
    -- First the barcode as it is, then its other spellings. Asking stored_barcodes would cost every lookup one more probe.
    for attempt in 1 .. 2 loop
        return query
        select item_id, name, price, has_price, tax_group_id, taxable, authorized_for_sale, discountable, returnable,
               price_entry_required, price_modifiable, quantity_entry, age_restriction, serialized, size_required, activation_required
        from store.items_with(the_store, barcodes, at, pricing_group, null)
        order by item_id collate "C";
        exit when found;
        barcodes := store.spellings(lookup.barcode);
        exit when barcodes = '{}';
    end loop;
end
$$;
-- +goose StatementEnd

-- +goose StatementBegin
create function store.next_price_change(
    the_store text, the_item text, at timestamptz, pricing_group bigint, price_now numeric, opening_price numeric
) returns timestamptz
language plpgsql stable set enable_bitmapscan = off set enable_sort = off as $$
declare
    -- A cache that ends too early does no harm, so the search is kept short.
    most_tries constant integer := 20;
    -- Feeds write "no end" as a day in the year 9999.
    never constant timestamptz := '9999-01-01 00:00+00';
    promoted store.price_event_item[] := store.unended_listings(the_store, the_item, at);
    moment timestamptz;
    price_then numeric;
    tries integer := 0;
begin
    -- A price can change only when a listing starts, ends, is reset or is cancelled.
    for moment in
        select distinct m
        from (
            select kind, event_id, component_id, detail_id, store_id, starts_at from unnest(promoted)
            union all
            select kind, event_id, component_id, detail_id, store_id, starts_at from store.price_event_item
            where item_id = the_item and store_id in (the_store, 'CORP') and (kind = 'promotion') is false
        ) i,
        lateral (
            select starts_at, ends_at, resets_at from store.price_event
            where (kind, event_id, component_id, detail_id, store_id) = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id)
            offset 0
        ) e,
        unnest(
            array[coalesce(nullif(i.starts_at, '-infinity'), e.starts_at), date_trunc('second', e.ends_at) + interval '1s', e.resets_at]
            || array(
                select effective_at from store.price_event_cancellation
                where (kind, event_id, component_id, detail_id, store_id, item_id)
                    = (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id, the_item))
        ) m
        where m > at and m < never
        order by m
    loop
        tries := tries + 1;
        select price into price_then from store.event_price(the_store, the_item, moment, pricing_group);
        if not found then
            price_then := opening_price;
        end if;
        if price_then is distinct from price_now or tries = most_tries then
            return moment;
        end if;
    end loop;
    return null;
end
$$;
-- +goose StatementEnd
comment on function store.next_price_change is 'Not for tills: when an item''s price next differs from price_now, which is null for none';

-- +goose StatementBegin
create function store.scan(
    store_id text, code text, at timestamptz default now(), pricing_group bigint default null, locale text default null
)
returns table (
    item_id text, name text, price numeric, has_price boolean, tax_group_id integer, taxable boolean,
    authorized_for_sale boolean, discountable boolean, returnable boolean, price_entry_required boolean,
    price_modifiable boolean, quantity_entry text, age_restriction integer, serialized boolean,
    size_required boolean, activation_required boolean,
    barcode text, unit text, quantity numeric, amount numeric, valid_until timestamptz, lot text, serial text, expires_on date
)
language plpgsql stable rows 1 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    longest_code constant integer := 2000;
    the_store text := store.store_id(scan.store_id);
    moment timestamptz := coalesce(at, now());
    barcodes text[] := store.stored_barcodes(the_store, code);
    content text;
    elements text[];
    label store.label;
begin
    if barcodes = '{}' and length(code) <= longest_code then
        -- A scanner may end with a key such as Enter, and start by naming the symbology, as in ]E0.
        content := btrim(code, E' \t\r\n');
        if content like ']__%' then
            content := substr(content, 4);
        end if;
        if content <> code then
            barcodes := store.stored_barcodes(the_store, content);
        end if;
    end if;

    if barcodes = '{}' and content is not null then
        if content like '(%' then
            elements := store.elements_in_brackets(content);
        elsif lower(left(content, 8)) like any ('{http://%,https://}') then
            elements := store.elements_of_link(content);
        elsif left(code, 3) in (']C1', ']e0', ']d2', ']Q3', ']J1') or left(content, 1) = chr(29)
            or code not like ']%' and content like '01______________%'
        then
            elements := store.elements_of_scan(content);
        else
            label := store.read_scale_label(content);
        end if;
        if elements is not null then
            label := store.read_gs1_label(elements, extract(year from moment)::integer);
        end if;
        if label.barcode is not null then
            barcodes := store.stored_barcodes(the_store, label.barcode);
        end if;
    end if;

    if barcodes = '{}' then
        return;
    end if;
    return query
    select item_id, name, price, has_price, tax_group_id, taxable, authorized_for_sale, discountable, returnable,
           price_entry_required, price_modifiable, quantity_entry, age_restriction, serialized, size_required, activation_required,
           barcode, unit, store.label_quantity(label, unit),
           coalesce(label.amount, round(price * store.label_quantity(label, unit), 2)),
           case when is_listed then
               store.next_price_change(the_store, item_id, moment, pricing_group, case when has_price then price end, opening_price)
           end,
           label.lot, label.serial, label.expires_on
    from store.items_with(the_store, barcodes, moment, pricing_group, scan.locale)
    order by item_id collate "C";
end
$$;
-- +goose StatementEnd
comment on function store.scan is 'What a till rings up for whatever a scanner sends: a row for each item that it stands for';
