package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// archive is a file that pg_dump wrote, read with the programs that suit a database.
type archive struct {
	file     *os.File
	database *Database
}

// entry is a line of an archive's table of contents.
type entry struct {
	line string
	what string // kind, schema and name, such as "TABLE DATA store item"
}

// read runs pg_restore over the archive. A list, if there is one, becomes its descriptor 3.
func (a archive) read(ctx context.Context, to io.Writer, list *os.File, args ...string) error {
	if _, err := a.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return a.database.run(ctx, "pg_restore", streams{in: a.file, out: to, extra: list}, args...)
}

// contentsLine captures what an entry is. It leaves out the owner, which may differ from server to server.
var contentsLine = regexp.MustCompile(`(?m)^\d+; \d+ \d+ (.*) \S*$`)

func (a archive) contents(ctx context.Context) ([]entry, error) {
	var list strings.Builder
	if err := a.read(ctx, &list, nil, "--list"); err != nil {
		return nil, err
	}
	var entries []entry
	for _, found := range contentsLine.FindAllStringSubmatch(list.String(), -1) {
		entries = append(entries, entry{line: found[0], what: found[1]})
	}
	return entries, nil
}

// script writes the SQL that restores some entries, in their order.
func (a archive) script(ctx context.Context, to io.Writer, entries []entry) error {
	list, err := tempFile(func(to io.Writer) error {
		for _, e := range entries {
			if _, err := fmt.Fprintln(to, e.line); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer list.Close()
	return a.read(ctx, to, list, "--use-list=/proc/self/fd/3", "--no-owner", "--no-tablespaces", "--file=-")
}

// versionRow captures the version in a row of dimp.schema_version, as COPY writes it.
var versionRow = regexp.MustCompile(`(?m)^\d+\t(\d+)\t`)

// version returns how many migrations the backup's database had had.
func (a archive) version(ctx context.Context) (version int, _ error) {
	var rows strings.Builder
	if err := a.read(ctx, &rows, nil, "--data-only", "--schema=dimp", "--table=schema_version", "--file=-"); err != nil {
		return 0, fmt.Errorf("the backup cannot be read: %w", err)
	}
	for _, found := range versionRow.FindAllStringSubmatch(rows.String(), -1) {
		n, _ := strconv.Atoi(found[1])
		version = max(version, n)
	}
	if version == 0 {
		return 0, errors.New("the file is not a backup of a dimp database")
	}
	return version, nil
}

var (
	grantee = regexp.MustCompile(`(?m) (?:TO|FROM) ("(?:[^"]|"")+"|[a-z_][a-z0-9_]*)(?: WITH GRANT OPTION)?;$`)
	grantor = regexp.MustCompile(`(?m)^ALTER DEFAULT PRIVILEGES FOR ROLE ("(?:[^"]|"")+"|\w+)`)
)

// roles returns the roles that the grants among some entries name, quoted.
func (a archive) roles(ctx context.Context, entries []entry) ([]string, error) {
	grants := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return !strings.HasPrefix(e.what, "ACL ") && !strings.HasPrefix(e.what, "DEFAULT ACL ")
	})
	var sql strings.Builder
	if err := a.script(ctx, &sql, grants); err != nil {
		return nil, err
	}
	var roles []string
	for _, pattern := range []*regexp.Regexp{grantee, grantor} {
		for _, found := range pattern.FindAllStringSubmatch(sql.String(), -1) {
			roles = append(roles, found[1])
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles), nil
}
