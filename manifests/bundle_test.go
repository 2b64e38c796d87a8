package manifests

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type content map[string]string

var roomy = Limits{Entries: 100_000, ExpandedSize: 1 << 30, Ratio: 500}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, name string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", name, err, want)
	}
}

func folder(t *testing.T, files content) string {
	dir := t.TempDir()
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func saved(t *testing.T, name, text string) string {
	return filepath.Join(folder(t, content{name: text}), name)
}

func zipped(t *testing.T, files content) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name}
		if len(files[name]) > 1000 {
			header.Method = zip.Deflate
		}
		to, err := w.CreateHeader(header)
		check(t, err)
		_, err = io.WriteString(to, files[name])
		check(t, err)
	}
	check(t, w.Close())
	return archive.String()
}

// declared returns an archive whose one entry is only a header.
func declared(t *testing.T, header zip.FileHeader) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	header.Name = "Item.xml"
	_, err := w.CreateRaw(&header)
	check(t, errors.Join(err, w.Close()))
	return archive.String()
}

func open(t *testing.T, path string) *Bundle {
	t.Helper()
	b, err := Open(path, roomy)
	check(t, err)
	t.Cleanup(b.Close)
	check(t, b.Verify(t.Context()))
	return b
}

func read(t *testing.T, b *Bundle, name string) string {
	t.Helper()
	from, _, err := b.Open(t.Context(), name)
	check(t, err)
	defer from.Close()
	text, err := io.ReadAll(from)
	check(t, err)
	return string(text)
}

func numbered(count int, format string) content {
	files := content{}
	for i := range count {
		files[fmt.Sprintf(format, i)] = ""
	}
	return files
}

