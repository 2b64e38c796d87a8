package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/dimp/dimp/dimp"
)

// withProgress has an import draw a bar on standard error, if that is a
// terminal. Calling done takes the bar away.
func (a *app) withProgress(options dimp.Options) (_ dimp.Options, done func()) {
	var display *mpb.Progress
	var bar *mpb.Bar
	var label atomic.Pointer[string]
	var file string
	var earlier, current int // records of the files before this one, and of this one
	started := time.Now()
	terminal := term.IsTerminal(int(os.Stderr.Fd()))

	options.Progress = func(p dimp.Progress) {
		if p.Waiting {
			fmt.Fprintln(a.err, "Another import is running; waiting for it to end.")
		}
		if p.Waiting || !terminal {
			return
		}
		if p.File != file {
			file, earlier = p.File, earlier+current
		}
		current = p.Records
		rate := int(float64(earlier+current) / time.Since(started).Seconds())
		label.Store(new(fmt.Sprintf("%.28s  %s records  %s/s", plain(p.File), number(p.Records), number(rate))))
		if bar == nil {
			display = mpb.New(mpb.WithOutput(a.err))
			bar = display.AddBar(p.Total+1, // never full, since a fill's last step has no measure
				mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return *label.Load() })),
				mpb.AppendDecorators(decor.Percentage(), decor.Name("  "), decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left")))
		}
		bar.SetCurrent(min(p.Done, p.Total))
	}
	return options, func() {
		if bar != nil {
			bar.Abort(true)
			display.Wait()
		}
	}
}
