package rtlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/linktest"
)

var basket = retail("30.00",
	sold("2", "5", "10"), sold("1.25", "1.99", "2.49"), sold("1", "6", "5", off("1")), sold("3", "1", "1"), sold("1", "9.31", "9.31"),
	lineOf(levied("2.20")), cash("50.00"), cash("-20.00"))

func BenchmarkDay(b *testing.B) {
	benchmarkDay(b, func(n int) string { return numbered(n, basket) })
}

func BenchmarkPostVoids(b *testing.B) {
	benchmarkDay(b, func(n int) string {
		if n%100 == 99 {
			return voidOf(n, n-10)
		}
		return numbered(n, basket)
	})
}

// benchmarkDay takes in 100,000 transactions and exports them, with fsync on. Run it with
// no tests, since the peak is the process's.
func benchmarkDay(b *testing.B, transaction func(number int) string) {
	const count = 100_000
	file, err := os.Create(filepath.Join(b.TempDir(), "day.xml"))
	must(b, err)
	defer file.Close()
	text := bufio.NewWriter(file)
	head, tail, _ := bytes.Cut([]byte(poslog()), []byte("\n"))
	_, _ = text.Write(head)
	for n := range count {
		fmt.Fprintln(text, transaction(n))
	}
	_, _ = text.Write(tail)
	must(b, errors.Join(text.Flush(), file.Sync()))
	for b.Loop() {
		b.StopTimer()
		l, s := newLink(b)
		s.Exec("alter system set fsync = on")
		s.Exec("alter system set full_page_writes = on")
		s.Exec("select pg_reload_conf()")
		b.StartTimer()

		began := time.Now()
		_, err := file.Seek(0, io.SeekStart)
		must(b, errors.Join(err, l.Ingest(b.Context(), "day.xml", file, new(Ingested))))
		b.ReportMetric(time.Since(began).Seconds(), "s-to-take-in")
		if e, err := l.Export(b.Context()); err != nil || e.Transactions != count {
			b.Fatal(e, err)
		}
	}
	linktest.ReportPeak(b)
}
