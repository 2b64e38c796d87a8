package edits

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// sinceLastLook is what has happened to a table since the last look at it.
type sinceLastLook struct {
	stamp string
	// written is set if anyone has written to the table.
	written bool
	// isFirst is set if there is no last look to compare with. A migration may rewrite
	// any row, so a look from before one does not count.
	isFirst    bool
	lastCommit int64
	// untraceable is set if dimp may have removed rows that the journal does not have:
	// it has been pruned since, or a person has been erased.
	untraceable bool
	// counted is set if a commit has noted how many rows it left.
	counted bool
}

func (l *look) lookAt(ctx context.Context, t *table.Table) error {
	since, err := l.readSince(ctx, t)
	if err != nil {
		return err
	}
	var statements []string
	if since.isFirst {
		statements = append(statements, "delete from dimp.seen_row where table_name = {name}")
	}
	if since.isFirst || since.written {
		statements = append(statements, noteEdits)
	}
	if since.counted && !since.untraceable {
		statements = append(statements, noteLostRows)
	}
	statements = append(statements, forgetMended, noteLook)
	return pgtx.Run(ctx, l.tx, l.termsFor(t, since).Replace(strings.Join(statements, ";\n")))
}

func (l *look) readSince(ctx context.Context, t *table.Table) (s sinceLastLook, err error) {
	query := fmt.Sprintf(`
		select live.stamp, live.stamp is distinct from seen.stamp, seen.schema_version is distinct from $2,
			coalesce(last_commit, 0),
			$3 and coalesce(last_erasure, 0) <> $4
				or exists (select from dimp.import_file where pruned and commit_number > coalesce(last_commit, 0)),
			exists (select from dimp.own_write where row_counts ? $1)
		from (select concat_ws(' ', count(*), sum(xmin::text::bigint)) as stamp from %s) live
		left join dimp.seen_table seen on table_name = $1`, t.Live())
	err = l.tx.QueryRow(ctx, query, pgx.QueryExecModeExec, t.Name, l.version, t.Entity.Type.IsPersonal(), l.lastErasure).
		Scan(&s.stamp, &s.written, &s.isFirst, &s.lastCommit, &s.untraceable, &s.counted)
	return s, err
}

// termsFor fills in the names in braces in the statements below. None of the values comes from a user.
func (l *look) termsFor(t *table.Table, since sinceLastLook) *strings.Replacer {
	key := "row(" + table.Names(t.Columns[:t.Keys]) + ")::text"
	if t.Entity.Type.IsPersonal() {
		key = "hashtextextended(" + key + ", 0)::text"
	}
	breaksRule := "false"
	if o := t.Overlay; o != nil {
		breaksRule = fmt.Sprintf("case when %s then %s::text is distinct from %s else false end", o.Mark, o.Column, overlay.RuledValue(o))
	}
	return strings.NewReplacer(
		"{name}", "'"+t.Name+"'",
		"{live}", t.Live(),
		"{journal}", t.Journal(),
		"{key}", key+` collate "C"`,
		"{live_digest}", digestOf(t, breaksRule),
		"{journal_digest}", digestOf(t, "false"), // the rules may have changed since
		// A row has only the low 32 bits of its writer's ID.
		"{xid}", fmt.Sprintf("(%[1]d - ((%[1]d - xmin::text::bigint) & 4294967295))", l.nextXID),
		"{stamp}", "'"+since.stamp+"'",
		"{is_first}", fmt.Sprint(since.isFirst),
		"{untraceable}", fmt.Sprint(since.untraceable),
		"{seen_commit}", fmt.Sprint(since.lastCommit),
		"{last_commit}", fmt.Sprint(l.lastCommit),
		"{last_erasure}", fmt.Sprint(l.lastErasure),
		"{version}", fmt.Sprint(l.version),
		"{latest_fill}", fmt.Sprint(l.fills[t.Entity.Type].latest),
		"{final_fill}", fmt.Sprint(l.fills[t.Entity.Type].final),
	)
}

// digestOf is SQL for the digest of a row's data. A value from the tax overlay changes
// with the rules, so all that counts of it is breaksRule: whether it is not what they give.
func digestOf(t *table.Table, breaksRule string) string {
	values := []string{breaksRule}
	for _, c := range t.Columns {
		switch o := t.Overlay; {
		case o != nil && c.Name == o.Mark:
		case o != nil && c.Name == o.Column:
			values = append(values, fmt.Sprintf("case when %s is not true then %s end", o.Mark, c.Canonical()))
		default:
			values = append(values, c.Canonical())
		}
	}
	return "hashtextextended(row(" + strings.Join(values, ", ") + ")::text, 0)"
}

