package console

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
)

// The size of a chart, in the units of its SVG. Y grows downwards.
const chartWidth, chartHeight = 300, 100

// bar is one night in the chart of the last nights.
type bar struct {
	importlog.Night
	X, Y, Height int
}

// barsOf gives each night a bar for the records that it applied. The scale is
// the square root, so that a Kill And Fill does not flatten the other nights.
func barsOf(nights []importlog.Night) []bar {
	const spacing, emptyHeight, minHeight = 10, 2, 12
	most := 1
	for _, night := range nights {
		most = max(most, night.Applied)
	}
	var bars []bar
	for i, night := range nights {
		height := emptyHeight
		if night.Imports > 0 {
			share := float64(night.Applied) / float64(most)
			height = max(minHeight, int(chartHeight*math.Sqrt(share)))
		}
		bars = append(bars, bar{Night: night, X: spacing*i + 1, Y: chartHeight - height, Height: height})
	}
	return bars
}

// steps is a chart of a price over time.
type steps struct {
	// Points are those of an SVG polyline.
	Points string
	// Now is the X of the present.
	Now float64
	// From, Until, Low and High are the ends of the axes.
	From, Until time.Time
	Low, High   *price.Cents
}

// stepsOf charts the year before now and all that is to come. It returns nil if
// the price is the same throughout.
func stepsOf(periods []price.Period, now time.Time) *steps {
	yearAgo := now.AddDate(-1, 0, 0)
	for len(periods) > 1 && periods[1].From.Before(yearAgo) {
		periods = periods[1:]
	}
	if len(periods) < 2 {
		return nil
	}
	chart := &steps{}
	chart.From, chart.Until = timeAxis(periods, now)
	chart.Low, chart.High = priceAxis(periods)
	chart.Now = chart.x(now)

	var points strings.Builder
	for i, period := range periods {
		endX := float64(chartWidth)
		if i+1 < len(periods) {
			endX = chart.x(periods[i+1].From)
		}
		y := chart.y(priceOrZero(period))
		fmt.Fprintf(&points, "%.1f,%.1f %.1f,%.1f ", chart.x(period.From), y, endX, y)
	}
	chart.Points = points.String()
	return chart
}

// timeAxis spans now and every change of price, with a margin of a tenth, and at least a day, at each end.
func timeAxis(periods []price.Period, now time.Time) (from, until time.Time) {
	const day = 24 * 60 * 60 // in seconds, since a Duration cannot reach the year 9999
	first := min(periods[1].From.Unix(), now.Unix())
	last := max(periods[len(periods)-1].From.Unix(), now.Unix())
	margin := max((last-first)/10, day)
	return time.Unix(first-margin, 0), time.Unix(last+margin, 0)
}

func priceAxis(periods []price.Period) (low, high *price.Cents) {
	prices := make([]price.Cents, len(periods))
	for i, period := range periods {
		prices[i] = priceOrZero(period)
	}
	return new(slices.Min(prices)), new(slices.Max(prices))
}

func priceOrZero(period price.Period) price.Cents {
	if period.Price == nil {
		return 0
	}
	return *period.Price
}

// x places a time. One before the axis is at its start.
func (s *steps) x(t time.Time) float64 {
	elapsed := max(t.Unix()-s.From.Unix(), 0)
	return chartWidth * float64(elapsed) / float64(s.Until.Unix()-s.From.Unix())
}

// y places a price, with some padding above the highest and below the lowest.
func (s *steps) y(price price.Cents) float64 {
	const padding = 8
	span := max(*s.High-*s.Low, 1)
	return chartHeight - padding - (chartHeight-2*padding)*float64(price-*s.Low)/float64(span)
}
