// Package settings reads dimp's settings from flags, DIMP_* variables and
// dimp.yaml, in that order of weight. Each setting is declared once, as a flag;
// the other two sources set the flags that the command line has left alone.
package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links"
)

// Settings are the settings in force.
type Settings struct {
	DB, DataDir      string
	JSON             bool
	Import           dimp.Options
	PricesIncludeTax bool
	Fleet            fleet.Config
	Serve            Serve
	Database         Database
	// Links each hold their own settings.
	Links []links.Link

	flags                               *pflag.FlagSet
	configFile, springFile, mappingFile string
}

// New declares dimp's own settings, and those of some links. Add Flags to a
// command, and call Load once it has parsed them.
func New(withLinks ...links.Link) *Settings {
	s := &Settings{Links: withLinks, flags: pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	s.flags.SortFlags = false
	s.declareGeneral(s.flags)
	s.declareTopic("sheets", s.declareSheets)
	s.declareTopic("guards", s.declareGuards)
	s.declareTopic("limits", s.declareLimits)
	s.declareTopic("serve", s.declareServe)
	s.declareTopic("database", s.declareDatabase)
	for _, link := range s.Links {
		s.declareTopic(link.About().Name, link.DeclareSettings)
	}
	s.declareTopic("fleet", s.declareFleet)
	return s
}

// Flags returns the settings as flags.
func (s *Settings) Flags() *pflag.FlagSet { return s.flags }

// Load fills in what no flag has set, and checks the result. It does not stop at
// the first mistake, so that a person can mend them all at once.
func (s *Settings) Load() error {
	var mistakes []error
	for _, step := range []func() error{s.readEnvironment, s.readFile, s.readSpring, s.readMapping} {
		mistakes = append(mistakes, step())
	}
	mistakes = append(mistakes, s.Import.Check())
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	if err := s.checkXSDDir(); err != nil {
		return err
	}
	return s.complete()
}

// complete works out the defaults that depend on other settings.
func (s *Settings) complete() error {
	if s.DataDir == "" {
		s.DataDir = defaultDataDir()
	}
	s.Import.DataDir = s.DataDir

	mistakes := []error{s.completeServe()}
	shared := links.SharedSettings{Strict: s.Import.Strict, Token: s.Serve.Token, TLSCert: s.Serve.TLSCert, TLSKey: s.Serve.TLSKey}
	for _, link := range s.Links {
		mistakes = append(mistakes, link.CompleteSettings(shared))
	}
	mistakes = append(mistakes, s.completeDatabase(), s.completeFleet())
	return errors.Join(mistakes...)
}

// defaultDataDir returns "" for a user who has no home folder.
func defaultDataDir() string {
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "dimp")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "dimp")
}

// setIfUnset sets a flag, unless a source of more weight has done so.
func setIfUnset(flag *pflag.Flag, source, text string) error {
	if flag.Changed {
		return nil
	}
	flag.Changed = true
	annotate(flag, sourceAnnotation, source)
	err := flag.Value.Set(text)
	if err == nil {
		return nil
	}
	if flag.Value.Type() == "bool" {
		err = errors.New("it must be true or false")
	}
	return fmt.Errorf("%s is %q; %w", source, withoutSecrets(flag, text), err)
}
