package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// withCluster has the scripts' own process, and not each dimp that they run, start PostgreSQL.
type withCluster struct{ *testing.M }

func (m withCluster) Run() int { return storetest.Run(m.M) }

func TestMain(m *testing.M) { testscript.Main(withCluster{m}, map[string]func(){"dimp": main}) }

// Each script has a database of its own in $DIMP_DB, and the examples in $EXAMPLES.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			url, err := storetest.NewURL("migrated")
			env.Setenv("DIMP_DB", url)
			env.Setenv("DIMP_DATA_DIR", filepath.Join(env.WorkDir, "data"))
			env.Setenv("DIMP_TIME_ZONE", "America/Chicago")
			env.Setenv("EXAMPLES", examples)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "zip": zipFile, "age-key": ageKey},
	})
}

// exits CODE COMMAND... runs a command that must end with an exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		failure, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}

// age-key FILE writes a new private key, and sets $RECIPIENT to its public one.
func ageKey(ts *testscript.TestScript, _ bool, args []string) {
	key, err := age.GenerateX25519Identity()
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(key.String()), 0o600))
	ts.Setenv("RECIPIENT", key.Recipient().String())
}

// zip ARCHIVE FILE makes an archive of one file.
func zipFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), storetest.Zip(storetest.Files{filepath.Base(args[1]): ts.ReadFile(args[1])}), 0o600))
}
