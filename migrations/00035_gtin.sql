-- +goose Up
-- A GTIN is the number of a product. It has 14 digits, the last of which checks the
-- others. EAN-13, UPC-A and EAN-8 leave out one, two or six zeros at its start.
-- UPC-E is a UPC-A that also leaves out four or five zeros in its middle.

create function store.is_digits(code text) returns boolean
language sql immutable parallel safe
return code <> '' and ltrim(code, '0123456789') = '';
comment on function store.is_digits is 'Not for tills: whether a text has digits and nothing else';

-- +goose StatementBegin
create function store.check_digit(digits text) returns text
language plpgsql immutable strict parallel safe as $$
declare
    rest bigint := digits;
    total integer := 0;
begin
    -- From the right, the digits count three times and once by turns.
    while rest > 0 loop
        total := total + 3 * (rest % 10) + rest / 10 % 10;
        rest := rest / 100;
    end loop;
    return (10 - total % 10) % 10;
end
$$;
-- +goose StatementEnd
comment on function store.check_digit is 'Not for tills: the check digit that must follow some digits';

create function store.is_gtin(code text) returns boolean
language sql immutable parallel safe
return case
    when length(code) = any ('{8,12,13,14}') and store.is_digits(code) then right(code, 1) = store.check_digit(left(code, -1))
    else false
end;
comment on function store.is_gtin is 'Not for tills: whether a code is an EAN-8, UPC-A, EAN-13 or GTIN-14';

-- The seventh digit says where the zeros were.
create function store.upc_a(upc_e text) returns text
language sql immutable parallel safe
return case
    when substr(upc_e, 7, 1) in ('0', '1', '2') then left(upc_e, 3) || substr(upc_e, 7, 1) || '0000' || substr(upc_e, 4, 3)
    when substr(upc_e, 7, 1) = '3' then left(upc_e, 4) || '00000' || substr(upc_e, 5, 2)
    when substr(upc_e, 7, 1) = '4' then left(upc_e, 5) || '00000' || substr(upc_e, 6, 1)
    else left(upc_e, 6) || '0000' || substr(upc_e, 7, 1)
end || right(upc_e, 1);
comment on function store.upc_a is 'Not for tills: the 12 digits that the 8 of a UPC-E stand for';

create function store.upc_e(upc_a text) returns text
language sql immutable parallel safe
return case
    when upc_a like '0___0000____' and substr(upc_a, 4, 1) in ('0', '1', '2')
        then left(upc_a, 3) || substr(upc_a, 9, 3) || substr(upc_a, 4, 1)
    when upc_a like '0___00000___' then left(upc_a, 4) || substr(upc_a, 10, 2) || '3'
    when upc_a like '0____00000__' then left(upc_a, 5) || substr(upc_a, 11, 1) || '4'
    when upc_a like '0_____0000__' and substr(upc_a, 11, 1) in ('5', '6', '7', '8', '9')
        then left(upc_a, 6) || substr(upc_a, 11, 1)
end || right(upc_a, 1);
comment on function store.upc_e is 'Not for tills: a UPC-A as a UPC-E, or null if it has none';

-- +goose StatementBegin
create function store.gtins(code text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    gtins text[] := '{}';
    upc_a text;
begin
    if store.is_gtin(code) then
        gtins := array[lpad(code, 14, '0')];
    end if;
    if code like '0_______' then
        upc_a := store.upc_a(code);
        if store.upc_e(upc_a) = code and store.is_gtin(upc_a) then
            gtins := gtins || lpad(upc_a, 14, '0');
        end if;
    end if;
    return gtins;
end
$$;
-- +goose StatementEnd
comment on function store.gtins is 'Not for tills: the GTINs that a code can stand for. Eight digits can be both an EAN-8 and a UPC-E';

-- +goose StatementBegin
create function store.spellings(code text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    spellings text[] := '{}';
    gtin text;
begin
    foreach gtin in array store.gtins(code) loop
        spellings := spellings || gtin;
        if gtin like '0%' then
            spellings := spellings || right(gtin, 13);
        end if;
        if gtin like '00%' then
            spellings := spellings || right(gtin, 12) || store.upc_e(right(gtin, 12));
        end if;
        if gtin like '000000%' then
            spellings := spellings || right(gtin, 8);
        end if;
    end loop;
    return array_remove(array_remove(spellings, null), code);
end
$$;
-- +goose StatementEnd
comment on function store.spellings is 'Not for tills: the other ways to write the GTIN that a code stands for';

-- Its callers have the settings that it needs.
-- +goose StatementBegin
create function store.stored_barcodes(the_store text, code text) returns text[]
language plpgsql stable as $$
declare
    stored text[] := '{}';
    spelling text;
begin
    perform from (select store_id from store.barcode where barcode = code offset 0) b where store_id in (the_store, 'CORP');
    if found then
        return array[code];
    end if;
    if length(code) > 14 then -- too long for a GTIN; this only saves time
        return stored;
    end if;
    foreach spelling in array store.spellings(code) loop
        perform from (select store_id from store.barcode where barcode = spelling offset 0) b where store_id in (the_store, 'CORP');
        if found then
            stored := stored || spelling;
        end if;
    end loop;
    return stored;
end
$$;
-- +goose StatementEnd
comment on function store.stored_barcodes is 'Not for tills: the code if the store has it, or else its other spellings that the store has';
