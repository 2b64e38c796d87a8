package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAdviceSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("read a.zip: %w", &Fault{Code: "short", Text: "it ends early; at byte 7", Advice: "send it again", Cause: io.EOF})
	text, advice := Split(err)
	if text != "read a.zip: it ends early; at byte 7" || advice != "send it again" || !errors.Is(err, io.EOF) {
		t.Errorf("%v splits into %q and %q", err, text, advice)
	}
	if text, advice := Split(errors.New("plain; and more")); text != "plain; and more" || advice != "" {
		t.Errorf("a plain error splits into %q and %q", text, advice)
	}
}
