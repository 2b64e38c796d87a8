package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/transfer"
)

func (s *Settings) declareBDI(f *pflag.FlagSet) {
	c := &s.BDI
	f.Var(&filePath{value: &c.Dir}, "bdi-dir", "`folder` with your own modules/ and flows/")
	f.StringVar(&c.Token, "bdi-token", "", "a `token` that can only send data sets here")
	f.Var(newList(&c.AppsInScope, bdi.Self), "apps-in-scope", "the applications that flows send to; DIMP with no URL is this one")
	f.Var(receivers{&c.Receivers}, "bdi-receivers", "their URLs, such as EXTERNAL=https://:TOKEN@host:8417")
	f.Var(newList(&c.DisabledFlows, "_From_EXTERNAL"), "bdi-disabled-flows", "flows with one of these in their names start disabled")
	f.Var(newList(&c.DisabledJobs, "ToExternalJob"), "bdi-disabled-jobs", "jobs with one of these in their names start disabled")
	secret(f, "bdi-token")
}

func (s *Settings) declareRFID(f *pflag.FlagSet) {
	c := &s.RFID
	c.LostPercent = 50
	f.Var(newSchedule(&c.Schedule, "@every 10m"), "rfid-schedule", "when the job rfid-import runs, once it is enabled")
	f.BoolVar(&c.Strict, "rfid-strict", false, "fail a row whose EPC is not an SGTIN-96")
	f.Var(&either{&c.DayFirst, "mdy", "dmy"}, "rfid-date-order", "whether the month or the day comes first in 03-07-2026")
	f.Var(ratio{&c.LostPercent}, "rfid-lost-percent", "hold a count that loses more than this share of a location's tags")
	f.Var(newCount(&c.LostMin, 20), "rfid-lost-min", "but only from this many tags")
}

func (s *Settings) completeBDI() error {
	s.RFID.Strict = s.RFID.Strict || s.Import.Strict
	c := &s.BDI
	for i, app := range c.AppsInScope {
		if c.AppsInScope[i] = strings.ToUpper(app); c.AppsInScope[i] != bdi.Self && c.Receivers[c.AppsInScope[i]] == "" {
			return fmt.Errorf("apps_in_scope has %s, which has no URL; add %[1]s=https://:TOKEN@host:8417 to bdi_receivers", app)
		}
	}
	slices.Sort(c.AppsInScope)
	c.AppsInScope = slices.Compact(c.AppsInScope)
	return nil
}

type receivers struct{ value *map[string]string }

func (receivers) Type() string { return "pairs" }

func (r receivers) String() string {
	var entries []string
	for _, app := range slices.Sorted(maps.Keys(*r.value)) {
		entries = append(entries, app+"="+transfer.Redact((*r.value)[app]))
	}
	return strings.Join(entries, ",")
}

var appName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func (r receivers) Set(text string) error {
	*r.value = map[string]string{}
	for _, entry := range Words(text) {
		app, url, _ := strings.Cut(entry, "=")
		if !appName.MatchString(app) || bdi.CheckURL(url) != nil {
			return errors.New("each entry must look like EXTERNAL=https://:TOKEN@host:8417")
		}
		(*r.value)[strings.ToUpper(app)] = url
	}
	return nil
}
