package main

// The npm package: the JavaScript of integrations/npm, and the program of every
// platform. It is one file with no dependencies, because the project owns no name
// in any registry: a package manager that looked one up could get a stranger's code.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

const (
	npmSource = "integrations/npm"
	npmManual = "docs/npm.md"
)

// npmFolder is where the package's JavaScript looks for a platform's program.
// It is named after process.platform and process.arch.
func (p platform) npmFolder() string {
	renamed := map[string]string{
		"windows": "win32", "solaris": "sunos", "illumos": "sunos",
		"amd64": "x64", "386": "ia32", "ppc64le": "ppc64", "mipsle": "mipsel",
	}
	return "programs/" + cmp.Or(renamed[p.os], p.os) + "-" + cmp.Or(renamed[p.arch], p.arch)
}

// npmVersion returns the release's version as npm needs it: a semantic version
// without the v. Any other name, such as a commit's, becomes a prerelease of 0.0.0.
func (r release) npmVersion() string {
	tag := "v" + strings.TrimPrefix(r.version, "v")
	// A number alone is more likely a commit than a major version.
	if semver.IsValid(tag) && (tag == r.version || strings.Contains(tag, ".")) {
		return strings.TrimPrefix(semver.Canonical(tag), "v")
	}
	return "0.0.0-build-" + regexp.MustCompile(`[^0-9A-Za-z-]`).ReplaceAllString(r.version, "-")
}

// npmPackage returns the file that `npm pack` would name and make.
func (r release) npmPackage(programs []file) (file, error) {
	files, err := readFiles(os.DirFS(filepath.Join(r.root, npmSource)), "bin/*.js", "lib/*.js", "types/*.d.ts")
	if err != nil {
		return file{}, err
	}
	for i, f := range files {
		if strings.HasPrefix(f.name, "bin/") {
			files[i].mode = programMode
		}
	}
	licences, err := readFiles(os.DirFS(r.root), "LICENSE*")
	if err != nil {
		return file{}, err
	}
	readme, err := os.ReadFile(filepath.Join(r.root, npmManual))
	if err != nil {
		return file{}, err
	}
	manifest, err := r.npmManifest()
	if err != nil {
		return file{}, err
	}
	first := []file{{"package.json", plainMode, manifest}, {"README.md", plainMode, readme}}
	data, err := packTar("package", slices.Concat(first, files, licences, programs))
	return file{"wasm-outline-" + r.npmVersion() + ".tgz", plainMode, data}, err
}

// npmManifest adds the version to the package.json of the source.
func (r release) npmManifest() ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(r.root, npmSource, "package.json"))
	if err != nil {
		return nil, err
	}
	// Raw members keep their order within, which matters to "exports".
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, fmt.Errorf("%s/package.json: %w", npmSource, err)
	}
	members["version"] = json.RawMessage(strconv.Quote(r.npmVersion()))
	return json.MarshalIndent(members, "", "  ")
}
