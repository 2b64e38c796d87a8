package backup

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/migrations"
)

// plan is one transaction that replaces the rows of dimp's tables, and creates
// whatever else the backup has and the database lacks. No table is dropped or
// truncated, so tills keep reading, and the retailer's objects stay.
type plan struct {
	before  []string // statements that come before the backup's own
	entries []entry  // what is taken from the backup
	after   []string // statements that come last
}

// dataKinds maps each kind of entry that holds an object's data to the kind of that object.
var dataKinds = map[string]string{
	"TABLE DATA ":             "TABLE ",
	"SEQUENCE SET ":           "SEQUENCE ",
	"MATERIALIZED VIEW DATA ": "MATERIALIZED VIEW ",
}

// object returns the entry that defines what e is about. If e holds data, it also returns "schema name".
func (e entry) object() (definition, dataOf string) {
	for dataKind, kind := range dataKinds {
		if name, ok := strings.CutPrefix(e.what, dataKind); ok {
			return kind + name, name
		}
	}
	return e.what, ""
}

// isDimpDataOrGrant reports whether e is restored even where the database has its object already.
func (e entry) isDimpDataOrGrant() bool {
	_, dataOf := e.object()
	return slices.ContainsFunc(migrations.Schemas(), func(schema string) bool {
		return strings.HasPrefix(dataOf, schema+" ") || strings.HasPrefix(e.what, "ACL "+schema+" ") || e.what == "ACL - SCHEMA "+schema
	})
}

func (d *Database) plan(ctx context.Context, backup archive) (*plan, error) {
	offered, err := backup.contents(ctx)
	if err != nil {
		return nil, err
	}
	present, err := d.objects(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{}
	var refilled []string // as "schema name"
	for _, e := range offered {
		definition, dataOf := e.object()
		if strings.HasPrefix(e.what, "ACL pg_catalog ") || present[definition] && !e.isDimpDataOrGrant() {
			continue
		}
		if d.keepsLinks && present[definition] && isInLink(dataOf) {
			continue
		}
		p.entries = append(p.entries, e)
		if present[definition] && dataOf != "" {
			refilled = append(refilled, dataOf)
		}
	}
	roles, err := backup.roles(ctx, p.entries)
	if err != nil {
		return nil, err
	}
	p.before, err = d.queryStrings(ctx, "select 'create role ' || r from unnest($1::text[]) r where to_regrole(r) is null", roles)
	if err != nil {
		return nil, err
	}
	var mayCreateRoles bool
	err = d.Conn.QueryRow(ctx, "select rolsuper or rolcreaterole from pg_roles where rolname = current_user").Scan(&mayCreateRoles)
	if err != nil {
		return nil, err
	}
	if len(p.before) > 0 && !mayCreateRoles {
		return nil, fmt.Errorf("the backup grants rights to roles that this server lacks, and dimp's user may not create them; "+
			"have its administrator run: %s", strings.Join(p.before, "; "))
	}
	return p, p.makeRoom(ctx, d, refilled)
}

// objects returns what the database has now, spelt as in a backup's table of contents.
func (d *Database) objects(ctx context.Context) (map[string]bool, error) {
	file, err := tempFile(func(to io.Writer) error { return d.dump(ctx, to, "--schema-only") })
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := archive{file, d}.contents(ctx)
	objects := map[string]bool{}
	for _, e := range entries {
		objects[e.what] = true
	}
	return objects, err
}

// refilledSQL names the tables and sequences in $1, each with the length of its
// longest chain of foreign keys. It also finds the foreign keys that other tables
// have to them, and their triggers that would fire.
const refilledSQL = `
	with recursive named as (
		select c.oid, relkind, nspname || ' ' || relname as label, format('%I.%I', nspname, relname) as name
		from pg_class c join pg_namespace n on n.oid = relnamespace where nspname || ' ' || relname = any($1)
	), chain as (
		select oid, 0 as depth from named
		union
		select conrelid, depth + 1
		from chain join pg_constraint on confrelid = chain.oid and conrelid <> confrelid
		where depth < 20
	), refilled as (
		select *, (select max(depth) from chain where chain.oid = named.oid) as depth from named
	), outside_key as (
		select conrelid::regclass as owner, conname, pg_get_constraintdef(oid) as definition
		from pg_constraint
		where confrelid in (select oid from named) and conrelid not in (select oid from named) and conparentid = 0
	), live_trigger as (
		select name, tgname, tgenabled
		from pg_trigger join named on named.oid = tgrelid
		where not tgisinternal and tgenabled in ('O', 'A')
	) `

// makeRoom adds the statements that empty the tables which are filled again. The retailer's
// triggers do not fire, and its foreign keys do not cascade but are checked at the end.
func (p *plan) makeRoom(ctx context.Context, d *Database, refilled []string) error {
	if _, err := d.Conn.Exec(ctx, "set search_path = ''"); err != nil { // as in pg_restore's script
		return err
	}
	var parentsFirst []string
	for _, step := range []struct {
		into *[]string
		sql  string
	}{
		{&p.before, "select format('lock table %s in exclusive mode', name) from refilled where relkind = 'r' order by depth"},
		{&p.before, "select format('alter table %s drop constraint %I', owner, conname) from outside_key"},
		{&p.before, "select format('alter table %s disable trigger %I', name, tgname) from live_trigger"},
		{&p.before, "select 'delete from only ' || name from refilled where relkind = 'r' order by depth desc"},
		// Once a sequence has been restarted, its setval can be rolled back.
		{&p.before, "select format('alter sequence %s restart', name) from refilled where relkind = 'S'"},
		{&p.after, `
			select format('alter table %s enable %s trigger %I', name, case tgenabled when 'A' then 'always' end, tgname)
			from live_trigger`},
		{&p.after, "select format('alter table %s add constraint %I %s', owner, conname, definition) from outside_key"},
		{&parentsFirst, "select 'TABLE DATA ' || label from refilled order by depth"},
	} {
		found, err := d.queryStrings(ctx, refilledSQL+step.sql, refilled)
		if err != nil {
			return err
		}
		*step.into = append(*step.into, found...)
	}
	p.sortData(parentsFirst)
	_, err := d.Conn.Exec(ctx, "reset search_path")
	return err
}

// sortData puts the tables' data into an order, since the foreign keys between them stay in force.
func (p *plan) sortData(order []string) {
	isData := func(e entry) bool { return strings.HasPrefix(e.what, "TABLE DATA ") }
	first := slices.IndexFunc(p.entries, isData)
	if first < 0 {
		return
	}
	end := first
	for end < len(p.entries) && isData(p.entries[end]) {
		end++
	}
	slices.SortStableFunc(p.entries[first:end], func(a, b entry) int {
		return cmp.Compare(slices.Index(order, a.what), slices.Index(order, b.what))
	})
}
