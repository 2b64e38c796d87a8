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
	options.StoreID = ""
	b, err := openBundle(ctx, folder, options, NewResult(folder))
	if err != nil {
		return err
	}
	defer b.Close()

	var files []manifests.File
	for i, t := range b.tasks {
		for _, s := range t.sources {
			file := manifests.File{Name: s.Name}
			for _, earlier := range b.tasks[:i+1] {
				for _, other := range earlier.sources {
					if slices.Contains(t.after, earlier) || earlier == t && slices.Contains(s.After, other.Name) {
						file.After = append(file.After, other.Name)
					}
				}
			}
			files = append(files, file)
		}
	}
	w, err := manifests.NewWriter(to, cmp.Or(store, b.setting.StoreID), cmp.Or(batchID, b.BatchID, "1"), files)
	if err != nil {
		return err
	}
	if err := w.Copy(ctx, b.Bundle); err != nil {
		return err
	}
	return w.Close()
}
