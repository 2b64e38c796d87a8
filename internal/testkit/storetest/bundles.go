package storetest

import (
	"archive/zip"
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dimp/dimp/dimp"
)

// Files is the content of a bundle, by entry name.
type Files map[string]string

//go:embed everyfield
var everyField embed.FS

// EveryField returns a Kill And Fill bundle with every element and attribute
// of all nine types.
func EveryField() Files {
	entries, err := fs.ReadDir(everyField, "everyfield")
	must(err)
	files := Files{"front.jpg": "\xff\xd8 one picture", "back.jpg": "\xff\xd8 another picture"}
	for _, entry := range entries {
		content, err := everyField.ReadFile("everyfield/" + entry.Name())
		must(err)
		files[entry.Name()] = string(content)
	}
	return files
}

// XML returns a file in which the records start on line 2.
func XML(root, method, records string) string {
	return fmt.Sprintf("<%s FillType=%q>\n%s\n</%[1]s>\n", root, method, records)
}

// bundles counts those written, to give each a batch number of its own.
var bundles atomic.Int32

// Feed writes a bundle of one file for store 04241, under a name of its own.
func Feed(t T, root, method, records string) string {
	return Bundle(t, Files{root + ".xml": XML(root, method, records)})
}

// Bundle writes a bundle for store 04241, under a name of its own. Unless it
// has a manifest it gets one that lists its XML files by name.
func Bundle(t T, files Files) string {
	const manifest = "META-INF/MANIFEST.MF"
	files = maps.Clone(files)
	if files[manifest] == "" {
		for i, name := range slices.Sorted(maps.Keys(files)) {
			if strings.HasSuffix(name, ".xml") {
				files[manifest] += fmt.Sprintf("File%d: %s[]\n", i+1, name)
			}
		}
	}
	return Write(t, fmt.Sprintf("MOM-04241-%d.jar", bundles.Add(1)), Zip(files))
}

// Zip returns an archive of files.
func Zip(files Files) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, err := w.Create(name)
		must(err)
		_, err = entry.Write([]byte(files[name]))
		must(err)
	}
	must(w.Close())
	return archive.Bytes()
}

// Write writes a file in a folder of its own, and returns its path.
func Write(t T, name string, content []byte) string {
	dir, err := os.MkdirTemp("", "dimp-bundle-")
	must(err)
	t.Cleanup(func() { must(os.RemoveAll(dir)) })
	path := filepath.Join(dir, name)
	must(os.WriteFile(path, content, 0o600))
	return path
}

// Messages returns a result's errors and warnings, one to a line.
func Messages(result *dimp.Result) string {
	var text strings.Builder
	add := func(kind, file string, messages []dimp.Message) {
		for _, m := range messages {
			fmt.Fprintf(&text, "%s %s:%d [%s] %s\n", kind, file, m.Line, m.Key, m.Message)
		}
	}
	add("error", "", result.Errors)
	add("warning", "", result.Warnings)
	for _, f := range result.Files {
		add("error", f.Name, f.Errors)
		add("warning", f.Name, f.Warnings)
	}
	return text.String()
}

// Says fails the test unless a result has a status, and its messages have each
// of some texts.
func Says(t T, result *dimp.Result, status dimp.Status, texts ...string) {
	t.Helper()
	messages := Messages(result)
	if result.Status != status {
		t.Errorf("the import is %s, want %s:\n%s", result.Status, status, messages)
	}
	for _, text := range texts {
		if !strings.Contains(messages, text) {
			t.Errorf("no message has %q:\n%s", text, messages)
		}
	}
}

// WriteFolder writes a bundle as a folder.
func WriteFolder(path string, files Files) {
	for name, content := range files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(path, name)), 0o700))
		must(os.WriteFile(filepath.Join(path, name), []byte(content), 0o600))
	}
}

// Unzip returns the content of an archive.
func Unzip(t T, path string) Files {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer archive.Close()
	files := Files{}
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		must(err)
		files[entry.Name] = string(content)
	}
	return files
}

// Items returns the records of the items from one number to another, at one price.
func Items(from, to int, price string) string {
	const item = `<Item ChangeType="UPS" ID="%d"><ShortName>Item %[1]d</ShortName>` +
		`<RetailStoreItem><RegularPrice>%s</RegularPrice><POSIdentity POSItemID="B%[1]d"/></RetailStoreItem></Item>`
	var records strings.Builder
	for id := from; id <= to; id++ {
		fmt.Fprintf(&records, item+"\n", id, price)
	}
	return records.String()
}

// Names returns the names in a folder, with a space between them.
func Names(dir string) string {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}
