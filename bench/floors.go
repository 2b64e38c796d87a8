package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zip"
)

// floors times the parts that no importer can do without.
func (b *bench) floors(ctx context.Context, f feed) {
	path, xml, schemas := b.bundle(f), filepath.Join(b.dir, "Item.xml"), filepath.Join(b.dir, "xsd")
	unzip := func(to io.Writer) error {
		archive := must(zip.OpenReader(path))
		defer archive.Close()
		_, err := io.Copy(to, must(archive.Open("Item.xml")))
		return err
	}
	b.note("unzip", b.time(func() error { return unzip(io.Discard) }))

	file := must(os.Create(xml))
	defer os.Remove(xml)
	check(unzip(file), file.Close(), exec.CommandContext(ctx, b.dimp, "xsd", schemas).Run())
	b.note("xmllint --stream --schema", b.time(exec.CommandContext(ctx, "xmllint", "--noout", "--stream", "--schema", filepath.Join(schemas, "ItemImport.xsd"), xml).Run))

	rows := make([]bytes.Buffer, len(plainTables))
	check(eachItem(path, func(table int, values ...any) {
		fmt.Fprintf(&rows[table], strings.Repeat("%s\t", len(values)-1)+"%s\n", values...)
	}, func() error { return nil }))
	db := b.database(ctx)
	defer db.drop(ctx)
	b.note("COPY of the rows into tables with primary keys", b.time(func() error {
		for i, t := range plainTables {
			must(db.Exec(ctx, t.create(t.name, ", primary key ("+t.key+")")))
			must(db.PgConn().CopyFrom(ctx, bytes.NewReader(rows[i].Bytes()), "copy "+t.name+" from stdin"))
		}
		return nil
	}))
}
