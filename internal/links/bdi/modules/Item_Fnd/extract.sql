insert into item_out (item_id, name, description, department_id, cost, taxable, tax_group_id)
select item_id, t.name, t.description, i.department_id, i.cost, i.taxable, i.tax_group_id
from store.item i left join (
    select distinct on (item_id) item_id, name, description from store.item_text
    order by item_id, locale <> (select store.default_locale()), locale
) t using (item_id);

insert into item_barcode_out (store_id, barcode, item_id)
select store_id, barcode, item_id from store.barcode;

-- What the tills charge now, and from each later moment at which one of the item's prices changes.
with recursive place as (
    select store_id, item_id from store.store_item where item_id in (select item_id from store.price_event_item)
    union
    select store_id, item_id from store.price_event_item join store.item using (item_id)
), step as (
    select store_id, item_id, now() as at from place
    union all
    select s.store_id, s.item_id, next.at
    from step s, lateral (
        select store.next_price_change(s.store_id, s.item_id, s.at, null,
            (select price from store.event_price(s.store_id, s.item_id, s.at, null)), null) as at
        offset 0 -- so that it is worked out once
    ) next
    where next.at is not null
), moment as (
    select item_id, array_agg(distinct at) as moments, array_agg(distinct store_id) as stores from step group by item_id
)
insert into item_price_out (store_id, item_id, has_own_row, for_sale, starts_at, price)
select s.store_id, m.item_id, exists (select from store.store_item where (store_id, item_id) = (s.store_id, m.item_id) offset 0),
    (select authorized_for_sale from store.item where item_id = m.item_id), at, case when b.basis <> 'none' then b.price end
from moment m, unnest(stores) s (store_id), unnest(moments) at, store.price_basis(s.store_id, m.item_id, at) b;

-- Most items have only an opening price.
insert into item_price_out (store_id, item_id, has_own_row, for_sale, starts_at, price)
select store_id, item_id, true, authorized_for_sale, now(), case when withdrawn.item_id is null then opening_price end
from store.store_item s
join store.item using (item_id)
left join store.withdrawn_opening_price withdrawn using (store_id, item_id)
where not exists (select from store.price_event_item where item_id = s.item_id);
