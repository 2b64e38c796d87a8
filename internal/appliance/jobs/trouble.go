package jobs

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// Troubled is what Run.Outcome says of a run that came to its end although some of its work went wrong.
const Troubled = "troubled"

// troubles are what one run has noted.
type troubles struct {
	mutex sync.Mutex
	texts []string
}

type troublesKey struct{}

// NoteTrouble says that some work of the job that was given ctx went wrong in a way
// that running it again would not mend, as when a bundle is held. The run then does
// not look like a success. Outside a job it does nothing.
func NoteTrouble(ctx context.Context, text string) {
	const mostKept = 10
	noted, inJob := ctx.Value(troublesKey{}).(*troubles)
	if !inJob {
		return
	}
	noted.mutex.Lock()
	defer noted.mutex.Unlock()
	if len(noted.texts) < mostKept && !slices.Contains(noted.texts, text) {
		noted.texts = append(noted.texts, text)
	}
}

func (t *troubles) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.Join(t.texts, "; ")
}

// Outcome is the word to show a person: the run's Status, or else Troubled.
func (r Run) Outcome() string {
	if r.Status == Succeeded && r.Trouble != "" {
		return Troubled
	}
	return r.Status
}
