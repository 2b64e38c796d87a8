package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
)

// nearest returns a path, or the closest folder above it, that exists.
func nearest(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if missing && filepath.Dir(path) != path {
		return nearest(filepath.Dir(path))
	}
	return path, info, err
}

// Folder checks the folder that a setting names, and reports whether it can be used. The owner of the
// data directory must be able to write to it. Other users should be able to read it only if it is shared.
func (r *Report) Folder(setting, path, dataDir string, shared bool) (usable bool) {
	const readWriteEnter = 7
	const othersWrite, othersReadOrEnter = 0o002, 0o005
	existing, info, err := nearest(path)
	if err == nil && !info.IsDir() {
		r.Add(Failed, setting, existing+" is not a folder", "move it away, or change "+setting)
		return false
	}
	if err == nil {
		err = syscall.Access(existing, readWriteEnter)
	}
	switch {
	case err != nil:
		r.Add(Failed, setting, fmt.Sprintf("%s cannot be written to: %v", existing, err),
			"run dimp as its owner, give it to dimp's user with chown, or change "+setting)
		return false
	case existing != path:
		r.ok(setting, "%s will be created", path)
	case locksOut(info, dataDir):
		r.Add(Failed, setting, path+" is closed to the owner of the data directory",
			fmt.Sprintf("chown -R --reference=%q %q", dataDir, path))
	case info.Mode()&othersWrite != 0:
		r.Add(Warning, setting, "every user can write to "+path, fmt.Sprintf("chmod o-rwx %q", path))
	case info.Mode()&othersReadOrEnter != 0 && !shared:
		r.Add(Warning, setting, "every user can look into "+path, fmt.Sprintf("chmod o-rwx %q", path))
	default:
		r.ok(setting, "%s", path)
	}
	return true
}

// locksOut reports whether a folder is closed to the owner of the data directory. It matters only
// when dimp runs as root, to whom every folder is open. A folder that a group can write to passes.
func locksOut(folder fs.FileInfo, dataDir string) bool {
	data, err := os.Stat(dataDir)
	if err != nil || os.Geteuid() != 0 {
		return false
	}
	user := data.Sys().(*syscall.Stat_t).Uid
	return user != 0 && user != folder.Sys().(*syscall.Stat_t).Uid && folder.Mode()&0o022 == 0
}

// Disks checks the free space under some folders, once for each file system.
// An import may need about the database's size again.
func (r *Report) Disks(databaseSize uint64, paths ...string) {
	seen := map[uint64]bool{}
	for _, path := range paths {
		existing, info, err := nearest(path)
		if err != nil {
			continue // Folder reports it
		}
		var disk syscall.Statfs_t
		if err := syscall.Statfs(existing, &disk); err != nil {
			continue
		}
		device := info.Sys().(*syscall.Stat_t).Dev
		if !seen[device] {
			seen[device] = true
			r.space(existing, disk.Bavail*uint64(disk.Bsize), databaseSize)
		}
	}
}

func (r *Report) space(path string, free, databaseSize uint64) {
	const least = 256 << 20
	const forLog = 4 << 30 // the private cluster's max_wal_size
	message := fmt.Sprintf("%s free at %s", humanize.IBytes(free), path)
	mend := fmt.Sprintf("make %s free, for example by lowering archive_retention or backup_keep", humanize.IBytes(forLog+databaseSize))
	switch {
	case free < least:
		r.Add(Failed, "disk", message, mend)
	case free < forLog+databaseSize:
		r.Add(Warning, "disk", message, mend)
	default:
		r.ok("disk", "%s", message)
	}
}

const setClock = "set the clock and keep it set: timedatectl set-ntp true"

// Synchronised asks the kernel whether anything keeps the clock.
func (r *Report) Synchronised() {
	const unsynchronised = 5 // TIME_ERROR
	state, err := syscall.Adjtimex(&syscall.Timex{})
	switch {
	case err != nil:
		r.Add(Warning, "time_sync", "the kernel does not say whether the clock is synchronised", "check it with timedatectl")
	case state == unsynchronised:
		r.Add(Warning, "time_sync", "the clock is not synchronised, and prices start and end by it", setClock)
	default:
		r.ok("time_sync", "the clock is synchronised")
	}
}
