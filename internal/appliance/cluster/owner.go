package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// ownerOf returns on whose behalf root works in a folder: nil if this is not
// root, or the folder is root's own.
func ownerOf(dir string) *syscall.Credential {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	return nil
}

// newClusterOwner returns who is to own a new cluster, or nil if that is this user.
func newClusterOwner(dataDir string) (*syscall.Credential, error) {
	if owner := ownerOf(dataDir); owner != nil || os.Geteuid() != 0 {
		return owner, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL does not run as root, and there is no user postgres to run it as; "+
			"run dimp as an ordinary user: %w", err)
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// openFor opens or creates a file, and gives it to owner unless that is nil.
func openFor(owner *syscall.Credential, path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err == nil && owner != nil {
		if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, err
}

// HandOver gives what root has written in a folder to the owner of the data
// directory, whom it would otherwise lock out.
func HandOver(dataDir, folder string) error {
	owner := ownerOf(dataDir)
	if owner == nil {
		return nil
	}
	root, err := os.OpenRoot(dataDir) // the owner's links must not lead root elsewhere
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), folder, func(path string, _ fs.DirEntry, _ error) error {
		info, err := root.Lstat(path) // the folder may not exist, and a file may have gone
		if err == nil && mayHandOver(info) {
			return root.Lchown(path, int(owner.Uid), int(owner.Gid))
		}
		return nil
	})
}

// mayHandOver reports whether a file is root's, and is safe to give away. One
// with several names is not: it may be a hard link to a file of the system.
func mayHandOver(info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Uid == 0 && (info.IsDir() || info.Mode().IsRegular() && stat.Nlink == 1)
}
