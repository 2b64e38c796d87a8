-- +goose Up
create table dimp.erasure (
    type      text not null check (type in ('Customer', 'Employee')),
    salt      bytea not null,
    digest    bytea not null,
    erased_at timestamptz not null,
    erased_by text not null,
    bundles   text[] not null,
    pending   boolean not null default true,
    primary key (digest, erased_at)
);
comment on table dimp.erasure is 'A person who was erased. It has no ID, only a digest by which to know them if they come again';
comment on column dimp.erasure.bundles is 'The SHA-256 of the bundles that had come by then, but whose dates do not show that';
comment on column dimp.erasure.pending is 'True only inside the transaction that removes the person';

-- The key is that of dimp.lacking_record, so that one digest finds a person there too.
create function dimp.person_key(type text, id text) returns bytea language sql stable parallel safe
as $$ select substr(sha256(convert_to(lower(type), 'UTF8') || '\x00'::bytea || convert_to(btrim(id, E' \t\r\n'), 'UTF8')), 1, 8) $$;

-- +goose StatementBegin
create function dimp.without_erased_ids(words text) returns text language plpgsql stable as $$
declare
    word text;
begin
    for word in
        select distinct rtrim(matched[1], '.!?') from regexp_matches(words, '[^\s"''(),;:=]+', 'g') matched
    loop
        continue when word ~ '^[0-9]{0,3}$'; -- far likelier a line or a count than an ID
        if exists (select from dimp.erasure where pending and digest = sha256(salt || dimp.person_key(type, word))) then
            words := regexp_replace(words, '(?<!\w)' || regexp_replace(word, '(\W)', '\\\1', 'g') || '(?!\w)',
                repeat(chr(case getdatabaseencoding() when 'UTF8' then 8226 else 42 end), 3), 'g');
        end if;
    end loop;
    return words;
end
$$;
-- +goose StatementEnd
comment on function dimp.without_erased_ids is 'Masks each word of a text that is the ID of a pending erasure';

-- An old bundle's records may be listed as lacking long after an erasure, as when its import is undone.
-- +goose StatementBegin
create function dimp.drop_erased_lacks() returns trigger language plpgsql as $$
begin
    if exists (select from dimp.erasure) then
        delete from dimp.lacking_record r
        using dimp.lack l, (select distinct type, salt from dimp.erasure) s, dimp.erasure e
        where l.id in (select lack_id from added) and r.lack_id = l.id and s.type = l.type
            and e.digest = sha256(s.salt || int8send(r.key))
            and (l.created_at < date_trunc('second', e.erased_at) or l.sha256 = any(e.bundles));
    end if;
    return null;
end
$$;
-- +goose StatementEnd
create trigger drop_erased after insert on dimp.lacking_record referencing new table as added
for each statement execute function dimp.drop_erased_lacks();
