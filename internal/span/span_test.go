package span

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func cut(t *testing.T, text string) (spans []string) {
	t.Helper()
	var all strings.Builder
	cutter := NewCutter(iotest.HalfReader(strings.NewReader(text)), []string{"Clearance", "ClearanceReset"})
	for {
		piece, kind, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(piece) == 0 {
			t.Fatalf("a piece of %d bytes came with %v", len(piece), err)
		}
		all.Write(piece)
		if kind == Record {
			spans = append(spans, string(piece))
		}
	}
	if all.String() != text {
		t.Errorf("the pieces are not the file: %.200q", all.String())
	}
	return spans
}

func TestCutterFindsWhatLooksLikeRecords(t *testing.T) {
	long := "<Clearance>" + strings.Repeat("<Item/>", 100_000) + "</Clearance>"
	want := []string{`<Clearance ID="1"><Item/></Clearance>`, "<ClearanceReset\n/>", long, "<ClearanceReset></ClearanceReset>"}
	text := "<Root>\n  " + want[0] + "\r\n<Clearances/>" + want[1] + long + "<!-- " + want[3] + " --><Clearance>"
	if got := cut(t, text); !slices.Equal(got, want) {
		t.Errorf("the spans are %.300q", got)
	}
	if got := cut(t, strings.Repeat("<Clearance>", 1_000_000)); got != nil {
		t.Errorf("records with no end gave %d spans", len(got))
	}
}

func TestADigestIsTakenOnce(t *testing.T) {
	const count = 5_000
	set, err := NewSet(count)
	if err != nil {
		t.Fatal(err)
	}
	defer set.Free()
	hasher, other := NewHasher([]byte("store 1")), NewHasher([]byte("store 2"))
	record := func(n int) []byte { return fmt.Appendf(nil, "<Item ID='%d'/>", n) }
	for n := range count + 10 {
		set.Add(hasher.Sum(record(n)))
	}
	for n := range count + 10 {
		digest := hasher.Sum(record(n))
		_, inOtherContext := set.Take(other.Sum(record(n)))
		_, before := set.Taken(digest)
		_, first := set.Take(digest)
		_, second := set.Take(digest)
		_, after := set.Taken(digest)
		if inOtherContext || before || second || first != (n < count) || after != first {
			t.Fatalf("record %d: %t %t %t %t %t", n, inOtherContext, before, first, second, after)
		}
	}
}
