package dimp_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	// Each check of a property is several imports. RAPID_CHECKS or -rapid.checks asks for more.
	if err := flag.Set("rapid.checks", cmp.Or(os.Getenv("RAPID_CHECKS"), "10")); err != nil {
		panic(err)
	}
	storetest.Main(m)
}

// changeChecks gives one property test another count of checks. The test must not be parallel, since all share the count.
func changeChecks(t *testing.T, change func(usual int) int) {
	checks := flag.Lookup("rapid.checks").Value
	usual := checks.(flag.Getter).Get().(int)
	set := func(count int) {
		if err := checks.Set(fmt.Sprint(count)); err != nil {
			t.Fatal(err)
		}
	}
	set(change(usual))
	t.Cleanup(func() { set(usual) })
}

const (
	fill  = "KillAndFill"
	full  = "FullIncremental"
	delta = "DeltaIncremental"
)

type files = storetest.Files

func fileOf(typ string) func(method string, records ...string) files {
	return func(method string, records ...string) files {
		return files{typ + ".xml": storetest.XML(typ+"Import", method, strings.Join(records, "\n"))}
	}
}

// Each of these is a file with a record on each line, from line 2.
var (
	items     = fileOf("Item")
	pricing   = fileOf("Pricing")
	customers = fileOf("Customer")
	taxes     = fileOf("Tax")
)

// named gives the one file of a bundle another name.
func named(name string, file files) files {
	renamed := files{}
	for _, content := range file {
		renamed[name] = content
	}
	return renamed
}

func together(parts ...files) files {
	all := files{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func manifest(lines ...string) files {
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, "File%d: %s\n", i+1, line)
	}
	return files{"META-INF/MANIFEST.MF": text.String()}
}

// stocked is an item with a name, an opening price and the barcode B<id>.
func stocked(id, price string) string {
	return fmt.Sprintf(`<Item ChangeType="UPS" ID="%s"><ShortName>At %s</ShortName><RetailStoreItem>`+
		`<RegularPrice>%[2]s</RegularPrice><POSIdentity POSItemID="B%[1]s"/></RetailStoreItem></Item>`, id, price)
}

// catalogue is the stocked items from one number to another, at one price.
func catalogue(from, to int, price string) (records []string) {
	for id := from; id <= to; id++ {
		records = append(records, stocked(fmt.Sprint(id), price))
	}
	return records
}

const (
	badItem = `<Item ID="bad" ItemCost="much"/>`
	itemIDs = "select item_id from store.item order by 1"
)

// summary gives each file's status, and its records applied/skipped/rejected/rolled back.
func summary(result *dimp.Result) string {
	var parts []string
	for _, f := range result.Files {
		parts = append(parts, fmt.Sprintf("%s %s %d/%d/%d/%d", f.Name, f.Status, f.Applied, f.Skipped, f.Rejected, f.RolledBack))
	}
	return strings.Join(parts, ", ")
}

func expectFiles(t *testing.T, result *dimp.Result, want string) {
	t.Helper()
	if got := summary(result); got != want {
		t.Errorf("files: %s\n want: %s\n%s", got, want, storetest.Messages(result))
	}
}

// rows gives the rows that each query must return, with a space between them.
type rows map[string]string

func (r rows) expect(t *testing.T, s *storetest.Store) {
	t.Helper()
	for query, want := range r {
		if got := strings.ReplaceAll(s.Query(query), "\n", " "); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
		}
	}
}

// scenario is an import, and what it must leave.
type scenario struct {
	name    string
	before  []files // imported first, with the default options
	sql     string  // run after those
	options dimp.Options
	bundle  files

	status    dimp.Status // by default Processed
	files     string      // the summary, if it matters
	says      []string    // with none, there must be no message at all
	rows      rows
	unchanged bool // no row may be written
}

// dropFindings removes the warnings of orphans and oddities, which small fixtures are full of.
func dropFindings(result *dimp.Result) {
	isFinding := func(m dimp.Message) bool {
		return strings.HasPrefix(m.Message, "new orphans") || strings.HasPrefix(m.Message, oddityPrefix)
	}
	result.Warnings = slices.DeleteFunc(result.Warnings, isFinding)
	for _, f := range result.Files {
		f.Warnings = slices.DeleteFunc(f.Warnings, isFinding)
	}
}

// play runs scenarios, each from empty tables.
func play(t *testing.T, scenarios []scenario) {
	t.Helper()
	shared := storetest.New(t)
	for _, c := range scenarios {
		t.Run(c.name, func(t *testing.T) {
			s := shared.With(t)
			if s.Empty(); c.sql != "" {
				s = storetest.New(t)
			}
			for _, bundle := range c.before {
				s.Import(storetest.Bundle(t, bundle))
			}
			if c.sql != "" {
				s.Exec(c.sql)
			}
			var before storetest.Snapshot
			if c.unchanged {
				before = s.Versions()
			}
			s.Options = c.options
			s.Options.TimeZone = cmp.Or(s.Options.TimeZone, storetest.Chicago)
			s.Options.Approve = true
			result := s.Try(storetest.Bundle(t, c.bundle))
			dropFindings(result)

			storetest.Says(t, result, cmp.Or(c.status, dimp.Processed), c.says...)
			if messages := storetest.Messages(result); c.says == nil && messages != "" {
				t.Errorf("want no message, got:\n%s", messages)
			}
			if c.files != "" {
				expectFiles(t, result, c.files)
			}
			if c.rows.expect(t, s); c.unchanged {
				storetest.Same(t, "rows were written", before, s.Versions())
			}
		})
	}
}
