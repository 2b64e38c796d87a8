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
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// manifest is META-INF/MANIFEST.MF.
type manifest struct {
	found            bool
	storeID, batchID string
	files            []fileLine // sorted by the N of FileN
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
	// knownKey matches the start of a line with one of DIMP's keys, however a person may type
	// it. Its groups are the key and, for FileN, the N.
	knownKey = regexp.MustCompile(
		`(?i)^\s*(file[ _-]?(\d*)|store(?:[ _-]?id)?|batch(?:[ _-]?id)?|manifest-version|multithreaded)\s*[:=]`)
	// otherKey matches the keys that tools add, such as Created-By.
	otherKey = regexp.MustCompile(`^[\w-]+\s*:`)
	// fileValue matches "a.xml[b.xml,c.xml]". Its groups are the name and what the brackets hold.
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
	// Only a file with a byte order mark is decoded. Other bytes are kept as they are until
	// lines are joined, since a long line may have been folded in the middle of a character.
	text, err := io.ReadAll(transform.NewReader(source, encoding.BOMOverride(transform.Nop)))
	if err != nil {
		return manifest{}, fmt.Errorf("the manifest is damaged (%w); have the bundle sent again", err)
	}
	return parseManifest(string(text))
}

func parseManifest(text string) (manifest, error) {
	m := manifest{found: true}
	lines := lineEnd.Split(text, -1)
	for i := 0; i < len(lines); {
		line, count := unfold(lines[i:])
		number := i + 1
		if err := m.parseLine(number, line); err != nil {
			return manifest{}, fmt.Errorf("line %d of the manifest, %.80q, %w", number, line, err)
		}
		i += count
	}
	slices.SortStableFunc(m.files, func(a, b fileLine) int { return cmp.Compare(a.order, b.order) })
	return m, nil
}

// unfold joins the first of some lines with those that continue it, and returns how many
// lines that took. Bytes that PostgreSQL could not store become question marks.
func unfold(lines []string) (line string, count int) {
	first := lines[0]
	if strings.TrimSpace(first) == "" {
		return "", 1
	}
	// In a manifest that is indented as a whole, a continuation is indented further.
	indent := strings.TrimSuffix(first, strings.TrimLeft(first, " \t"))
	parts := []string{first}
	for _, next := range lines[1:] {
		rest, indented := strings.CutPrefix(next, indent)
		if !indented || !isContinuation(rest) {
			break
		}
		parts = append(parts, rest[1:])
	}
	line = strings.Join(parts, "")
	line = strings.ReplaceAll(line, "\x00", "?")
	line = strings.ToValidUTF8(line, "?")
	return strings.TrimSpace(line), len(parts)
}

// isContinuation reports whether a line continues the one before. In the JAR format any line
// that starts with a space does, but people also indent keys and comments.
func isContinuation(line string) bool {
	if line == "" || (line[0] != ' ' && line[0] != '\t') {
		return false
	}
	isComment := strings.HasPrefix(strings.TrimSpace(line), "# ")
	return !isComment && !knownKey.MatchString(line)
}

// parseLine adds what one unfolded line says. An error completes a sentence that starts with the line.
func (m *manifest) parseLine(number int, line string) error {
	match := knownKey.FindStringSubmatch(line)
	if match == nil {
		if line == "" || line[0] == '#' || otherKey.MatchString(line) {
			return nil
		}
		return fmt.Errorf("is not of the form %q; mend it, or start it with # to make it a comment", "Name: value")
	}
	key := strings.ToLower(match[1])
	value := unquoted(line[len(match[0]):])
	switch {
	case strings.HasPrefix(key, "store"):
		store := trimID(value)
		if store != "" && !storeForm.MatchString(store) {
			return errors.New("must give one store ID of up to 5 characters, or CORP")
		}
		return setOnce(&m.storeID, store)
	case strings.HasPrefix(key, "batch"):
		batch := trimID(value)
		if strings.ContainsAny(batch, " \t#") {
			return errors.New("must give one batch number, and nothing after it")
		}
		return setOnce(&m.batchID, batch)
	case strings.HasPrefix(key, "file"):
		order, _ := strconv.Atoi(match[2]) // with no number, lines keep their order
		return m.addFile(number, order, value)
	}
	return nil
}

func setOnce(field *string, value string) error {
	if *field != "" && *field != value {
		return fmt.Errorf("contradicts an earlier line that says %q; keep one", *field)
	}
	*field = value
	return nil
}

func (m *manifest) addFile(number, order int, value string) error {
	match := fileValue.FindStringSubmatch(value)
	if match == nil {
		return fmt.Errorf("must look like %q", "File1: a.xml[b.xml,c.xml]")
	}
	file := fileLine{number: number, order: order, name: unquoted(match[1])}
	isSeparator := func(r rune) bool { return r == ',' || r == ';' }
	for field := range strings.FieldsFuncSeq(match[2], isSeparator) {
		name := unquoted(field)
		if name != "" {
			file.after = append(file.after, name)
		}
	}
	m.files = append(m.files, file)
	return nil
}

// unquoted takes off the quotation marks and spaces that people put around a value.
func unquoted(text string) string { return strings.Trim(text, " \t\f\u00a0\"") }

// trimID is unquoted for a store or batch, and takes off every kind of space. An ID ends
// its line, so a space at its end would be lost if it were written and read again.
func trimID(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
}

// format writes the manifest as the JAR specification asks: with CRLF, and long lines folded.
func (m *manifest) format() []byte {
	var out []byte
	write := func(key, value string) {
		if value != "" {
			out = appendFolded(out, key+": "+value)
		}
	}
	write("Manifest-Version", "1.0")
	write("StoreID", m.storeID)
	write("BatchID", m.batchID)
	for i, f := range m.files {
		write("File"+strconv.Itoa(i+1), f.name+"["+strings.Join(f.after, ",")+"]")
	}
	return append(out, "\r\n"...)
}

// appendFolded appends a line in pieces of at most 72 bytes. Each piece after the first
// starts with a space.
func appendFolded(out []byte, line string) []byte {
	const longestPiece = 72
	end := min(len(line), longestPiece)
	for {
		out = append(out, line[:end]...)
		out = append(out, "\r\n"...)
		if end == len(line) {
			return out
		}
		line = " " + line[end:]
		end = min(len(line), longestPiece)
		// A piece such as " store=1.xml" would be read as a line of its own, so it is cut shorter.
		for !isContinuation(line[:end]) {
			end--
		}
	}
}
