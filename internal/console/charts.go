package console

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
)

// bar is one night of a chart that is 100 high.
type bar struct {
	importlog.Night
	X, Y, Height int
}

// barsOf uses a square-root scale, so that a Kill And Fill does not flatten the other nights.
func barsOf(nights []importlog.Night) (bars []bar) {
	most := 1
	for _, n := range nights {
		most = max(most, n.Applied)
	}
	for i, n := range nights {
		height := 2
		if n.Imports > 0 {
			height = max(12, int(100*math.Sqrt(float64(n.Applied)/float64(most))))
		}
		bars = append(bars, bar{n, 10*i + 1, 100 - height, height})
	}
	return bars
}

// steps is a price over time, in a box of 300 by 100.
type steps struct {
	Points      string
	Now         float64
	From, Until time.Time
	Low, High   *price.Cents
}

// stepsOf charts the year before now and all that is to come. It returns nil if
// the price is the same throughout.
func stepsOf(periods []price.Period, now time.Time) *steps {
	for len(periods) > 1 && periods[1].From.Before(now.AddDate(-1, 0, 0)) {
		periods = periods[1:]
	}
	if len(periods) < 2 {
		return nil
	}
	first, last := min(periods[1].From.Unix(), now.Unix()), max(periods[len(periods)-1].From.Unix(), now.Unix())
	margin := max((last-first)/10, 24*60*60)
	first, last = first-margin, last+margin
	cents := func(p price.Period) price.Cents {
		_, price := price.Move{New: p.Price}.Amounts()
		return price
	}
	low, high := cents(periods[0]), cents(periods[0])
	for _, p := range periods {
		low, high = min(low, cents(p)), max(high, cents(p))
	}
	x := func(t time.Time) float64 { return 300 * float64(max(t.Unix(), first)-first) / float64(last-first) }
	var points strings.Builder
	for i, p := range periods {
		y, end := 92-84*float64(cents(p)-low)/float64(max(high-low, 1)), 300.0
		if i+1 < len(periods) {
			end = x(periods[i+1].From)
		}
		fmt.Fprintf(&points, "%.1f,%.1f %.1f,%.1[2]f ", x(p.From), y, end)
	}
	return &steps{points.String(), x(now), time.Unix(first, 0), time.Unix(last, 0), &low, &high}
}
