package fleettest

import (
	"sync/atomic"
	"time"
)

// Clock runs as the real one does, and can be moved ahead. The zero value shows the real time.
type Clock struct{ ahead atomic.Int64 }

// Now returns the time that it shows.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Advance moves it ahead.
func (c *Clock) Advance(by time.Duration) { c.ahead.Add(int64(by)) }
