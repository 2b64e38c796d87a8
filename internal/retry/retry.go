// Package retry says how long to wait before work that has failed is tried again.
package retry

import (
	"context"
	"time"
)

// Growth says how the delay grows while work goes on failing.
type Growth int

const (
	// Linear adds the first delay with each failure.
	Linear Growth = iota
	// Doubling doubles the delay with each failure.
	Doubling
	// TenthOfOutage waits a tenth of the time for which the work has been failing.
	TenthOfOutage
)

// Policy gives the delays between tries.
type Policy struct {
	First   time.Duration // the delay after the first failure
	Longest time.Duration // no delay is longer, not even the first
	Growth  Growth
}

// Delay returns how long to wait after the latest failure of a streak.
func (p Policy) Delay(s Streak) time.Duration {
	delay := p.First
	switch p.Growth {
	case Linear:
		for n := 1; n < s.Failures && delay < p.Longest; n++ {
			delay += p.First
		}
	case Doubling:
		for n := 1; n < s.Failures && delay < p.Longest; n++ {
			delay *= 2
		}
	case TenthOfOutage:
		delay = max(delay, s.Duration()/10)
	}
	return min(delay, p.Longest)
}

// Streak is the failures since work last succeeded. The zero value has none.
type Streak struct {
	Failures    int
	first, last time.Time
}

// Fail adds a failure that happened at some time.
func (s *Streak) Fail(at time.Time) {
	if s.first.IsZero() {
		s.first = at
	}
	s.last = at
	s.Failures++
}

// Reset ends the streak, after a success.
func (s *Streak) Reset() { *s = Streak{} }

// Duration is the time from the first failure to the latest.
func (s *Streak) Duration() time.Duration { return s.last.Sub(s.first) }

// Wait waits for a delay to pass. If ctx ends first, it returns ctx's error.
func Wait(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}
