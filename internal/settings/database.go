package settings

import "github.com/spf13/pflag"

// Database is the settings of the tills' access and of backups.
type Database struct{}

func (s *Settings) declareDatabase(*pflag.FlagSet) {}

func (s *Settings) completeDatabase() error { return nil }
