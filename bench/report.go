package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// median returns the run of median time, with the highest memory of any run.
func (b *bench) median(name string) result {
	runs := slices.SortedFunc(slices.Values(b.results[name]), func(x, y result) int { return cmp.Compare(x.took, y.took) })
	if len(runs) == 0 {
		return result{}
	}
	r := runs[len(runs)/2]
	for _, other := range runs {
		r.memory = max(r.memory, other.memory)
	}
	return r
}

func (b *bench) printTable() {
	fmt.Print("| Case | Time | Against | Memory | Write-ahead log |\n|---|--:|---|--:|--:|\n")
	for _, name := range b.order {
		r := b.median(name)
		title, night, _ := strings.Cut(name, ": ")
		wal := megabytes(r.wal)
		if night == nightly && r.memory > 0 { // only runs of dimp have a figure for memory
			first := b.median(title + ": " + firstLoad)
			wal += fmt.Sprintf(", %.1f%%", 100*float64(r.wal)/float64(first.wal))
		}
		fmt.Printf("| %s | %.1f s | %s | %s | %s |\n", name, r.took.Seconds(), b.against(title, night, r), megabytes(r.memory), wal)
	}
}

// against compares an Item import with the baseline, and a tenfold one with the Item import.
func (b *bench) against(title, night string, r result) string {
	base := b.median("Baseline: " + night)
	small := b.median("Item: " + night)
	switch {
	case title == "Item" && base.took > 0:
		return fmt.Sprintf("%.1fx the baseline", base.took.Seconds()/r.took.Seconds())
	case title == tenfold && small.took > 0:
		return fmt.Sprintf("%.1f times the time", r.took.Seconds()/small.took.Seconds())
	}
	return ""
}

func megabytes(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(n)/(1<<20))
}

// chart draws two bars for each night, the baseline's and dimp's, as SVG.
func (b *bench) chart() []byte {
	const barLeft, longestBar, nightHeight = 90, 480, 78
	bars := []struct{ label, title, colour string }{{"Baseline", "Baseline", "#9aa3ad"}, {"dimp", "Item", "#1f6feb"}}
	longest := max(b.median("Baseline: "+firstLoad).took, b.median("Baseline: "+nightly).took).Seconds()

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 %d"`, 3*nightHeight+6)
	fmt.Fprintln(&svg, ` width="640" font-family="sans-serif" font-size="13">`)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="#fff"/>`)
	for i, night := range []string{firstLoad, nightly, deltaNight} {
		top := i * nightHeight
		heading := strings.ToUpper(night[:1]) + night[1:]
		fmt.Fprintf(&svg, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", top+22, heading)
		for j, bar := range bars {
			seconds := b.median(bar.title + ": " + night).took.Seconds()
			width := seconds / longest * longestBar
			y := top + 30 + j*22
			fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text>`, y+14, bar.label)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/>`, barLeft, y, width, bar.colour)
			fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%.1f s</text>`+"\n", barLeft+width+6, y+14, seconds)
		}
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
