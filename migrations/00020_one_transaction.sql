-- +goose Up
create sequence dimp.commit_number;
comment on sequence dimp.commit_number is 'Numbers each commit that changes master data';

alter table dimp.import add progress jsonb;
comment on table dimp.import is 'One import of a bundle, however often it was run';
comment on column dimp.import.progress is 'How far it has come, while its transaction is open';

alter table dimp.import_file
    add commit_number bigint,
    add held_for      text[],
    add waits_for     integer,
    add batch_ends    integer[],
    add mends         integer;
comment on table dimp.import_file is 'One file of an import. A file that runs again gets a new id';
comment on column dimp.import_file.commit_number is 'The commit that applied it. These give the order of application';
comment on column dimp.import_file.held_for is 'The codes of the alarms that it raised, which an approval accepts';
comment on column dimp.import_file.waits_for is 'The held or waiting file that it waits for';
comment on column dimp.import_file.batch_ends is 'The position of the last record of each batch of an incremental file';
comment on column dimp.import_file.mends is 'The import whose rejects this file is';
comment on column dimp.import_file.checkpoint is 'Above 0 only where a release that committed each batch did so: how many records those covered';
comment on table dimp.reject is 'A rejected record or, with no reason, a batch that was rolled back';

create table dimp.first_place (
    source_file   integer,
    source_record integer,
    first_file    integer not null,
    first_record  integer not null,
    primary key (source_file, source_record)
);
comment on table dimp.first_place is 'Where a record of a mended Pricing file stood before it was rejected. Ties between prices go by that place';

-- Until now the ids gave the order.
update dimp.import_file set commit_number = id where status in ('processed', 'partial', 'undone') or applied > 0;
select setval('dimp.commit_number', max(id)) from dimp.import_file having count(*) > 0;

-- A hold from before this migration has its alarms only in words. Approving it
-- accepts those, and what the newer guards would say of the same change.
update dimp.import_file f set held_for = array(
    select code
    from dimp.import_message m, lateral (values
        ('removed:' || f.type, m.message ~ 'it would (empty|remove)'),
        ('barcodes', f.type = 'Item'),
        ('off_sale', f.type = 'Item'),
        ('untaxed', f.type in ('Item', 'Store', 'Tax')),
        ('tax_rate', f.type = 'Tax'),
        ('unpriced', m.message ~ 'it would leave'),
        ('moved', m.message ~ 'it would move')
    ) alarm(code, shown)
    where m.file_id = f.id and not m.is_warning and shown
    group by code)
where status = 'held';

create or replace view dimp.standing_file as
select f.id, f.import_id, f.type, f.created_at, f.fill_type, f.commit_number
from dimp.import_file f join dimp.import i on i.id = f.import_id
where i.undoes is null and (f.status in ('processed', 'partial') or f.status <> 'undone' and f.applied > 0);

delete from dimp.fill_memo;
alter table dimp.fill_memo add key_sums bigint[] not null;
comment on column dimp.fill_memo.key_sums is 'For each table, the sum of the hashes of its keys';
