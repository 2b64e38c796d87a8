package manifests

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// directory finds a bundle's entries by the names that people give them.
type directory struct {
	all []entry // sorted by name
	// bySpelling has a map for each of a name's spellings, from that to a position in all.
	bySpelling [3]map[string]int
}

// ambiguous is the position of a spelling that fits several entries.
const ambiguous = -1

func newDirectory(entries []entry, limits Limits) (*directory, error) {
	stripCommonFolders(entries)
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	d := &directory{all: entries, bySpelling: [3]map[string]int{{}, {}, {}}}
	left := limits.ExpandedSize
	for i, e := range entries {
		left -= e.size
		if left < 0 {
			return nil, fmt.Errorf("the bundle expands to more than the limit of %d bytes; "+
				"split it, or raise max_expanded_size", limits.ExpandedSize)
		}
		if i > 0 && e.name == entries[i-1].name {
			return nil, fmt.Errorf("the bundle has two entries named %s; pack it again with one", e.name)
		}
		for kind, spelling := range spellings(e.name) {
			if _, taken := d.bySpelling[kind][spelling]; taken {
				d.bySpelling[kind][spelling] = ambiguous
			} else {
				d.bySpelling[kind][spelling] = i
			}
		}
	}
	return d, nil
}

// spellings returns three forms of a name, from the strictest to the loosest: the name
// itself, its folded form, and the last part of that. Folding removes what differs between
// systems: Windows has backslashes and ignores letter case, and macOS stores an accent
// apart from its letter.
func spellings(name string) [3]string {
	cleaned := path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	folded := strings.ToLower(norm.NFC.String(cleaned))
	return [3]string{name, folded, path.Base(folded)}
}

// find returns the entry that a name means, by the strictest spelling that fits exactly one.
func (d *directory) find(name string) (entry, bool) {
	for kind, spelling := range spellings(name) {
		if i, ok := d.bySpelling[kind][spelling]; ok && i != ambiguous {
			return d.all[i], true
		}
	}
	return entry{}, false
}

// stripCommonFolders takes off the folders that all entries are in, as they are when someone zips a
// folder instead of its content.
func stripCommonFolders(entries []entry) {
	for len(entries) > 0 {
		folder, _, inside := strings.Cut(entries[0].name, "/")
		if !inside || slices.ContainsFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.name, folder+"/") }) {
			return
		}
		for i := range entries {
			entries[i].name = entries[i].name[len(folder)+1:]
		}
	}
}

// isManifest accepts MANIFEST.MF in any folder and letter case, and with the .txt that Notepad adds.
func isManifest(name string) bool {
	return strings.TrimSuffix(strings.ToUpper(path.Base(name)), ".TXT") == "MANIFEST.MF"
}

// manifest reads the manifest. With none it returns an empty one.
func (d *directory) manifest() (manifest, error) {
	var found []entry
	for _, e := range d.all {
		if isManifest(e.name) {
			found = append(found, e)
		}
	}
	switch len(found) {
	case 0:
		return manifest{}, nil
	case 1:
		return readManifest(found[0])
	}
	return manifest{}, fmt.Errorf("the bundle has more than one manifest (%s and %s); pack it again with one",
		found[0].name, found[1].name)
}
