package main

// Building the program for a platform.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const programPackage = "./cmd/wasm-outline"

// A platform is a GOOS and a GOARCH.
type platform struct{ os, arch string }

func parsePlatforms(list string) ([]platform, error) {
	var platforms []platform
	for name := range strings.SplitSeq(list, ",") {
		goos, goarch, _ := strings.Cut(strings.TrimSpace(name), "/")
		if goos == "" || goarch == "" {
			return nil, fmt.Errorf("%q: a platform is OS/ARCH, as in %s", name, allPlatforms)
		}
		if p := (platform{goos, goarch}); !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	return platforms, nil
}

// goCommand returns a go command for the checkout, which builds static programs
// for the oldest processors of a platform.
func (r release) goCommand(p platform, args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{"-C", r.root}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch, "GOAMD64=v1", "GOARM64=v8.0")
	return cmd
}

func (r release) build(p platform) (file, error) {
	scratch, err := os.MkdirTemp("", "wasm-outline-release-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(scratch)

	name := "wasm-outline"
	if p.os == "windows" {
		name += ".exe"
	}
	path := filepath.Join(scratch, name)
	linkerFlags := "-s -w -X main.releaseVersion=" + r.version
	cmd := r.goCommand(p, "build", "-trimpath", "-buildvcs=false", "-ldflags", linkerFlags, "-o", path, programPackage)
	if _, err := run(cmd); err != nil {
		return file{}, err
	}
	data, err := os.ReadFile(path)
	return file{name, programMode, data}, err
}
