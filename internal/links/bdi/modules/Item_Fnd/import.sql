-- For a dimp that stands in front of another application: it keeps a copy for that to read.
create table if not exists bdi.catalogue_item (
    item_id text primary key, name text, description text, department_id text, cost numeric, taxable boolean, tax_group_id integer
);
create table if not exists bdi.catalogue_barcode (store_id text, barcode text, item_id text);
create table if not exists bdi.catalogue_price (
    store_id text, item_id text, has_own_row boolean, for_sale boolean, starts_at timestamptz, price numeric
);
-- In case they are published. This would make readers wait, so it is done only once.
do $$ begin
    if (select relreplident from pg_class where oid = 'bdi.catalogue_price'::regclass) = 'd' then
        alter table bdi.catalogue_barcode replica identity full;
        alter table bdi.catalogue_price replica identity full;
    end if;
end $$;

-- What this set takes away, for bdi_import_items.
create temporary table withdrawn on commit drop as
select item_id, null as store_id, null as barcode from (
    select item_id from catalogue_item where current_setting('bdi.dataset_type') = 'FULL'
    union select item_id from item_in
    except select item_id from item_in where bdi_dataset_action is distinct from 'DELETE'
) items
union all (
    select item_id, store_id, barcode from catalogue_barcode
    where item_id in (select item_id from item_in where bdi_dataset_action is distinct from 'DELETE')
    except select item_id, store_id, barcode from item_barcode_in where bdi_dataset_action is distinct from 'DELETE'
);

-- The price that holds now. The sender's clock may be a little ahead.
create temporary table current_price on commit drop as
select distinct on (item_id, store_id) * from item_price_in
where starts_at <= now() + interval '1 hour' and bdi_dataset_action is distinct from 'DELETE'
order by item_id, store_id, starts_at > now(), abs(extract(epoch from starts_at - now()));
analyze current_price;

delete from catalogue_price where current_setting('bdi.dataset_type') = 'FULL' or item_id in (select item_id from item_in);
delete from catalogue_item where current_setting('bdi.dataset_type') = 'FULL';
delete from catalogue_barcode where current_setting('bdi.dataset_type') = 'FULL';
delete from catalogue_item where item_id in (select item_id from item_in);
delete from catalogue_barcode where item_id in (select item_id from item_in);

insert into catalogue_item
select item_id, name, description, department_id, cost, taxable, tax_group_id from item_in
where bdi_dataset_action is distinct from 'DELETE';
insert into catalogue_barcode
select store_id, barcode, item_id from item_barcode_in
where bdi_dataset_action is distinct from 'DELETE';
insert into catalogue_price
select store_id, item_id, has_own_row, for_sale, starts_at, price from item_price_in
where bdi_dataset_action is distinct from 'DELETE';
