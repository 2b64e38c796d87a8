package settings

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/sheet"
)

// declareGeneral declares the settings that belong to no topic.
func (s *Settings) declareGeneral(f *pflag.FlagSet) {
	options := &s.Import
	f.Var(value.Path(&s.configFile), "config",
		"settings `file` (default: dimp.yaml here, in the user's config folder dimp/, or in /etc/dimp)")
	f.StringVar(&s.DB, "db", "", "PostgreSQL `URL` (default: a private cluster in the data directory)")
	f.Var(value.Path(&s.DataDir), "data-dir", "`folder` for dimp's own files (default: ~/.local/state/dimp)")
	f.BoolVar(&s.JSON, "json", false, "print JSON")
	f.StringVar(&options.StoreID, "store-id", "", "this store's `ID`; bundles for other stores are refused")
	f.Var(value.Either(&options.Central, "store", "central"), "role", "store, or central for a central office")
	f.Var(value.Zone(&options.TimeZone), "time-zone", "`zone` of times that name none, such as America/Chicago (default: the host's)")
	f.StringVar(&options.Locale, "locale", dimp.DefaultLocale, "`locale` of texts that name no language")
	f.Var(value.Either(&options.KeepGoodRecords, "batch", "record"), "on-error", "what a bad record of an incremental file loses")
	f.BoolVar(&options.Strict, "strict", false, "make every warning an error")
	f.Var(value.Path(&options.XSDDir), "xsd-dir", "`folder` of schemas to validate with instead of dimp's own")
	s.declareBatchSizes(f)
	f.BoolVar(&s.PricesIncludeTax, "prices-include-tax", false, "prices include tax; dimp check reports tax rules that say otherwise")
	f.Var(value.Duration(&options.JournalRetention, dimp.DefaultJournalRetention), "journal-retention",
		"how long an import can be undone and explained")
}

func (s *Settings) declareBatchSizes(f *pflag.FlagSet) {
	usage := fmt.Sprintf("`records` in a batch (default %d, for Tax %d); --TYPE-batch-size sets one type's",
		dimp.DefaultBatchSize, dimp.DefaultTaxBatchSize)
	f.Var(value.Count(&s.Import.BatchSize, 0), "batch-size", usage)

	s.Import.BatchSizes = map[string]int{}
	for _, typ := range dimp.Types() {
		flag := f.VarPF(value.CountIn(s.Import.BatchSizes, typ), strings.ToLower(typ)+"-batch-size", "", "records in a batch of "+typ)
		flag.Hidden = true
	}
}

func (s *Settings) declareSheets(f *pflag.FlagSet) {
	f.Var(value.Path(&s.mappingFile), "mapping", "YAML `file` that names a sheet's columns")
	f.StringVar(&s.Import.Sheets.DateFormat, "date-format", "", "`format` of a sheet's dates, such as DD/MM/YYYY")
	f.StringVar(&s.Import.Sheets.DecimalMark, "decimal-mark", "", "decimal `mark` of a sheet's numbers: . or ,")
}

// readMapping reads the mapping of sheets. The settings date_format and decimal_mark outweigh its own.
func (s *Settings) readMapping() error {
	if s.mappingFile == "" {
		return nil
	}
	var read dimp.SheetOptions
	if err := sheet.ReadYAML(s.mappingFile, nil, &read.Mapping); err != nil {
		return fmt.Errorf("mapping: %w", err)
	}
	if err := read.Check(); err != nil {
		return fmt.Errorf("%s: %w", s.mappingFile, err)
	}
	sheets := &s.Import.Sheets
	read.DateFormat = cmp.Or(sheets.DateFormat, read.DateFormat)
	read.DecimalMark = cmp.Or(sheets.DecimalMark, read.DecimalMark)
	sheets.Mapping = read.Mapping
	return nil
}

func (s *Settings) declareGuards(f *pflag.FlagSet) {
	g := new(dimp.DefaultGuards())
	s.Import.Guards = g
	f.BoolVar(&g.Empty, "guard-empty", g.Empty, "hold a Kill And Fill that empties a type")
	f.Var(value.Ratio(&g.RemovedPercent, g.RemovedPercent), "guard-removed-percent",
		"hold a file that removes more than this share of records, barcodes, items on sale or taxed items")
	f.Var(value.Count(&g.RemovedMin, g.RemovedMin), "guard-removed-min", "but only from this many records")
	f.Var(value.Ratio(&g.UnpricedPercent, g.UnpricedPercent), "guard-unpriced-percent",
		"hold a file that leaves more than this share of priced items at zero or without a price")
	f.Var(value.Count(&g.UnpricedMin, g.UnpricedMin), "guard-unpriced-min", "but only from this many items")
	f.Var(value.Count(&g.UnpricedMax, g.UnpricedMax), "guard-unpriced-max", "and always above this many")
	f.Var(value.Ratio(&g.MovedPercent, g.MovedPercent), "guard-moved-percent",
		"hold a file that moves more than this share of prices steeply")
	f.Var(value.Count(&g.MovedMin, g.MovedMin), "guard-moved-min", "but only from this many prices")
	f.Var(value.Ratio(&g.MovedFactor, g.MovedFactor), "guard-moved-factor",
		"the factor from which a move of a price or a tax rate is steep")
	f.Var(value.Ratio(&g.ExtremeFactor, g.ExtremeFactor), "guard-extreme-factor",
		"hold a file that moves prices by this factor, whatever their share; 0 turns it off")
	f.Var(value.Count(&g.ExtremeMin, g.ExtremeMin), "guard-extreme-min", "but only from this many prices")
}

func (s *Settings) declareLimits(f *pflag.FlagSet) {
	limits := &s.Import.Limits
	f.Var(value.Count(&limits.Entries, dimp.DefaultMaxEntries), "max-entries", "most entries in a bundle")
	f.Var(value.Size(&limits.ExpandedSize, dimp.DefaultMaxExpandedSize), "max-expanded-size", "most that a bundle may expand to")
	f.Var(value.Count(&limits.ExpansionRatio, dimp.DefaultMaxExpansionRatio), "max-expansion-ratio",
		"most times its own size that a bundle may expand to")
	f.Var(value.Size(&limits.RecordSize, dimp.DefaultMaxRecordSize), "max-record-size", "most XML in one record")
	f.Var(value.Size(&limits.ImageSize, dimp.DefaultMaxImageSize), "max-image-size", "largest image")
	f.Var(value.Count(&limits.Errors, dimp.DefaultMaxErrors), "max-errors", "most errors kept for a file; all are counted")
}

func (s *Settings) checkXSDDir() error {
	dir := s.Import.XSDDir
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("xsd_dir is %q, which is not a folder", dir)
	}
	return nil
}
