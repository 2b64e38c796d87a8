with taken as (delete from rfid.outgoing returning *)
insert into ext_rfid_out (bdi_dataset_action, epc, item_id, location_id, location_type, zone_id, event_date)
select action, epc, item_id, location_id, location_type, zone_id, to_json(event_date) #>> '{}' from taken;
