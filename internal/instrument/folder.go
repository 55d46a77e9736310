package instrument

// Keeping a program inside the folders that it was granted. wazero's own mounts
// follow a symbolic link wherever it leads, also one that the program has just
// made. So each path is first resolved by an os.Root, which refuses to leave.
// A program has one thread, and cannot change a link between check and use.

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	wasifs "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/sys"
)

// A Folder is a folder of the host that a program may use.
type Folder struct {
	Host     string
	Guest    string // the path by which the program knows it
	ReadOnly bool
}

// confined lists every method rather than embed the mount, so that one which
// wazero adds cannot go unchecked.
type confined struct {
	root  *os.Root
	mount wasifs.FS
}

func (f Folder) open() (*confined, error) {
	root, err := os.OpenRoot(f.Host)
	if err != nil {
		return nil, err
	}
	c := &confined{root, sysfs.DirFS(f.Host)}
	if f.ReadOnly {
		c.mount = &sysfs.ReadFS{FS: c.mount}
	}
	return c, nil
}

// holds reports whether a path stays inside when all its links are followed.
// Where it leads nowhere, the operation itself will fail, or create a file inside.
func (c *confined) holds(name string) bool {
	_, err := c.root.Stat(name)
	return err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || name == ""
}

// holdsEntry is holds for an operation that does not follow the last link.
func (c *confined) holdsEntry(name string) bool {
	if dir, base := path.Split(name); base != "" && base != "." && base != ".." && filepath.Base(base) == base {
		name = dir + "."
	}
	return c.holds(name)
}

func (c *confined) OpenFile(name string, flag wasifs.Oflag, perm fs.FileMode) (wasifs.File, wasifs.Errno) {
	if !c.holds(name) {
		return nil, wasifs.EPERM
	}
	return c.mount.OpenFile(name, flag, perm)
}

func (c *confined) Stat(name string) (sys.Stat_t, wasifs.Errno) {
	if !c.holds(name) {
		return sys.Stat_t{}, wasifs.EPERM
	}
	return c.mount.Stat(name)
}

func (c *confined) Lstat(name string) (sys.Stat_t, wasifs.Errno) {
	if !c.holdsEntry(name) {
		return sys.Stat_t{}, wasifs.EPERM
	}
	return c.mount.Lstat(name)
}

func (c *confined) Readlink(name string) (string, wasifs.Errno) {
	if !c.holdsEntry(name) {
		return "", wasifs.EPERM
	}
	return c.mount.Readlink(name)
}

func (c *confined) Mkdir(name string, perm fs.FileMode) wasifs.Errno {
	if !c.holdsEntry(name) {
		return wasifs.EPERM
	}
	return c.mount.Mkdir(name, perm)
}

func (c *confined) Chmod(name string, perm fs.FileMode) wasifs.Errno {
	if !c.holds(name) {
		return wasifs.EPERM
	}
	return c.mount.Chmod(name, perm)
}

func (c *confined) Utimens(name string, accessed, modified int64) wasifs.Errno {
	if !c.holds(name) {
		return wasifs.EPERM
	}
	return c.mount.Utimens(name, accessed, modified)
}

func (c *confined) Rmdir(name string) wasifs.Errno {
	if !c.holdsEntry(name) {
		return wasifs.EPERM
	}
	return c.mount.Rmdir(name)
}

func (c *confined) Unlink(name string) wasifs.Errno {
	if !c.holdsEntry(name) {
		return wasifs.EPERM
	}
	return c.mount.Unlink(name)
}

func (c *confined) Rename(from, to string) wasifs.Errno {
	if !c.holdsEntry(from) || !c.holdsEntry(to) {
		return wasifs.EPERM
	}
	return c.mount.Rename(from, to)
}

// Link follows from on some systems.
func (c *confined) Link(from, to string) wasifs.Errno {
	if !c.holds(from) || !c.holdsEntry(to) {
		return wasifs.EPERM
	}
	return c.mount.Link(from, to)
}

// Symlink allows any target, since following the link is checked.
func (c *confined) Symlink(target, name string) wasifs.Errno {
	if !c.holdsEntry(name) {
		return wasifs.EPERM
	}
	return c.mount.Symlink(target, name)
}
