package main

// Questions about paths that finding modules and their side files both ask.

import (
	"os"
	"path/filepath"
	"slices"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
)

// filesBeside returns the plain files in a file's folder, or none if that cannot be listed.
func filesBeside(file string, wanted func(name string) bool) (files []string) {
	entries, _ := os.ReadDir(fspath.Sibling(file, "."))
	for _, entry := range entries {
		if path := fspath.Sibling(file, entry.Name()); wanted(entry.Name()) && fspath.IsFile(path) {
			files = append(files, path)
		}
	}
	return files
}

// homes returns the paths under which a file has neighbours: its own and,
// first, its target's if it is a link.
func homes(path string) []string {
	if fspath.IsLink(path) {
		return []string{fspath.Resolve(path), path}
	}
	return []string{path}
}

// containsFile reports whether one of the paths leads to the same file as path.
func containsFile(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(other string) bool { return fspath.Same(other, path) })
}

func headOf(path string) infile.Compression {
	f, _ := infile.Open(path)
	f.Close()
	return f.Compression
}

func hasModuleName(name string) bool { return filepath.Ext(infile.PlainName(name)) == ".wasm" }
