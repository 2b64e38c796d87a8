package erasure

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/internal/store/table"
)

// Holder is a part of dimp, such as a link, that has people in tables of its own.
type Holder interface {
	// ErasureSteps returns the statements that remove the people for whom IsPending holds.
	ErasureSteps() []Step
	// Traces returns how a person shows in a backup of those tables.
	Traces(Person) []Trace
}

// Step is one statement of an erasure. It takes no parameters, and gives each name its schema.
type Step struct {
	// Counts is the heading under which its rows are reported, or "" if they are not.
	Counts string
	SQL    string
}

// Trace matches the rows of a table that have a person, as COPY writes them.
type Trace struct {
	Schema, Table string
	Row           *regexp.Regexp
}

// Removed is how many rows of some kind had the person.
type Removed struct {
	From string `json:"from"`
	Rows int64  `json:"rows"`
}

// IsPending is the SQL condition that an ID is that of a person who is being erased.
func IsPending(typ dto.Type, id string) string {
	return isPendingKey(typ, fmt.Sprintf("dimp.person_key('%s', %s)", typ, id))
}

func isPendingKey(typ dto.Type, key string) string {
	return fmt.Sprintf(`exists (
		select from unnest(array(select distinct salt from dimp.erasure where pending and type = '%s')) salt
		where sha256(salt || %s) = any(array(select digest from dimp.erasure where pending)))`, typ, key)
}

var personTypes = []dto.Type{dto.CustomerType, dto.EmployeeType}

// tablesOf returns the tables whose first column is the ID of a person of some type.
func tablesOf(typ dto.Type) []*table.Table {
	return table.Named(strings.ToLower(string(typ))).WithDescendants()
}

// steps returns all the statements that carry the pending erasures out.
func steps(holders []Holder) (all []Step) {
	for _, typ := range personTypes {
		for _, t := range tablesOf(typ) {
			isErased := IsPending(typ, t.Columns[0].Name)
			all = append(all,
				Step{"tables", "delete from " + t.Live() + " where " + isErased},
				Step{"journal", "delete from " + t.Journal() + " where " + isErased})
		}
		all = append(all, Step{"lacking records", fmt.Sprintf(
			"delete from dimp.lacking_record where lack_id in (select id from dimp.lack where type = '%s') and %s",
			typ, isPendingKey(typ, "int8send(key)"))})
	}
	// A customer who is on the staff has an employee's ID.
	dropEmployee := " set employee_id = null where " + IsPending(dto.EmployeeType, "employee_id")
	all = append(all,
		Step{"tables", "update store.customer" + dropEmployee},
		Step{"journal", "update dimp.journal_customer" + dropEmployee},
		Step{"", "delete from dimp.fill_memo where type = 'Customer' and exists (select from dimp.erasure where pending)"},
		Step{"", "delete from dimp.fill_digest where file_id not in (select first_file from dimp.fill_memo)"},
		Step{"", settleEmptiedLacks})
	all = append(all, maskingSteps()...)
	for _, holder := range holders {
		all = append(all, holder.ErasureSteps()...)
	}
	return append(all, Step{"", "update dimp.erasure set pending = false where pending"})
}

// settleEmptiedLacks ends each lack of which only the erased person was still lacking.
const settleEmptiedLacks = `
	with emptied as (
		select id, (select max(settled_by) from dimp.lacking_record where lack_id = l.id) as last_file
		from dimp.lack l
		where type in (select type from dimp.erasure where pending) and records = 'listed' and settled_by is null
			and not exists (select from dimp.lacking_record where lack_id = l.id and settled_by is null)
			and not exists (select from dimp.import_file where import_id = l.import_id and name = l.name and (status = 'held' or waiting))
	), settled as (
		update dimp.lack l set settled_by = last_file from emptied e where l.id = e.id and last_file is not null
	)
	delete from dimp.lack where id in (select id from emptied where last_file is null)`

// maskingSteps take the ID out of texts. dimp puts none there, but earlier releases did, and people may.
func maskingSteps() []Step {
	const (
		theirFiles   = " from dimp.import_file where type in (select type from dimp.erasure where pending))"
		ofTheirFiles = "file_id in (select id" + theirFiles
		ofTheirRuns  = "import_id in (select import_id" + theirFiles
	)
	mask := func(table, column, condition string) Step {
		return Step{"messages", fmt.Sprintf(
			`update dimp.%[1]s set %[2]s = dimp.without_erased_ids(%[2]s)
			where case when %[3]s then %[2]s <> dimp.without_erased_ids(%[2]s) end`,
			table, column, condition)}
	}
	return []Step{
		mask("import_message", "message", ofTheirFiles+" or file_id is null and "+ofTheirRuns),
		mask("import_file", "hold_reason", "type in (select type from dimp.erasure where pending)"),
		mask("reject", "reason", ofTheirFiles),
		mask("problem", "message", ofTheirRuns),
		mask("alarm", "message", ofTheirRuns),
		mask("decision", "reason", "true"),
	}
}

