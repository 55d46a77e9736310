// Command release builds wasm-outline for each platform, as a static program in
// an archive with the manual, and lists the archives' checksums in SHA256SUMS.
// Run it from the checkout:
//
//	go run ./cmd/release [-o FOLDER] [-version V] [-only OS/ARCH,...]
//
// The same source, version and Go release give the same archives, to the byte.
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
	"path/filepath"
	"regexp"
	"strings"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	dir := flag.String("o", "dist", "write the archives to this `folder`")
	version := flag.String("version", "", "the release's `name` (default: what git describe says)")
	only := flag.String("only", allPlatforms, "build for these `platforms`")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	if err := release(*dir, *version, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(dir, version string, platforms []string) error {
	root, err := run(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "wasm-outline"))
	if err != nil {
		return fmt.Errorf("run this from the checkout: %w", err)
	}
	if version == "" {
		if version, err = run(exec.Command("git", "-C", root, "describe", "--tags", "--always", "--dirty")); err != nil {
			return fmt.Errorf("give -version: %w", err)
		}
	}
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(version) {
		return fmt.Errorf("the version %q must suit a file name: letters, digits and . _ + -", version)
	}
	manual, err := readManual(os.DirFS(root))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, data, err := buildArchive(root, version, platform, manual)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			return err
		}
		fmt.Println(filepath.Join(dir, name))
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// readManual returns the files that go beside the program.
func readManual(root fs.FS) ([]file, error) {
	var files []file
	for _, pattern := range []string{"*.md", "LICENSE*", "docs/*.md", "docs/*.svg", "docs/*.png", "docs/sample/sample.c", "docs/sample/sample.wasm"} {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, 0o644, data})
		}
	}
	return files, nil
}

func buildArchive(root, version, platform string, manual []file) (name string, data []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	if goos == "" || goarch == "" {
		return "", nil, fmt.Errorf("a platform is OS/ARCH, as in %s", allPlatforms)
	}
	program, suffix, pack := file{name: "wasm-outline", mode: 0o755}, ".tar.gz", packTar
	if goos == "windows" {
		program.name, suffix, pack = "wasm-outline.exe", ".zip", packZip
	}
	if program.data, err = build(root, version, goos, goarch); err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"wasm-outline", version, goos, goarch}, "-")
	data, err = pack(folder, append([]file{program}, manual...))
	return folder + suffix, data, err
}

func build(root, version, goos, goarch string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "wasm-outline-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	program := filepath.Join(scratch, "program")
	cmd := exec.Command("go", "build", "-C", root, "-trimpath", "-buildvcs=false",
		"-ldflags", "-s -w -X main.releaseVersion="+version, "-o", program, "./cmd/wasm-outline")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0")
	if _, err := run(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(program)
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
