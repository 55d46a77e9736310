// Command release builds wasm-outline for each platform, as a static program.
// It packs each in an archive with the manual, and all of them in one npm package.
// It lists the checksums in SHA256SUMS. Run it from the checkout:
//
//	go run ./cmd/release [-o FOLDER] [-version V] [-only OS/ARCH,...]
//
// The same source, version and Go release give the same files, to the byte.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	dir := flag.String("o", "dist", "write the files to this `folder`")
	version := flag.String("version", "", "the release's `name` (default: what git describe says)")
	only := flag.String("only", allPlatforms, "build for these `platforms`")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	if err := releaseCheckout(*dir, *version, *only); err != nil {
		log.Fatal(err)
	}
}

// releaseCheckout releases the checkout that the current folder is in.
func releaseCheckout(dir, version, only string) error {
	platforms, err := parsePlatforms(only)
	if err != nil {
		return err
	}
	root, err := run(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "wasm-outline"))
	if err != nil {
		return fmt.Errorf("run this from the checkout: %w", err)
	}
	if version == "" {
		version, err = run(exec.Command("git", "-C", root, "describe", "--tags", "--always", "--dirty"))
		if err != nil {
			return fmt.Errorf("give -version: %w", err)
		}
	}
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(version) {
		return fmt.Errorf("the version %q must suit a file name: letters, digits and . _ + -", version)
	}
	files, err := release{root, version}.files(platforms)
	if err != nil {
		return err
	}
	return write(dir, files)
}

// A release is one version of a checkout.
type release struct {
	root    string
	version string
}

// files returns an archive for each platform, and then the npm package.
func (r release) files(platforms []platform) ([]file, error) {
	var archives, npmPrograms []file
	for _, p := range platforms {
		program, err := r.build(p)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
		notices, err := r.notices(p)
		if err != nil {
			return nil, err
		}
		archive, err := r.archive(p, program, notices)
		if err != nil {
			return nil, err
		}
		archives = append(archives, archive)
		if p.arch == "wasm" {
			continue // Node.js does not run there
		}
		for _, f := range []file{program, notices} {
			f.name = path.Join(p.npmFolder(), f.name)
			npmPrograms = append(npmPrograms, f)
		}
	}
	npmPackage, err := r.npmPackage(npmPrograms)
	return append(archives, npmPackage), err
}

// archive packs the program with the manual and its sample.
func (r release) archive(p platform, program, notices file) (file, error) {
	manual, err := readFiles(os.DirFS(r.root), "*.md", "LICENSE*", "docs/*.md", "docs/*.png",
		"docs/sample/*.c", "docs/sample/*.wasm", "docs/sample/NOTICE")
	if err != nil {
		return file{}, err
	}
	suffix, pack := ".tar.gz", packTar
	if p.os == "windows" {
		suffix, pack = ".zip", packZip
	}
	folder := strings.Join([]string{"wasm-outline", r.version, p.os, p.arch}, "-")
	data, err := pack(folder, append([]file{program, notices}, manual...))
	return file{folder + suffix, plainMode, data}, err
}

// readFiles returns the files that match any of the patterns.
func readFiles(root fs.FS, patterns ...string) ([]file, error) {
	var files []file
	for _, pattern := range patterns {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, plainMode, data})
		}
	}
	return files, nil
}

// write puts the files and their checksums in dir, and prints their paths.
func write(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
		fmt.Println(path)
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums.Bytes(), plainMode)
}

// run returns what a command prints, and lets its complaints through.
func run(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd.Args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
