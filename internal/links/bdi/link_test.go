package bdi

import (
	"testing"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestADescriptionMayHaveAnyCharacter(t *testing.T) {
	for written, want := range map[string]string{
		`the "best" suppliers`:       `the "best" suppliers`,
		`prices in C:\data, 100%`:    `prices in C:\data, 100%`,
		`"two\nlines\tand a café\""`: "two\nlines\tand a café\"",
	} {
		dir := t.TempDir()
		storetest.WriteFolder(dir, storetest.Files{
			"modules/M/module.yaml": "description: " + written + "\ninterfaces: [{name: m, columns: [a integer]}]",
			"modules/M/extract.sql": "select 1",
		})
		link := &Link{Config: Config{Dir: dir}}
		if err := link.SetUp(links.Env{}); err != nil {
			t.Fatalf("with the description %s: %v", written, err)
		}
		if got := link.flows["M_ProcessFlow_From_DIMP"].Description; got != "Send "+want {
			t.Errorf("the flow's description is %q, want %q", got, "Send "+want)
		}
	}
}
