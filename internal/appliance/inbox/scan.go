package inbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/transfer"
)

// The states of an Arrival.
const (
	Ready      = "ready"
	Arriving   = "arriving"
	NoTrigger  = "waiting for its trigger"
	Incomplete = "incomplete"
	NoBundle   = "not a zip or jar"
)

// Arrival is a file in the inbox.
type Arrival struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	State    string    `json:"state"`
	// Stalled is set if it cannot be taken, and has not changed for too long.
	Stalled bool `json:"stalled"`

	triggers []string
	still    time.Duration // for how long it has not changed
	created  time.Time
	batch    int
}

// sighting is when a file was first seen as it is.
type sighting struct {
	entry transfer.Entry
	at    time.Time
}

// sightings are those of one folder's files.
type sightings map[string]sighting

// isPartial knows the names under which senders and editors write.
func isPartial(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".lock"}, strings.ToLower(filepath.Ext(name)))
}

func isArchive(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".zip") || strings.EqualFold(filepath.Ext(name), ".jar")
}

// Takes reports whether a file of some name can be a bundle in an inbox.
func Takes(name string) bool { return isArchive(name) && !isPartial(name) }

// isWhole reports whether an archive has its directory, which is written last.
func isWhole(path string) bool {
	archive, _ := zip.OpenReader(path) // an odd entry name comes with an archive
	return archive != nil && archive.Close() == nil
}

// arrivals judges the files of a folder by their names and times alone.
func (in *Inbox) arrivals(entries []transfer.Entry, seen sightings) (all []Arrival) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	trigger, now := "."+strings.ToLower(strings.TrimPrefix(in.Trigger, ".")), time.Now()
	triggers, present := map[string]string{}, map[string]bool{}
	for _, e := range entries {
		if stem, ok := strings.CutSuffix(strings.ToLower(e.Name), trigger); ok && in.Trigger != "" {
			triggers[stem] = e.Name
		}
	}
	for _, e := range entries {
		name := strings.ToLower(e.Name)
		if isPartial(name) || in.Trigger != "" && strings.HasSuffix(name, trigger) {
			continue
		}
		if was := seen[e.Name].entry; was.Size != e.Size || !was.Modified.Equal(e.Modified) || was.Name == "" {
			seen[e.Name] = sighting{e, now}
		}
		present[e.Name] = true
		// The sender's clock may be ahead, so what has been seen here counts too.
		a := Arrival{Name: e.Name, Size: e.Size, Modified: e.Modified, State: Ready, still: max(now.Sub(e.Modified), now.Sub(seen[e.Name].at))}
		for _, stem := range []string{name, strings.TrimSuffix(name, filepath.Ext(name))} {
			if triggers[stem] != "" {
				a.triggers = append(a.triggers, triggers[stem])
			}
		}
		switch {
		case !isArchive(name):
			a.State = NoBundle
		case in.Trigger != "" && a.triggers == nil:
			a.State = NoTrigger
		case in.Trigger == "" && a.still < in.Settle:
			a.State = Arriving
		}
		a.Stalled = a.State != Ready && a.State != Arriving && a.still >= in.Stall
		all = append(all, a)
	}
	for name := range seen {
		if !present[name] {
			delete(seen, name)
		}
	}
	return all
}

// Queue returns what is in the inbox, in the order in which it would be imported.
func (in *Inbox) Queue(ctx context.Context) ([]Arrival, error) {
	entries, err := list(ctx, in.Dir)
	queue := in.arrivals(entries, in.seen)
	var vouched []string
	if in.Vouched != nil && err == nil {
		if vouched, err = in.Vouched(); err != nil {
			return nil, err
		}
	}
	for i := range queue {
		a := &queue[i]
		path := filepath.Join(in.Dir, a.Name)
		if slices.Contains(vouched, a.Name) {
			a.State, a.Stalled = Ready, false
		}
		if a.created = a.Modified; a.State != Ready {
			continue
		} else if !isWhole(path) {
			a.State, a.Stalled = Incomplete, a.still >= in.Stall
			continue
		}
		created, batch := dimp.Inspect(ctx, path, in.Options)
		if a.batch, _ = strconv.Atoi(batch); !created.IsZero() {
			a.created = created
		}
	}
	slices.SortFunc(queue, func(a, b Arrival) int {
		return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.batch, b.batch), strings.Compare(a.Name, b.Name))
	})
	keepOrder(queue, vouched)
	return queue, err
}

// keepOrder puts the arrivals with some names in the order of those, in the places that they have.
func keepOrder(queue []Arrival, names []string) {
	named := slices.DeleteFunc(slices.Clone(queue), func(a Arrival) bool { return !slices.Contains(names, a.Name) })
	slices.SortFunc(named, func(a, b Arrival) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	for i := range queue {
		if slices.Contains(names, queue[i].Name) {
			queue[i], named = named[0], named[1:]
		}
	}
}

func list(ctx context.Context, dir string) ([]transfer.Entry, error) {
	folder, err := transfer.Open(ctx, dir, transfer.Options{})
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.List()
}

// isAsSeen reports whether the file at a path is still the arrival.
func (a Arrival) isAsSeen(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == a.Size && info.ModTime().Equal(a.Modified)
}
