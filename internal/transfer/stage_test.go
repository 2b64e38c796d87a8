package transfer

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestStagedFileIsRevealedOnce(t *testing.T) {
	dir := t.TempDir()
	f, err := Open(t.Context(), dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	staging := Staging{Prefix: ".draft-"}
	for _, text := range []string{"before a crash", "after it"} {
		err := staging.Stage(f, "a", func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, ".draft-a")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{true, false} {
		if renamed, err := staging.Reveal(f, "a"); renamed != want || err != nil {
			t.Errorf("Reveal returns %t, %v; want %t", renamed, err, want)
		}
	}
	if text, err := os.ReadFile(filepath.Join(dir, "a")); string(text) != "after it" {
		t.Errorf("the file holds %q, %v", text, err)
	}
}
