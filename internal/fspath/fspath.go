// Package fspath says what a path leads to, whether or not the file is there yet.
package fspath

import (
	"os"
	"path/filepath"
	"strings"
)

// Stdio is the path that stands for standard input or output.
const Stdio = "-"

// maxLinks bounds a chain of symbolic links, as Linux does.
const maxLinks = 40

// Resolve follows symbolic links to the file that writing to path would make
// or change. Unlike filepath.EvalSymlinks, it follows one whose target is absent.
func Resolve(path string) string {
	for range maxLinks {
		path = Place(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = In(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}

// Target is [Resolve] for a link, and keeps the spelling of any other path.
func Target(path string) string {
	if IsLink(path) {
		return Resolve(path)
	}
	return path
}

// Place is [Resolve], but does not follow a link that is the path's last part.
func Place(path string) string {
	dir, base := filepath.Split(path)
	if real, err := filepath.EvalSymlinks(dir + "."); err == nil {
		return filepath.Join(real, base)
	}
	return path
}

// Real returns one spelling for all the paths that lead to a file.
func Real(path string) string { return filepath.Clean(Resolve(Absolute(path))) }

// RealPlace is [Real], but does not follow a link that is the path's last part.
func RealPlace(path string) string { return filepath.Clean(Place(Absolute(path))) }

// Absolute is filepath.Abs, which would cancel a ".." against a folder that may be a link.
func Absolute(path string) string {
	if cwd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		return In(cwd, path)
	}
	return path
}

// In returns the path of name in a folder. Like [Absolute], it cancels no "..".
func In(folder, name string) string {
	if folder != "" && os.IsPathSeparator(folder[len(folder)-1]) {
		return folder + name
	}
	return folder + string(filepath.Separator) + name
}

// Sibling returns the path of name in a file's folder.
func Sibling(file, name string) string {
	dir, _ := filepath.Split(file)
	return dir + name
}

// Siblings returns the plain files in a file's folder, or none if that cannot be listed.
func Siblings(file string) (files []string) {
	entries, _ := os.ReadDir(Sibling(file, "."))
	for _, entry := range entries {
		if path := Sibling(file, entry.Name()); IsFile(path) {
			files = append(files, path)
		}
	}
	return files
}

// IsFile reports whether path leads to a plain file, which is safe to read
// without being asked: unlike a pipe or a device, it ends.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Stdio && err == nil && info.IsDir()
}

// IsLink reports whether the last part of path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// IsWithin reports whether path leads to top, or to below it.
func IsWithin(path, top string) bool {
	rel, err := filepath.Rel(Real(top), Real(path))
	return err == nil && filepath.IsLocal(rel)
}

// OwnStream returns the process's own output that path stands for, or nil.
func OwnStream(path string) *os.File {
	switch path {
	case Stdio, "/dev/stdout":
		return os.Stdout
	case "/dev/stderr":
		return os.Stderr
	}
	return nil
}

// IsStream reports whether path is written to rather than replaced. A
// descriptor is, even where the shell has opened a plain file on it.
func IsStream(path string) bool {
	if OwnStream(path) != nil || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// Same reports whether writing to a would replace the file at b, present or future.
func Same(a, b string) bool {
	return a != "" && b != "" && !IsStream(a) && !IsStream(b) && SamePlace(Resolve(a), Resolve(b))
}

// SamePlace reports whether two paths are one name in one folder, which is what
// a rename replaces. Hard links are different places: a rename changes only one.
func SamePlace(a, b string) bool {
	same := func(stat func(string) (os.FileInfo, error), a, b string) bool {
		x, _ := stat(a)
		y, _ := stat(b)
		return os.SameFile(x, y)
	}
	nameA, nameB := filepath.Base(a), filepath.Base(b)
	// Whether case matters is up to the volume.
	sameName := nameA == nameB || strings.EqualFold(nameA, nameB) && same(os.Lstat, a, b)
	return filepath.Clean(a) == filepath.Clean(b) || sameName && same(os.Stat, filepath.Dir(a), filepath.Dir(b))
}
