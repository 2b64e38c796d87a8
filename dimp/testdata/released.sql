-- The rows that dimp at commit 8214cbd left after importing the three bundles of upgrade_test.go:
--
--   export DIMP_STORE_ID=04241 DIMP_TIME_ZONE=America/Chicago DIMP_BATCH_SIZE=1 DIMP_GUARD_REMOVED_MIN=1
--   dimp import first-night
--   DIMP_MAX_RECORD_SIZE=100KiB dimp import Customer.xml
--   dimp import second-night
--
-- They are from dimp backup, less the columns that are null in every row. The times in the log
-- are now(), so that the imports never become too old to undo, and the paths are shortened.

insert into dimp.import
    (id, bundle, sha256, store_id, batch_id, status, started_at, finished_at, approved, rejects, source, archive,
     concluded, locale, time_zone, this_store_id, keep_good)
values
    (1, 'first-night', '0e875781d0aa95d64dd90d116b67169862af997622ed09e435b506d93bddecbf', '', '', 'processed', now(),
     now(), 'f', '', '/bundles/first-night', '', 't', 'en', 'America/Chicago', '04241', 'f'),
    (2, 'Customer.xml', 'a601d2edb590269891ba16542f3573080618fd0214af91eca9b277f4246c4298', '', '', 'failed', now(),
     now(), 'f', '', '/bundles/Customer.xml', '', 't', 'en', 'America/Chicago', '04241', 'f'),
    (3, 'second-night', '907d652c43b18b89cd45834d3415560d96c0990a0d402b763e89725e3f6d05ff', '', '', 'held', now(),
     now(), 'f', '', '/bundles/second-night', '', 't', 'en', 'America/Chicago', '04241', 'f');

insert into dimp.import_file
    (id, import_id, name, type, fill_type, status, applied, skipped, rejected, rolled_back, error_count, checkpoint,
     checkpoint_rejected, checkpoint_rolled_back, checkpoint_errors, started_at, finished_at, waiting, pruned)
