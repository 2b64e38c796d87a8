-- The rows of a price sheet. Each step of a price becomes a price change with the module's name.
with sent as (
    select * from item_price_in where price is not null and bdi_dataset_action is distinct from 'DELETE'
), coming as (
    select s.* from sent s left join current_price c using (item_id, store_id) where s.starts_at > c.starts_at is not false
), beyond_opening_price as (
    select item_id
    from current_price c left join lateral store.event_price(store_id, item_id, now(), null) e on true
    where e.price <> c.price or e.price is null and not has_own_row
)
select 'delete', item_id, store_id, null, e.starts_at
from store.price_event_item i
join store.price_event e using (kind, event_id, component_id, detail_id, store_id)
where kind = 'price_change' and e.starts_at > now() and item_id in (select item_id from sent)
    and exists (
        select from store.price_event_text
        where (kind, event_id, store_id, description) = (i.kind, i.event_id, i.store_id, 'Item_Fnd'))
    and not exists (select from coming where (item_id, store_id, starts_at) = (i.item_id, i.store_id, e.starts_at))
union all
select null, item_id, store_id, price::text, null from current_price
where price is not null and item_id in (select item_id from beyond_opening_price)
union all
select null, item_id, store_id, price::text, starts_at from coming
