package transfer_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

func mustDo(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoFileVanishesAndNoRemoteTimeIsTrusted(t *testing.T) {
	local := func(t testing.TB) (string, transfer.Options, string) {
		dir := t.TempDir()
		return dir, transfer.Options{}, dir
	}
	for name, start := range map[string]func(testing.TB) (string, transfer.Options, string){
		"local": local, "sftp": transfertest.SFTP, "ftp": transfertest.FTP, "ftp with names": transfertest.FTPWithGroupNames,
	} {
		t.Run(name, func(t *testing.T) {
			location, options, dir := start(t)
			sixHoursAgo := time.Now().Add(-6 * time.Hour)
			for _, file := range []string{"a b.zip", "caf\xe9.zip", `dir\c.zip`, ".hidden.zip"} {
				mustDo(t, os.WriteFile(filepath.Join(dir, file), []byte("123"), 0o644))
				mustDo(t, os.Chtimes(filepath.Join(dir, file), sixHoursAgo, sixHoursAgo))
			}
			mustDo(t, os.Mkdir(filepath.Join(dir, "folder.zip"), 0o755))
			mustDo(t, os.Symlink("a b.zip", filepath.Join(dir, "link.zip")))
			folder, err := transfer.Open(t.Context(), location, options)
			mustDo(t, err)
			defer folder.Close()
			arrivals, err := (&transfer.Watcher{Extensions: []string{".zip"}, Settle: time.Minute}).Look(folder)
			mustDo(t, err)

			want := []transfer.State{transfer.Arriving, transfer.CannotBeTaken, transfer.CannotBeTaken, transfer.CannotBeTaken}
			switch name {
			case "local":
				want[0] = transfer.Ready
			case "ftp with names": // only its name is known of the link, and it can be read
				want[3] = transfer.Arriving
			}
			var got []transfer.State
			for _, a := range arrivals {
				got = append(got, a.State)
			}
			if !slices.Equal(got, want) || arrivals[0].Size != 3 {
				t.Errorf("got %+v, want the states %v", arrivals, want)
			}
		})
	}
}

func TestAnOldSFTPServerAndPrivateFiles(t *testing.T) {
	location, options, dir := transfertest.OldSFTP(t)
	_ = refused(t, location, options, "sftp_allow_ssh_rsa")
	options.AllowSHA1 = true
	options.Private = true
	folder, err := transfer.Open(t.Context(), location, options)
	mustDo(t, err)
	defer folder.Close()
	mustDo(t, folder.Put("a", func(io.Writer) error { return nil }))
	if info, err := os.Stat(filepath.Join(dir, "a")); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}
