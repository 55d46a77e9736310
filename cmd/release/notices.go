package main

// The notices that the licences of the program's dependencies require. They are
// gathered from the very packages that are linked, so the list cannot go stale.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	noticesName = "THIRD_PARTY_NOTICES.txt"

	// The Mozilla Public License asks that we say where the source is.
	noticesPreface = `The program wasm-outline holds code from Go and from the Go modules below, under these terms.
To get the source of a module, run: go mod download PATH@VERSION
`
	rule = "================================================================================"
)

// noticeFile matches the names that licences and notices go by.
var noticeFile = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)` +
	`([-_][\w-]+)?` + // as in LICENSE-APACHE
	`(\.(txt|md|rst|mit|bsd|apache))?$`)

// A linkedPackage is what `go list -json` says of a package.
type linkedPackage struct {
	Dir    string
	Module *sourceModule // nil for the standard library
}

type sourceModule struct {
	Path, Version, Dir string
	Main               bool
}

// notices returns the file of notices for a platform's program.
func (r release) notices(p platform) (file, error) {
	packages, err := r.linkedPackages(p)
	if err != nil {
		return file{}, err
	}
	texts := map[string]string{} // by heading
	for _, pkg := range packages {
		if pkg.Module.Main {
			continue
		}
		if err := addNotices(texts, pkg); err != nil {
			return file{}, err
		}
	}
	return file{noticesName, plainMode, formatNotices(texts)}, nil
}

// formatNotices gives each text once, under all of its headings.
func formatNotices(texts map[string]string) []byte {
	var distinct []string
	headings := map[string][]string{} // by text
	for _, heading := range slices.Sorted(maps.Keys(texts)) {
		text := texts[heading]
		if headings[text] == nil {
			distinct = append(distinct, text)
		}
		headings[text] = append(headings[text], heading)
	}
	all := bytes.NewBufferString(noticesPreface)
	for _, text := range distinct {
		title := strings.Join(headings[text], "\n")
		fmt.Fprintf(all, "\n%s\n%s\n%s\n\n%s\n", rule, title, rule, strings.TrimRight(text, "\r\n"))
	}
	return all.Bytes()
}

// linkedPackages lists the program's packages. Those of the standard library get Go for their module.
func (r release) linkedPackages(p platform) ([]linkedPackage, error) {
	goEnv, err := run(r.goCommand(p, "env", "GOVERSION", "GOROOT"))
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(goEnv, "\n")
	listing, err := run(r.goCommand(p, "list", "-deps", "-json=Dir,Module", programPackage))
	if err != nil {
		return nil, err
	}
	var packages []linkedPackage
	for decoder := json.NewDecoder(strings.NewReader(listing)); decoder.More(); {
		var pkg linkedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		if pkg.Module == nil {
			pkg.Module = &sourceModule{Path: "Go", Version: goVersion, Dir: goRoot}
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

// addNotices adds those in a package's folder and in each above it, up to its
// module's top. Code that a module took from elsewhere has its own.
func addNotices(texts map[string]string, pkg linkedPackage) error {
	module := pkg.Module
	relative, err := filepath.Rel(module.Dir, pkg.Dir)
	if err != nil {
		return err
	}
	var folders []string
	for dir := filepath.ToSlash(relative); dir != "."; dir = path.Dir(dir) {
		folders = append(folders, dir)
	}
	found := false
	for _, dir := range append(folders, ".") {
		entries, err := os.ReadDir(filepath.Join(module.Dir, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeFile.MatchString(entry.Name()) {
				continue
			}
			name := path.Join(dir, entry.Name())
			text, err := os.ReadFile(filepath.Join(module.Dir, name))
			if err != nil {
				return err
			}
			texts[fmt.Sprintf("%s %s: %s", module.Path, module.Version, name)] = string(text)
			found = true
		}
	}
	if !found {
		return fmt.Errorf("%s %s has no licence file in %s, so it cannot be shipped",
			module.Path, module.Version, module.Dir)
	}
	return nil
}
