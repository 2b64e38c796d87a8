insert into supplier_out (supplier_id, name, since)
select supplier_id, name, since from public.supplier where since >= current_setting('bdi.since')::date;
