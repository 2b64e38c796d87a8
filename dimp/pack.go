package dimp

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/dimp/dimp/manifests"
)

// Pack writes the bundle in a folder as a zip archive. Its manifest lists the
// files in the order to import them, each with those that it depends on. The
// store is options.StoreID and the batch is batchID, or else what the folder's
// own name or manifest says.
func Pack(ctx context.Context, folder string, to io.Writer, batchID string, options Options) error {
	if err := options.Check(); err != nil {
		return err
	}
	options = options.withDefaults()
	store := options.StoreID
	options.StoreID = "" // or a folder that names another store would be refused
	b, err := openBundle(ctx, folder, options, NewResult(folder))
	if err != nil {
		return err
	}
	defer b.Close()

	store = cmp.Or(store, b.setting.StoreID)
	batchID = cmp.Or(batchID, b.BatchID, "1")
	w, err := manifests.NewWriter(to, store, batchID, packManifest(b.tasks))
	if err != nil {
		return err
	}
	if err := w.Copy(ctx, b.Bundle); err != nil {
		return err
	}
	return w.Close()
}

// packManifest lists the files of tasks that are in order. Each file comes after those of the
// tasks that its own depends on, and after those of its own task that it already names.
func packManifest(tasks []*task) []manifests.File {
	var files []manifests.File
	for i, t := range tasks {
		var dependencies []string
		for _, earlier := range tasks[:i] {
			if !slices.Contains(t.after, earlier) {
				continue
			}
			for _, s := range earlier.sources {
				dependencies = append(dependencies, s.Name)
			}
		}
		for _, s := range t.sources {
			file := manifests.File{Name: s.Name, After: slices.Clone(dependencies)}
			for _, sibling := range t.sources {
				if slices.Contains(s.After, sibling.Name) {
					file.After = append(file.After, sibling.Name)
				}
			}
			files = append(files, file)
		}
	}
	return files
}
