package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// manifest is META-INF/MANIFEST.MF.
type manifest struct {
	found            bool
	storeID, batchID string
	files            []fileLine // by their numbers
}

// fileLine is "File1: a.xml[b.xml,c.xml]".
type fileLine struct {
	number int // of the line
	order  int // the N of FileN
	name   string
	after  []string
}

const largestManifest = 16 << 20

var (
	lineEnd = regexp.MustCompile(`\r\n|\r|\n`)
	// Keys that matter, as people type them.
	knownKey  = regexp.MustCompile(`(?i)^\s*(file[ _-]?(\d*)|store(?:[ _-]?id)?|batch(?:[ _-]?id)?|manifest-version|multithreaded)\s*[:=]`)
	otherKey  = regexp.MustCompile(`^[\w-]+\s*:`)
	fileValue = regexp.MustCompile(`^([^\[\]]+?)\s*(?:\[([^\[\]]*)\])?$`)
	storeForm = regexp.MustCompile(`^\S{1,5}$`)
)

func readManifest(e entry) (manifest, error) {
	if e.size > largestManifest {
		return manifest{}, fmt.Errorf("the manifest is larger than the limit of %d bytes; check the bundle", largestManifest)
	}
	source, err := e.open()
	if err != nil {
		return manifest{}, err
	}
	defer source.Close()
	// The bytes are kept as they are, since a fold may fall inside a character.
	text, err := io.ReadAll(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return manifest{}, fmt.Errorf("the manifest is damaged (%w); have the bundle sent again", err)
	}
	return parseManifest(string(text))
}

func parseManifest(text string) (manifest, error) {
	m := manifest{found: true}
	lines := lineEnd.Split(text, -1)
	for i := 0; i < len(lines); i++ {
		number, parts := i+1, []string{lines[i]}
		indent := strings.TrimSuffix(lines[i], strings.TrimLeft(lines[i], " \t"))
		for ; strings.TrimSpace(parts[0]) != "" && i+1 < len(lines); i++ {
			next, indented := strings.CutPrefix(lines[i+1], indent)
			if !indented || !continues(next) {
				break
			}
			parts = append(parts, next[1:])
		}
		line := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(strings.Join(parts, ""), "\x00", "?"), "?"))
		if err := m.take(number, line); err != nil {
			return manifest{}, fmt.Errorf("line %d of the manifest, %.80q, %w", number, line, err)
		}
	}
	slices.SortStableFunc(m.files, func(a, b fileLine) int { return cmp.Compare(a.order, b.order) })
	return m, nil
}

// A leading space continues a line, unless someone has only indented one.
func continues(line string) bool {
	return line != "" && (line[0] == ' ' || line[0] == '\t') && !knownKey.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "# ")
}

func (m *manifest) take(number int, line string) error {
	key := knownKey.FindStringSubmatch(line)
	if key == nil {
		if line == "" || line[0] == '#' || otherKey.MatchString(line) {
			return nil
		}
		return fmt.Errorf("is not of the form %q; mend it, or start it with # to make it a comment", "Name: value")
	}
	value := unquoted(line[len(key[0]):])
	once := func(field *string) error {
		if *field != "" && *field != value {
			return fmt.Errorf("contradicts an earlier line that says %q; keep one", *field)
		}
		*field = value
		return nil
	}
	switch strings.ToLower(key[1][:4]) {
	case "stor":
		if value != "" && !storeForm.MatchString(value) {
			return errors.New("must give one store ID of up to 5 characters, or CORP")
		}
		return once(&m.storeID)
	case "batc":
		if strings.ContainsAny(value, " \t#") {
			return errors.New("must give one batch number, and nothing after it")
		}
		return once(&m.batchID)
	case "file":
		parts := fileValue.FindStringSubmatch(value)
		if parts == nil {
			return fmt.Errorf("must look like %q", "File1: a.xml[b.xml,c.xml]")
		}
		f := fileLine{number: number, name: unquoted(parts[1])}
		f.order, _ = strconv.Atoi(key[2]) // with no number, lines keep their order
		for name := range strings.FieldsFuncSeq(parts[2], func(r rune) bool { return r == ',' || r == ';' }) {
			if name = unquoted(name); name != "" {
				f.after = append(f.after, name)
			}
		}
		m.files = append(m.files, f)
	}
	return nil
}

func unquoted(text string) string { return strings.Trim(text, " \t\u00a0\"") }

// format writes the manifest as the JAR specification asks: CRLF, and lines
// folded at 72 bytes.
func (m *manifest) format() []byte {
	var out []byte
	write := func(key, value string) {
		if value == "" {
			return
		}
		line := key + ": " + value
		for len(line) > 72 {
			out, line = append(append(out, line[:72]...), "\r\n"...), " "+line[72:]
		}
		out = append(append(out, line...), "\r\n"...)
	}
	write("Manifest-Version", "1.0")
	write("StoreID", m.storeID)
	write("BatchID", m.batchID)
	for i, f := range m.files {
		write("File"+strconv.Itoa(i+1), f.name+"["+strings.Join(f.after, ",")+"]")
	}
	return append(out, "\r\n"...)
}
