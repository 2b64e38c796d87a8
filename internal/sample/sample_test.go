package sample_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/sample"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func bundle(t *testing.T, items int, seed uint64) []byte {
	var out bytes.Buffer
	if err := (sample.Store{ID: "04241", Items: items, Seed: seed}).Write(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTheSeedDecidesTheBytes(t *testing.T) {
	first := bundle(t, 200, 1)
	if !bytes.Equal(first, bundle(t, 200, 1)) {
		t.Error("one seed gives two bundles")
	}
	if bytes.Equal(first, bundle(t, 200, 2)) {
		t.Error("two seeds give one bundle")
	}
}

func TestAllNineTypesAreStrictlyValid(t *testing.T) {
	for _, items := range []int{1, 2, 1500} {
		result, err := dimp.Validate(t.Context(), storetest.Write(t, "sample.zip", bundle(t, items, 7)), dimp.Options{Strict: true})
		if err != nil {
			t.Fatal(err)
		}
		storetest.Says(t, result, dimp.Processed)
		var types []string
		for _, f := range result.Files {
			if f.Read > 0 {
				types = append(types, f.Type)
			}
		}
		if !slices.Equal(types, dimp.Types()) {
			t.Errorf("with %d items there are records of %v", items, types)
		}
	}
}

func TestWriteEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (sample.Store{ID: "04241", Items: 10}).Write(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