values
    (1, 1, 'Customer.xml', 'Customer', 'KillAndFill', 'processed', 1, 0, 0, 0, 0, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (2, 1, 'Tax.xml', 'Tax', 'KillAndFill', 'processed', 1, 0, 0, 0, 0, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (3, 1, 'Item.xml', 'Item', 'KillAndFill', 'processed', 4, 0, 0, 0, 0, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (4, 1, 'Pricing.xml', 'Pricing', 'KillAndFill', 'processed', 1, 0, 0, 0, 0, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (5, 2, 'Customer.xml', 'Customer', 'DeltaIncremental', 'failed', 2, 1, 0, 0, 1, 3, 0, 0, 0, now(), now(), 'f', 'f'),
    (6, 3, 'Tax.xml', 'Tax', 'KillAndFill', 'processed', 1, 0, 0, 0, 0, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (7, 3, 'Item.xml', 'Item', 'KillAndFill', 'held', 0, 0, 0, 2, 1, 0, 0, 0, 0, now(), now(), 'f', 'f'),
    (8, 3, 'Pricing.xml', 'Pricing', 'KillAndFill', 'blocked', 0, 0, 0, 0, 1, 0, 0, 0, 0, now(), now(), 't', 'f');

insert into dimp.import_message
    (import_id, file_id, is_warning, "position", line, key, message, count)
values
    (1, null, 't', 1, 0, '', 'the bundle has no manifest, so its files run in the order of their types', 1),
    (2, 5, 't', 1, 3, 2, 'UPD of an unknown customer was skipped', 1),
    (2, 5, 'f', 1, 5, '',
     'this Customer is larger than the limit of 102400 bytes for one record; split it, or raise max_record_size', 0),
    (3, 7, 'f', 1, 0, '',
     'it would remove 2 of 4 Item records, and the limit is 25%; to apply it: dimp approve 3; to drop it: dimp discard 3',
     0),
    (3, 8, 'f', 1, 0, '', 'it depends on Item.xml, which is held; see to that first', 0),
    (3, null, 't', 1, 0, '', 'the bundle has no manifest, so its files run in the order of their types', 1);

insert into dimp.fill_digest
    (file_id, digests)
values
    (1, '\xcaa0221793af1449c6ce145a'),
    (3, '\x084752b6d5e9fd569ef86784'),
    (3, '\x3dd5cffaac08925f244b8159'),
    (3, '\x944dd6489c42d738bc403c28'),
    (3, '\xfbb1a23bf13b28fd8ebf0fe8'),
    (4, '\xd3a07db1b2061c739150fffa'),
    (6, '\xb243c1cf4dbc3bd66c5fb2b1');

insert into dimp.fill_memo
    (type, shape, first_file, last_file, records, counts, writer, horizon)
values
    ('Customer', '73028fa672f88ee5e503d76c6cc1ae11ab0b5a814191566c9dcb7765507e1147', 1, 1, 1, '{0,0,0,0,1,0,0,0,0}',
     '747', '747'),
    ('Item', '97ee49723e61eb27f570ac2b235a2663b1d00c1985d28f21422b30e4fee7e13e', 3, 3, 4,
     '{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,4,4,0,0,0,0,0,4,4,0}', '751', '751'),
    ('Pricing', '0bbc434035901690a354a1c3f0a9dc56092770699d9354c53c55624d60d6eddc', 4, 4, 1, '{1,0,0,1,0,0,0,0,0,0}',
     '753', '753'),
    ('Tax', '98cc6a3dd0ef47996577ac2216420453d0761c65afa4a84b5678149382ef30f7', 6, 6, 1, '{0,0,0,0,0,0,1,1}', '766',
     '766');

insert into dimp.journal_customer
    (customer_id, first_name, last_name, contact_by_mail, contact_by_phone, contact_by_email, is_business,
     source_file, source_line, source_record, changed_file, changed_line, deleted)
values
    (1, 'Ann', 'Lee', 'f', 'f', 'f', 'f', 1, 2, 1, 5, 2, 'f');

insert into dimp.journal_tax_rate
    (authority_id, tax_group_id, tax_type_id, holiday, "position", rate_type, percent, source_file, source_line,
     source_record, changed_file, changed_line, deleted)
values
    (1, '100', 1, 'f', 1, 'Percentage', '5.00', 2, 2, 1, 6, 2, 'f');

insert into store.barcode
    (item_id, store_id, barcode, quantity_entry, returnable, price_entry_required, price_modifiable, coupon_multiply,
     electronic_coupon, coupon_restricted, special_order_eligible, employee_discount_allowed, minimum_quantity,
     maximum_quantity, source_file, source_line, source_record)
values
    (1, '04241', 'B1', 'Optional', 'f', 'f', 'f', 'f', 'f', 'f', 'f', 't', '1.00', '-1.00', 3, 2, 1),
    (2, '04241', 'B2', 'Optional', 'f', 'f', 'f', 'f', 'f', 'f', 'f', 't', '1.00', '-1.00', 3, 3, 2),
    (3, '04241', 'B3', 'Optional', 'f', 'f', 'f', 'f', 'f', 'f', 'f', 't', '1.00', '-1.00', 3, 4, 3),
    (4, '04241', 'B4', 'Optional', 'f', 'f', 'f', 'f', 'f', 'f', 'f', 't', '1.00', '-1.00', 3, 5, 4);

insert into store.customer
    (customer_id, first_name, last_name, contact_by_mail, contact_by_phone, contact_by_email, is_business,
     source_file, source_line, source_record)
values
    (1, 'Ann', 'Ray', 'f', 'f', 'f', 'f', 5, 2, 1),
    (2, 'Bo', null, 'f', 'f', 'f', 'f', 5, 4, 3);

insert into store.item
    (item_id, kit_set_code, tax_group_from_overlay, taxable, discountable, damage_discountable, registry_eligible,
     authorized_for_sale, restocking_fee, will_call, serialized, external_serials, size_required, activation_required,
     merchandise_structure_id, merchandise_level, source_file, source_line, source_record)
values
    (1, 0, 'f', 't', 't', 't', 'f', 'f', 'f', 'f', 'f', 't', 'f', 'f', '-1', 'UNDF', 3, 2, 1),
    (2, 0, 'f', 't', 't', 't', 'f', 'f', 'f', 'f', 'f', 't', 'f', 'f', '-1', 'UNDF', 3, 3, 2),
    (3, 0, 'f', 't', 't', 't', 'f', 'f', 'f', 'f', 'f', 't', 'f', 'f', '-1', 'UNDF', 3, 4, 3),
    (4, 0, 'f', 't', 't', 't', 'f', 'f', 'f', 'f', 'f', 't', 'f', 'f', '-1', 'UNDF', 3, 5, 4);

insert into store.item_text
    (item_id, locale, name, source_file, source_line, source_record)
values
    (1, 'en', 'At 10', 3, 2, 1),
    (2, 'en', 'At 10', 3, 3, 2),
    (3, 'en', 'At 10', 3, 4, 3),
    (4, 'en', 'At 10', 3, 5, 4);

insert into store.price_event
    (kind, event_id, component_id, detail_id, store_id, starts_at, priority, label_template, source_file, source_line,
     source_record)
values
    ('price_change', 1, 0, 0, '04241', '2026-06-01 05:00:00+00', 0, '*DEFAULT', 4, 2, 1);

insert into store.price_event_item
    (kind, event_id, component_id, detail_id, store_id, item_id, starts_at, price, label_template, source_file,
     source_line, source_record)
values
    ('price_change', 1, 0, 0, '04241', 1, '-infinity', '11.00', '*DEFAULT', 4, 2, 1);

insert into store.store_item
    (item_id, store_id, label_template, opening_price, price_includes_tax, source_file, source_line, source_record)
values
    (1, '04241', '*DEFAULT', '10.00', 'f', 3, 2, 1),
    (2, '04241', '*DEFAULT', '10.00', 'f', 3, 3, 2),
    (3, '04241', '*DEFAULT', '10.00', 'f', 3, 4, 3),
    (4, '04241', '*DEFAULT', '10.00', 'f', 3, 5, 4);

insert into store.tax_rate
    (authority_id, tax_group_id, tax_type_id, holiday, "position", rate_type, percent, source_file, source_line,
     source_record)
values
    (1, '100', 1, 'f', 1, 'Percentage', '6.00', 6, 2, 1);

insert into store.tax_rule
    (authority_id, tax_group_id, tax_type_id, holiday, tax_type_name, name, description, compound_sequence,
     on_gross_amount, calculation_method, rate_usage, inclusive, source_file, source_line, source_record)
values
    (1, '100', 1, 'f', 'Sales', 'Standard', 'Standard', 0, 'f', 'LineItem', 'UseThresholdAmount', 'f', 2, 2, 1);
