-- +goose Up
-- A label says more than which item it is on. There are two kinds: those from the
-- store's own scales, and GS1's. The functions that read one return null for any
-- text that is not a faultless label.

create type store.label as (
    barcode    text,
    quantity   numeric,
    kilograms  numeric,
    pounds     numeric,
    amount     numeric,
    lot        text,
    serial     text,
    expires_on date
);
comment on type store.label is 'Not for tills: what a label says. quantity is in the item''s own unit';

create table dimp.barcode_rule (
    pattern text collate "C" primary key
);
comment on table dimp.barcode_rule is 'How the store''s scales lay out a label, as set by dimp barcode-rules';

-- A function of its own, since what is called under two search paths is planned anew at each call.
create function store.barcode_patterns() returns text[]
language plpgsql stable security definer set search_path = ''
as 'begin return array(select pattern from dimp.barcode_rule); end';
comment on function store.barcode_patterns is 'Not for tills: the barcode rules';

-- +goose StatementBegin
create function store.read_scale_label(code text) returns store.label
language plpgsql stable as $$
declare
    pattern text;
    digits text;
    letter text;
    place integer;
    width integer;
    label store.label;
begin
    if not store.is_gtin(code) then
        return null;
    end if;
    foreach pattern in array store.barcode_patterns() loop
        -- A scanner may add zeros at the start, or leave them out.
        digits := lpad(code, 14, '0');
        continue when digits not like lpad(translate(pattern, 'IWPXC', '_____'), 14, '0');
        digits := right(digits, length(pattern));
        foreach letter in array array['W', 'P'] loop
            place := strpos(pattern, letter);
            continue when place = 0;
            width := length(pattern) - length(replace(pattern, letter, ''));
            if letter = 'W' then
                label.quantity := substr(digits, place, width)::numeric * 0.001;
            else
                label.amount := substr(digits, place, width)::numeric * 0.01;
            end if;
        end loop;
        for i in 1 .. length(pattern) loop
            if substr(pattern, i, 1) in ('W', 'P', 'X') then
                digits := overlay(digits placing '0' from i);
            end if;
        end loop;
        label.barcode := left(digits, -1) || store.check_digit(left(digits, -1));
        return label;
    end loop;
    return null;
end
$$;
-- +goose StatementEnd
comment on function store.read_scale_label is 'Not for tills: reads a label by the barcode rules, of which at most one can fit';

-- GS1 data is a list of elements. Each is an application identifier (AI) of two to four
-- digits, and a value. The next three functions return such a list as {01=..., 10=...}.

-- +goose StatementBegin
create function store.elements_of_scan(code text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    -- By its first two digits, the size of each element that has a fixed one.
    fixed_sizes constant jsonb := '{
        "00": 20, "01": 16, "02": 16, "03": 16, "04": 18, "20": 4, "41": 16,
        "11": 8, "12": 8, "13": 8, "14": 8, "15": 8, "16": 8, "17": 8, "18": 8, "19": 8,
        "31": 10, "32": 10, "33": 10, "34": 10, "35": 10, "36": 10}';
    elements text[] := '{}';
    rest text;
    head text;
    size integer;
    ai_size integer;
begin
    -- FNC1 arrives as the character 29. It ends each element whose size GS1 has not fixed.
    foreach rest in array string_to_array(code, chr(29)) loop
        while rest <> '' loop
            head := left(rest, 2);
            size := fixed_sizes ->> head;
            if length(rest) < size then
                return null;
            end if;
            size := coalesce(size, length(rest));
            -- Other AIs are longer than two digits too, but none of those is read.
            ai_size := case when head = any ('{31,32,33,34,35,36,39}') then 4 else 2 end;
            elements := elements || overlay(left(rest, size) placing '=' from ai_size + 1 for 0);
            rest := substr(rest, size + 1);
        end loop;
    end loop;
    return elements;
end
$$;
-- +goose StatementEnd
comment on function store.elements_of_scan is 'Not for tills: splits a GS1 element string as a scanner sends it';

