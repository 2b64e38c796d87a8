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

// floors times the work that no importer can do without: unzipping, validating and copying rows in.
func (b *bench) floors(ctx context.Context, f feed) {
	path := b.bundle(f)
	b.note("unzip", b.time(func() error { return unzipItems(io.Discard, path) }))
	b.timeValidation(ctx, path)
	b.timeCopy(ctx, path)
}

func unzipItems(to io.Writer, path string) error {
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	_, err := io.Copy(to, must(archive.Open("Item.xml")))
	return err
}

func (b *bench) timeValidation(ctx context.Context, path string) {
	xml := filepath.Join(b.dir, "Item.xml")
	file := must(os.Create(xml))
	defer os.Remove(xml)
	check(unzipItems(file, path))
	check(file.Close())

	schemas := filepath.Join(b.dir, "xsd")
	check(exec.CommandContext(ctx, b.dimp, "xsd", schemas).Run())
	schema := filepath.Join(schemas, "ItemImport.xsd")
	xmllint := exec.CommandContext(ctx, "xmllint", "--noout", "--stream", "--schema", schema, xml)
	b.note("xmllint --stream --schema", b.time(xmllint.Run))
}

func (b *bench) timeCopy(ctx context.Context, path string) {
	lines := make([]bytes.Buffer, len(plainTables)) // in COPY's text format
	check(eachItem(path, func(rows []plainRow) error {
		for _, row := range rows {
			format := strings.Repeat("%s\t", len(row.values)-1) + "%s\n"
			fmt.Fprintf(&lines[row.table], format, row.values...)
		}
		return nil
	}))
	db := b.database(ctx)
	defer db.drop(ctx)
	b.note("COPY of the rows into tables with primary keys", b.time(func() error {
		for i, t := range plainTables {
			must(db.Exec(ctx, t.create(t.name)))
			must(db.PgConn().CopyFrom(ctx, bytes.NewReader(lines[i].Bytes()), "copy "+t.name+" from stdin"))
		}
		return nil
	}))
}
