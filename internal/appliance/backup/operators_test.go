package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/migrations"
)

func TestARestoreForgetsNothingThatALinkHasSent(t *testing.T) {
	const send = "insert into rib.schedule (recv_no, kind, digest, asn_nbr) select count(*), 'po', '', nextval('rib.asn_number') from " +
		"rib.schedule"
	const sent = "select string_agg(asn_nbr, ' ' order by recv_no) from rib.schedule"
	s := stocked(t)
	run(t, s, send)
	file := dump(t, s.URL)
	run(t, s, send)
	later := dump(t, s.URL)
	check(t, restore(t, s.URL, file, true))
	run(t, s, send)
	s.Expect(sent, "1 2 3")
	linktest.ExpectProblems(s)

	for _, lost := range []*storetest.Store{blank(t), storetest.New(t)} {
		check(t, restore(t, lost.URL, file, false))
		run(t, lost, send)
		lost.Expect("select asn_nbr::bigint > 3 from rib.schedule order by recv_no", "f", "t")
		linktest.ExpectProblems(lost, "links_restored")
		check(t, restore(t, lost.URL, later, true))
		lost.Expect(sent, "1 2")
	}

	d := open(t, s.URL)
	d.RestoreLinks = true
	check(t, d.Restore(t.Context(), file, true, func() {}))
	s.Expect(sent, "1")
}

func TestARemoteBackupIsPrivate(t *testing.T) {
	s := stocked(t)
	key, err := age.GenerateX25519Identity()
	check(t, err)
	url, options, dir := transfertest.SFTP(t)
	for name, age := range map[string]time.Duration{".dimp-old.part": 48 * time.Hour, ".dimp-young.part": 13 * time.Hour} {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		check(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-age)))
	}
	location := Location{Folder: url, Options: options, Recipient: key.Recipient().String()}
	_, _, err = location.Add(t.Context(), open(t, s.URL), 1)
	check(t, err)
	left := linktest.Glob(dir, "*")
	if info, err := os.Stat(left[1]); err != nil || len(left) != 2 || info.Mode().Perm() != 0o600 {
		t.Fatal(left, info, err)
	}
	linktest.Has(t, left[0]+left[1]+linktest.Read(t, left[1]), "young", ".dump.age"+"age-encryption.org")

	_, _, err = location.Fetch(t.Context(), "")
	linktest.Has(t, fmt.Sprint(err), "--backup-identity")
	location.Identity = storetest.Write(t, "key", []byte(key.String()))
	file, _, err := location.Fetch(t.Context(), "")
	check(t, err)
	defer file.Close()
	fresh := storetest.New(t)
	check(t, restore(t, fresh.URL, file, false))
	storetest.Same(t, "decrypted", s.Rows(), fresh.Rows())
}

func TestAFullDiskIsNamed(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	check(t, err)
	defer full.Close()
	if err := open(t, stocked(t).URL).Dump(t.Context(), full); !errors.Is(err, syscall.ENOSPC) {
		t.Error(err)
	}
}

func TestAPlainOwnerOnAServerWithTimeouts(t *testing.T) {
	s := stocked(t)
	run(t, s, "create role reader; grant select on store.item to reader")
	file := dump(t, s.URL)
	run(t, s, "drop owned by reader; drop role reader; create role plain login")
	run(t, s, "create database strict owner plain")
	run(t, s, `alter database strict set statement_timeout = '20ms'; alter database strict set role = plain;
		alter database strict set idle_in_transaction_session_timeout = '50ms'; alter database strict set idle_session_timeout = '300ms'`)
	url := s.URL + "&dbname=strict"
	_, err := dimp.Import(t.Context(), url, "../../../examples/first-night", dimp.Options{})
	check(t, err)
	linktest.Has(t, fmt.Sprint(restore(t, url, file, true)), "have its administrator run: create role reader")
	run(t, s, "create role reader")
	check(t, restore(t, url, file, true))
}

func TestAWaitIsNamed(t *testing.T) {
	s := stocked(t)
	file := dump(t, s.URL)
	d := open(t, s.URL)
	run(t, s, "begin; update store.item set cost = 1")
	restored := make(chan error)
	go func() { restored <- d.Restore(t.Context(), file, true, func() {}) }()
	pool := storetest.Pool(t, s.URL)
	storetest.Await(t, "the blocker", func() bool {
		blockers, err := database.Blockers(t.Context(), pool, 0)
		check(t, err)
		return len(blockers) == 1 && blockers[0].PID == int(s.Conn.PgConn().PID()) && blockers[0].Doing == "has left a transaction open"
	})
	run(t, s, "rollback")
	check(t, <-restored)
}

func TestEveryTableCanBePublished(t *testing.T) {
	storetest.New(t).Expect(`
		select c.oid::regclass from pg_class c join pg_namespace n on n.oid = relnamespace
		where nspname = any('{` + strings.Join(migrations.Schemas(), ",") + `}') and relkind = 'r'
			and relreplident <> 'f' and not exists (select from pg_index where indrelid = c.oid and indisprimary)`)
}

func TestADatabaseInLatin1CanBeMigrated(t *testing.T) {
	s := storetest.New(t)
	run(t, s, "create database latin encoding LATIN1 locale 'C' template template0")
	check(t, migrations.Apply(t.Context(), open(t, s.URL+"&dbname=latin").Conn))
}
