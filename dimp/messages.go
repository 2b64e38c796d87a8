package dimp

import (
	"errors"
	"fmt"

	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/xsd"
)

// The codes of messages. Programs may rely on them.
const (
	codeHeld        = "held"
	codeHeldWith    = "held_together"
	codeWaiting     = "waiting"
	codeBlocked     = "blocked"
	codeOvertaken   = "overtaken"
	codeBuiltOn     = "built_on"
	codeHistoryGone = "history_gone"
	codeNoCopy      = "no_copy"
	codeNoImport    = "no_such_import"
	codeRepeat      = "repeat"
)

// advised returns a message that ends with what to do at the command line.
func advised(code, text, advice string) Message {
	return Message{Code: code, Message: fault.Join(text, advice), Advice: advice}
}

// messageOf keeps what an error knows of its line, code and advice.
func messageOf(err error) Message {
	if broken, ok := errors.AsType[*xsd.Error](err); ok {
		return Message{Line: broken.Line, Message: broken.Message}
	}
	m := Message{Message: err.Error()}
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		m.Code, m.Advice = f.Code, f.Advice
	}
	return m
}

// Refusal is an error that says why an import cannot be approved, discarded or
// undone. Nothing has changed. Look for it with errors.As.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// refuseWithAdvice is a Refusal that ends with what to do at the command line.
func refuseWithAdvice(code, text, advice string) error {
	return &fault.Fault{Code: code, Text: text, Advice: advice, Cause: Refusal(fault.Join(text, advice))}
}
