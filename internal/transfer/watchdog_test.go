package transfer

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// trickle is a server that sends a byte after each pause.
type trickle struct {
	driver
	pauses []time.Duration
}

func (s trickle) size(string) (int64, error) { return int64(len(s.pauses)), nil }

func (s trickle) read(_ string, to io.Writer) error {
	for _, pause := range s.pauses {
		time.Sleep(pause)
		if _, err := to.Write([]byte{0}); err != nil {
			return err
		}
	}
	return nil
}

type slowDisk struct{}

func (slowDisk) Write(p []byte) (int, error) {
	time.Sleep(2 * idleTimeout)
	return len(p), nil
}

func TestOnlyTheServersSilenceTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		brief := idleTimeout - time.Second
		f := &folder{watchdog: newWatchdog(t.Context()), driver: trickle{pauses: []time.Duration{brief, brief, brief}}}
		f.start()
		for range 2 {
			if err := f.Get("a", slowDisk{}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(2 * idleTimeout)
		}
		f.driver = trickle{pauses: []time.Duration{brief, 2 * idleTimeout}}
		if err := f.Get("a", io.Discard); !errors.Is(err, errSilent) {
			t.Errorf("got %v, want a timeout", err)
		}
	})
}
