package manifests

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"MOM-04241-7.jar":                "04241 7",
		"MOM-4241-20260630-12.zip":       "4241 12",
		"MOM-corp-2026630_0130-1.jar":    "corp 1",
		"MOM--04241--7.JAR":              "04241 7",
		"MOM-TX12-7":                     "TX12 7",
		"items-full-v2.zip":              "",
		"items-full-2.zip":               "",
		"MOM-04241-7 (1).jar":            "",
		"MOM-123456-7.jar":               "",
		"MOM-04241.jar":                  "",
		"MOM-04241-a-b-7.jar":            "",
		"items-2026-06-30.zip":           "",
		"items-2026-6-30.zip":            "",
		"items-2026-06.zip":              "",
		"MOM-2026-6.jar":                 "2026 6",
		"items-30-06-2026.zip":           "",
		"2026-06-30.zip":                 "",
		"MOM-04241-2026-06-30-night.jar": "",
	} {
		got := ""
		if store, batch, ok := parseName(name); ok {
			got = store + " " + batch
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

const cleanManifest = `Manifest-Version: 1.0
BatchID: 7
Created-By: 1.8.0
StoreID: 04241
File1: Tax.xml[]
File2: Store.xml[Tax.xml]
File10: Item_Café.xml[Tax.xml,Store.xml]
`

func TestManifestsAsWrittenAndTyped(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanManifest) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(with("\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"clean":                 cleanManifest,
		"CRLF":                  with("\n", "\r\n"),
		"CR":                    with("\n", "\r"),
		"no last line end":      strings.TrimSpace(cleanManifest),
		"folded":                with("Store.xml]", "Store.\r\n xml]", "04241", "04\n 2\n 41"),
		"folded in a character": with("é", "\xc3\r\n \xa9"),
		"any order": "File10: Item_Café.xml[Tax.xml,Store.xml]\nStoreID: 04241\n" +
			"File2: Store.xml[Tax.xml]\nFile1: Tax.xml[]\nBatchID: 7\n",
		"signed":                 cleanManifest + "\nName: Tax.xml\nSHA-256-Digest: c2lnbmVk\n",
		"BOM":                    "\ufeff" + cleanManifest,
		"UTF-16LE":               utf16(unicode.LittleEndian),
		"UTF-16BE":               utf16(unicode.BigEndian),
		"comments":               with("File1:", "# files\n#File3: Old.xml[]\nFile1:", "File2:", "  # after tax\nFile2:"),
		"blank lines":            with("\n", "\n\n \t\n"),
		"letter case":            with("StoreID", "storeid", "BatchID", "BATCH_ID", "File", "file "),
		"no brackets":            with("[]", ""),
		"no numbers":             with("File10", "File", "File1", "File", "File2", "File"),
		"spaces and quotes":      with(": ", " :\t", "[Tax.xml,", ` [ "Tax.xml" ; `, "\n", " \n"),
		"equals signs":           with("ID: ", "ID=", "File1: ", "File1 = "),
		"some lines indented":    with("File", "  File"),
		"all indented":           "    " + with("\n", "\n    "),
		"indented, and a folded": "\t" + with("\n", "\n\t", "Store.xml]", "Store.\n\t xml]"),
	} {
		b, err := Open(folder(t, content{"META-INF/MANIFEST.MF": text, "Tax.xml": "t", "Store.xml": "s", "Item_Café.xml": "i"}), roomy)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		const want = "04241 7 [{Tax.xml 1 []} {Store.xml 1 [Tax.xml]} {Item_Café.xml 1 [Tax.xml Store.xml]}] []"
		if got := fmt.Sprintf("%s %s %v %v", b.StoreID, b.BatchID, b.Files, b.Warnings); got != want {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestManifestsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"StoreID: 1\r\nTax.xml":       `line 2 of the manifest, "Tax.xml", is not of the form "Name: value"`,
		"StoreID: 1\nStoreID: 2":      `contradicts an earlier line that says "1"`,
		"StoreID: 04241, 04242":       "must give one store ID",
		"BatchID: 7 # tonight's":      "must give one batch number",
		"BatchID: 7\n  Created-By: x": "must give one batch number",
		"File1: Item.xml[Tax.xml":     `must look like "File1: a.xml[b.xml,c.xml]"`,
		"File1:":                      "must look like",
	} {
		_, err := parseManifest(text)
		refused(t, text, err, want)
	}
}
