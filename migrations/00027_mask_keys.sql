-- +goose Up
-- The mask is three bullets, or stars in an encoding that has no bullet.
-- Earlier releases logged the IDs of customers and staff with their records' errors and warnings.

update dimp.import_message m
set key = repeat(chr(case getdatabaseencoding() when 'UTF8' then 8226 else 42 end), 3)
from dimp.import_file f
where f.id = m.file_id and f.type in ('Customer', 'Employee') and m.key <> '';

-- These warnings had no code, so only their words tell them apart.
update dimp.import_message
set message = regexp_replace(message, ', such as .*, which names ',
    ', such as ' || repeat(chr(case getdatabaseencoding() when 'UTF8' then 8226 else 42 end), 3) || ', which names ')
where message like 'new orphans: employees in an unknown store: %';
