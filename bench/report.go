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
	megabytes := func(n int64) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%.0f MB", float64(n)/(1<<20))
	}
	fmt.Print("| Case | Time | Against | Memory | Write-ahead log |\n|---|--:|---|--:|--:|\n")
	for _, name := range b.order {
		r, against := b.median(name), ""
		title, night, _ := strings.Cut(name, ": ")
		if base := b.median("Baseline: " + night); title == "Item" && base.took > 0 {
			against = fmt.Sprintf("%.1fx the baseline", base.took.Seconds()/r.took.Seconds())
		} else if small := b.median("Item: " + night); strings.HasPrefix(title, "Ten") && small.took > 0 {
			against = fmt.Sprintf("%.1f times the time", r.took.Seconds()/small.took.Seconds())
		}
		wal := megabytes(r.wal)
		if first := b.median(title + ": " + firstLoad); night == nightly && r.memory > 0 {
			wal += fmt.Sprintf(", %.1f%%", 100*float64(r.wal)/float64(first.wal))
		}
		fmt.Printf("| %s | %.1f s | %s | %s | %s |\n", name, r.took.Seconds(), against, megabytes(r.memory), wal)
	}
}

func (b *bench) chart() []byte {
	const left, width, step = 90, 480, 78
	var svg bytes.Buffer
	longest := max(b.median("Baseline: "+firstLoad).took, b.median("Baseline: "+nightly).took).Seconds()
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 %d" width="640" font-family="sans-serif" font-size="13">`+"\n", 3*step+6)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="#fff"/>`)
	for i, night := range []string{firstLoad, nightly, deltaNight} {
		fmt.Fprintf(&svg, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", i*step+22, strings.ToUpper(night[:1])+night[1:])
		for j, bar := range []struct{ label, title, colour string }{{"Baseline", "Baseline", "#9aa3ad"}, {"dimp", "Item", "#1f6feb"}} {
			took, y := b.median(bar.title+": "+night).took.Seconds(), i*step+30+j*22
			fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text><rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/><text x="%.0f" y="%[1]d">%.1[8]f s</text>`+"\n",
				y+14, bar.label, left, y, took/longest*width, bar.colour, left+took/longest*width+6, took)
		}
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
