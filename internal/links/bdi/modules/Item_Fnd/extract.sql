insert into item_out (item_id, name, description, department_id, cost, taxable, tax_group_id)
select item_id, t.name, t.description, i.department_id, i.cost, i.taxable, i.tax_group_id
from store.item i left join (
    select distinct on (item_id) item_id, name, description from store.item_text
    order by item_id, locale <> (select store.default_locale()), locale
) t using (item_id);

insert into item_barcode_out (store_id, barcode, item_id)
select store_id, barcode, item_id from store.barcode;
