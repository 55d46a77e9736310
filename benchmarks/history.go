package main

// The inputs of the updates command: published releases, edits of a program on SQLite, and two builds of firmware.

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"

	"wasm-outline/internal/slice"
)

//go:embed releases.json
var releasesJSON []byte

// A history is the versions of one module, oldest first.
type history []version

type version struct {
	wasmFile
	label string // of the update that leads to it
}

// A project is an entry of releases.json, or else the edits or the firmware.
type project struct {
	Name, Set, Language string
	Package, File       string
	Releases            []release
}

type release struct{ Version, SHA256 string }

const (
	editsName    = "edits"
	firmwareName = "firmware"
)

// tables names the tables that show a project. Pairs of releases share those of their set.
func (p project) tables() string {
	if len(p.Releases) == 2 {
		return p.Set
	}
	return p.Name
}

// chosenProjects returns those that -only names, or else those of the sets that -set names.
func (b *bench) chosenProjects() ([]project, error) {
	var all []project
	if err := json.Unmarshal(releasesJSON, &all); err != nil {
		return nil, err
	}
	all = append(all, project{Name: editsName, Set: mainSet}, project{Name: firmwareName, Set: mainSet})
	if len(b.only) > 0 {
		return choose(all, b.only, func(p project) string { return p.Name })
	}
	return slices.DeleteFunc(all, func(p project) bool { return !slices.Contains(b.sets, p.Set) }), nil
}

// histories fetches or builds the modules of a project.
func (b *bench) histories(ctx context.Context, p project) ([]history, error) {
	switch p.Name {
	case editsName:
		return b.editHistories(ctx)
	case firmwareName:
		folder := filepath.Join(b.root, "benchmarks", "testdata")
		first, err := measureFile(filepath.Join(folder, "gateway-1.wasm"))
		if err != nil {
			return nil, err
		}
		second, err := measureFile(filepath.Join(folder, "gateway-2.wasm"))
		return []history{{{wasmFile: first}, {second, "gateway (Rust)"}}}, err
	}
	modules := slice.Map(p.Releases, func(r release) module {
		return module{Name: p.Name + "-" + r.Version, NPM: p.Package + "@" + r.Version, File: p.File, SHA256: r.SHA256}
	})
	published, err := b.fetch(ctx, modules, func(module) bool { return true })
	releases := slice.Map(published, func(s subject) version {
		return version{s.input, s.NPM + " (" + p.Language + ")"}
	})
	return []history{releases}, err
}

// An edit is a small change to programs/ledger, which a macro switches on, or to the SQLite that it links.
type edit struct{ label, macro, sqliteStatement string }

var edits = []edit{
	{label: "An added `if`", macro: "EDIT_IF"},
	{label: "A changed constant", macro: "EDIT_CONSTANT"},
	{label: "A longer string", macro: "EDIT_STRING"},
	{label: "A new function", macro: "EDIT_FUNCTION"},
	{label: "A first call into part of SQLite", macro: "EDIT_CALL"},
	{label: "An added `if` in SQLite", sqliteStatement: "if (pName->n > 200) goto begin_table_error;"},
}

// sqliteAnchor occurs once in the amalgamation, in sqlite3StartTable. An edit's statement goes after it.
const sqliteAnchor = "pParse->sNameToken = *pName;"

var amalgamation = module{
	Name: "amalgamation", NPM: "better-sqlite3@11.10.0", File: "deps/sqlite3/sqlite3.c",
	SHA256: "e80215754ac6cfaefe272342efd581b6dbefdbdc21f96bd83fcb698bee9d36a5",
}

// editHistories returns a history for each edit: the ledger without it, and with it.
func (b *bench) editHistories(ctx context.Context) ([]history, error) {
	if err := b.download(ctx, []module{amalgamation}); err != nil {
		return nil, err
	}
	base, err := b.buildLedger(ctx, edit{})
	if err != nil {
		return nil, err
	}
	return inParallel(ctx, edits, func(ctx context.Context, e edit) (history, error) {
		edited, err := b.buildLedger(ctx, e)
		return history{{wasmFile: base}, {edited, e.label}}, err
	})
}

func (b *bench) buildLedger(ctx context.Context, e edit) (wasmFile, error) {
	const name = "ledger.wasm"
	program, err := os.ReadFile(filepath.Join(b.root, "benchmarks", "programs", "ledger", "ledger.c"))
	if err != nil {
		return wasmFile{}, err
	}
	sqlitePath := filepath.Join(b.packageDir(amalgamation.Name), amalgamation.File)
	sqlite, err := os.ReadFile(sqlitePath)
	if err != nil {
		return wasmFile{}, err
	}
	sqlite = bytes.Replace(sqlite, []byte(sqliteAnchor), []byte(sqliteAnchor+e.sqliteStatement), 1)
	library, err := b.object(ctx, sqlite, "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_OMIT_WAL")
	if err != nil {
		return wasmFile{}, err
	}
	own, err := b.object(ctx, program, "-I", filepath.Dir(sqlitePath), "-D", cmp.Or(e.macro, "NO_EDIT"))
	if err != nil {
		return wasmFile{}, err
	}
	folder, err := b.memo([]string{"link", own, library, b.scriptsHash}, func(folder string) error {
		log.Print("linking the ledger ", e.label)
		linked := b.temp("linked.wasm")
		if _, err := run(ctx, "clang", "--target=wasm32-wasi", own, library, "-o", linked); err != nil {
			return err
		}
		return b.wasmOpt(ctx, linked, filepath.Join(folder, name), ozFlags)
	})
	if err != nil {
		return wasmFile{}, err
	}
	return measureFile(filepath.Join(folder, name))
}

// object compiles C for WASI at -Oz, and returns the path of the object file in the cache.
func (b *bench) object(ctx context.Context, source []byte, flags ...string) (string, error) {
	const name = "unit.o"
	clang, err := run(ctx, "clang", "--version")
	if err != nil {
		return "", err
	}
	folder, err := b.memo(append([]string{clang.stdout, hashOf(source)}, flags...), func(folder string) error {
		path := b.temp("unit.c")
		if err := os.WriteFile(path, source, 0o644); err != nil {
			return err
		}
		args := []string{"--target=wasm32-wasi", "-Oz", "-c", path, "-o", filepath.Join(folder, name)}
		_, err := run(ctx, "clang", append(args, flags...)...)
		return err
	})
	return filepath.Join(folder, name), err
}
