package manifests

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// meaning is what a manifest says, without the places where it says it.
type meaning struct {
	StoreID, BatchID string
	Files            []File
}

func meaningOf(m manifest) meaning {
	said := meaning{StoreID: m.storeID, BatchID: m.batchID}
	for _, line := range m.files {
		said.Files = append(said.Files, File{Name: line.name, After: line.after})
	}
	return said
}

// expectRoundTrip formats a manifest, and checks that the text keeps to the JAR
// specification's line length and parses to the same meaning.
func expectRoundTrip(t *testing.T, m manifest) {
	t.Helper()
	text := m.format()
	for line := range bytes.SplitSeq(text, []byte("\r\n")) {
		if len(line) > 72 {
			t.Errorf("the line %q has %d bytes", line, len(line))
		}
	}
	again, err := parseManifest(string(text))
	if err != nil {
		t.Fatalf("%q does not parse: %v", text, err)
	}
	if diff := cmp.Diff(meaningOf(m), meaningOf(again)); diff != "" {
		t.Errorf("%q parses to something else (-written +read):\n%s", text, diff)
	}
}

// upToFold fills the line "File1: " up to the byte at which it is folded.
var upToFold = strings.Repeat("a", 72-len("File1: "))

// A manifest that parses holds only text that PostgreSQL can store, and can be
// formatted and parsed again to the same.
func FuzzManifest(f *testing.F) {
	for _, seed := range []string{
		cleanManifest,
		"",
		"store id = \"04241\"\rbatch: 7\r# a comment\rfile: a.xml [ b.xml ; c.xml ]",
		"  File2: b.xml[a.xml]\n  File1: a\n   .xml\n",
		"File1: Caf\xc3\r\n \xa9.xml[\x00,\xff]\r\n",
		"StoreID: 1\nStoreID: 2\n",
		"File1: a.xml[b.xml\n",
		"File1: " + upToFold + "store=1.xml\n",
		"File1: a.xml\f\"[]\n",
		"StoreID: \"1\u2003\"\nBatchID: \"7\v\"\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseManifest(text)
		if err != nil {
			expectStorable(t, err.Error())
			return
		}
		expectStorable(t, m.storeID, m.batchID)
		for _, line := range m.files {
			expectStorable(t, line.name)
			expectStorable(t, line.after...)
			if line.name == "" || slices.Contains(line.after, "") {
				t.Errorf("%+v has an empty name", line)
			}
		}
		expectRoundTrip(t, m)
	})
}

func expectStorable(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Errorf("PostgreSQL cannot store %q", text)
		}
	}
}

// Whatever name Listable returns, a manifest can list it as a file and as a dependency.
func FuzzListable(f *testing.F) {
	for _, seed := range []string{"Item.xml", ` "a[1],b;c.xml" `, "a\r\nb\xff.xml", upToFold + "# 2.xml", upToFold + "é.xml"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		listable := Listable(name)
		if again := Listable(listable); again != listable {
			t.Errorf("%q became %q, and then %q", name, listable, again)
		}
		if listable == "" || strings.Contains(listable, "\x00") {
			return // no file has such a name
		}
		expectRoundTrip(t, manifest{files: []fileLine{{name: listable}, {name: "b.xml", after: []string{listable, listable}}}})
	})
}

// The store and batch in a bundle's name are pieces of that name, do not depend
// on its extension, and can be stated again in another name or in a manifest.
func FuzzBundleName(f *testing.F) {
	for _, seed := range []string{
		"MOM-04241-7.jar", "MOM-corp-2026630_0130-1.jar", "MOM--04241--7.JAR", "MOM-TX12-7", "MOM-2026-x-06.zip",
		"items-2026-06-30.zip", "MOM-123456-7.jar", "a.b-1-2", "---", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		store, batch, ok := parseName(name)
		if !ok {
			return
		}
		stem := strings.TrimSuffix(name, path.Ext(name))
		pieces := strings.Split(stem, "-")
		if store == "" || batch == "" || !slices.Contains(pieces, store) || !slices.Contains(pieces, batch) {
			t.Errorf("%q gives store %q and batch %q, which are not pieces of it", name, store, batch)
		}
		// The piece "x" keeps the store and the batch from reading as a date.
		for _, other := range []string{stem + ".zip", "MOM-" + store + "-x-" + batch + ".jar"} {
			otherStore, otherBatch, ok := parseName(other)
			if !ok || otherStore != store || otherBatch != batch {
				t.Errorf("%q gives %q and %q, but %q gives %q and %q", name, store, batch, other, otherStore, otherBatch)
			}
		}
		expectRoundTrip(t, manifest{storeID: store, batchID: batch})
	})
}
