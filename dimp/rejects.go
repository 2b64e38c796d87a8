package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/manifests"
)

// rejectsOf returns where the records of a batch are that were not applied.
func (o Options) rejectsOf(p *parsedBatch, after int, outcome dao.Outcome) []importlog.Reject {
	rejects := slices.Clone(p.rejects)
	for _, problem := range outcome.Rejected {
		rejects = append(rejects, importlog.Reject{First: problem.Position, Last: problem.Position, Reason: problem.Message})
	}
	if len(rejects) > 0 && !o.KeepGoodRecords {
		rejects = append(rejects, importlog.Reject{First: after + 1, Last: p.position})
	}
	return rejects
}

// writeRejects makes a bundle of the records that incremental files did not apply, or
// a sheet if they are all of one sheet. It reads those files again, so a clean one pays nothing.
func (a *attempt) writeRejects(ctx, dbCtx context.Context) error {
	if a.options.DataDir == "" || !slices.ContainsFunc(a.appliedFiles(), func(f *File) bool { return f.Status == Partial }) {
		return nil
	}
	selections, err := a.selectRejects(ctx, dbCtx)
	if err != nil {
		return err
	}
	extension := ".zip"
	isOneSheet := len(selections) == 1 && selections[0].source.sheet != nil
	if isOneSheet {
		extension = strings.ToLower(filepath.Ext(selections[0].source.Name))
	}
	path, err := filepath.Abs(filepath.Join(a.options.DataDir, "rejects", fmt.Sprint("rejects_", a.result.ID, extension)))
	if err != nil {
		return err
	}
	if err := files.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	a.result.Rejects = path
	if isOneSheet {
		return files.Write(path, func(to io.Writer) error { return a.copyRejectedRows(dbCtx, to, selections[0]) })
	}
	if err := files.Write(path, func(to io.Writer) error { return a.packRejects(ctx, dbCtx, to, selections) }); err != nil {
		return err
	}
	return removeErasedFromRejects(path, selections)
}

func (a *attempt) packRejects(ctx, dbCtx context.Context, to io.Writer, selections []selection) error {
	var listed []manifests.File
	for _, s := range selections {
		listed = append(listed, manifests.File{Name: manifests.Listable(s.source.Name)})
	}
	w, err := manifests.NewWriter(to, a.bundle.setting.StoreID, a.bundle.BatchID, listed)
	if err != nil {
		return err
	}
	var images []string
	for _, s := range selections {
		named, err := a.copyRejects(ctx, dbCtx, w, s)
		if err != nil {
			return fmt.Errorf("write the rejects of %s: %w", s.source.Name, err)
		}
		images = append(images, named...)
	}
	slices.Sort(images)
	for _, name := range slices.Compact(images) {
		if err := w.Add(ctx, a.bundle.Bundle, name); err != nil && !errors.Is(err, manifests.ErrNoEntry) {
			return err
		}
	}
	return w.Close()
}

// copyRejects adds one file to the rejects, and returns the images that it names.
func (a *attempt) copyRejects(ctx, dbCtx context.Context, w *manifests.Writer, s selection) (images []string, _ error) {
	to, err := w.Create(manifests.Listable(s.source.Name))
	if err != nil {
		return nil, err
	}
	if s.source.sheet != nil {
		return nil, a.copyRejectedRows(dbCtx, to, s)
	}
	content, _, err := a.bundle.Open(ctx, s.source.Name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	feed := s.source.feed
	excerpt, err := feed.NewExcerpt(to, content, a.bundle.schemas[feed.Root], a.options.Limits.RecordSize)
	if err != nil {
		return nil, err
	}
	excerpt.Comment(a.originOf(s).heading() + " Keep the comments: dimp reads them.")

	rejects := newRejectCursor(dbCtx, a.tx, s.file)
	defer rejects.close()
	for _, position := range s.positions {
		var why string
		if why, err = rejects.reasonAt(position); err != nil {
			break
		}
		err = excerpt.Copy(position, func(line int) string {
			return fmt.Sprintf("line %d: %s %s", line, cmp.Or(why, notRejected), s.markOf(position, line))
		})
		if err != nil {
			break
		}
	}
	closeErr := excerpt.Close()
	return excerpt.Images, errors.Join(err, closeErr)
}

const notRejected = "not rejected, but it must run again with a lost record of the same key"

// copyRejectedRows writes a sheet's rejects. Two more columns have what the comments have in XML.
func (a *attempt) copyRejectedRows(dbCtx context.Context, to io.Writer, s selection) error {
	rejects := newRejectCursor(dbCtx, a.tx, s.file)
	defer rejects.close()
	return s.source.sheet.Copy(to, s.source.Name, func(position, line int) (*sheetfeed.Copied, error) {
		if _, selected := slices.BinarySearch(s.positions, position); !selected {
			return nil, nil
		}
		why, err := rejects.reasonAt(position)
		return &sheetfeed.Copied{
			Reason: fmt.Sprintf("row %d: %s", line, cmp.Or(why, notRejected)),
			Origin: fmt.Sprint(a.originOf(s).heading(), " ", s.markOf(position, line)),
		}, err
	})
}

// originOf returns the file that some rejects were first in. That of mended rejects stays the same.
func (a *attempt) originOf(s selection) *mendedFile {
	if s.source.mended != nil {
		return s.source.mended
	}
	return &mendedFile{bundleSHA256: a.result.SHA256, name: s.source.Name}
}

// markOf returns a record's place in the file that it was first in.
func (s selection) markOf(position, line int) mark {
	if s.source.mended != nil {
		return s.source.mended.markAbove(line)
	}
	return mark{position: position, batch: batchAt(s.file, position)}
}
