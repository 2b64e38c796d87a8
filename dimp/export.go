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
	if err := cmp.Or(options.Check(), CheckTypes(types)); err != nil {
		return err
	}
	options = options.withDefaults()
	conn, err := Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	feeds := slices.DeleteFunc(translators.Feeds(), func(f *translators.Feed) bool { return len(types) > 0 && !hasType(types, string(f.Type)) })
	return snapshot.Read(ctx, conn, options.Limits.RecordSize, func(from *snapshot.Export) error { return export(ctx, from, to, feeds, options) })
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

type exportFile struct {
	snapshot.ExportFile
	feed *translators.Feed
}

// listExport returns the files to write, and their lines in the manifest.
func listExport(ctx context.Context, from *snapshot.Export, feeds []*translators.Feed) (files []exportFile, lines []manifests.File, _ error) {
	for _, feed := range feeds {
		own, err := from.Files(ctx, feed.Type)
		if err != nil {
			return nil, nil, err
		}
		for n, f := range own {
			line := manifests.File{Name: string(feed.Type) + ".xml"}
			if n > 0 {
				line.Name = fmt.Sprintf("%s_%d.xml", feed.Type, n+1)
			}
			for i, earlier := range files {
				if earlier.feed == feed || slices.Contains(feed.After, earlier.feed.Type) {
					line.After = append(line.After, lines[i].Name)
				}
			}
			files, lines = append(files, exportFile{f, feed}), append(lines, line)
		}
	}
	return files, lines, nil
}

func export(ctx context.Context, from *snapshot.Export, to io.Writer, feeds []*translators.Feed, options Options) error {
	files, lines, err := listExport(ctx, from, feeds)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("there are no employees to export, and an Employee file cannot be empty")
	}
	bundle, err := manifests.NewWriter(to, cmp.Or(options.StoreID, dto.AllStores), "1", lines)
	if err != nil {
		return err
	}
	entries := imageEntries{}
	setting := translators.Setting{TimeZone: options.TimeZone, Portable: true, ImageEntry: entries.of}
	for i, f := range files {
		content, err := bundle.Create(lines[i].Name)
		if err != nil {
			return err
		}
		w := f.feed.NewWriter(content, f.Header, setting)
		if err := cmp.Or(f.Records(ctx, w.Write), w.Close()); err != nil {
			return err
		}
	}
	written := map[string]bool{}
	for _, feed := range feeds {
		if err := from.Images(ctx, feed.Type, func(image dto.Image, content []byte) error {
			name := entries.of(image)
			if written[name] {
				return nil
			}
			written[name] = true
			entry, err := bundle.Create(name)
			if err == nil {
				_, err = entry.Write(content)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return bundle.Close()
}

// imageEntries holds the picture that has each entry, by its name in lower case.
type imageEntries map[string]dto.Image

// plainImageName is safe to unpack, and is taken for nothing but a picture.
var plainImageName = regexp.MustCompile(`(?i)^([\pL\pN][\pL\pN_-]{0,60}/){0,4}[\pL\pN][\pL\pN_ .-]{0,100}\.(jpe?g|png|gif)$`)

// of gives a picture its own name if that is plain and free, and else one that
// is not plain, made of its digest.
func (e imageEntries) of(image dto.Image) string {
	name := image.FileName.Value
	key := strings.ToLower(name)
	if holder, taken := e[key]; plainImageName.MatchString(name) && (!taken || holder == image) {
		e[key] = image
		return name
	}
	return fmt.Sprintf("_images/%x", image.SHA256.Value)
}
