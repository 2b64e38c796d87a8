package fleet

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/problems"
)

// heartbeat says that a store is there. Enrolling a store writes one whose Every is zero.
type heartbeat struct {
	Every    time.Duration `json:"every"`
	Version  string        `json:"version,omitempty"`
	Activity string        `json:"activity,omitempty"`
	// Explains is set by the releases that report causes and problems.
	Explains bool `json:"explains,omitempty"`
	// ReadsSheets is set by the releases that take a sheet as a feed.
	ReadsSheets bool `json:"reads_sheets,omitempty"`
	Health
	Convergence
}

// Health is what is open in a store's register of problems.
type Health struct {
	// ProblemsKnown is false if the store is silent, cannot read its register, or has a release without one.
	ProblemsKnown bool `json:"problems_known"`
	// OpenProblems also counts those that Problems has no room for.
	OpenProblems int       `json:"open_problems"`
	Problems     []Problem `json:"problems,omitempty"`
}

// Problem is what head office is told of an open problem.
type Problem struct {
	ID      int64     `json:"id"`
	Kind    string    `json:"kind"`
	Message string    `json:"message"`
	Advice  string    `json:"advice"`
	Since   time.Time `json:"since"`
}

// sendHeartbeats runs beside work, so that a long download or import does not make the store look silent.
func (a *Agent) sendHeartbeats(ctx context.Context) {
	subject := "fleet.store." + a.StoreID + "." + a.ledger.Salt
	for {
		pause := a.Heartbeat - rand.N(a.Heartbeat/10) // so that stores which connected together drift apart
		if err := putJSON(ctx, a.conn, subject, a.newHeartbeat(ctx)); err != nil {
			// The error is not logged here, because work meets it too and logs it.
			pause = min(pause, 5*time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-a.beatNow:
		case <-time.After(pause):
		}
	}
}

func (a *Agent) newHeartbeat(ctx context.Context) heartbeat {
	beat := heartbeat{Every: a.Heartbeat, Version: a.Version, Activity: *a.activity.Load(), Convergence: a.convergence()}
	beat.Explains = true
	beat.ReadsSheets = true
	ctx, cancel := context.WithTimeout(ctx, min(a.Heartbeat, registerTimeout))
	defer cancel()
	open, err := a.Local.Problems(ctx)
	if err == nil {
		beat.addProblems(open)
	}
	return beat
}

// addProblems counts the open problems, and lists as many as the hub takes in one message.
func (h *heartbeat) addProblems(open []problems.Problem) {
	const roomForHeaders = 300
	h.ProblemsKnown = true
	h.OpenProblems = len(open)
	room := maxReportSize - roomForHeaders - encodedSize(h)
	for _, p := range eachKindFirst(open) {
		listed := Problem{ID: p.ID, Kind: p.Kind, Message: truncate(p.Message), Advice: truncate(p.Advice), Since: p.Since}
		room -= encodedSize(listed) + len(",")
		if room < 0 {
			return
		}
		h.Problems = append(h.Problems, listed)
	}
}

// eachKindFirst moves the first problem of each kind to the front, so that many of one kind do not hide another.
func eachKindFirst(open []problems.Problem) []problems.Problem {
	var firsts, others []problems.Problem
	seen := map[string]bool{}
	for _, p := range open {
		if seen[p.Kind] {
			others = append(others, p)
		} else {
			firsts = append(firsts, p)
		}
		seen[p.Kind] = true
	}
	return slices.Concat(firsts, others)
}

func encodedSize[T any](value T) int {
	encoded, _ := json.Marshal(value) // texts, numbers and times of this age cannot fail
	return len(encoded)
}

// truncate shortens a text, so that a report with three of them stays within
// maxReportSize. JSON needs up to six bytes for one character, such as "<".
func truncate(text string) string {
	const maxBytes, maxEncoded = 500, 1000
	short := text
	for limit := maxBytes; len(short) > maxBytes || encodedSize(short) > maxEncoded; limit -= 20 {
		short = strings.ToValidUTF8(text[:min(len(text), limit-len("…"))], "") + "…"
	}
	return short
}