// Remove erases a person, and notes the erasure. known are those so far. Call it with the import lock held.
func Remove(ctx context.Context, tx pgx.Tx, p Person, known List, holders []Holder) ([]Removed, error) {
	salt := []byte(rand.Text())
	if len(known) > 0 {
		salt = known[0].Salt // so that an import needs one digest of each record
	}
	digest := p.digest(salt)
	_, err := tx.Exec(ctx, `
		insert into dimp.erasure (type, salt, digest, erased_at, erased_by, bundles)
		values ($1, $2, $3, $4, $5, array(
			select distinct sha256 from dimp.import i join dimp.import_file f on f.import_id = i.id
			where sha256 <> '' and f.type in ('Customer', $1) and (f.created_at < date_trunc('second', $4::timestamptz)) is not true
			union select step ->> 'sha256' from dimp.replay_step where not done and step ->> 'sha256' <> ''))`,
		p.Type, salt, digest[:], time.Now(), audit.Person(ctx))
	if err != nil {
		return nil, err
	}
	// This comes before the steps, so that they mask the ID in its reason too.
	if err := audit.Record(ctx, tx, "erasure", "erase"); err != nil {
		return nil, err
	}
	var removed []Removed
	for _, step := range steps(holders) {
		done, err := tx.Exec(ctx, step.SQL)
		if err != nil {
			return nil, err
		}
		removed = addRows(removed, step.Counts, done.RowsAffected())
	}
	return removed, ReviewLacks(ctx, tx)
}

func addRows(removed []Removed, from string, rows int64) []Removed {
	if from == "" {
		return removed
	}
	i := slices.IndexFunc(removed, func(r Removed) bool { return r.From == from })
	if i < 0 {
		return append(removed, Removed{from, rows})
	}
	removed[i].Rows += rows
	return removed
}

// ReviewLacks updates the problems about lacking people, since one who is erased is no longer lacking.
func ReviewLacks(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `
		select distinct import_id from dimp.problem join dimp.import_file using (import_id)
		where closed_at is null and type in (select type from dimp.erasure)`)
	imports, err := pgx.CollectRows(rows, pgx.RowTo[int32])
	if err != nil || len(imports) == 0 {
		return err
	}
	return lack.Report(ctx, tx, imports...)
}

// Script returns the statements that end a restore's transaction. They carry out the
// erasures that the backup does not know of. It may rightly have a person who was sent again after the others.
func (l List) Script(holders []Holder) ([]string, error) {
	if len(l) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	script := []string{`
		with added as (
			insert into dimp.erasure (type, salt, digest, erased_at, erased_by, bundles)
			select type, decode(salt, 'base64'), decode(digest, 'base64'), erased_at, erased_by, coalesce(bundles, '{}')
			from json_to_recordset(convert_from(decode('` + hex.EncodeToString(list) + `', 'hex'), 'UTF8')::json)
				e(type text, salt text, digest text, erased_at timestamptz, erased_by text, bundles text[])
			on conflict do nothing
			returning erased_by)
		insert into dimp.decision (subject, action, person, reason)
		select 'erasure', 'erase', erased_by, 'carried out again after a restore' from added`}
	for _, step := range steps(holders) {
		script = append(script, step.SQL)
	}
	return script, nil
}

// Analyze renews the planner's statistics of a type's tables, since those quote sample values.
func Analyze(ctx context.Context, conn *pgx.Conn, typ dto.Type) error {
	var names []string
	for _, t := range tablesOf(typ) {
		names = append(names, t.Live(), t.Journal())
	}
	_, err := conn.Exec(ctx, "analyze "+strings.Join(names, ", "))
	return err
}

// Traces returns how a person shows in a backup.
func Traces(p Person, holders []Holder) (traces []Trace) {
	id := regexp.QuoteMeta(strings.ReplaceAll(p.TrimmedID(), `\`, `\\`))
	inColumn := func(t *table.Table, name string) {
		before := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == name })
		row := regexp.MustCompile(fmt.Sprintf(`^([^\t]*\t){%d} *%s *\t`, before, id))
		traces = append(traces, Trace{"store", t.Name, row}, Trace{"dimp", "journal_" + t.Name, row})
	}
	head := tablesOf(p.Type)[0]
	inColumn(head, head.Columns[0].Name)
	if p.Type == dto.EmployeeType {
		inColumn(table.Named("customer"), "employee_id")
	}
	for _, holder := range holders {
		traces = append(traces, holder.Traces(p)...)
	}
	return traces
}
