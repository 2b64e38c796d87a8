package fbdi

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/transfer"
)

// Generate sends each source that has its trigger.
func (l *Link) Generate(ctx context.Context) (*Report, error) {
	return l.alone(ctx, func(ctx context.Context, w *work) error {
		entries, err := w.source.List()
		for _, entry := range entries {
			switch {
			case !strings.EqualFold(path.Ext(entry.Name), ".zip"):
			case w.trigger(entries, entry.Name) == "":
				w.Waiting = append(w.Waiting, entry.Name)
			default:
				err = errors.Join(err, w.sendZip(ctx, ofSource, entry.Name, entry.Name))
			}
		}
		return err
	})
}

// Resubmit sends an archived source again. A name as it arrived means the latest of that name.
func (l *Link) Resubmit(ctx context.Context, name string) (*Report, error) {
	return l.alone(ctx, func(ctx context.Context, w *work) error {
		runs, err := queryRuns(ctx, w.Pool, `
			select * from fbdi.run where source = $1 and archived <> '' and name in ($2, $2 || '.zip') order by id desc limit 1`, place(w.Source), name)
		if err != nil {
			return err
		}
		archived := path.Base(name)
		if len(runs) > 0 {
			archived = runs[0].Archived
		}
		if w.resumed(ofResubmit, archived) {
			return nil
		}
		return w.sendZip(ctx, ofResubmit, archived, path.Join(w.Archive, archived))
	})
}

// trigger finds a source's trigger, or gives "".
func (l *Link) trigger(entries []transfer.Entry, source string) string {
	stem, extension := strings.TrimSuffix(source, path.Ext(source)), "."+strings.TrimPrefix(l.Trigger, ".")
	i := slices.IndexFunc(entries, func(e transfer.Entry) bool {
		rest, ok := strings.CutPrefix(e.Name, stem)
		return ok && e.Size == 0 && strings.EqualFold(rest, extension)
	})
	if i < 0 {
		return ""
	}
	return entries[i].Name
}

func (w *work) download(name string, to io.Writer) (digest string, _ error) {
	hash := sha256.New()
	err := w.source.Get(name, io.MultiWriter(to, hash))
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (w *work) sendZip(ctx context.Context, kind, name, at string) error {
	file, err := os.Create(filepath.Join(w.dir, "source"))
	if err != nil {
		return err
	}
	defer file.Close()
	digest, err := w.download(at, file)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	r, err := w.start(ctx, kind, name, digest)
	if err != nil {
		return err
	}
	return w.send(ctx, r, func() ([]input, error) {
		if kind == ofSource {
			if err := w.refuseRepeat(ctx, r, "remove it, and use dimp fbdi resubmit if it must go again"); err != nil {
				return nil, err
			}
		}
		return w.inputs(name, file, size)
	})
}

// archive moves a source and then its trigger, unless a newer source has taken their name.
func (w *work) archive(r *Run) error {
	prefix := r.stamp() + "_"
	digest, err := w.download(r.Name, io.Discard)
	if err == nil && digest != r.Digest {
		w.Log.Warn("a source was replaced before it could be archived", "source", r.Name, "run", r.ID)
		return nil
	} else if err == nil {
		err = w.source.Rename(r.Name, path.Join(w.Archive, prefix+r.Name))
	}
	if r.Archived = prefix + r.Name; errors.Is(err, fs.ErrExist) { // it has been archived, and has arrived again
		return nil
	} else if unlessGone(err) != nil {
		return fmt.Errorf("%s was delivered, but not archived: %w", r.Name, err)
	}
	entries, err := w.source.List()
	if trigger := w.trigger(entries, r.Name); trigger != "" {
		if err = w.source.Rename(trigger, path.Join(w.Archive, prefix+trigger)); errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	return err
}
