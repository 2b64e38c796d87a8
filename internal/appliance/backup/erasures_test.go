package backup

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestABackupOfAnOlderReleaseDoesNotBringBackAnErasedPerson(t *testing.T) {
	old := blank(t)
	run(t, old, "create schema dimp")
	db := stdlib.OpenDB(*old.Conn.Config())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("../../../migrations"),
		goose.WithTableName("dimp.schema_version"))
	check(t, err)
	_, err = provider.UpTo(t.Context(), 19)
	check(t, err)
	run(t, old, `insert into store.customer (customer_id) values ('Ç\1'), ('C2')`)
	file := dump(t, old.URL)

	person := erasure.Person{Type: dto.CustomerType, ID: `Ç\1`}
	store := storetest.New(t)
	check(t, pgx.BeginFunc(t.Context(), store.Conn, func(tx pgx.Tx) error {
		_, err := erasure.Remove(t.Context(), tx, person, nil, nil)
		return err
	}))
	holds, err := open(t, store.URL).Has(t.Context(), file, erasure.Traces(person, nil))
	if err != nil || !holds {
		t.Errorf("the person is not found in the backup: %v", err)
	}

	// The database is lost, and only the data directory is left.
	dataDir := t.TempDir()
	erasures, err := erasure.Load(t.Context(), store.Conn, "")
	check(t, err)
	check(t, erasures.SaveCopy(dataDir))
	empty := blank(t)
	d := open(t, empty.URL)
	d.DataDir = dataDir
	check(t, d.Restore(t.Context(), file, false, func() {}))
	empty.Expect("select customer_id from store.customer", "C2")
	empty.Expect("select count(*), bool_or(pending)::text from dimp.erasure", "1|false")
}
