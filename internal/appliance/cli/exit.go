package cli

import (
	"fmt"
)

// The exit codes are a promise to scripts.
const (
	ExitDone     = 0
	ExitFailed   = 1
	ExitUsage    = 2
	ExitRejected = 3
	ExitHeld     = 4
)

// Exit ends a command with a code, once it has said all that it has to say.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// UsageError is a mistake in the command line or the settings. It ends dimp with ExitUsage.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