-- +goose StatementBegin
create function store.elements_in_brackets(code text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    elements text[] := '{}';
    piece text;
    ai text;
begin
    foreach piece in array string_to_array(substr(code, 2), '(') loop
        ai := split_part(piece, ')', 1);
        if ai <> piece and length(ai) between 2 and 4 and store.is_digits(ai) then
            elements := elements || (ai || '=' || btrim(substr(piece, length(ai) + 2)));
        elsif elements = '{}' then
            return null;
        else -- the bracket is a part of the value before it
            elements[cardinality(elements)] := elements[cardinality(elements)] || '(' || rtrim(piece);
        end if;
    end loop;
    return elements;
end
$$;
-- +goose StatementEnd
comment on function store.elements_in_brackets is 'Not for tills: splits a GS1 element string as it is printed for people';

-- +goose StatementBegin
create function store.percent_decoded(encoded text) returns text
language plpgsql immutable parallel safe as $$
declare
    pieces text[] := string_to_array(encoded, '%');
    decoded text := pieces[1];
begin
    for i in 2 .. cardinality(pieces) loop
        if pieces[i] !~ '^[2-7][0-9A-Fa-f]' then
            return null;
        end if;
        decoded := decoded || chr(get_byte(decode(left(pieces[i], 2), 'hex'), 0)) || substr(pieces[i], 3);
    end loop;
    return decoded;
end
$$;
-- +goose StatementEnd
comment on function store.percent_decoded is 'Not for tills: turns %2F into /. Null for a character that GS1 data cannot have';

-- +goose StatementBegin
create function store.elements_of_link(uri text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    address text := split_part(uri, '#', 1);
    path text := split_part(address, '?', 1);
    -- The first three are the scheme, nothing, and the host.
    segments text[] := string_to_array(rtrim(path, '/'), '/');
    place integer := cardinality(segments) - 1;
    elements text[] := '{}';
    parameter text;
begin
    -- The path ends in /01/GTIN and then pairs such as /10/LOT. What comes before is the site's own.
    while place > 3 and segments[place] in ('10', '21', '22', '235') loop
        elements := elements || store.percent_decoded(segments[place] || '=' || segments[place + 1]);
        place := place - 2;
    end loop;
    if place <= 3 or segments[place] <> '01' or length(segments[place + 1]) not in (8, 12, 13, 14) then
        return null;
    end if;
    elements := elements || ('01=' || lpad(segments[place + 1], 14, '0'));
    foreach parameter in array string_to_array(substr(address, length(path) + 2), '&') loop
        if parameter like '%=%' and store.is_digits(split_part(parameter, '=', 1)) then
            elements := elements || store.percent_decoded(replace(parameter, '+', ' '));
        end if;
    end loop;
    return elements;
end
$$;
-- +goose StatementEnd
comment on function store.elements_of_link is 'Not for tills: splits a GS1 Digital Link URI, which is only text and is never fetched';

-- +goose StatementBegin
create function store.gs1_date(yymmdd text, this_year integer) returns date
language plpgsql immutable parallel safe as $$
declare
    -- GS1 puts a year at most 49 back and 50 ahead.
    earliest_year integer := this_year - 49;
    month integer := substr(yymmdd, 3, 2);
    day integer := substr(yymmdd, 5, 2);
    first_day date;
    last_day date;
begin
    if month not between 1 and 12 then
        return null;
    end if;
    first_day := make_date(earliest_year + (left(yymmdd, 2)::integer - earliest_year % 100 + 100) % 100, month, 1);
    last_day := first_day + interval '1 month - 1 day';
    if day = 0 then
        return last_day;
    end if;
    return case when first_day + day - 1 <= last_day then first_day + day - 1 end;
end
$$;
-- +goose StatementEnd
comment on function store.gs1_date is 'Not for tills: the date of six digits, or null. Day 00 is the last of its month';

-- +goose StatementBegin
create function store.read_gs1_label(elements text[], this_year integer) returns store.label
language plpgsql immutable strict parallel safe as $$
declare
    label store.label;
    element text;
    ai text;
    value text;
    family text; -- an AI without the digit that places the decimal point
    number numeric;
    seen jsonb := '{}';
    has_other_measure boolean := false;
begin
    foreach element in array elements loop
        ai := split_part(element, '=', 1);
        value := substr(element, length(ai) + 2);
        family := left(ai, 3);
        if value is null or value = '' then
            return null;
        end if;
        if ai <> all ('{01,10,17,21,30}') and family <> all ('{310,320,392}') then
            if family = '393' or not store.is_digits(ai) then -- 393 is a price in a currency that may not be the store's
                return null;
            end if;
            has_other_measure := has_other_measure or length(ai) = 4 and left(ai, 2) in ('31', '32', '35', '36');
            continue;
        end if;

        -- An element may come twice, but must then be the same.
        if seen ->> family <> element then
            return null;
        end if;
        seen := seen || jsonb_build_object(family, element);

        if ai in ('10', '21') then
            if length(value) > 20 or value ~ '[^!"%-?A-Z_a-z]' then
                return null;
            elsif ai = '10' then
                label.lot := value;
            else
                label.serial := value;
            end if;
        elsif not store.is_digits(value) then
            return null;
        elsif ai = '01' and length(value) = 14 and store.is_gtin(value) then
            label.barcode := value;
        elsif ai = '17' and length(value) = 6 then
            label.expires_on := store.gs1_date(value, this_year);
            if label.expires_on is null then
                return null;
            end if;
        elsif ai = '30' and length(value) <= 8 then
            label.quantity := value;
        elsif length(ai) = 4 and store.is_digits(ai) and length(value) <= 15 then
            number := value || 'e-' || right(ai, 1);
            if family = '392' then
                label.amount := round(number, greatest(2, scale(number)));
            elsif length(value) <> 6 or right(ai, 1) > '5' then
                return null;
            elsif family = '310' then
                label.kilograms := number;
            else
                label.pounds := number;
            end if;
        else
            return null;
        end if;
    end loop;
    -- An item that is sold by a length or a volume must not ring up as one piece.
    if has_other_measure and coalesce(label.quantity, label.kilograms, label.pounds, label.amount) is null then
        return null;
    end if;
    return label;
end
$$;
-- +goose StatementEnd
comment on function store.read_gs1_label is 'Not for tills: what a list of GS1 elements says';

-- +goose StatementBegin
create function store.label_quantity(label store.label, unit text) returns numeric
language plpgsql immutable parallel safe as $$
declare
    kilograms_in_a_pound constant numeric := 0.45359237;
begin
    if label.kilograms is null and label.pounds is null then
        return coalesce(label.quantity, 1);
    end if;
    return case
        when upper(unit) in ('KG', 'KGM') then coalesce(label.kilograms, round(label.pounds * kilograms_in_a_pound, 3))
        when upper(unit) in ('G', 'GR', 'GRM') then trim_scale(1000 * store.label_quantity(label, 'KG'))
        when upper(unit) in ('LB', 'LBS', 'LBR') then coalesce(label.pounds, round(label.kilograms / kilograms_in_a_pound, 3))
        when upper(unit) in ('OZ', 'ONZ') then trim_scale(16 * store.label_quantity(label, 'LB'))
        when upper(unit) in ('EA', 'UN') then coalesce(label.quantity, 1)
        else coalesce(label.kilograms, label.pounds)
    end;
end
$$;
-- +goose StatementEnd
comment on function store.label_quantity is 'Not for tills: how much a label is for, in the unit that an item is priced by';
