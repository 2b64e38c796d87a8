-- +goose Up
alter table dimp.import add column sheet_options text not null default '';
comment on column dimp.import.sheet_options is 'How the bundle''s sheets were read, as JSON. Empty if it has none';
