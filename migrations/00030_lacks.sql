-- +goose Up
alter table dimp.import add types text[];
comment on column dimp.import.types is 'Those of its files, noted before they run, so that it is known what a crash leaves lacking';

create table dimp.lack (
    id            bigint generated always as identity primary key,
    kind          text not null check (kind in ('import', 'batch_gap', 'restored')),
    import_id     integer references dimp.import on delete cascade,
    bundle        text not null default '',
    sha256        text not null default '',
    store_id      text not null default '',
    batch         bigint,
    name          text not null default '',
    type          text not null,
    created_at    timestamptz,
    records       text not null check (records in ('unlisted', 'listed', 'cut_short', 'unreadable', 'unknown')),
    size          bigint not null default 0,
    origin_sha256 text not null default '',
    origin_name   text not null default '',
    settled_by    integer
);
comment on table dimp.lack is 'Data of one type that head office sent and the tills did not get';
comment on column dimp.lack.import_id is 'The import that did not apply it or, for a batch_gap, that showed the gap';
comment on column dimp.lack.name is 'That of the file. Empty if the files of the bundle are not known';
comment on column dimp.lack.records is 'How much dimp.lacking_record has of it';
comment on column dimp.lack.origin_sha256 is 'With origin_name, what the heading of its mended rejects names';
comment on column dimp.lack.settled_by is 'The dimp.import_file that has made up for it';
create index lack_by_import on dimp.lack (import_id);

create table dimp.lacking_record (
    lack_id     bigint not null,
    key         bigint not null,
    change      text not null,
    first_place integer not null,
    settled_by  integer
);
comment on table dimp.lacking_record is 'The records of a dimp.lack that were not applied';
comment on column dimp.lacking_record.key is 'A digest of what tells the record from others';
comment on column dimp.lacking_record.first_place is 'Its position in the file that it was first in';
create index lacking_record_by_lack on dimp.lacking_record (lack_id);

-- What the imports so far have left lacking. Their records are listed later, from the archive.
insert into dimp.lack (kind, import_id, bundle, sha256, store_id, name, type, created_at, records)
select 'import', i.id, bundle, sha256, store_id, name, type, case when created_at <= now() then created_at end,
    case when type = '' then 'unreadable' when fill_type = 'KillAndFill' then 'unknown' else 'unlisted' end
from dimp.import i join dimp.import_file f on f.import_id = i.id
where undoes is null and (f.status in ('failed', 'blocked', 'held', 'partial')
    or f.status in ('undone', 'discarded') and i.finished_at > now() - interval '1 day')
union all
select 'import', i.id, bundle, sha256, store_id, '', 'Item', null, case when sha256 = '' then 'unreadable' else 'unknown' end
from dimp.import i
where status = 'failed' and not exists (select from dimp.import_file where import_id = i.id and status in ('failed', 'blocked'))
order by 2;

update dimp.lack l set settled_by = (
    select min(f.id) from dimp.import_file f join dimp.import i on i.id = f.import_id
    where i.id > l.import_id and i.undoes is null and f.status in ('processed', 'partial') and (
        f.type = l.type and f.fill_type = 'KillAndFill'
        or i.sha256 = l.sha256 and l.name in ('', f.name)
        or i.bundle = l.bundle and l.records = 'unreadable'
        or f.type = l.type and (f.mends = l.import_id or i.bundle = format('rejects_%s.zip', l.import_id))));

with troubled as (
    select distinct l.import_id, l.bundle, l.type, case
        when f.waiting then 'waiting'
        when f.status in ('held', 'partial', 'undone', 'discarded') then f.status::text
        else 'failed' end as kind
    from dimp.lack l left join dimp.import_file f on f.import_id = l.import_id and f.name = l.name
    where l.settled_by is null or f.status = 'held' or f.waiting)
insert into dimp.problem (kind, subject, message, advice, command, page, import_id, extent, reminds, since)
select kind, import_id::text as subject,
    format('%s (import %s) %s, so the tills lack some of its data', t.bundle, import_id, what),
    advice || '; the import says more', 'dimp status ' || import_id, '/imports/' || import_id, import_id, count(*), kind = 'held',
    coalesce(i.finished_at, i.started_at)
from troubled t
join dimp.import i on i.id = import_id
join (values
    ('held', 'looks wrong, and is held', 'approve or discard it'),
    ('waiting', 'waits behind a held bundle', 'approve or discard the one that is held'),
    ('failed', 'failed', 'have it sent again, or run it again once the cause is mended'),
    ('partial', 'had records rejected', 'mend the rejects and import them, or have those records sent again'),
    ('undone', 'was undone', 'have head office send the right data'),
    ('discarded', 'was discarded', 'have head office send the right data')
) words(kind, what, advice) using (kind)
group by kind, import_id, t.bundle, what, advice, i.id
order by import_id
on conflict do nothing;

insert into dimp.problem (kind, subject, message, advice, command, page, extent, reminds)
select 'job_failed', name, format('the job %s failed, so its work is not done', name),
    'mend the cause, and run it again', 'dimp jobs run ' || name, '/jobs/' || name, 0, true
from dimp.job where offered and failures > 0
on conflict do nothing;
