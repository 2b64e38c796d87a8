-- The rows of an item sheet. The first column is the action.
with sent as (
    select * from item_in where bdi_dataset_action is distinct from 'DELETE'
), in_store as (
    select item_id, store_id, barcode, for_sale, price
    from (select * from current_price where has_own_row) p
    full join (select item_id, store_id, barcode from item_barcode_in where bdi_dataset_action is distinct from 'DELETE') b
        using (item_id, store_id)
)
select * from (
    select case when barcode is null then 'delete' else 'delete barcode' end as action, item_id, store_id, barcode,
        null, null, null, null, null, null, null, null
    from withdrawn
    union all
    select null, item_id, store_id, barcode, name, description, department_id,
        cost::text, taxable::text, tax_group_id::text, for_sale::text,
        -- A price that a price change would hide goes in the price sheet.
        case when not exists (select from store.event_price(store_id, item_id, now(), null)) then price::text end
    from sent left join in_store using (item_id)
) r
order by action nulls last, item_id, store_id, barcode