// noteEdits brings dimp.seen_row up to date, and notes each difference that dimp did not make.
const noteEdits = `
	with own as (
		-- A restore writes all rows under one new ID, this row too. The old IDs then mean nothing.
		select commit_number, files, case when last_xid = xmin::text::bigint then first_xid else {xid} end as first_xid, {xid} as last_xid
		from dimp.own_write where schema_version = {version}
		union all
		select null, '{}', {xid}, {xid} from dimp.decision where subject = 'erasure'
	), differing as materialized (
		select key, live.digest, live.source_file, live.xid, seen.digest as seen_digest, seen.source_file as seen_file
		from (select {key} as key, {live_digest} as digest, source_file, {xid} as xid from {live} t) live
		full join (select * from dimp.seen_row where table_name = {name}) seen using (key)
		where (live.digest, live.source_file) is distinct from (seen.digest, seen.source_file)
	), replaced as materialized (
		select {key} as key, {journal_digest} as digest, source_file, deleted from {journal}
		where not {is_first} and changed_file = any(array(select id from dimp.import_file where commit_number > {seen_commit}))
	), found as (
		-- Written by a transaction that was not dimp's. The first look takes on trust what was there before dimp noted those.
		select key,
			case when seen_digest is null and not ({is_first} and source_file is not null) then 'added' else 'changed' end as action,
			case when seen_digest is null and source_file is not null then 0 else seen_digest end as right_digest,
			coalesce((select max(commit_number) from own where first_xid <= xid), {seen_commit}) as after_commit
		from differing
		where digest is not null and digest is distinct from seen_digest
			and (not xid <@ (select coalesce(range_agg(int8range(first_xid, last_xid, '[]')), '{}') from own)
				-- An import gives new values a new origin. So this edit has come through a backup.
				or source_file = seen_file and not {untraceable})
			and (not {is_first} or source_file is null or source_file in (select unnest(files) from own))
		union all
		-- Gone, and no import has deleted it.
		select key, 'deleted', seen_digest, {last_commit} from differing d
		where digest is null and not {untraceable} and not exists (select from replaced r where r.key = d.key and deleted)
		union all
		-- Edited, and then written by an import, which may have kept the edited values.
		select key, 'changed', seen_digest, {seen_commit} from differing d join replaced r using (key)
		where d.digest is not null and r.digest is distinct from seen_digest and r.source_file is not distinct from seen_file
	), forgotten as (
		delete from dimp.seen_row where table_name = {name} and key in (select key from differing where seen_digest is not null)
	), remembered as (
		insert into dimp.seen_row (table_name, key, digest, source_file)
		select {name}, key, digest, source_file from differing where digest is not null
	)
	insert into dimp.edit as e (table_name, key, action, right_digest, after_commit)
	select distinct on (key) {name}, key, action, right_digest, after_commit from found order by key, after_commit desc
	on conflict (table_name, key) do update
	set action = excluded.action, after_commit = excluded.after_commit,
		right_digest = case when e.after_commit < {latest_fill} then excluded.right_digest else e.right_digest end`

// noteLostRows finds rows that were deleted before any look had seen them. Each row that
// a commit left is still in the table or else in the journal.
const noteLostRows = `
	with own as (
		select commit_number, unnest(files) as source_file from dimp.own_write where row_counts ? {name}
	), kept as (
		select commit_number, count(distinct key) as row_count
		from (select source_file, {key} as key from {live} union all select source_file, {key} from {journal}) k
		join own using (source_file) group by commit_number
	)
	insert into dimp.edit (table_name, key, action, row_count, after_commit)
	select {name}, 'commit ' || commit_number, 'lost', lost, commit_number
	from dimp.own_write left join kept using (commit_number),
		lateral (select (row_counts ->> {name})::bigint - coalesce(kept.row_count, 0)) l(lost)
	where lost > 0 and schema_version = {version}`

// forgetMended forgets the edits whose row is as it was before, or has since been added
// again or deleted by dimp. One that a fill has put right is kept while that can be undone.
const forgetMended = `
	delete from dimp.edit where table_name = {name} and (after_commit < {final_fill} or key in (
		select key from dimp.edit e left join dimp.seen_row seen using (table_name, key)
		where table_name = {name} and action <> 'lost' and after_commit >= {latest_fill}
			and (digest is not distinct from right_digest or (action = 'deleted') = (digest is not null))))`

const noteLook = `
	insert into dimp.seen_table as s values ({name}, {stamp}, {last_commit}, {last_erasure}, {version})
	on conflict (table_name) do update
	set stamp = {stamp}, last_commit = {last_commit}, last_erasure = {last_erasure}, schema_version = {version}
	where s is distinct from excluded`
