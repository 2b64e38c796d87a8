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
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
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

// Faults returns the errors of an import's files, but for what holds or blocks them.
func Faults(i *dimp.Result) []Fault {
	faults := []Fault{}
	for _, f := range i.Files {
		for n, m := range f.Errors {
			if n < len(f.Errors)-1 || f.Status != dimp.Held && f.Status != dimp.Blocked {
				faults = append(faults, Fault{File: f.Name, Message: m})
			}
		}
	}
	return faults
}

// Excerpts starts finding the XML of a page of an import's Faults.
func (s *Service) Excerpts(ctx context.Context, i *dimp.Result, p Page) (*Task, error) {
	return s.remembered(ctx, fmt.Sprint("errors of import ", i.ID, p), func(ctx context.Context, options dimp.Options, t *Outcome) error {
		t.Excerpts = map[Spot]string{}
		spots := map[string][]translators.Spot{}
		for _, f := range Cut(Faults(i), p) {
			if f.Line > 0 {
				spots[f.File] = append(spots[f.File], f.Spot().Spot)
			}
		}
		if len(spots) == 0 {
			return nil
		}
		bundle := reopen(ctx, i, options)
		if bundle == nil {
			return ctx.Err()
		}
		defer bundle.Close()
		for name, spots := range spots {
			if err := excerpt(ctx, bundle, i.File(name), spots, cmp.Or(options.Limits.RecordSize, dimp.DefaultMaxRecordSize), t.Excerpts); err != nil {
				return err
			}
		}
		return nil
	})
}

// reopen returns an import's bundle, if one of its places still has it as it was.
func reopen(ctx context.Context, i *dimp.Result, options dimp.Options) *manifests.Bundle {
	l := options.Limits
	for _, path := range []string{i.Archive, i.Source} {
		b, err := manifests.OpenAs(path, i.Bundle, manifests.Limits{
			Entries: cmp.Or(l.Entries, dimp.DefaultMaxEntries), ExpandedSize: cmp.Or(l.ExpandedSize, dimp.DefaultMaxExpandedSize), Ratio: cmp.Or(l.ExpansionRatio, dimp.DefaultMaxExpansionRatio),
		})
		if err != nil {
			continue
		}
		if b.Verify(ctx) == nil && b.SHA256 == i.SHA256 {
			return b
		}
		b.Close()
	}
	return nil
}

func excerpt(ctx context.Context, b *manifests.Bundle, f *dimp.File, spots []translators.Spot, largest int, into map[Spot]string) error {
	read := func(read func(io.Reader) error) error {
		content, _, err := b.Open(ctx, f.Name)
		if err != nil {
			return err
		}
		defer content.Close()
		return read(content)
	}
	err := read(func(content io.Reader) error {
		return translators.ByName(f.Type).Quote(content, largest, spots, func(s translators.Spot, xml string) { into[Spot{f.Name, s}] = xml })
	})
	// Where the XML is broken there is no record, and nothing can be masked.
	spots = slices.DeleteFunc(spots, func(s translators.Spot) bool { return into[Spot{f.Name, s}] != "" })
	if err != nil || len(spots) == 0 || IsPersonal(f) {
		return err
	}
	return read(func(content io.Reader) error {
		const around, longest = 2, 240
		last := slices.MaxFunc(spots, func(a, b translators.Spot) int { return a.Line - b.Line }).Line
		lines := bufio.NewReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
		for number, continued := 1, false; number <= last+around; {
			line, more, err := lines.ReadLine()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			for _, s := range spots {
				if !continued && max(number-s.Line, s.Line-number) <= around {
					into[Spot{f.Name, s}] += fmt.Sprintf("%d: %.*s\n", number, longest, strings.ToValidUTF8(string(line), "\ufffd"))
				}
			}
			if continued = more; !more {
				number++
			}
		}
		return nil
	})
}
