package ziplimit

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
)

// zipOf makes an archive whose entries all have one name, and one size of zeros.
func zipOf(t *testing.T, name string, entries, size int) *bytes.Reader {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for range entries {
		entry, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := entry.Write(make([]byte, size)); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(content.Bytes())
}

func TestLimits(t *testing.T) {
	small, large := zipOf(t, "a", 2, 1<<20), zipOf(t, "a", 1, harmlessSize+1)
	ratio := float64(harmlessSize+1) / float64(large.Size())
	for name, c := range map[string]struct {
		file   *bytes.Reader
		limits Limits
		want   error
	}{
		"small, at any ratio": {small, Limits{2, 2 << 20, 1}, nil},
		"highest limits":      {large, Limits{math.MaxInt, math.MaxInt64, math.MaxInt}, nil},
		"entries":             {small, Limits{1, 2 << 20, 1}, &EntriesError{Entries: 2, Limit: 1}},
		"directory":           {zipOf(t, strings.Repeat("a", 60_000), 20, 0), Limits{1, 1, 1}, &EntriesError{Limit: 1}},
		"size":                {small, Limits{2, 2<<20 - 1, 1}, &SizeError{Limit: 2<<20 - 1}},
		"ratio":               {large, Limits{1, 1 << 30, 10}, &RatioError{Ratio: ratio, Limit: 10}},
		"no zip":              {bytes.NewReader([]byte("PK")), Limits{1, 1, 1}, zip.ErrFormat},
	} {
		entries, err := c.limits.Open(c.file, c.file.Size())
		if err == nil {
			err = c.limits.Check(entries, c.file.Size())
		}
		if !reflect.DeepEqual(err, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, err, c.want)
		}
	}
}

func TestReadersShareABudget(t *testing.T) {
	read := func(b *Budget, text string) error {
		_, err := io.ReadAll(b.Reader(strings.NewReader(text)))
		return err
	}
	budget := Limits{ExpandedSize: 100, Ratio: 3}.Budget(2)
	if err := read(budget, "123456"); err != nil {
		t.Fatal(err)
	}
	if err := read(budget, "7"); !errors.As(err, new(*RatioError)) {
		t.Errorf("past the ratio: %v", err)
	}
	if err := read(Limits{ExpandedSize: 3, Ratio: 100}.Budget(2), "1234"); !errors.As(err, new(*SizeError)) {
		t.Errorf("past the size: %v", err)
	}
}
