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
    select store_id, item_id from store.store_item
    union
    select store_id, item_id from store.price_event_item join store.item using (item_id)
), step as (
    select store_id, item_id, now() as at from place
    union all
    select s.store_id, s.item_id, next.at
    from step s, lateral (
        select store.next_price_change(s.store_id, s.item_id, s.at, null,
            (select price from store.event_price(s.store_id, s.item_id, s.at, null)), null) as at
        where exists (select from store.price_event_item where item_id = s.item_id)
    ) next
    where next.at is not null
)
insert into item_price_out (store_id, item_id, has_own_row, for_sale, starts_at, price)
select p.store_id, p.item_id, own.item_id is not null, i.authorized_for_sale, moment.at, case when b.basis <> 'none' then b.price end
from place p
join store.item i using (item_id)
join (select distinct item_id, at from step) moment using (item_id)
left join store.store_item own on (own.store_id, own.item_id) = (p.store_id, p.item_id)
cross join lateral store.price_basis(p.store_id, p.item_id, moment.at) b;
