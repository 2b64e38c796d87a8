package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/snapshot"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
)

// Export writes the database at a PostgreSQL URL as a Kill And Fill bundle, in a
// zip archive. It reads one snapshot, and holds up no import. It writes the
// named import types, in any letter case, or with none all of them. The bundle
// is for options.StoreID, else for every store.
func Export(ctx context.Context, url string, to io.Writer, types []string, options Options) error {
	return export(ctx, url, to, types, "", options)
}

// ExportAsStore is Export for a new store that is to open as a copy of this one. The
// bundle is for newID, and has this store's rows under that ID. This store is
// options.StoreID, else the one that all imported bundles were for.
func ExportAsStore(ctx context.Context, url string, to io.Writer, types []string, newID string, options Options) error {
	newID = dto.StoreID(newID)
	if newID == "" || newID == dto.AllStores {
		return errors.New("a copy needs the ID of one store, such as 04242")
	}
	if err := (Options{StoreID: newID}).Check(); err != nil {
		return err
	}
	return export(ctx, url, to, types, newID, options)
}

// export writes a copy for the store newID, unless that is empty.
func export(ctx context.Context, url string, to io.Writer, types []string, newID string, options Options) error {
	if err := options.Check(); err != nil {
		return err
	}
	if err := CheckTypes(types); err != nil {
		return err
	}
	options = options.withDefaults()
	conn, err := Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	var feeds []*translators.Feed
	for _, feed := range translators.Feeds() {
		if len(types) == 0 || hasType(types, string(feed.Type)) {
			feeds = append(feeds, feed)
		}
	}
	return snapshot.Read(ctx, conn, options.Limits.RecordSize, func(from *snapshot.Export) error {
		if newID != "" {
			if err := from.AsStore(ctx, options.StoreID, newID); err != nil {
				return err
			}
			options.StoreID = newID
		}
		return writeExport(ctx, from, to, feeds, options)
	})
}

// CheckTypes reports a name that is not that of an import type, in any letter case.
func CheckTypes(names []string) error {
	for _, name := range names {
		if !hasType(Types(), name) {
			return fmt.Errorf("%q is not an import type; those are %s", name, strings.Join(Types(), ", "))
		}
	}
	return nil
}

func hasType(among []string, name string) bool {
	return slices.ContainsFunc(among, func(other string) bool { return strings.EqualFold(other, name) })
}

// exportFile is one XML file of an export.
type exportFile struct {
	snapshot.ExportFile
	feed *translators.Feed
	name string
}

// listExport returns the files to write. A type may need several: Item.xml, Item_2.xml and so on.
func listExport(ctx context.Context, from *snapshot.Export, feeds []*translators.Feed) ([]exportFile, error) {
	var files []exportFile
	for _, feed := range feeds {
		parts, err := from.Files(ctx, feed.Type)
		if err != nil {
			return nil, err
		}
		for i, part := range parts {
			name := string(feed.Type) + ".xml"
			if i > 0 {
				name = fmt.Sprintf("%s_%d.xml", feed.Type, i+1)
			}
			files = append(files, exportFile{ExportFile: part, feed: feed, name: name})
		}
	}
	return files, nil
}

// exportManifest puts each file after the earlier ones of its type, and after those of
// the types that it depends on.
func exportManifest(files []exportFile) []manifests.File {
	lines := make([]manifests.File, len(files))
	for i, f := range files {
		lines[i].Name = f.name
		for _, earlier := range files[:i] {
			if earlier.feed == f.feed || slices.Contains(f.feed.After, earlier.feed.Type) {
				lines[i].After = append(lines[i].After, earlier.name)
			}
		}
	}
	return lines
}

// writeExport writes the manifest, then the XML files, then the pictures.
func writeExport(ctx context.Context, from *snapshot.Export, to io.Writer, feeds []*translators.Feed, options Options) error {
	files, err := listExport(ctx, from, feeds)
	if err != nil {
		return err
	}
	if len(files) == 0 { // every type but Employee has a file even with no records
		return errors.New("there are no employees to export, and an Employee file cannot be empty")
	}
	storeID := cmp.Or(options.StoreID, dto.AllStores)
	archive, err := manifests.NewWriter(to, storeID, "1", exportManifest(files))
	if err != nil {
		return err
	}
	entries := imageEntries{}
	setting := translators.Setting{StoreID: storeID, TimeZone: options.TimeZone, Portable: true, ImageEntry: entries.nameFor}
	for _, f := range files {
		if err := f.writeXML(ctx, archive, setting); err != nil {
			return err
		}
	}
	if err := exportImages(ctx, from, archive, feeds, entries); err != nil {
		return err
	}
	return archive.Close()
}

func (f exportFile) writeXML(ctx context.Context, archive *manifests.Writer, setting translators.Setting) error {
	content, err := archive.Create(f.name)
	if err != nil {
		return err
	}
	w := f.feed.NewWriter(content, f.Header, setting)
	if err := f.Records(ctx, w.Write); err != nil {
		return err
	}
	return w.Close()
}

// exportImages writes each picture once, however many records name it.
func exportImages(
	ctx context.Context, from *snapshot.Export, archive *manifests.Writer, feeds []*translators.Feed, entries imageEntries,
) error {
	written := map[string]bool{}
	write := func(image dto.Image, content []byte) error {
		name := entries.nameFor(image)
		if written[name] {
			return nil
		}
		written[name] = true
		entry, err := archive.Create(name)
		if err != nil {
			return err
		}
		_, err = entry.Write(content)
		return err
	}
	for _, feed := range feeds {
		if err := from.Images(ctx, feed.Type, write); err != nil {
			return err
		}
	}
	return nil
}

// imageEntries records which picture has taken each name in the archive. Names are in lower case,
// since some file systems ignore case.
type imageEntries map[string]dto.Image

// plainImageName matches names that are safe to unpack, and cannot be mistaken for a feed or a
// manifest.
var plainImageName = regexp.MustCompile(`(?i)^([\pL\pN][\pL\pN_-]{0,60}/){0,4}[\pL\pN][\pL\pN_ .-]{0,100}\.(jpe?g|png|gif)$`)

// nameFor returns a picture's name in the archive. That is its own name, if it is plain and no
// other picture has taken it. Otherwise it is made of the digest, in a form that is never plain.
func (e imageEntries) nameFor(image dto.Image) string {
	name := image.FileName.Value
	key := strings.ToLower(name)
	holder, taken := e[key]
	if plainImageName.MatchString(name) && (!taken || holder == image) {
		e[key] = image
		return name
	}
	return fmt.Sprintf("_images/%x", image.SHA256.Value)
}
