do $$
declare
    name text;
begin
    if to_regrole('till') is null then
        return;
    end if;

    -- What PostgreSQL lets everyone write, and the locks that would hold up an import.
    execute format('revoke temporary on database %I from public', current_database());
    for name in
        select oid::regprocedure from pg_proc
        where pronamespace = 'pg_catalog'::regnamespace and has_function_privilege('public', oid, 'execute')
          and proname ~ '^(lo_creat|lo_from_bytea|pg_(try_)?advisory_|pg_logical_emit_message)'
    loop
        execute format('revoke execute on function %s from public', name);
    end loop;

    for name in select nspname from pg_namespace where nspname in ('store', 'arts') loop
        execute format('grant usage on schema %I to till', name);
    end loop;

    -- A view reads with its owner's rights, so it is closed if anything under it is.
    for name in
        with recursive closed as (
            select c.oid from pg_class c join pg_namespace n on n.oid = c.relnamespace
            where nspname not in ('store', 'arts') or relname ~ '^(customer(?!_group)|employee)|password' or exists (
                select from pg_attribute where attrelid = c.oid and attname ~ '^(customer|employee)_id$|password')
            union
            select r.ev_class from closed
            join pg_depend d on (d.classid, d.refclassid, d.refobjid) = ('pg_rewrite'::regclass, 'pg_class'::regclass, closed.oid)
            join pg_rewrite r on r.oid = d.objid
        )
        select oid::regclass from pg_class
        where relkind in ('r', 'p', 'v') and oid not in (select oid from closed) and not has_table_privilege('till', oid, 'select')
    loop
        execute format('grant select on %s to till', name);
    end loop;
end
$$;
