-- +goose Up
-- The digests were of rows, and are now of a record's bytes. Without a memo, the
-- next Kill And Fill only takes longer.
truncate dimp.fill_memo, dimp.fill_digest;

alter table dimp.fill_memo add skipped integer not null;
comment on column dimp.fill_memo.records is 'How many of its records have a digest';
comment on column dimp.fill_memo.skipped is 'How many records it did not parse, since the fill before had the same bytes';

alter table dimp.fill_digest add remembered boolean not null;
comment on table dimp.fill_digest is 'Some of that fill''s records: for each, the digest of its bytes and its key';
comment on column dimp.fill_digest.remembered is 'False for records that must be parsed each time, and so have no digest';

comment on column dimp.sent_opening_price.item_ids is 'Empty for a Kill And Fill, which has sent every opening price that it left';
