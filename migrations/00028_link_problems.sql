-- +goose Up
create index transaction_kept_back on rtlog.transaction (id) where problem is not null;

create table rtlog.reject (
    id            bigint generated always as identity primary key,
    source        text not null,
    line          integer not null,
    cause         text not null,
    store_id      text collate "C",
    business_date date,
    register      text collate "C",
    number        text collate "C",
    ended_at      text,
    likeness      text,
    is_break      boolean not null
);
comment on table rtlog.reject is 'A transaction that was rejected and has not come since. What could not be read of its identity is null';
comment on column rtlog.reject.likeness is 'Set if its number was taken: a digest of all that it said but its number';
comment on column rtlog.reject.is_break is 'The row stands for the rest of a POSLog that broke off, and names the last transaction before the break';
create unique index reject_once on rtlog.reject (md5(source || ' ' || cause), line, coalesce(number, ''), coalesce(ended_at, ''));
create index reject_by_number on rtlog.reject (number);
create index reject_by_time on rtlog.reject (ended_at);

create table rtlog.failed_file (name text primary key);
comment on table rtlog.failed_file is 'A file in the inbox''s failed/ whose faults have all been put in rtlog.reject';

alter table fbdi.run add advice text not null default '';
comment on column fbdi.run.advice is 'The end of the error''s message, which says what to do at the command line';
update fbdi.run
set advice = coalesce(substring(error ->> 'message' from '^run \d+ has already delivered it; (.*)$'), '')
where state = 'failed';

create index fiscal_document_rejected on rib.fiscal_document (id) where status = 'rejected';
alter table rib.message add hospital_id bigint unique;
comment on column rib.message.hospital_id is 'The ID that it had in hospital, once it has left';
update rib.hospital
set error = replace(error, 'add the location with dimp rib locations load, or correct the message',
    'have the location added, or correct the message; dimp rib locations load adds locations')
where error_code = 'no_valid_combination';

alter table bdi.data_set add applied boolean not null default false, add dropped boolean not null default false;
comment on column bdi.data_set.applied is 'Whether an importer that can take a set in parts has applied any of it';
comment on column bdi.data_set.dropped is 'Whether any of it was given up without being applied';

-- The counts that are here already get the statuses that their results call for.
update bdi.data_set s
set applied = exists (select from rfid.adjustment where set_id = s.id)
        or exists (select from rfid.count where set_id = s.id and status = 'processed')
        or (status in ('processed', 'partial', 'held') or exists (select from rfid.failure where set_id = s.id))
            and row_count > (select count(*) from rfid.failure where set_id = s.id)
                + (select coalesce(sum(reads), 0) from rfid.count where set_id = s.id),
    dropped = status = 'discarded' or exists (select from rfid.count where set_id = s.id and status = 'discarded')
where module = 'ExtRfid_Tx' and side = 'in';

update bdi.data_set set status = 'processed' where status = 'discarded' and applied;

update bdi.data_set
set status = 'discarded', message = 'a newer count had been applied, so this one changed nothing'
where status = 'processed' and dropped and not applied;

update bdi.data_set
set advice = substring(message from '; mend bdi\.ext_rfid_in, .*$')
where status = 'partial' and message like '%; mend bdi.ext_rfid_in, %';
