package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/migrations"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *Database {
	d, err := Open(t.Context(), url, url)
	check(t, err)
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}

func run(t *testing.T, s *storetest.Store, sql string) {
	t.Helper()
	_, err := s.Conn.Exec(t.Context(), sql)
	check(t, err)
}

func stocked(t *testing.T) *storetest.Store {
	s := storetest.New(t)
	s.Import("../../../examples/first-night")
	return s
}

func dump(t *testing.T, url string) *os.File {
	file, err := tempFile(func(to io.Writer) error { return open(t, url).Dump(t.Context(), to) })
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	return file
}

func restore(t *testing.T, url string, file *os.File, force bool) error {
	d := open(t, url)
	defer d.Close()
	return d.Restore(t.Context(), file, force, func() {})
}

func blank(t *testing.T) *storetest.Store {
	s := storetest.New(t)
	run(t, s, "drop schema "+strings.Join(migrations.Schemas(), ", ")+" cascade")
	return s
}

func TestRestoreKeepsWhatIsTheRetailers(t *testing.T) {
	s := stocked(t)
	run(t, s, `create role "Back Office"; create view public.before as select item_id from store.item;
		grant select on public.before, store.item to "Back Office";
		create table public.sale (item_id text collate "C" references store.item on delete cascade, id serial);
		insert into public.sale select min(item_id) from store.item`)
	want, file := s.Rows(), dump(t, s.URL)
	run(t, s, `update store.item set cost = 99; delete from store.barcode; insert into public.sale select max(item_id) from store.item;
		create view public.after as select item_id from store.item; grant select on store.barcode to "Back Office";
		create function public.refuse() returns trigger language plpgsql as 'begin raise ''fired''; end';
		create trigger audit before delete on store.item execute function public.refuse()`)
	if err := restore(t, s.URL, file, false); !errors.Is(err, ErrInUse) {
		t.Fatalf("without force: %v", err)
	}
	check(t, restore(t, s.URL, file, true))
	storetest.Same(t, "restored", want, s.Rows())
	s.Expect(`select (select count(*) from public.after), (select count(*) from public.sale),
		has_table_privilege('Back Office', 'store.barcode', 'select'),
		(select tgenabled from pg_trigger where tgname = 'audit'),
		(select count(*) from pg_constraint where conname = 'sale_item_id_fkey')`, "5|2|t|O|1")

	run(t, s, `drop owned by "Back Office"; drop role "Back Office"`)
	for _, fresh := range []*storetest.Store{storetest.New(t), blank(t)} {
		check(t, restore(t, fresh.URL, file, false))
		storetest.Same(t, "on another server", want, fresh.Rows())
		fresh.Expect(`select count(*), (select count(*) from public.sale),
		has_table_privilege('Back Office', 'public.before', 'select'),
			has_table_privilege('Back Office', 'store.item', 'select') from public.before`, "5|1|t|t")
	}
}

func TestAFailedRestoreChangesNothing(t *testing.T) {
	s := stocked(t)
	file := dump(t, s.URL)
	whole, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<30))
	check(t, err)
	run(t, s, "update store.item set cost = 99; alter table store.item add check (cost = 99)")
	want := s.Rows()
	if err := restore(t, s.URL, file, true); err == nil || !strings.Contains(err.Error(), "violates check constraint") {
		t.Errorf("against a constraint: %v", err)
	}
	run(t, s, "alter table store.item drop constraint item_cost_check")
	for _, size := range []int{len(whole) - 200, len(whole) / 2, 0} {
		check(t, file.Truncate(int64(size)))
		if restore(t, s.URL, file, true) == nil {
			t.Errorf("%d of %d bytes were restored", size, len(whole))
		}
	}
	storetest.Same(t, "after failures", want, s.Rows())
}

func TestRestoreWaitsForAnImport(t *testing.T) {
	s := storetest.New(t)
	importer, waited := s.Connect(), false
	check(t, importlog.Lock(t.Context(), importer, func() {}))
	check(t, open(t, s.URL).Restore(t.Context(), dump(t, s.URL), false, func() {
		waited = true
		check(t, importer.Close(t.Context()))
	}))
	if !waited {
		t.Error("it did not wait")
	}
}

func TestOtherVersions(t *testing.T) {
	old := blank(t)
	run(t, old, "create schema dimp")
	db := stdlib.OpenDB(*old.Conn.Config())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("../../../migrations"),
		goose.WithTableName("dimp.schema_version"))
	check(t, err)
	_, err = provider.UpTo(t.Context(), 3)
	check(t, err)
	run(t, old, "insert into store.currency (iso_code) values ('XTS')")
	file := dump(t, old.URL)
	for _, s := range []*storetest.Store{stocked(t), blank(t), old} {
		check(t, restore(t, s.URL, file, true))
		s.Expect("select iso_code, (select count(*) from store.item), "+
			"(select max(version_id) from dimp.schema_version) from store.currency",
			fmt.Sprint("XTS|0|", migrations.Latest()))
	}
	old.Expect("select datname from pg_database where datname like 'dimp_restore%'")

	run(t, old, "insert into dimp.schema_version (version_id, is_applied) values (999, true)")
	if err := restore(t, storetest.New(t).URL, dump(t, old.URL), true); err == nil || !strings.Contains(err.Error(), "newer dimp") {
		t.Errorf("a newer backup: %v", err)
	}
}

func TestAnOrdinaryUserInASharedDatabase(t *testing.T) {
	s := blank(t)
	run(t, s, "create role importer login; grant create on database "+s.Conn.Config().Database+" to importer; "+
		"create table public.payroll (); create schema closed; create table closed.t ()")
	s.URL = strings.Replace(s.URL, "user=dimp", "user=importer", 1)
	s.Import("../../../examples/first-night")
	want, file := s.Rows(), dump(t, s.URL)
	run(t, s, "delete from store.item")
	run(t, s, "begin; select from store.item, dimp.import") // a till's long read holds nothing up
	check(t, restore(t, s.URL, file, true))
	run(t, s, "commit")
	storetest.Same(t, "restored", want, s.Rows())
}

func TestLocation(t *testing.T) {
	location, d := Location{Folder: filepath.Join(t.TempDir(), "backups")}, open(t, stocked(t).URL)
	var paths []string
	for range 3 {
		path, _, err := location.Add(t.Context(), d, 2)
		check(t, errors.Join(err, os.WriteFile(filepath.Join(location.Folder, "a.dump"), nil, 0o600)))
		paths = append(paths, path)
	}
	if _, _, err := location.Add(t.Context(), open(t, storetest.New(t).URL), 2); !errors.Is(err, ErrEmpty) {
		t.Errorf("an empty database: %v", err)
	}
	d.address = withName(d.address, "missing")
	if _, _, err := location.Add(t.Context(), d, 2); err == nil {
		t.Error("a failure of pg_dump went unnoticed")
	}
	left, _ := filepath.Glob(location.Folder + "/*")
	if len(left) != 3 || left[1] != paths[1] || left[2] != paths[2] {
		t.Errorf("of %v, these are left: %v", paths, left)
	}
	file, latest, err := location.Fetch(t.Context(), "")
	check(t, err)
	defer file.Close()
	if info, _ := file.Stat(); latest != paths[2] || info.Mode() != 0o600 {
		t.Errorf("the latest is %s, with mode %v", latest, info.Mode())
	}
}
