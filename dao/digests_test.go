package dao

import (
	"testing"

	"pgregory.net/rapid"
)

func TestDigestSetHasWhatWasAdded(t *testing.T) {
	// Few first bytes, so that digests crowd at both ends of the table.
	digests := rapid.Custom(func(t *rapid.T) digest {
		first := rapid.SampledFrom([]byte{0, 1, 128, 255}).Draw(t, "first")
		return digest{0: first, 1: first, 11: rapid.ByteRange(1, 20).Draw(t, "last")}
	})
	rapid.Check(t, func(t *rapid.T) {
		added := rapid.SliceOf(digests).Draw(t, "added")
		set, err := newDigestSet(len(added))
		if err != nil {
			t.Fatal(err)
		}
		defer set.free()
		want := map[digest]bool{}
		for _, d := range added {
			set.add(d)
			want[d] = true
		}
		for _, d := range append(rapid.SliceOf(digests).Draw(t, "others"), added...) {
			if set.has(d) != want[d] {
				t.Fatalf("has(%x) is %v", d, !want[d])
			}
		}
	})
}
