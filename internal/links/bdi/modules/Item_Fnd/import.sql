-- For a dimp that stands in front of another application: it keeps a copy for that to read.
create table if not exists bdi.catalogue_item (
    item_id text primary key, name text, description text, department_id text, cost numeric, taxable boolean, tax_group_id integer
);
create table if not exists bdi.catalogue_barcode (store_id text, barcode text, item_id text);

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
