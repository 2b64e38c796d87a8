package console

import (
	"errors"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/fault"
)

// adviceOnPages has, by the code of a message, what a page says in place of the advice for the command line.
var adviceOnPages = map[string]string{
	"built_on":     "undo that import first",
	"history_gone": "upload the bundle again, and force it",
	"no_copy":      "upload the bundle again",
	"overtaken":    `to apply it all the same, tick "Even if the store has newer data of its kind" on its import's page`,
}

// messageText returns a message as a page shows it.
func messageText(m dimp.Message) string { return fault.Join(m.Text(), adviceOnPages[m.Code]) }

// errorText returns an error as a page shows it.
func errorText(err error) string {
	text, _ := fault.Split(err)
	if f, found := errors.AsType[*fault.Fault](err); found {
		return fault.Join(text, adviceOnPages[f.Code])
	}
	return text
}
