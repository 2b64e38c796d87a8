package transfer

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// State says whether a file in a watched folder can be taken.
type State int

// The states of an Arrival.
const (
	Ready         State = iota
	Arriving            // it changed too recently
	NoTrigger           // its trigger file is not there yet
	Unwanted            // it has another extension
	CannotBeTaken       // as its Entry says
)

// Arrival is a file in a watched folder.
type Arrival struct {
	Entry
	State    State
	Triggers []string      // the names of its trigger files
	Still    time.Duration // for how long it has not changed
	// Idle is Still, unless a remote file's time shows that it has lain for longer in any time zone. It is only for reporting.
	Idle time.Duration
}

// Watcher tells which files of a folder their sender has finished. It remembers when it first
// saw each, so keep one for each folder. Several goroutines may use it.
type Watcher struct {
	// Extensions are those of the wanted files, in lower case and with the dot.
	Extensions []string
	// Ignore, if set, hides files by their names.
	Ignore func(name string) bool
	// Settle is how long a file must be still before it is ready, where there is no Trigger.
	Settle time.Duration
	// Trigger is the extension of the file by which a sender says that another is whole. With
	// "done", a.zip waits for a.done or a.zip.done, in upper or lower case.
	Trigger string
	// StrictTrigger makes a.zip wait for an empty a.done, of which only the extension may differ in case.
	StrictTrigger bool

	mutex sync.Mutex
	seen  map[string]sighting
}

// sighting is when a file was first seen with its present size and time.
type sighting struct {
	Entry
	at time.Time
}

// Look returns a folder's files in the order of their names, without the trigger files.
func (w *Watcher) Look(f Folder) ([]Arrival, error) {
	entries, err := f.ListAll()
	if err != nil {
		return nil, err
	}
	return w.judge(entries, time.Now(), f.IsRemote()), nil
}

// TriggersOf returns the names of a file's triggers. The file itself may have gone.
func (w *Watcher) TriggersOf(f Folder, name string) ([]string, error) {
	entries, err := f.List()
	if err != nil {
		return nil, err
	}
	return w.triggersOf(name, w.indexTriggers(entries)), nil
}

func (w *Watcher) judge(entries []Entry, now time.Time, isRemote bool) []Arrival {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	triggers := w.indexTriggers(entries)
	seen := map[string]sighting{}
	var arrivals []Arrival
	for _, entry := range entries {
		_, isTrigger := w.triggerStem(entry.Name)
		if isTrigger || isHidden(entry.Name) || w.Ignore != nil && w.Ignore(entry.Name) {
			continue
		}
		first, known := w.seen[entry.Name]
		if !known || first.Size != entry.Size || !first.Modified.Equal(entry.Modified) {
			first = sighting{entry, now}
		}
		seen[entry.Name] = first

		a := Arrival{Entry: entry, Triggers: w.triggersOf(entry.Name, triggers)}
		a.Still = now.Sub(first.at)
		if !isRemote {
			a.Still = max(a.Still, now.Sub(entry.Modified))
		}
		a.Idle = a.Still
		if !entry.Modified.IsZero() {
			a.Idle = max(a.Still, now.Sub(entry.Modified)-LargestZoneError)
		}
		a.State = w.stateOf(a)
		arrivals = append(arrivals, a)
	}
	w.seen = seen
	return arrivals
}

func (w *Watcher) stateOf(a Arrival) State {
	switch {
	case !slices.Contains(w.Extensions, strings.ToLower(path.Ext(a.Name))):
		return Unwanted
	case a.Unusable != "":
		return CannotBeTaken
	case w.needsTrigger() && len(a.Triggers) == 0:
		return NoTrigger
	case !w.needsTrigger() && a.Still < w.Settle:
		return Arriving
	}
	return Ready
}

func (w *Watcher) needsTrigger() bool { return w.Trigger != "" || w.StrictTrigger }

// triggerStem returns a trigger's name without its extension, in lower case.
func (w *Watcher) triggerStem(name string) (stem string, isTrigger bool) {
	if !w.needsTrigger() {
		return "", false
	}
	extension := "." + strings.TrimPrefix(w.Trigger, ".")
	return strings.CutSuffix(strings.ToLower(name), strings.ToLower(extension))
}

// indexTriggers returns the trigger files by their stems.
func (w *Watcher) indexTriggers(entries []Entry) map[string][]Entry {
	triggers := map[string][]Entry{}
	for _, entry := range entries {
		if stem, isTrigger := w.triggerStem(entry.Name); isTrigger {
			triggers[stem] = append(triggers[stem], entry)
		}
	}
	return triggers
}

func (w *Watcher) triggersOf(name string, triggers map[string][]Entry) []string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if w.StrictTrigger {
		for _, trigger := range triggers[strings.ToLower(stem)] {
			if trigger.Size == 0 && strings.HasPrefix(trigger.Name, stem) {
				return []string{trigger.Name}
			}
		}
		return nil
	}
	var names []string
	for _, key := range []string{name, stem} {
		// Of triggers that differ only in case, the others may be those of other files.
		if found := triggers[strings.ToLower(key)]; len(found) > 0 {
			names = append(names, found[len(found)-1].Name)
		}
	}
	return names
}
