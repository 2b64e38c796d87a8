package dimp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/migrations"
)

// These are the three imports in testdata/released.sql, whose first lines say how it was made.
var (
	releasedFirstNight = together(
		taxes(fill, taxRule("5")),
		customers(fill, `<Customer ChangeType="ADD" ID="1" FirstName="Ann" LastName="Lee"/>`),
		items(fill, catalogue(1, 4, "10")...),
		pricing(fill, priceChange(1, "06-01", at("11"))))

	// It stopped after the third record. If it ran again over that half, the second would no longer be skipped.
	releasedHalfFinished = customers(delta,
		`<Customer ChangeType="UPD" ID="1" LastName="Ray"/>`,
		`<Customer ChangeType="UPD" ID="2" LastName="Too early"/>`,
		`<Customer ChangeType="ADD" ID="2" FirstName="Bo"/>`,
		`<Customer ChangeType="ADD" ID="3" FirstName="Cy">`+strings.Repeat(" ", 200_000)+`</Customer>`)

	// Its Tax file is applied, its Item file held for removing half of the items, and its Pricing file blocked.
	releasedHeld = together(
		taxes(fill, taxRule("6")),
		items(fill, catalogue(1, 2, "12")...),
		pricing(fill, priceChange(1, "06-01", at("13"))))
)

const releasedHalfFinishedID, releasedHeldID = 2, 3

// releasedStore returns a database and a data directory as commit 8214cbd left them.
func releasedStore(t *testing.T) *storetest.Store {
	const releasedMigrations = 19
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := storetest.New(t)
	s.Exec("drop schema " + strings.Join(migrations.Schemas(), ", ") + " cascade; create schema dimp")
	db := stdlib.OpenDB(*s.Conn.Config())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("../migrations"), goose.WithTableName("dimp.schema_version"))
	check(err)
	_, err = provider.UpTo(t.Context(), releasedMigrations)
	check(err)
	fixture, err := os.ReadFile("testdata/released.sql")
	check(err)
	s.Exec(string(fixture))

	guards := dimp.DefaultGuards()
	guards.RemovedMin = 1
	s.Options = dimp.Options{StoreID: "04241", TimeZone: storetest.Chicago, DataDir: t.TempDir(), Guards: &guards, BatchSize: 1}
	heldCopy := filepath.Join(s.Options.DataDir, "held", "3", "second-night")
	check(os.MkdirAll(filepath.Dir(heldCopy), 0o700))
	check(os.WriteFile(heldCopy, storetest.Zip(releasedHeld), 0o600))
	return s
}

func TestUpgradeFinishesWhatTheReleaseLeft(t *testing.T) {
	t.Parallel()
	const (
		people  = "select customer_id, first_name, last_name from store.customer order by 1"
		charged = "select item_id, store.price('04241', item_id, '2026-07-01') from store.item order by 1"
		taxRate = "select trim_scale(percent) from store.tax_rate"
	)
	s := releasedStore(t)
	asLeft := rows{people: "1|Ann|Ray 2|Bo|", charged: "1|11.00 2|10.00 3|10.00 4|10.00", taxRate: "6"}
	asLeft.expect(t, s)

	finished := s.Import(storetest.Write(t, "Customer.xml", []byte(releasedHalfFinished["Customer.xml"])))
	if finished.ID != releasedHalfFinishedID {
		t.Errorf("the half-finished import ran again as %d", finished.ID)
	}
	expectFiles(t, finished, "Customer.xml processed 3/1/0/0")
	rows{people: "1|Ann|Ray 2|Bo| 3|Cy|", charged: asLeft[charged], taxRate: "6"}.expect(t, s)

	approved, err := dimp.Approve(t.Context(), s.URL, releasedHeldID, s.Options)
	if err != nil {
		t.Fatal(err)
	}
	storetest.Says(t, approved, dimp.Processed)
	expectFiles(t, approved, "Tax.xml processed 1/0/0/0, Item.xml processed 2/0/0/0, Pricing.xml processed 1/0/0/0")
	rows{charged: "1|13.00 2|12.00", taxRate: "6"}.expect(t, s)
	if left := storetest.Names(filepath.Join(s.Options.DataDir, "held")); left != "" {
		t.Errorf("held/ still has %s", left)
	}

	// A store that had the same bundles, with no stop and no hold, has the same data at each stage.
	untroubled := storetest.New(t)
	untroubled.Options.BatchSize = s.Options.BatchSize
	untroubled.Import(storetest.Bundle(t, releasedFirstNight))
	afterFirstNight := untroubled.Data()
	untroubled.Import(storetest.Bundle(t, releasedHalfFinished))
	afterCustomers := untroubled.Data()
	untroubled.Import(storetest.Bundle(t, releasedHeld))
	storetest.Same(t, "with both finished", untroubled.Data(), s.Data())

	s.Undo(releasedHeldID)
	storetest.Same(t, "with the held import undone", afterCustomers, s.Data())
	s.Undo(releasedHalfFinishedID)
	storetest.Same(t, "with both undone", afterFirstNight, s.Data())
}
