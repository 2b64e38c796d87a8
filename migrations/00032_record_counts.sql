-- +goose Up
-- Null in the files that an earlier release logged, since it did not count them.
alter table dimp.import_file add added bigint, add changed bigint, add removed bigint;
comment on column dimp.import_file.added is 'The records that the file added; null if they were not counted';
comment on column dimp.import_file.changed is 'The records in which it changed anything; null if they were not counted';
comment on column dimp.import_file.removed is 'The records that it removed; null if they were not counted';
