create table if not exists public.supplier_copy (supplier_id integer primary key, name text, since date);
delete from public.supplier_copy where current_setting('bdi.dataset_type') = 'FULL' or supplier_id in (select supplier_id from supplier_in);
insert into public.supplier_copy select supplier_id, name, since from supplier_in;
