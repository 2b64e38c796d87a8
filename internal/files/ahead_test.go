package files_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/dimp/dimp/internal/files"
)

func TestReadAheadGivesTheBytesAndThenTheError(t *testing.T) {
	want := bytes.Repeat([]byte("0123456"), 1<<20)
	broken := errors.New("bad checksum")
	ahead := files.ReadAhead(io.NopCloser(io.MultiReader(bytes.NewReader(want), iotest.ErrReader(broken))))
	defer ahead.Close()
	if got, err := io.ReadAll(ahead); !bytes.Equal(got, want) || !errors.Is(err, broken) {
		t.Errorf("got %d of %d bytes, and %v", len(got), len(want), err)
	}
}

func TestReadAheadCanBeClosedEarly(t *testing.T) {
	source := bytes.NewReader(make([]byte, 16<<20))
	if err := files.ReadAhead(io.NopCloser(source)).Close(); err != nil || source.Len() == 0 {
		t.Errorf("closing gave %v, with %d bytes unread", err, source.Len())
	}
}
