package settings

import "github.com/spf13/pflag"

func (s *Settings) declareFBDI(*pflag.FlagSet) {}
