package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPrograms returns the folder of the server programs of a major version, or
// of the newest that is installed if that is "".
func findPrograms(major string) (string, error) {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // the pattern is sound
	if onPath, err := exec.LookPath("postgres"); err == nil {
		if resolved, err := filepath.EvalSymlinks(onPath); err == nil {
			candidates = append(candidates, resolved)
		}
	}
	var best string
	var newest int
	for _, program := range candidates {
		out, _ := exec.Command(program, "--version").Output() // one that does not run is no candidate
		if found := majorVersion.FindSubmatch(out); found != nil && (major == "" || major == string(found[1])) {
			if version, _ := strconv.Atoi(string(found[1])); version > newest {
				best, newest = filepath.Dir(program), version
			}
		}
	}
	switch {
	case best != "":
		return best, nil
	case major != "":
		return "", fmt.Errorf("the private cluster was made by PostgreSQL %s, which is not installed; install postgresql-%[1]s to open it (the cluster is untouched)", major)
	}
	return "", errors.New("PostgreSQL's server is not installed; install it (apt install postgresql), or name a database with --db")
}

// unprivileged returns who is to own a new cluster, or nil if that is this user.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL does not run as root, and there is no user postgres to run it as; run dimp as an ordinary user: %w", err)
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
