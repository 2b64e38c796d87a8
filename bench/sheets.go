package main

import (
	"context"
	"path/filepath"
)

// sheets loads the same items as XML, as CSV and as a workbook. All three are dimp's exports of one
// database, so they have the same fields. Each item has one barcode, and so one row.
func (b *bench) sheets(ctx context.Context) {
	source := b.database(ctx)
	source.run(ctx, "import", b.bundle(nights("Item", b.items)[0].feed))
	must(source.Exec(ctx, "delete from store.barcode where barcode = item_id"))
	names := []string{"items.zip", "items.csv", "items.xlsx"}
	for _, name := range names {
		source.run(ctx, "export", filepath.Join(b.dir, name), "--type", "item")
	}
	source.drop(ctx)

	for range b.runs {
		for _, name := range names {
			b.load(ctx, name, "kill-and-fill")
		}
		b.load(ctx, "items.csv", "delta")
	}
}

// load measures a file's import into an empty database.
func (b *bench) load(ctx context.Context, name, method string) {
	db := b.database(ctx)
	defer db.drop(ctx)
	b.note("Sheets: "+name+", "+method, db.measureDimp(ctx, "import", filepath.Join(b.dir, name), "--fill", method))
}