func TestBundlesAsPeopleMakeThem(t *testing.T) {
	const m = "StoreID: 04241\nFile1: Item_é.xml[Tax.xml]\nFile2: Tax.xml[]\n"
	zip64 := numbered(1<<16, "%d.jpg")
	maps.Copy(zip64, content{"META-INF/MANIFEST.MF": m, "Item_é.xml": "item", "Tax.xml": "tax", "a.jpg": "picture"})
	for name, files := range map[string]content{
		"jar":   {"META-INF/": "", "META-INF/MANIFEST.MF": m, "Item_é.xml": "item", "Tax.xml": "tax", "a.jpg": "picture"},
		"ZIP64": zip64,
		"Windows": {`meta-inf\manifest.mf.txt`: m, "ITEM_\x82.XML": "item", "tax.xml": "tax", `images\A.JPG`: "picture",
			"Thumbs.db": "x", "desktop.ini": "x", "~$Tax.xml": "x"},
		"Mac": {"night/META-INF/MANIFEST.MF": m, "night/Item_e\u0301.xml": "item", "night/Tax.xml": "tax", "night/a.jpg": "picture",
			".DS_Store": "x", "night/._Tax.xml": "x", "__MACOSX/night/._Tax.xml": "x"},
		"wrapped twice": {"./a/b/MANIFEST.MF": m, "./a/b/Item_é.xml": "item", "./a/b/Tax.xml": "tax", "./a/b/a.jpg": "picture"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := []string{saved(t, "night.zip", zipped(t, files))}
			if name == "Mac" || name == "wrapped twice" {
				paths = append(paths, folder(t, files))
			}
			for _, path := range paths {
				b := open(t, path)
				got := []string{b.StoreID, read(t, b, "a.jpg")}
				for _, f := range b.Files {
					got = append(got, read(t, b, f.Name))
					for _, before := range f.After {
						got = append(got, "after "+read(t, b, before))
					}
				}
				if diff := cmp.Diff([]string{"04241", "picture", "item", "after tax", "tax"}, append(got, b.Warnings...)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestWhatABundleLists(t *testing.T) {
	for _, c := range []struct {
		name  string
		files content
		want  string
	}{
		{
			"a.zip", content{"Item_10.xml": "", "Item_2.xml": "", "notes.txt": ""},
			"/ [{Item_2.xml 0 []} {Item_10.xml 0 []}] [the bundle has no manifest",
		},
		{
			"a.zip", content{"MANIFEST.MF": "File1: b.xml", "a.xml": "", "b.xml": ""},
			"/ [{b.xml 0 []} {a.xml 0 []}] [the manifest does not list a.xml",
		},
		{
			"a.zip", content{"MANIFEST.MF": "File1: a.xml[c.xml]", "a.xml": ""},
			"/ [{a.xml 0 []}] [a.xml depends on c.xml, which is not in the bundle]",
		},
		{"a.zip", content{"MANIFEST.MF": "File1: a.xml\nFile2: A.XML\nFile3: a.jpg", "a.xml": "", "a.jpg": ""}, "/ [{a.xml 0 []}] []"},
		{"MOM-12-7.jar", content{"MANIFEST.MF": "StoreID: 00012\nBatchID: 1\nFile1: a.xml", "a.xml": ""}, "12/7 [{a.xml 0 []}] []"},
		{
			"MOM-12-7.jar", content{"MANIFEST.MF": "StoreID: 13\nFile1: a.xml", "a.xml": ""},
			"12/7 [{a.xml 0 []}] [the bundle's name says store 12 and its manifest says 13",
		},
		{"Item.XML", nil, "/ [{Item.XML 22 []}] []"},
	} {
		b := open(t, saved(t, c.name, zipped(t, c.files)))
		if got := fmt.Sprintf("%s/%s %v %v", b.StoreID, b.BatchID, b.Files, b.Warnings); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s\nwant %s", got, c.want)
		}
	}
}

func TestBundlesRefused(t *testing.T) {
	good := zipped(t, content{"Item.xml": "<sound/>"})
	for name, c := range map[string]struct{ archive, want string }{
		"cut short": {good[:len(good)-10], "not a whole zip or jar archive"},
		"empty":     {"", "not a whole zip or jar archive"},
		"Deflate64": {
			declared(t, zip.FileHeader{Method: 9}),
			"Item.xml in the bundle is compressed with Deflate64, as Windows Explorer does with large files; pack the bundle again",
		},
		"LZMA": {
			declared(t, zip.FileHeader{Method: 14}), "method 14, which dimp cannot read; pack the bundle again with Deflate",
		},
		"encrypted": {
			declared(t, zip.FileHeader{Method: 99, Flags: 1}),
			"Item.xml in the bundle is encrypted; pack the bundle again with no password",
		},
		"bad checksum": {strings.Replace(good, "sound", "wound", 1), "Item.xml in the bundle is damaged"},
		"bad picture": {
			strings.Replace(zipped(t, content{"Item.xml": "", "a.jpg": "sound"}), "sound", "wound", 1), "a.jpg in the bundle is damaged",
		},
		"no XML": {zipped(t, content{"inner.zip": good}), "holds no XML file"},
		"a missing file": {
			zipped(t, content{"MANIFEST.MF": "\nFile1: Tax.xml", "Item.xml": ""}),
			`line 2 of the manifest lists "Tax.xml", which is not in the bundle`,
		},
		"two manifests":  {zipped(t, content{"a/MANIFEST.MF": "", "b/MANIFEST.MF": "", "Item.xml": ""}), "more than one manifest"},
		"one name twice": {zipped(t, content{"./Item.xml": "", "Item.xml": ""}), "two entries named Item.xml"},
		"XML files":      {zipped(t, numbered(MaxFiles+1, "%d.xml")), "limit of 1000 XML files"},
		"ZIP64 size":     {declared(t, zip.FileHeader{UncompressedSize64: 1 << 63}), "raise max_expanded_size"},
		"ratio": {
			declared(t, zip.FileHeader{UncompressedSize64: 1 << 29}), "the limit is 500; check it, or raise max_expansion_ratio",
		},
	} {
		b, err := Open(saved(t, "a.zip", c.archive), roomy)
		if err == nil {
			err = b.Verify(t.Context())
			b.Close()
		}
		refused(t, name, err, c.want)
	}
	_, err := Open(filepath.Join(t.TempDir(), "a.zip"), roomy)
	refused(t, "no file", err, "there is no file or folder")
	_, err = readManifest(entry{size: largestManifest + 1})
	refused(t, "a huge manifest", err, "the manifest is larger than the limit")
}

func TestLimitsAreExact(t *testing.T) {
	files := content{"a.xml": "12345", "b.xml": "12345"}
	for _, path := range []string{folder(t, files), saved(t, "a.zip", zipped(t, files))} {
		b, err := Open(path, Limits{Entries: 2, ExpandedSize: 10, Ratio: 1})
		check(t, err)
		b.Close()
		_, err = Open(path, Limits{Entries: 1, ExpandedSize: 10, Ratio: 1})
		refused(t, path, err, "limit of 1 entries; split it, or raise max_entries")
		_, err = Open(path, Limits{Entries: 2, ExpandedSize: 9, Ratio: 1})
		refused(t, path, err, "limit of 9 bytes; split it, or raise max_expanded_size")
	}
	_, err := Open(saved(t, "a.zip", zipped(t, numbered(30_000, "%d.xml"))), Limits{Entries: 2})
	refused(t, "a directory too large to read", err, "raise max_entries")
}

func TestNamesNeverBecomePaths(t *testing.T) {
	dir := folder(t, content{"secret.xml": "outside", "in/Item.xml": "", "in/a.zip": zipped(t, content{
		"../secret.xml": "inside", "/root.xml": "", `..\..\up.xml`: "", "nul\x00.xml": "",
	})})
	archive := open(t, filepath.Join(dir, "in", "a.zip"))
	if got := fmt.Sprint(archive.Files); got != "[{nul?.xml 0 []} {root.xml 0 []} {secret.xml 6 []} {up.xml 0 []}]" {
		t.Errorf("the files are %s", got)
	}
	for _, name := range []string{"../secret.xml", filepath.Join(dir, "secret.xml")} {
		if got := read(t, archive, name); got != "inside" {
			t.Errorf("%s of the archive is %q", name, got)
		}
		if _, _, err := open(t, filepath.Join(dir, "in")).Open(t.Context(), name); !errors.Is(err, ErrNoEntry) {
			t.Errorf("%s of the folder gives %v", name, err)
		}
	}
}

func TestIdentity(t *testing.T) {
	archive := zipped(t, content{"Item.xml": "item"})
	if got, want := open(t, saved(t, "a.zip", archive)).SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte(archive))); got != want {
		t.Errorf("an archive's digest is %s, want %s", got, want)
	}
	digest := func(files content) string { return open(t, folder(t, files)).SHA256 }
	base := digest(content{"a.xml": "1", "b.xml": "2"})
	if digest(content{"a.xml": "1", "b.xml": "2", ".DS_Store": "x"}) != base {
		t.Error("litter changes a folder's digest")
	}
	for _, other := range []content{{"a.xml": "12", "b.xml": ""}, {"a.xml": "1", "c.xml": "2"}, {"a.xml": "1", "b.xml": "3"}} {
		if digest(other) == base {
			t.Errorf("%v has the digest of another folder", other)
		}
	}
}

func TestVerifyEndsWithItsContext(t *testing.T) {
	b := open(t, saved(t, "a.zip", zipped(t, content{"Item.xml": "item"})))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := b.Verify(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWriterRoundTrip(t *testing.T) {
	long := "Item " + strings.Repeat("é", 80) + ".xml"
	files := []File{{Name: "Tax.xml", Size: 3}, {Name: long, Size: 4, After: []string{"Tax.xml"}}}
	source := open(t, folder(t, content{"MANIFEST.MF": "StoreID: 9", "Tax.xml": "tax", long: "item", "images/a.jpg": "picture"}))
	var first, second bytes.Buffer
	for _, to := range []io.Writer{&first, &second} {
		w, err := NewWriter(to, "04241", "7", files)
		check(t, err)
		check(t, errors.Join(w.Copy(t.Context(), source), w.Close()))
	}
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the same content gives other bytes")
	}
	b := open(t, saved(t, "a.zip", first.String()))
	want := []any{"04241", "7", files, 0, "picture"}
	got := []any{b.StoreID, b.BatchID, b.Files, len(b.Warnings), read(t, b, "images/a.jpg")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for line := range strings.Lines(read(t, b, "META-INF/MANIFEST.MF")) {
		if text, ok := strings.CutSuffix(line, "\r\n"); !ok || len(text) > 72 {
			t.Errorf("%q is not a line of a JAR manifest", line)
		}
	}
}

func TestWriterRefusesWhatCannotBeReadBack(t *testing.T) {
	for _, name := range []string{"Item[1].xml", "a,b.xml", " Item.xml"} {
		_, err := NewWriter(io.Discard, "1", "1", []File{{Name: name}})
		refused(t, name, err, "rename it")
	}
	_, err := NewWriter(io.Discard, "1", "7 b", nil)
	refused(t, "batch", err, "must give one batch number")
}
