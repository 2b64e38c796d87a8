-- +goose Up
alter table bdi.data_set add advice text not null default '';
comment on column bdi.data_set.advice is
    'The end of the message that says what to do at the command line, with the punctuation before it';

alter table rib.hospital add error_code text not null default '';
comment on column rib.hospital.error_code is 'The kind of error, where programs need to know it';

-- The rows that are here already have only their text to go by.
update bdi.data_set
set advice = coalesce(substring(message from '(?:; to apply it:|, and run) dimp rfid .*$'), '')
where status in ('held', 'partial');

update rib.hospital
set error_code = 'no_valid_combination'
where message is not null and error like '%; that is no valid combination, so %';
