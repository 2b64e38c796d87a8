package dimp

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/ziplimit"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
)

// The defaults of Options.
const (
	DefaultLocale       = "en"
	DefaultBatchSize    = 1000
	DefaultTaxBatchSize = 100

	DefaultJournalRetention = 35 * 24 * time.Hour

	DefaultMaxEntries        = ziplimit.DefaultEntries
	DefaultMaxExpandedSize   = ziplimit.DefaultExpandedSize
	DefaultMaxExpansionRatio = ziplimit.DefaultRatio
	DefaultMaxRecordSize     = 16 << 20
	DefaultMaxImageSize      = 8 << 20
	DefaultMaxErrors         = 1000
)

// Options adjust an import. A field left at zero takes its default.
type Options struct {
	// StoreID is this store. A bundle for another store is refused.
	StoreID string
	// Central imports for a central office: Pricing files are skipped, and a
	// Kill And Fill in a single store's bundle is refused.
	Central bool
	// TimeZone is the zone of a time that names none. The default is the host's.
	TimeZone *time.Location
	// Locale is the locale of a text that names no language, such as en or en_US.
	Locale string

	// BatchSize is the count of records in a batch. BatchSizes overrides it for
	// single import types, such as "Item".
	BatchSize  int
	BatchSizes map[string]int
	// KeepGoodRecords loses only the bad records of an incremental file, not
	// their whole batches.
	KeepGoodRecords bool
	// Strict makes every warning an error.
	Strict bool
	// Force runs all files of a bundle that was imported before, lets older data
	// overwrite newer, and has a Kill And Fill compare every row.
	Force bool
	// XSDDir is a folder of schemas to validate with instead of dimp's own.
	XSDDir string
	// Sheets says how .csv and .xlsx files are read.
	Sheets SheetOptions
	// RMSLimits makes it an error to exceed a limit of an RMS extract.
	RMSLimits bool

	// Guards say when a file does so much harm that it is held for approval. Nil is DefaultGuards.
	Guards *Guards
	// Approve skips the guards.
	Approve bool
	// Without names the files that the function Approve discards.
	Without []string
	// UndoFiles names the files that Undo takes back. If it is empty, that is all of them.
	UndoFiles []string
	// UndoItem is the ID of an item. If it is set, Undo takes back only that item's rows and listings.
	UndoItem string
	// Unattended adds the caution that an import needs when nobody chose the bundle:
	//   - A file that is older than the stored data of its type is held.
	//   - A file waits behind a held one of its type. A Kill And Fill does not
	//     wait: it supersedes the held file.
	//   - A bundle that was undone or discarded is not applied again.
	Unattended bool
	// WarnOfBatchGaps warns if batch numbers are missing between the store's last bundle and this one.
	WarnOfBatchGaps bool
	// DataDir is where held bundles and rejects are kept. If it is empty they are not kept.
	DataDir string
	// JournalRetention is how long an import can be undone and explained.
	JournalRetention time.Duration

	Limits Limits
	// Progress, if set, is called after each batch, from the caller's goroutine.
	Progress func(Progress)
}

// SheetOptions have a sheet's feed method, Fill, and what a mapping file has: Columns, Constants,
// Ignore, DateFormat and DecimalMark. See docs/sheets.md.
type SheetOptions = sheetfeed.Options

// Limits bound what a bundle may ask of the machine. Sizes are in bytes.
type Limits struct {
	Entries        int
	ExpandedSize   int64
	ExpansionRatio int
	RecordSize     int
	ImageSize      int64
	// Errors is how many of a file's errors are kept. All are counted.
	Errors int
}

// Progress says how far an import has come.
type Progress struct {
	// Waiting is set while another import holds the database.
	Waiting bool
	File    string
	Records int // read from File so far
	// Done and Total are bytes of the bundle's XML.
	Done, Total int64
}

var (
	localeForm = regexp.MustCompile(`^[a-z]{2}(_[A-Z]{2})?$`)
	storeForm  = regexp.MustCompile(`^\S{0,5}$`)
)

// Check reports a field whose value makes no sense. Import calls it too.
func (o Options) Check() error {
	if o.Locale != "" && !localeForm.MatchString(o.Locale) {
		return fmt.Errorf("the locale is %q; it must be a language such as en, or one with a country such as en_US", o.Locale)
	}
	if !storeForm.MatchString(o.StoreID) {
		return fmt.Errorf("the store ID is %q; it must have at most 5 characters, and no space", o.StoreID)
	}
	// Written with ! so that NaN is refused too.
	if o.Guards != nil && !(o.Guards.MovedFactor > 1) {
		return fmt.Errorf("the guards' factor is %g; it must be above 1", o.Guards.MovedFactor)
	}
	if err := o.Sheets.Check(); err != nil {
		return err
	}
	numbers := []int64{
		int64(o.BatchSize),
		int64(o.JournalRetention),
		int64(o.Limits.Entries),
		o.Limits.ExpandedSize,
		int64(o.Limits.ExpansionRatio),
		int64(o.Limits.RecordSize),
		o.Limits.ImageSize,
		int64(o.Limits.Errors),
	}
	for name, size := range o.BatchSizes {
		if !hasType(Types(), name) {
			return fmt.Errorf("a batch size is set for %q; the import types are %s", name, strings.Join(Types(), ", "))
		}
		numbers = append(numbers, int64(size))
	}
	least := slices.Min(numbers)
	if least < 0 { // 0 takes the default
		return fmt.Errorf("a batch size or limit is %d; it must be above 0", least)
	}
	return nil
}

// Types returns the names of the import types, each after those it depends on.
func Types() (names []string) {
	for _, feed := range translators.Feeds() {
		names = append(names, string(feed.Type))
	}
	return names
}

// withDefaults fills in the fields that are zero. The batch size depends on the type, so batchSize
// does that one.
func (o Options) withDefaults() Options {
	o.StoreID = dto.StoreID(o.StoreID)
	o.TimeZone = cmp.Or(o.TimeZone, time.Local)
	o.Locale = cmp.Or(o.Locale, DefaultLocale)
	if o.Guards == nil {
		o.Guards = new(DefaultGuards())
	}
	o.JournalRetention = cmp.Or(o.JournalRetention, DefaultJournalRetention)
	o.Limits = Limits{
		Entries:        cmp.Or(o.Limits.Entries, DefaultMaxEntries),
		ExpandedSize:   cmp.Or(o.Limits.ExpandedSize, DefaultMaxExpandedSize),
		ExpansionRatio: cmp.Or(o.Limits.ExpansionRatio, DefaultMaxExpansionRatio),
		RecordSize:     cmp.Or(o.Limits.RecordSize, DefaultMaxRecordSize),
		ImageSize:      cmp.Or(o.Limits.ImageSize, DefaultMaxImageSize),
		Errors:         cmp.Or(o.Limits.Errors, DefaultMaxErrors),
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	return o
}

func (o Options) batchSize(typ dto.Type) int {
	for name, size := range o.BatchSizes {
		if strings.EqualFold(name, string(typ)) && size > 0 {
			return size
		}
	}
	if typ == dto.TaxType {
		return cmp.Or(o.BatchSize, DefaultTaxBatchSize)
	}
	return cmp.Or(o.BatchSize, DefaultBatchSize)
}

// ofBundle returns the limits that apply when a bundle is opened.
func (l Limits) ofBundle() manifests.Limits {
	return manifests.Limits{Entries: l.Entries, ExpandedSize: l.ExpandedSize, Ratio: l.ExpansionRatio}
}
