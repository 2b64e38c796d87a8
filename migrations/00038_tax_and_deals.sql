-- +goose Up
-- +goose StatementBegin
create function store.tax_rates(store_id text, item_id text, at timestamptz default now())
returns table (
    authority_id bigint, authority_name text, tax_group_id integer, tax_type_id bigint, tax_type_name text, rule_name text,
    holiday boolean, percent numeric, amount numeric, inclusive boolean,
    compound_sequence bigint, on_gross_amount boolean, calculation_method text, rate_usage text,
    threshold_use text, threshold numeric, minimum_taxable numeric, maximum_taxable numeric,
    starts_at timestamptz, expires_at timestamptz, rounding_code bigint, rounding_digits bigint, jurisdiction_type_code text
)
language plpgsql stable rows 3 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    the_store text := store.store_id(tax_rates.store_id);
    the_item text := tax_rates.item_id;
    moment timestamptz := coalesce(at, now());
    the_group integer;
    the_place text;
begin
    select coalesce((
        select tax_group_id from store.store_item where item_id = the_item and store_id in (the_store, 'CORP')
        order by store_id = 'CORP' limit 1
    ), tax_group_id)
    into the_group
    from store.item where item_id = the_item and taxable is not false;

    select geo_code into the_place from store.retail_store where store_id in (the_store, 'CORP')
    order by store_id = 'CORP' limit 1;

    return query
    select authority_id, authority_name, the_group, tax_type_id, tax_type_name, rule_name,
           holiday, percent, amount::numeric, coalesce(inclusive, false),
           compound_sequence, on_gross_amount, calculation_method, rate_usage,
           threshold_use, threshold::numeric, minimum_taxable::numeric, maximum_taxable,
           starts_at, expires_at, rounding_code, rounding_digits, jurisdiction_type_code::text
    from (
        select *, a.name as authority_name, r.name as rule_name,
               bool_or(holiday) over (partition by authority_id, tax_type_id) as is_holiday_now
        from store.tax_authority_geo_code
        join store.tax_authority a using (authority_id)
        join store.tax_rule r using (authority_id)
        join store.tax_rate using (authority_id, tax_group_id, tax_type_id, holiday)
        -- A rule names its group by a text, which may have leading zeros.
        where geo_code = the_place and ltrim(tax_group_id, '0') = ltrim(the_group::text, '0')
          and (starts_at is null or starts_at <= moment)
          and (expires_at is null or moment < expires_at + interval '1s')
    ) in_force
    -- While a holiday's rate is in force, it takes the place of that tax's usual rates.
    where holiday = is_holiday_now
    order by coalesce(compound_sequence, 0), authority_id, tax_type_id, position;
end
$$;
-- +goose StatementEnd
comment on function store.tax_rates is 'A row for each tax rate that is in force for an item in a store';

create index discount_rule_by_source on store.discount_rule_source (source_id);
create index discount_rule_by_target on store.discount_rule_target (target_id);

-- +goose StatementBegin
create function store.rules_naming(the_store text, the_item text)
returns table (
    rule_id bigint, component_id bigint, detail_id bigint, store_id text, name text, role text, named_by text,
    rule_type text, starts_at timestamptz, ends_at timestamptz, pricing_group_id integer
)
language sql stable as $$
    select rule_id, component_id, detail_id, store_id,
           (
               select coalesce(name, description) from store.discount_rule_text t, store.default_locale() wanted
               where (t.rule_id, t.component_id, t.detail_id, t.store_id) = (r.rule_id, r.component_id, r.detail_id, r.store_id)
                 and coalesce(name, description) is not null
               order by locale <> wanted, left(locale, 2) <> left(wanted, 2), locale limit 1
           ),
           role, named_by, rule_type, starts_at,
           -- A cancellation ends the rule early for this item.
           least(ends_at, (
               select min(effective_at) - interval '1s' from store.discount_rule_cancellation c
               where (c.rule_id, c.component_id, c.detail_id, c.store_id, c.item_id)
                   = (r.rule_id, r.component_id, r.detail_id, r.store_id, the_item)
           )),
           pricing_group_id
    from (
        select 'item', item_id from store.item where item_id = the_item
        union all select 'class', classification_code from store.item_classification where item_id = the_item
        union all select 'department', department_id from store.item where item_id = the_item
    ) called(named_by, id)
    cross join lateral (
        select rule_id, component_id, detail_id, store_id, 'source' as role from store.discount_rule_source where source_id = id
        union all
        select rule_id, component_id, detail_id, store_id, 'target' from store.discount_rule_target where target_id = id
        offset 0
    ) entry
    join store.discount_rule r using (rule_id, component_id, detail_id, store_id)
    where named_by = case lower(case role when 'source' then source_type else target_type end)
            when 'class' then 'class' when 'department' then 'department' else 'item' end
      and (store_id = the_store or store_id = 'CORP' and not exists (
          select from store.discount_rule own
          where (own.rule_id, own.component_id, own.detail_id, own.store_id) = (r.rule_id, r.component_id, r.detail_id, the_store)))
$$;
-- +goose StatementEnd
comment on function store.rules_naming is 'Not for tills: the discount rules of any time that name an item, its class or its department';

-- +goose StatementBegin
create function store.discount_rules(store_id text, item_id text, at timestamptz default now())
returns table (
    rule_id bigint, component_id bigint, detail_id bigint, rule_store_id text, name text, role text, named_by text,
    rule_type text, starts_at timestamptz, ends_at timestamptz, pricing_group_id integer
)
language plpgsql stable rows 3 set jit = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
declare
    the_store text := store.store_id(discount_rules.store_id);
    moment timestamptz := coalesce(at, now());
begin
    return query
    select distinct * from store.rules_naming(the_store, discount_rules.item_id)
    where (starts_at is null or starts_at <= moment) and (ends_at is null or date_trunc('second', moment) <= ends_at)
    order by rule_id, component_id, detail_id, role;
end
$$;
-- +goose StatementEnd
comment on function store.discount_rules is 'The discount rules in force that name an item, its class or its department';

create function store.customer_pricing_group(customer_id text) returns bigint
language sql stable security definer set search_path = ''
as 'select pricing_group_id from store.customer c where c.customer_id = $1';
comment on function store.customer_pricing_group is 'A customer''s pricing group, for store.scan. Null if they have none, or are not known';
