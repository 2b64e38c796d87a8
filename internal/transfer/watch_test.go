package transfer

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWatcherJudgesByNames(t *testing.T) {
	entries := []Entry{
		{Name: "a.zip"}, {Name: "a.DONE"}, {Name: "b.ZIP"}, {Name: "b.zip.done"}, {Name: "c.zip"}, {Name: "c.done", Size: 1},
		{Name: "d.zip"}, {Name: "D.done"}, {Name: "e.zip"}, {Name: "f.txt"}, {Name: "~g.zip"},
	}
	for strict, want := range map[bool]map[string]State{
		false: {"a.zip": Ready, "b.ZIP": Ready, "c.zip": Ready, "d.zip": Ready, "e.zip": NoTrigger, "f.txt": Unwanted},
		true:  {"a.zip": Ready, "b.ZIP": NoTrigger, "c.zip": NoTrigger, "d.zip": NoTrigger, "e.zip": NoTrigger, "f.txt": Unwanted},
	} {
		w := Watcher{Extensions: []string{".zip"}, Trigger: "done", StrictTrigger: strict}
		w.Ignore = func(name string) bool { return strings.HasPrefix(name, "~") }
		arrivals := w.judge(entries, time.Now(), false)
		got := map[string]State{}
		for _, a := range arrivals {
			got[a.Name] = a.State
		}
		if !maps.Equal(got, want) || !slices.Equal(arrivals[0].Triggers, []string{"a.DONE"}) {
			t.Errorf("strict %t: got %+v, want %v", strict, arrivals, want)
		}
	}
}

func TestFileFromAClockThatIsAheadSettles(t *testing.T) {
	w := Watcher{Extensions: []string{".zip"}, Settle: time.Minute}
	for _, look := range []struct {
		second, size int64
		want         State
	}{{0, 1, Arriving}, {59, 1, Arriving}, {60, 1, Ready}, {61, 2, Arriving}, {121, 2, Ready}} {
		entry := Entry{Name: "a.zip", Size: look.size, Modified: time.Unix(3600, 0)}
		if got := w.judge([]Entry{entry}, time.Unix(look.second, 0), false)[0].State; got != look.want {
			t.Errorf("after %d seconds the state is %d, want %d", look.second, got, look.want)
		}
	}
}
