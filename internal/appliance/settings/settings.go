// Package settings reads dimp's settings from flags, DIMP_* variables and
// dimp.yaml, in that order of weight. Each setting is declared once, as a flag;
// the other two sources set the flags that the command line has left alone.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/links/rtlog"
)

// Settings are the settings in force.
type Settings struct {
	DB, DataDir      string
	JSON             bool
	Import           dimp.Options
	PricesIncludeTax bool
	RTLog            rtlog.Config
	RIB              rib.Config
	Fleet            fleet.Config
	Serve            Serve
	Database         Database
	FBDI             FBDI
	BDI              bdi.Config
	RFID             rfid.Config

	flags          *pflag.FlagSet
	config, spring string
}

// New declares the settings. Add Flags to a command, and call Load once it has
// parsed them.
func New() *Settings {
	s := &Settings{flags: pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	f, o := s.flags, &s.Import
	f.SortFlags = false
	f.Var(&filePath{value: &s.config}, "config", "settings `file` (default: dimp.yaml here, in the user's config folder dimp/, or in /etc/dimp)")
	f.StringVar(&s.DB, "db", "", "PostgreSQL `URL` (default: a private cluster in the data directory)")
	f.Var(&filePath{value: &s.DataDir}, "data-dir", "`folder` for dimp's own files (default: ~/.local/state/dimp)")
	f.BoolVar(&s.JSON, "json", false, "print JSON")
	f.StringVar(&o.StoreID, "store-id", "", "this store's `ID`; bundles for other stores are refused")
	f.Var(&either{&o.Central, "store", "central"}, "role", "store, or central for a central office")
	f.Var(zone{&o.TimeZone}, "time-zone", "`zone` of times that name none, such as America/Chicago (default: the host's)")
	f.StringVar(&o.Locale, "locale", dimp.DefaultLocale, "`locale` of texts that name no language")
	f.Var(&either{&o.KeepGoodRecords, "batch", "record"}, "on-error", "what a bad record of an incremental file loses")
	f.BoolVar(&o.Strict, "strict", false, "make every warning an error")
	f.Var(&filePath{value: &o.XSDDir}, "xsd-dir", "`folder` of schemas to validate with instead of dimp's own")
	f.Var(newCount(&o.BatchSize, 0), "batch-size", fmt.Sprintf("`records` in a batch (default %d, for Tax %d); --TYPE-batch-size sets one type's", dimp.DefaultBatchSize, dimp.DefaultTaxBatchSize))
	o.BatchSizes = map[string]int{}
	for _, typ := range dimp.Types() {
		size := count{func() int { return o.BatchSizes[typ] }, func(n int) { o.BatchSizes[typ] = n }}
		f.VarPF(size, strings.ToLower(typ)+"-batch-size", "", "records in a batch of "+typ).Hidden = true
	}
	f.BoolVar(&s.PricesIncludeTax, "prices-include-tax", false, "prices include tax; dimp check reports tax rules that say otherwise")
	f.Var(newSpan(&o.JournalRetention, dimp.DefaultJournalRetention), "journal-retention", "how long an import can be undone and explained")
	s.topic("guards", s.declareGuards)
	s.topic("limits", s.declareLimits)
	s.topic("serve", s.declareServe)
	s.topic("database", s.declareDatabase)
	s.topic("rtlog", s.declareRTLog)
	s.topic("fbdi", s.declareFBDI)
	s.topic("bdi", s.declareBDI)
	s.topic("rfid", s.declareRFID)
	s.topic("rib", s.declareRIB)
	s.topic("fleet", s.declareFleet)
	return s
}

func (s *Settings) declareGuards(f *pflag.FlagSet) {
	g := new(dimp.DefaultGuards())
	s.Import.Guards = g
	f.BoolVar(&g.Empty, "guard-empty", g.Empty, "hold a Kill And Fill that empties a type")
	f.Var(ratio{&g.RemovedPercent}, "guard-removed-percent",
		"hold a file that removes more than this share of records, barcodes, items on sale or taxed items")
	f.Var(newCount(&g.RemovedMin, g.RemovedMin), "guard-removed-min", "but only from this many records")
	f.Var(ratio{&g.UnpricedPercent}, "guard-unpriced-percent", "hold a file that leaves more than this share of priced items at zero or without a price")
	f.Var(newCount(&g.UnpricedMin, g.UnpricedMin), "guard-unpriced-min", "but only from this many items")
	f.Var(newCount(&g.UnpricedMax, g.UnpricedMax), "guard-unpriced-max", "and always above this many")
	f.Var(ratio{&g.MovedPercent}, "guard-moved-percent", "hold a file that moves more than this share of prices steeply")
	f.Var(newCount(&g.MovedMin, g.MovedMin), "guard-moved-min", "but only from this many prices")
	f.Var(ratio{&g.MovedFactor}, "guard-moved-factor", "the factor from which a move of a price or a tax rate is steep")
	f.Var(ratio{&g.ExtremeFactor}, "guard-extreme-factor",
		"hold a file that moves prices by this factor, whatever their share; 0 turns it off")
	f.Var(newCount(&g.ExtremeMin, g.ExtremeMin), "guard-extreme-min", "but only from this many prices")
}

func (s *Settings) declareLimits(f *pflag.FlagSet) {
	l := &s.Import.Limits
	f.Var(newCount(&l.Entries, dimp.DefaultMaxEntries), "max-entries", "most entries in a bundle")
	f.Var(newSize(&l.ExpandedSize, dimp.DefaultMaxExpandedSize), "max-expanded-size", "most that a bundle may expand to")
	f.Var(newCount(&l.ExpansionRatio, dimp.DefaultMaxExpansionRatio), "max-expansion-ratio", "most times its own size that a bundle may expand to")
	f.Var(newSize(&l.RecordSize, dimp.DefaultMaxRecordSize), "max-record-size", "most XML in one record")
	f.Var(newSize(&l.ImageSize, dimp.DefaultMaxImageSize), "max-image-size", "largest image")
	f.Var(newCount(&l.Errors, dimp.DefaultMaxErrors), "max-errors", "most errors kept for a file; all are counted")
}

// Flags returns the settings as flags.
func (s *Settings) Flags() *pflag.FlagSet { return s.flags }

// Load fills in what no flag has set, and checks the result.
func (s *Settings) Load() error {
	if err := errors.Join(s.fromEnvironment(), s.fromFile(), s.fromSpring(), s.Import.Check()); err != nil {
		return err
	}
	if dir := s.Import.XSDDir; dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("xsd_dir is %q, which is not a folder", dir)
		}
	}
	if s.DataDir == "" {
		home, _ := os.UserHomeDir()
		if home != "" {
			home = filepath.Join(home, ".local", "state")
		}
		if state := cmp.Or(os.Getenv("XDG_STATE_HOME"), home); state != "" {
			s.DataDir = filepath.Join(state, "dimp")
		}
	}
	s.Import.DataDir = s.DataDir
	s.completeRIB()
	return errors.Join(s.completeServe(), s.completeRTLog(), s.completeBDI(), s.completeDatabase(), s.completeFleet())
}

func (s *Settings) fromEnvironment() (err error) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		name := variableName(f.Name)
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			err = errors.Join(err, fill(f, name, value))
		}
	})
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value != "" {
			err = errors.Join(err, s.checkVariable(name))
		}
	}
	return err
}

// fill sets a flag that nothing weightier has set.
func fill(f *pflag.Flag, source, value string) error {
	if f.Changed {
		return nil
	}
	f.Changed = true
	note(f, sourceNote, source)
	if err := f.Value.Set(value); err != nil {
		if f.Value.Type() == "bool" {
			err = errors.New("it must be true or false")
		}
		if value = passwords.ReplaceAllString(value, "$1$3"+hidden+"$2"); noted(f, secretNote) != "" {
			value = hidden
		}
		return fmt.Errorf("%s is %q; %w", source, value, err)
	}
	return nil
}
