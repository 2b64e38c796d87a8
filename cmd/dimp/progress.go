package main

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

// withProgress has an import draw a bar on standard error, if that is a
// terminal. Calling done takes the bar away.
func (a *app) withProgress(options dimp.Options) (_ dimp.Options, done func()) {
	progress := &progressBar{out: a.err, started: time.Now()}
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	options.Progress = func(p dimp.Progress) {
		if p.Waiting {
			fmt.Fprintln(a.err, "Another import is running; waiting for it to end.")
		} else if onTerminal {
			progress.update(p)
		}
	}
	return options, progress.remove
}

// progressBar shows how far an import has come. It appears at its first update.
type progressBar struct {
	out     io.Writer
	started time.Time

	display *mpb.Progress
	bar     *mpb.Bar
	label   atomic.Pointer[string] // which the display reads in a goroutine of its own

	file           string
	fileRecords    int
	earlierRecords int // of the files before this one
}

func (b *progressBar) update(p dimp.Progress) {
	if p.File != b.file {
		b.file = p.File
		b.earlierRecords += b.fileRecords
	}
	b.fileRecords = p.Records
	perSecond := int(float64(b.earlierRecords+b.fileRecords) / time.Since(b.started).Seconds())
	label := fmt.Sprintf("%.28s  %s records  %s/s", cli.Plain(p.File), cli.Number(p.Records), cli.Number(perSecond))
	b.label.Store(&label)
	if b.bar == nil {
		b.show(p.Total + 1) // so that it is never full, since a Kill And Fill's last step has no measure
	}
	b.bar.SetCurrent(min(p.Done, p.Total))
}

func (b *progressBar) show(total int64) {
	label := decor.Any(func(decor.Statistics) string { return *b.label.Load() })
	b.display = mpb.New(mpb.WithOutput(b.out))
	b.bar = b.display.AddBar(total,
		mpb.PrependDecorators(label),
		mpb.AppendDecorators(decor.Percentage(), decor.Name("  "), decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left")))
}

func (b *progressBar) remove() {
	if b.bar != nil {
		b.bar.Abort(true)
		b.display.Wait()
	}
}
