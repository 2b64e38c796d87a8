package main

import (
	"path/filepath"
	"testing"

	"github.com/dimp/dimp/internal/appliance/doctor"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestDoctorHasOneFindingForEachWrongSetting(t *testing.T) {
	for config, want := range map[string]int{
		storetest.Write(t, "dimp.yaml", []byte("backup_kept: 3\nstore_idea: 1\n")): 2,
		filepath.Join(t.TempDir(), "a name of\ntwo lines.yaml"):                    1,
	} {
		a := &app{Settings: settings.New()}
		must(t, a.Flags().Set("config", config))
		report := &doctor.Report{}
		a.examineSettings(report)
		if len(report.Findings) != want || report.Status != doctor.Failed {
			t.Errorf("with %q, the findings are %+v; want %d failures", config, report.Findings, want)
		}
	}
}
