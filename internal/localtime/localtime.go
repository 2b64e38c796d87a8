// Package localtime turns what a wall clock shows into a moment.
package localtime

import "time"

// Moment returns the moment at which the clocks of a zone show what wall shows
// in UTC. If they show it twice, second picks the later. If they skip it, it is
// as far past the jump as it is past the skipped hour's start. time.Date
// promises neither, and west of Greenwich would start a price an hour early.
func Moment(wall time.Time, zone *time.Location, second bool) time.Time {
	const day = 24 * time.Hour
	withOffsetOf := func(near time.Time) (time.Time, bool) {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := t.Zone()
		return t, actual == offset
	}
	before, beforeFits := withOffsetOf(wall.Add(-day))
	if beforeFits && !second {
		return before
	}
	if after, fits := withOffsetOf(wall.Add(day)); fits {
		return after
	}
	return before
}
