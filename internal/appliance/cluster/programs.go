package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/dimp/dimp/internal/fault"
)

// Programs is a folder of PostgreSQL's programs.
type Programs struct {
	Dir   string
	Major int
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// Find returns the folder that has a program of a major version, or else the
// newest that is installed, or else nothing.
func Find(name string, major int) (newest Programs) {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name) // the pattern is sound
	if onPath, err := exec.LookPath(name); err == nil {
		// Debian's link leads to a wrapper of another name.
		if resolved, err := filepath.EvalSymlinks(onPath); err == nil && filepath.Base(resolved) == name {
			candidates = append(candidates, resolved)
		}
	}
	for _, program := range candidates {
		out, _ := exec.Command(program, "--version").Output() // one that does not run is no candidate
		if found := majorVersion.FindSubmatch(out); found != nil {
			version, _ := strconv.Atoi(string(found[1]))
			if version == major {
				return Programs{filepath.Dir(program), version}
			}
			if version > newest.Major {
				newest = Programs{filepath.Dir(program), version}
			}
		}
	}
	return newest
}

// ServerPrograms returns the programs that run the cluster in a folder, or that
// would create it.
func ServerPrograms(dir string) (_ Programs, exists bool, _ error) {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		if newest := Find("postgres", 0); newest.Dir != "" {
			return newest, false, nil
		}
		return Programs{}, false, &fault.Fault{
			Code:   "server_not_installed",
			Text:   "PostgreSQL's server is not installed",
			Advice: "install it (apt install postgresql), or name a database with --db",
		}
	}
	version, err := os.ReadFile(filepath.Join(dir, "PG_VERSION"))
	if err != nil {
		return Programs{}, true, fmt.Errorf("%s is not a PostgreSQL cluster that this user can open: %w", dir, err)
	}
	major, _ := strconv.Atoi(strings.TrimSpace(string(version)))
	found := Find("postgres", major)
	if found.Major == major && major != 0 {
		return found, true, nil
	}
	advice := fmt.Sprintf("install postgresql-%d to open it (the cluster is untouched)", major)
	if found.Major > major {
		advice += fmt.Sprintf("\n%s\nIf PostgreSQL %d cannot be had, leave out dimp backup: "+
			"that loses what was imported since the latest backup.", UpgradeSteps(dir, major, found.Major), major)
	}
	return Programs{}, true, &fault.Fault{
		Code:   "server_version_not_installed",
		Text:   fmt.Sprintf("the private cluster was made by PostgreSQL %d, which is not installed", major),
		Advice: advice,
	}
}

// UpgradeSteps says how to move the cluster in a folder to another major version.
func UpgradeSteps(dir string, from, to int) string {
	return fmt.Sprintf(`To move from PostgreSQL %d to %d, with both installed:
  systemctl stop dimp dimp-cluster    (or end each running dimp)
  dimp backup
  mv '%s' '%[3]s.%[1]d'
  dimp restore
  systemctl start dimp`, from, to, strings.ReplaceAll(dir, "'", `'\''`))
}
