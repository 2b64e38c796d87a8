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
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/sheet"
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

	triggers []string      // the names of its trigger files
	still    time.Duration // for how long it has not changed
	created  time.Time     // as the bundle says, or else Modified
	batch    int
}

// stateNames turns a watcher's states into an Arrival's.
var stateNames = map[transfer.State]string{
	transfer.Ready:     Ready,
	transfer.Arriving:  Arriving,
	transfer.NoTrigger: NoTrigger,
	transfer.Unwanted:  NoBundle,
}

var (
	archiveExtensions = []string{".zip", ".jar"}
	bundleExtensions  = append([]string{".csv", ".xlsx"}, archiveExtensions...)
	partialExtensions = []string{".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".lock"}
)

// isPartial reports whether a name is one under which senders and editors write a file that is not finished.
func isPartial(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~") || strings.HasSuffix(name, "~") ||
		slices.Contains(partialExtensions, strings.ToLower(filepath.Ext(name)))
}

func isArchive(name string) bool {
	return slices.Contains(archiveExtensions, strings.ToLower(filepath.Ext(name)))
}

// Takes reports whether a file of some name can be an archive in an inbox.
func Takes(name string) bool { return isArchive(name) && !isPartial(name) }

// isWhole reports whether an archive has its directory, which is written last. name is the
// one that the file came with. Nothing shows that a CSV file is whole, so only its stillness or its trigger says so.
func isWhole(path, name string) bool {
	if sheet.IsSheet(name) && !sheet.IsWorkbook(name) {
		return true
	}
	archive, _ := zip.OpenReader(path) // the error may only be about an entry's name, and then there is an archive
	if archive == nil {
		return false
	}
	return archive.Close() == nil
}

// look judges the files of a folder by their names, sizes and times alone.
func (in *Inbox) look(watcher *transfer.Watcher, folder transfer.Folder) ([]Arrival, error) {
	found, err := watcher.Look(folder)
	if err != nil {
		return nil, err
	}
	var arrivals []Arrival
	for _, file := range found {
		cannotBeTaken := file.State == transfer.NoTrigger || file.State == transfer.Unwanted
		arrivals = append(arrivals, Arrival{
			Name:     database.Text(file.Name),
			Size:     file.Size,
			Modified: file.Modified,
			State:    cmp.Or(stateNames[file.State], file.Unusable),
			Stalled:  cannotBeTaken && file.Idle >= in.Stall || file.State == transfer.CannotBeTaken,
			triggers: file.Triggers,
			still:    file.Idle,
			created:  file.Modified,
		})
	}
	return arrivals, nil
}

// markIncomplete notes that a file which seemed ready is no whole archive.
func (in *Inbox) markIncomplete(a *Arrival) {
	a.State = Incomplete
	a.Stalled = a.still >= in.Stall
}

// Queue returns what is in the inbox, in the order in which it would be imported.
func (in *Inbox) Queue(ctx context.Context) ([]Arrival, error) {
	folder, err := transfer.Open(ctx, in.Dir, transfer.Options{})
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	queue, err := in.look(in.localWatcher, folder)
	if err != nil {
		return nil, err
	}
	var vouched []string
	if in.Vouched != nil {
		vouched, err = in.Vouched()
		if err != nil {
			return nil, err
		}
	}
	for i := range queue {
		a := &queue[i]
		if slices.Contains(vouched, a.Name) {
			a.State = Ready
			a.Stalled = false
		}
		if a.State == Ready {
			in.inspect(ctx, a)
		}
	}
	slices.SortFunc(queue, func(a, b Arrival) int {
		return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.batch, b.batch), strings.Compare(a.Name, b.Name))
	})
	keepOrder(queue, vouched)
	return queue, nil
}

// inspect opens a file that seems ready, to see that it is whole and to find its place in the queue.
func (in *Inbox) inspect(ctx context.Context, a *Arrival) {
	path := filepath.Join(in.Dir, a.Name)
	if !isWhole(path, a.Name) {
		in.markIncomplete(a)
		return
	}
	created, batch := dimp.Inspect(ctx, path, in.Options)
	a.batch, _ = strconv.Atoi(batch) // a bundle with no number comes first
	if !created.IsZero() {
		a.created = created
	}
}

// keepOrder sorts the arrivals that are in names into the order of names. The others keep their places.
func keepOrder(queue []Arrival, names []string) {
	named := slices.DeleteFunc(slices.Clone(queue), func(a Arrival) bool { return !slices.Contains(names, a.Name) })
	slices.SortFunc(named, func(a, b Arrival) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	for i := range queue {
		if slices.Contains(names, queue[i].Name) {
			queue[i] = named[0]
			named = named[1:]
		}
	}
}

// isUnchanged reports whether the file at a path still has the arrival's size and time.
func (a Arrival) isUnchanged(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == a.Size && info.ModTime().Equal(a.Modified)
}

// fileNames returns the arrival's name, and then those of its triggers.
func (a Arrival) fileNames() []string { return append([]string{a.Name}, a.triggers...) }
