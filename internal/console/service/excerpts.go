package service

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// Spot is where an error is.
type Spot struct {
	File string
	translators.Spot
}

// Fault is an error of one of an import's files.
type Fault struct {
	File string `json:"file"`
	dimp.Message
	// XML is the record at fault or the lines around it, if the bundle is still at
	// hand. The values of customers and staff are masked.
	XML string `json:"xml,omitempty"`
}

// Spot returns where the fault is.
func (f Fault) Spot() Spot { return Spot{f.File, translators.Spot{Line: f.Line, Key: f.Key}} }

// Faults returns the errors of an import's files. It leaves out the last error of
// a held or blocked file, which only says why the file waits.
func Faults(i *dimp.Result) []Fault {
	faults := []Fault{}
	for _, f := range i.Files {
		messages := f.Errors
		if len(messages) > 0 && (f.Status == dimp.Held || f.Status == dimp.Blocked) {
			messages = messages[:len(messages)-1]
		}
		for _, m := range messages {
			faults = append(faults, Fault{File: f.Name, Message: m})
		}
	}
	return faults
}

// Excerpts starts finding the XML of a page of an import's Faults.
func (s *Service) Excerpts(ctx context.Context, i *dimp.Result, p Page) (*Task, error) {
	title := fmt.Sprint("errors of import ", i.ID, p)
	return s.remembered(ctx, title, func(ctx context.Context, options dimp.Options, outcome *Outcome) error {
		outcome.Excerpts = map[Spot]string{}
		spotsByFile := map[string][]translators.Spot{}
		for _, f := range Cut(Faults(i), p) {
			if f.Line > 0 && !sheet.IsSheet(f.File) { // a sheet's errors quote their cells
				spotsByFile[f.File] = append(spotsByFile[f.File], f.Spot().Spot)
			}
		}
		if len(spotsByFile) == 0 {
			return nil
		}
		bundle := reopenBundle(ctx, i, options.Limits)
		if bundle == nil {
			return ctx.Err()
		}
		defer bundle.Close()
		finder := excerptFinder{
			bundle:        bundle,
			maxRecordSize: cmp.Or(options.Limits.RecordSize, dimp.DefaultMaxRecordSize),
			found:         outcome.Excerpts,
		}
		for name, spots := range spotsByFile {
			if err := finder.find(ctx, i.File(name), spots); err != nil {
				return err
			}
		}
		return nil
	})
}

// reopenBundle opens an import's bundle, in the archive or where it was imported from.
// It returns nil if neither place has it unchanged.
func reopenBundle(ctx context.Context, i *dimp.Result, limits dimp.Limits) *manifests.Bundle {
	bundleLimits := manifests.Limits{
		Entries:      cmp.Or(limits.Entries, dimp.DefaultMaxEntries),
		ExpandedSize: cmp.Or(limits.ExpandedSize, dimp.DefaultMaxExpandedSize),
		Ratio:        cmp.Or(limits.ExpansionRatio, dimp.DefaultMaxExpansionRatio),
	}
	for _, path := range []string{i.Archive, i.Source} {
		bundle, err := manifests.OpenAs(path, i.Bundle, bundleLimits)
		if err != nil {
			continue
		}
		err = bundle.Verify(ctx) // which also works out its checksum
		if err == nil && bundle.SHA256 == i.SHA256 {
			return bundle
		}
		bundle.Close()
	}
	return nil
}

// excerptFinder collects the XML at spots of a bundle's files.
type excerptFinder struct {
	bundle        *manifests.Bundle
	maxRecordSize int
	found         map[Spot]string
}

// find quotes the record at each spot. Where the XML is too broken to hold a record, it quotes
// the lines around the spot. Those cannot be masked, so it leaves out any that may hold personal data.
func (e excerptFinder) find(ctx context.Context, f *dimp.File, spots []translators.Spot) error {
	if err := e.quoteRecords(ctx, f, spots); err != nil {
		return err
	}
	unquoted := slices.DeleteFunc(spots, func(spot translators.Spot) bool { return e.found[Spot{f.Name, spot}] != "" })
	if len(unquoted) == 0 || IsPersonal(f) {
		return nil
	}
	feed, err := e.feedByContent(ctx, f.Name)
	if feed == nil {
		return err
	}
	linesBySpot, err := e.readLines(ctx, f.Name, unquoted)
	if err != nil {
		return err
	}
	for spot, lines := range linesBySpot {
		mayShow, err := feed.MayShow(lines)
		if err != nil {
			return err
		}
		if mayShow {
			e.found[Spot{f.Name, spot}] = lines
		}
	}
	return nil
}

// feedByContent returns the feed that has a file's root element, or nil. The file's type
// does not say what it holds, since that comes from its name.
func (e excerptFinder) feedByContent(ctx context.Context, file string) (*translators.Feed, error) {
	content, _, err := e.bundle.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	root, _ := xsd.RootName(content) // a file that is not XML is of no feed
	return translators.ByRoot(root), nil
}

func (e excerptFinder) quoteRecords(ctx context.Context, f *dimp.File, spots []translators.Spot) error {
	content, _, err := e.bundle.Open(ctx, f.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	return translators.ByName(f.Type).Quote(content, e.maxRecordSize, spots, func(spot translators.Spot, xml string) {
		e.found[Spot{f.Name, spot}] = xml
	})
}

// readLines returns the lines around each spot, with their numbers.
func (e excerptFinder) readLines(ctx context.Context, file string, spots []translators.Spot) (map[translators.Spot]string, error) {
	const linesAround, maxLineLength = 2, 240
	content, _, err := e.bundle.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	found := map[translators.Spot]string{}
	lastSpot := slices.MaxFunc(spots, func(a, b translators.Spot) int { return a.Line - b.Line })
	lines := bufio.NewReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	for number := 1; number <= lastSpot.Line+linesAround; number++ {
		line, isCut, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		for i, spot := range spots {
			isNear := spot.Line-linesAround <= number && number <= spot.Line+linesAround
			if isNear && slices.Index(spots, spot) == i { // several faults can have one spot
				text := strings.ToValidUTF8(string(line), "\ufffd")
				found[spot] += fmt.Sprintf("%d: %.*s\n", number, maxLineLength, text)
			}
		}
		for isCut { // skip the rest of a line that is longer than the buffer
			_, isCut, err = lines.ReadLine()
			if err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
		}
	}
	return found, nil
}
