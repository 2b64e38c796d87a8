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
	all []entry // by name
	// byName holds each entry under its name, that name folded, and its last part
	// folded. A spelling that fits several entries holds -1.
	byName [3]map[string]int
}

func newDirectory(entries []entry, limits Limits) (*directory, error) {
	unwrap(entries)
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	d := &directory{all: entries, byName: [3]map[string]int{{}, {}, {}}}
	left := limits.ExpandedSize
	for i, e := range entries {
		if left -= e.size; left < 0 {
			return nil, fmt.Errorf("the bundle expands to more than the limit of %d bytes; split it, or raise max_expanded_size", limits.ExpandedSize)
		}
		if i > 0 && e.name == entries[i-1].name {
			return nil, fmt.Errorf("the bundle has two entries named %s; pack it again with one", e.name)
		}
		for kind, spelling := range spellings(e.name) {
			if _, taken := d.byName[kind][spelling]; taken {
				d.byName[kind][spelling] = -1
			} else {
				d.byName[kind][spelling] = i
			}
		}
	}
	return d, nil
}

// spellings ignore more and more. Windows ignores letter case, and macOS
// stores an accent apart from its letter.
func spellings(name string) [3]string {
	folded := strings.ToLower(norm.NFC.String(path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))))
	return [3]string{name, folded, path.Base(folded)}
}

func (d *directory) find(name string) (entry, bool) {
	for kind, spelling := range spellings(name) {
		if i, ok := d.byName[kind][spelling]; ok && i >= 0 {
			return d.all[i], true
		}
	}
	return entry{}, false
}

// unwrap takes off the folders that all entries are in.
func unwrap(entries []entry) {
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

// isManifest also takes the name that Notepad gives it.
func isManifest(name string) bool {
	return strings.TrimSuffix(strings.ToUpper(path.Base(name)), ".TXT") == "MANIFEST.MF"
}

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
	return manifest{}, fmt.Errorf("the bundle has more than one manifest (%s and %s); pack it again with one", found[0].name, found[1].name)
}
