-- +goose Up
alter table dimp.import_file add hold_reason text not null default '';
comment on column dimp.import_file.hold_reason is 'Why it is held, or was. It stays after an approval or a discard';

update dimp.import_file f set hold_reason = coalesce((
    select case when advice = '' then message else left(message, -length('; ' || advice)) end
    from dimp.import_message where file_id = f.id and import_id = f.import_id and not is_warning
    order by position desc limit 1), '')
where status = 'held';
