package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func (s *Settings) readEnvironment() error {
	var mistakes []error
	s.flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableName(flag.Name)
		if text := strings.TrimSpace(os.Getenv(variable)); text != "" {
			mistakes = append(mistakes, setIfUnset(flag, variable, text))
		}
	})
	for _, entry := range os.Environ() {
		if variable, text, _ := strings.Cut(entry, "="); text != "" {
			mistakes = append(mistakes, s.checkSpelling(variable))
		}
	}
	return errors.Join(mistakes...)
}

// checkSpelling refuses a DIMP_ variable whose name is nearly a setting's. One
// that is not near any may be a script's own, and is let be.
func (s *Settings) checkSpelling(variable string) error {
	key, isOurs := strings.CutPrefix(variable, "DIMP_")
	if !isOurs {
		return nil
	}
	name, distance := mostAlike(s.flags, key, "")
	if variable == variableName(name) || distance > min(3, len(name)/4) {
		return nil
	}
	return fmt.Errorf("%s is not a setting; did you mean %s?", variable, variableName(name))
}
