// Package fault is an error that keeps its parts apart: a code for programs, a
// text for people, and advice on what to do. So no code needs to match on English.
package fault

import (
	"errors"
	"strings"
)

// Fault is something that went wrong.
type Fault struct {
	// Code names the kind of fault. It does not change from release to release.
	Code string
	// Text says what happened.
	Text string
	// Advice says what to do at the command line. The console's pages have
	// buttons instead, and leave it out. It may be empty.
	Advice string
	// Cause, if set, is what errors.Is and errors.As find under the fault.
	Cause error
}

func (f *Fault) Error() string { return Join(f.Text, f.Advice) }

func (f *Fault) Unwrap() error { return f.Cause }

// Join makes one message of a text and its advice.
func Join(text, advice string) string {
	if advice == "" {
		return text
	}
	return text + "; " + advice
}

// Split returns an error's message without its advice, and that advice. The
// advice is that of the Fault which the error is or wraps, if there is one.
func Split(err error) (text, advice string) {
	f, found := errors.AsType[*Fault](err)
	if !found {
		return err.Error(), ""
	}
	return Without(err.Error(), f.Advice), f.Advice
}

// Without takes the advice that Join has added out of a message.
func Without(message, advice string) string {
	if advice == "" {
		return message
	}
	return strings.Replace(message, "; "+advice, "", 1)
}
