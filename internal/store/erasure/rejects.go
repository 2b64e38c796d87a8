package erasure

import (
	"archive/zip"
	"encoding/xml"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/dimp/dimp/internal/files"
)

// RemoveFromRejects takes some people out of a zip of rejects, and leaves all else byte for byte.
// It returns how many records had them.
func RemoveFromRejects(zipPath string, isErased func(Person) bool) (records int, _ error) {
	info, err := os.Stat(zipPath)
	if err != nil {
		return 0, err
	}
	rejects, err := zip.OpenReader(zipPath)
	if err != nil {
		return 0, err
	}
	defer rejects.Close()
	cuts := map[*zip.File][]mention{}
	for _, entry := range rejects.File {
		cuts[entry], err = findCuts(entry, isErased)
		if err != nil {
			return 0, err
		}
		records += len(cuts[entry])
	}
	if records == 0 {
		return 0, nil
	}
	err = files.Write(zipPath, func(to io.Writer) error {
		w := zip.NewWriter(to)
		for _, entry := range rejects.File {
			if err := copyWithout(w, entry, cuts[entry]); err != nil {
				return err
			}
		}
		return w.Close()
	})
	if err != nil {
		return 0, err
	}
	return records, os.Chtimes(zipPath, info.ModTime(), info.ModTime()) // it expires by that time
}

// findCuts returns the mentions to take out of an entry, in order.
func findCuts(entry *zip.File, isErased func(Person) bool) (cuts []mention, _ error) {
	if !strings.EqualFold(path.Ext(entry.Name), ".xml") {
		return nil, nil
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	err = eachMention(xml.NewDecoder(content), func(m mention) bool {
		if !isErased(m.Person) {
			return true
		}
		last := len(cuts) - 1
		if last >= 0 && cuts[last].to > m.from { // the record goes, and its tag with it
			cuts = cuts[:last]
		}
		cuts = append(cuts, m)
		return true
	})
	return cuts, err
}

var employeeAttribute = regexp.MustCompile(`\sEmployeeID\s*=\s*("[^"]*"|'[^']*')`)

func copyWithout(w *zip.Writer, entry *zip.File, cuts []mention) error {
	if len(cuts) == 0 {
		return w.Copy(entry)
	}
	from, err := entry.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	header := &zip.FileHeader{Name: entry.Name, Method: zip.Deflate, Modified: entry.Modified}
	header.SetMode(entry.Mode())
	to, err := w.CreateHeader(header)
	if err != nil {
		return err
	}
	var offset int64
	for _, cut := range cuts {
		if _, err := io.CopyN(to, from, cut.from-offset); err != nil {
			return err
		}
		part := make([]byte, cut.to-cut.from)
		if _, err := io.ReadFull(from, part); err != nil {
			return err
		}
		offset = cut.to
		if !cut.isTag {
			continue
		}
		if _, err := to.Write(employeeAttribute.ReplaceAll(part, nil)); err != nil {
			return err
		}
	}
	_, err = io.Copy(to, from)
	return err
}
