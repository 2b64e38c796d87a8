package backup

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/appliance/problems"
)

// What a link has sent cannot be called back. So a restore leaves the links' records as they are, if the database
// is the one that the backup was made of. Only where that has been lost does it take them from the backup.

var linkSchemas = []string{"rtlog", "fbdi", "bdi", "rfid", "rib"}

// outwardSequences give numbers by which other systems know things.
const outwardSequences = `{dimp.alarm_id_seq, rib.fiscal_document_id_seq, rib.asn_number, rib.carton_number, rfid.adjustment_id_seq}`

func isInLink(schemaAndName string) bool {
	schema, _, _ := strings.Cut(schemaAndName, " ")
	return slices.Contains(linkSchemas, schema)
}

var sequenceValue = regexp.MustCompile(`(?m)^SELECT pg_catalog.setval\('(\w+\.\w+)', (\d+), true`)

// hasNewerLinks reports whether the database has gone on from the backup, and is not another one or an older copy.
func (d *Database) hasNewerLinks(ctx context.Context, backup archive) (bool, error) {
	var hasID bool
	if err := d.Conn.QueryRow(ctx, "select to_regclass('dimp.installation') is not null").Scan(&hasID); err != nil || !hasID {
		return false, err
	}
	entries, err := backup.contents(ctx)
	if err != nil {
		return false, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		sequence, isSequence := strings.CutPrefix(e.what, "SEQUENCE SET ")
		isWanted := e.what == "TABLE DATA dimp installation" || isSequence && isInLink(sequence)
		return !isWanted
	})
	var script strings.Builder
	if err := backup.script(ctx, &script, entries); err != nil {
		return false, err
	}
	reached := map[string]string{}
	for _, found := range sequenceValue.FindAllStringSubmatch(script.String(), -1) {
		reached[found[1]] = found[2]
	}
	var isNewer bool
	err = d.Conn.QueryRow(ctx, `
		select exists (select from dimp.installation where strpos($1, E'\n' || id || E'\t') > 0)
			and not exists (select from jsonb_each_text($2) where coalesce(pg_sequence_last_value(to_regclass(key)), 0) < value::bigint)`,
		script.String(), reached).Scan(&isNewer)
	return isNewer, err
}

// skipUsedNumbers returns a statement that keeps the restored sequences from giving any number again. Where nobody knows
// how far they had come, they jump to the hundredths of a second since 2020. It does nothing to tables that are too old.
func (d *Database) skipUsedNumbers(ctx context.Context) (string, error) {
	var lastAlarm int64
	err := d.Conn.QueryRow(ctx, "select coalesce(pg_sequence_last_value(to_regclass('dimp.alarm_id_seq')), 1)").Scan(&lastAlarm)
	if d.keepsLinks {
		return fmt.Sprintf("select setval('dimp.alarm_id_seq', greatest(%d, last_value)) from dimp.alarm_id_seq", lastAlarm), err
	}
	return `do $$ begin
		if to_regclass('dimp.installation') is not null then
			update dimp.installation set id = left(md5(gen_random_uuid()::text), 16), restored_at = now();
			perform setval(s, greatest(pg_sequence_last_value(s), (100 * extract(epoch from clock_timestamp() - '2020-01-01'))::bigint))
			from unnest('` + outwardSequences + `'::regclass[]) s;
		end if;
	end $$`, err
}

// reportOldLinks opens a problem if links were in use, and their records are now the backup's.
func (d *Database) reportOldLinks(ctx context.Context) error {
	var inUse bool
	var unsent int
	err := d.Conn.QueryRow(ctx, `
		select exists (select from rtlog.day) or exists (select from fbdi.run) or exists (select from bdi.data_set)
				or exists (select from rib.message) or exists (select from rib.schedule),
			(select count(*) from rtlog.transaction where file_id is null)`).Scan(&inUse, &unsent)
	if err != nil || !inUse || d.keepsLinks {
		return err
	}
	message := "the links' records are those of the backup, and lack any sales, counts, files and schedules that came after it"
	if unsent > 0 {
		message += fmt.Sprintf("; %d transactions that were waiting then will go to Sales Audit, which may have them already", unsent)
	}
	return problems.Open(ctx, d.Conn, problems.Problem{
		Kind:    problems.LinksRestored,
		Message: message,
		Advice:  "have those that the other systems lack sent again, and acknowledge this",
	})
}
