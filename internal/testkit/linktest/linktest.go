// Package linktest holds what the links' tests have in common.
package linktest

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Env gives a link a database, and a data directory of its own.
func Env(t testing.TB, url string) links.Env {
	pool := storetest.Pool(t, url)
	log := slog.New(slog.DiscardHandler)
	return links.Env{Pool: pool, Log: log, Bell: &alarm.Bell{Pool: pool, Log: log}, Zone: storetest.Chicago, DataDir: t.TempDir()}
}

// WithDefaults gives a link the default of each of its settings, and returns it.
func WithDefaults[L links.Link](link L) L {
	link.DeclareSettings(pflag.NewFlagSet("defaults", pflag.ContinueOnError))
	return link
}

// SetUp sets a link up in an Env, and returns it.
func SetUp[L links.Link](t testing.TB, url string, link L) L {
	t.Helper()
	Must(t, link.SetUp(Env(t, url)))
	return link
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Has checks that a text has some parts.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// Glob lists the paths in a folder that match a pattern.
func Glob(dir, pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(dir, pattern))
	return names
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// ReportPeak adds the process's peak resident memory to a benchmark's figures.
func ReportPeak(b *testing.B) {
	var usage syscall.Rusage
	Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "peak-MB")
}
