package main

import (
	"context"
	"errors"
	"go/build"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// doorbell is the smallest link that uses all of links.Link. It counts rings in a table.
type doorbell struct {
	links.Env
	sound string
}

func (d *doorbell) About() links.About { return links.About{Name: "doorbell", Title: "The doorbell"} }

func (d *doorbell) DeclareSettings(f *pflag.FlagSet) {
	f.StringVar(&d.sound, "doorbell-sound", "ding", "what the bell says")
}

func (d *doorbell) CompleteSettings(links.SharedSettings) error {
	if d.sound == "silence" {
		return errors.New("doorbell_sound must be heard")
	}
	return nil
}

func (d *doorbell) SetUp(env links.Env) error {
	d.Env = env
	return nil
}

func (d *doorbell) ring(ctx context.Context) (string, error) {
	_, err := d.Pool.Exec(ctx, "insert into ring values ($1)", d.sound)
	return d.sound, err
}

func (d *doorbell) countRings(ctx context.Context, _ *web.Nothing) (count int, err error) {
	err = d.Pool.QueryRow(ctx, "select count(*) from ring").Scan(&count)
	return count, err
}

func (d *doorbell) Jobs() []jobs.Job {
	return []jobs.Job{{Name: "doorbell-ring", Description: "Ring the bell", Run: d.ring}}
}

func (d *doorbell) Serve(ctx context.Context) error {
	_, err := d.ring(ctx)
	return err
}

func (d *doorbell) Commands(terminal *cli.Terminal) []*cobra.Command {
	spec := cli.Spec{Use: "ring", Short: "Ring the bell", Settings: []string{"doorbell"}}
	return []*cobra.Command{terminal.LinkCommand(spec, func(ctx context.Context, _ []string) error {
		sound, err := d.ring(ctx)
		if err != nil {
			return err
		}
		return terminal.Print(sound, func() { terminal.Linef("It says %s.", sound) })
	})}
}

func (d *doorbell) Mount(site *web.Site) {
	web.Route(site, "GET /doorbell/rings", "How often it has rung", d.countRings)
	views := site.ParseViews(os.DirFS("testdata/doorbell"), nil)
	site.Page("GET /links/doorbell", func(w http.ResponseWriter, r *http.Request) error {
		count, err := d.countRings(r.Context(), nil)
		if err != nil {
			return err
		}
		return views.Render(w, r, "doorbell", web.Frame{Title: d.About().Title, Data: count})
	})
	site.Page("GET /links/doorbell/answer", func(http.ResponseWriter, *http.Request) error {
		return &fault.Fault{Text: "nobody is in", Advice: "try dimp ring", Cause: links.ErrConflict}
	})
}

// executeWith runs dimp in this process, with some links. It returns the exit code, and all that was printed.
func executeWith(ctx context.Context, withLinks []links.Link, args ...string) (int, string) {
	var out, errOut strings.Builder
	a := &app{Settings: settings.New(withLinks...), out: &out, err: &errOut}
	code := a.execute(ctx, args)
	return code, out.String() + errOut.String()
}

func TestALinkIsAddedWithOneLine(t *testing.T) {
	store := storetest.New(t)
	store.Exec("create table ring (sound text)")
	config := storetest.Write(t, "dimp.yaml", []byte("doorbell_sound: dong\n"))
	dataDir := t.TempDir()
	execute := func(ctx context.Context, args ...string) (int, string) {
		sixLinks := append(all.Links(), &doorbell{})
		return executeWith(ctx, sixLinks, append(args, "--config", config, "--db", store.URL, "--data-dir", dataDir)...)
	}
	expect := func(line string, wantCode int, texts ...string) {
		t.Helper()
		code, printed := execute(t.Context(), strings.Fields(line)...)
		if code != wantCode {
			t.Errorf("dimp %s exits with %d, want %d:\n%s", line, code, wantCode, printed)
		}
		linktest.Has(t, printed, texts...)
	}
	expect("help", cli.ExitDone, "Ring the bell")
	expect("ring --help", cli.ExitDone, "--doorbell-sound", "--db")
	expect("config --json", cli.ExitDone, `{"name":"doorbell_sound","value":"dong"`)
	expect("ring --doorbell-sound silence", cli.ExitUsage, "doorbell_sound must be heard")
	expect("ring", cli.ExitDone, "It says dong.")
	expect("jobs run doorbell-ring", cli.ExitDone, "doorbell-ring succeeded: dong")

	address := freeAddress(t)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() {
		if code, printed := execute(ctx, "serve", "--listen", address, "--token", testToken); code != cli.ExitDone {
			t.Errorf("dimp serve exits with %d:\n%s", code, printed)
		}
	})
	store.Await("select count(*) from ring", "3")
	get := func(page string) string {
		t.Helper()
		response, err := http.Get("http://:" + testToken + "@" + address + page)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		return response.Status + " " + string(body)
	}
	linktest.Has(t, get("/links"), `<a href="/links/doorbell">The doorbell</a>`, `<a href="/links/rtlog">`)
	linktest.Has(t, get("/links/doorbell"), "200 OK", "Rings: 3", `<nav aria-label="Main">`)
	linktest.Has(t, get("/links/doorbell/answer"), "409 Conflict", ">Nobody is in.<")
	linktest.Has(t, get("/api/v1/doorbell/rings"), "200 OK 3")
	linktest.Has(t, get("/openapi.json"), "/api/v1/doorbell/rings")
}

func TestOnlyTheListKnowsALinkByName(t *testing.T) {
	for _, dir := range []string{
		"cmd/dimp", "internal/links",
		"internal/appliance/cli", "internal/appliance/serve", "internal/appliance/settings",
		"internal/console", "internal/console/service", "internal/console/web",
	} {
		source, err := build.ImportDir(filepath.Join("../..", dir), 0)
		must(t, err)
		for _, imported := range source.Imports {
			_, name, isBelowLinks := strings.Cut(imported, "/internal/links/")
			if isBelowLinks && name != "all" {
				t.Errorf("%s imports the link %s", dir, name)
			}
		}
	}
}
