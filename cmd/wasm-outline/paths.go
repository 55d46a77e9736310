package main

// What a path leads to, whether or not the file is there yet.

import (
	"os"
	"path/filepath"
)

// maxLinks bounds a chain of symbolic links, as Linux does.
const maxLinks = 40

// resolve follows symbolic links to the file that writing to path would make
// or change. Unlike filepath.EvalSymlinks, it follows one whose target is absent.
func resolve(path string) string {
	for range maxLinks {
		dir, base := filepath.Split(path)
		if real, err := filepath.EvalSymlinks(dir + "."); err == nil {
			path = filepath.Join(real, base)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			// Join would cancel a ".." against a folder that may be a link.
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return path
}

// isStream reports whether path is written to rather than replaced.
func isStream(path string) bool {
	if path == stdio {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// sameFile reports whether two paths lead to one file, present or future.
func sameFile(a, b string) bool {
	if a == "" || b == "" || isStream(a) || isStream(b) {
		return false
	}
	a, b = resolve(a), resolve(b)
	return sameEntry(a, b) || filepath.Base(a) == filepath.Base(b) && sameEntry(filepath.Dir(a), filepath.Dir(b))
}

func sameEntry(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
