// Package xsd holds dimp's schemas and the reader that validates a feed while
// it streams. All of dimp's cgo is here.
package xsd

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed schemas/*.xsd
var embedded embed.FS

// Files returns dimp's own schemas.
func Files() fs.FS {
	files, err := fs.Sub(embedded, "schemas")
	if err != nil {
		panic(err) // the folder is embedded above
	}
	return files
}

// ErrNoSchema reports that no schema declares the root element asked for.
var ErrNoSchema = errors.New("no schema declares this root element")

// Schema is a compiled schema for one root element. It is safe for concurrent
// use, and lives as long as the process.
type Schema struct {
	compiled *compiledSchema
	// names lists every declared element and attribute, the root first. The
	// bridge's events refer to positions in it.
	names []*declaration
	// relational is set where a value's validity may depend on other values, as
	// under xs:unique.
	relational bool
	// namespace is that of all its elements. A feed's schema has none.
	namespace string
}

// Knows reports whether the schema has an element or an attribute with a name, anywhere and in any letter case.
func (s *Schema) Knows(name string) bool {
	return slices.ContainsFunc(s.names, func(d *declaration) bool { return strings.EqualFold(d.name, name) })
}

// unqualified takes the namespace out of the names in one of libxml2's messages.
func (s *Schema) unqualified(message string) string {
	if s.namespace == "" {
		return message
	}
	return strings.NewReplacer("{"+s.namespace+"}", "", ", ##other{"+s.namespace+"}*", "").Replace(message)
}

// The binding never frees the document that it compiles, so each distinct
// schema is compiled once. The lock also guards libxml2's global entity loader.
var (
	compiling sync.Mutex
	compiled  = map[[sha256.Size]byte]*Schema{}
)

// relations errs on the safe side: it also matches any file in UTF-16.
var relations = regexp.MustCompile(`[<:](unique|key|keyref)\s|:ID(REFS?)?["']|\x00`)

// Load compiles the schema among files that declares the root element. It may
// include other schemas among files, and nothing else.
func Load(files fs.FS, root string) (*Schema, error) {
	sources, err := readSources(files)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(sources))
	identity := fmt.Appendf(nil, "%q", root)
	for _, name := range names {
		identity = fmt.Appendf(identity, "%q%x", name, sha256.Sum256(sources[name]))
	}
	id := sha256.Sum256(identity)

	compiling.Lock()
	defer compiling.Unlock()
	if s := compiled[id]; s != nil {
		return s, nil
	}
	name, err := declaring(sources, names, root)
	if err != nil {
		return nil, err
	}
	top, _ := parseSchema(sources[name]) // declaring has read it
	s := &Schema{namespace: top.Namespace}
	if s.compiled, err = compile(sources, name); err != nil {
		return nil, fmt.Errorf("schema %s: %w", name, err)
	}
	if s.names, err = outline(sources, name, root); err != nil {
		return nil, fmt.Errorf("schema %s: %w", name, err)
	}
	s.relational = slices.ContainsFunc(names, func(name string) bool { return relations.Match(sources[name]) })
	compiled[id] = s
	return s, nil
}

func readSources(files fs.FS) (map[string][]byte, error) {
	sources := map[string][]byte{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.EqualFold(path.Ext(name), ".xsd") || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		sources[name], err = fs.ReadFile(files, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the schemas: %w", err)
	}
	if len(sources) == 0 {
		return nil, errors.New("the schema folder holds no .xsd file")
	}
	return sources, nil
}

// declaring finds the one file whose top level declares root.
func declaring(sources map[string][]byte, names []string, root string) (string, error) {
	var found []string
	for _, name := range names {
		schema, err := parseSchema(sources[name])
		if err != nil {
			return "", fmt.Errorf("schema %s: %w", name, err)
		}
		if slices.ContainsFunc(schema.Children, func(n *schemaNode) bool { return n.kind() == "element" && n.Name == root }) {
			found = append(found, name)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s: %w", root, ErrNoSchema)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("schemas %s all declare %s; keep one", strings.Join(found, " and "), root)
}
