package translators_test

import (
	"crypto/sha256"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

var setting = translators.Setting{
	StoreID: "04241", Locale: "en", TimeZone: storetest.Chicago,
	Image: func(name string) ([32]byte, bool, error) { return sha256.Sum256([]byte(name)), true, nil },
}

type file struct {
	Header  dto.Header
	Records []dto.Record // in the order to write them
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, feed *translators.Feed, document string) file {
	schema, err := xsd.Load(xsd.Files(), feed.Root)
	check(t, err)
	r, err := feed.NewReader(strings.NewReader(document), schema, setting, 1<<20)
	check(t, err)
	defer r.Close()
	f, treeStart := file{Header: r.Header}, 0
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return f
		}
		check(t, err)
		if len(record.Values) == 0 {
			t.Fatalf("%+v in\n%s", record.Problems, document)
		}
		for _, value := range record.Values {
			kept := reflect.New(reflect.TypeOf(value).Elem()) // the reader reuses value
			kept.Elem().Set(reflect.ValueOf(value).Elem())
			at := len(f.Records)
			if !record.Counted { // a tree's head is read last, and written first
				at = treeStart
			}
			f.Records = slices.Insert(f.Records, at, kept.Interface().(dto.Record))
		}
		if !slices.ContainsFunc(record.Source.Ancestors, func(e *xsd.Element) bool { return e.Name == "Hierarchy" }) {
			treeStart = len(f.Records)
		}
	}
}

func TestEveryFieldSurvivesWritingAndReading(t *testing.T) {
	for _, feed := range translators.Feeds() {
		t.Run(string(feed.Type), func(t *testing.T) {
			want := read(t, feed, storetest.EveryField()[string(feed.Type)+".xml"])
			var written strings.Builder
			w := feed.NewWriter(&written, want.Header, setting)
			for _, record := range want.Records {
				check(t, w.Write(record))
			}
			check(t, w.Close())
			if diff := cmp.Diff(want, read(t, feed, written.String())); diff != "" || len(want.Records) == 0 {
				t.Errorf("of %d records (-read +read again):\n%s", len(want.Records), diff)
			}
		})
	}
}
