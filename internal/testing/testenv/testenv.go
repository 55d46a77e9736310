// Package testenv gives tests the things that live outside the checkout:
// programs, the specification's scripts, the corpus and npm packages.
//
// Where one is missing, the test is skipped with a message that says how to
// get it, so that `go test ./...` passes with only Go installed. With
// WASM_OUTLINE_NO_SKIP=1, as in CI, the test fails instead.
//
//	WASM_OUTLINE_SPEC   the specification's scripts; default ../shared/spec beside the checkout
//	WASM_OUTLINE_CACHE  what `go run ./benchmarks fetch` made; default .cache in the checkout
package testenv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const fetchHint = "run `go run ./benchmarks fetch`"

// startDir is read before any test can change directory.
var startDir, _ = os.Getwd()

// Missing skips the test because something outside the checkout is absent,
// or fails it where skipping is forbidden. The message should name the thing
// and say how to get it.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	message := fmt.Sprintf(format, args...)
	if os.Getenv("WASM_OUTLINE_NO_SKIP") == "1" {
		t.Fatal(message + " (WASM_OUTLINE_NO_SKIP=1 forbids skipping)")
	}
	t.Skip(message)
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", startDir)
		}
	}
}

// Tool returns the path of a program on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not on PATH: install %s", name, provider(name))
	}
	return path
}

// CompressedSize returns the size of what a compressor, such as gzip, makes of data.
func CompressedSize(t testing.TB, data []byte, tool string, args ...string) int {
	t.Helper()
	cmd := exec.Command(Tool(t, tool), args...)
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return len(out)
}

// provider names the package that holds a program.
func provider(name string) string {
	switch name {
	case "node", "npm", "npx":
		return "Node.js 24 or later (conda-forge: nodejs)"
	case "wasm-validate", "wasm-interp", "wasm-objdump", "wasm2wat", "wat2wasm", "wast2json", "spectest-interp":
		return "wabt (conda-forge: wabt)"
	case "wasm-opt", "wasm-as", "wasm-dis", "wasm-split":
		return "Binaryen (conda-forge: binaryen)"
	case "brotli", "chromium", "firefox-esr":
		return "it (Debian: " + name + ")"
	case "bun", "deno", "wasmer":
		return "it (conda-forge: " + name + ")"
	case "jsc":
		return "JavaScriptCore's shell (Debian: libjavascriptcoregtk-4.0-bin)"
	case "clang", "clang++", "wasm-ld":
		return "clang for WASI (Debian: clang lld wasi-libc libclang-rt-dev-wasm32)"
	}
	if strings.HasPrefix(name, "llvm-") {
		return "LLVM's tools (Debian: llvm)"
	}
	return "it"
}

// nodeProbe exits 0 if V8 accepts a module with a struct type and a try_table.
const nodeProbe = `process.exit(WebAssembly.validate(Buffer.from(
	"0061736d01000000" + "0106025f00600000" + "03020101" + "0a080106001f40000b0b", "hex")) ? 0 : 1)`

// Node returns the path of a Node.js that has GC and try_table without flags.
func Node(t testing.TB) string {
	t.Helper()
	node := Tool(t, "node")
	if err := exec.Command(node, "-e", nodeProbe).Run(); err != nil {
		Missing(t, "%s lacks WebAssembly GC or try_table: put %s first on PATH", node, provider("node"))
	}
	return node
}

// Spec returns the folder of the specification's .wast scripts.
func Spec(t testing.TB) string {
	t.Helper()
	dir := folder(t, "WASM_OUTLINE_SPEC", "../shared/spec")
	if !exists(filepath.Join(dir, "block.wast")) {
		Missing(t, "no specification scripts in %s: clone WebAssembly/testsuite and set WASM_OUTLINE_SPEC to it", dir)
	}
	return dir
}

// CorpusNames lists the corpus modules of a set, "main" or "large", smallest
// first. The empty set name lists them all. It needs nothing fetched.
func CorpusNames(t testing.TB, set string) []string {
	t.Helper()
	var modules []struct{ Name, Set string }
	if err := json.Unmarshal(read(t, filepath.Join(Root(t), "benchmarks", "corpus.json")), &modules); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, m := range modules {
		if set == "" || m.Set == set {
			names = append(names, m.Name)
		}
	}
	if len(names) == 0 {
		t.Fatalf("the corpus has no set %q", set)
	}
	return names
}

// Corpus returns a corpus module: "sqlite" as published, "sqlite.oz" after
// wasm-opt -Oz. A plain fetch makes the .oz form for the main set only.
func Corpus(t testing.TB, name string) []byte {
	t.Helper()
	return read(t, CorpusPath(t, name))
}

// CorpusPath returns the path of the file that [Corpus] reads.
func CorpusPath(t testing.TB, name string) string {
	t.Helper()
	return cached(t, "corpus", name+".wasm")
}

// CorpusFile returns the path of a file in the npm package that a corpus
// module came from, such as "dist/rabin.wasm.map" of "rabin".
func CorpusFile(t testing.TB, name, file string) string {
	t.Helper()
	return cached(t, "corpus", name, file)
}

// NodeModules returns the node_modules folder that holds the given npm
// packages, which benchmarks/js/package.json pins. It suits NODE_PATH; a
// package is in the subfolder of its name, and its commands are in .bin.
func NodeModules(t testing.TB, packages ...string) string {
	t.Helper()
	for _, name := range packages {
		cached(t, "node_modules", name, "package.json")
	}
	return cached(t, "node_modules")
}

func cached(t testing.TB, elements ...string) string {
	t.Helper()
	path := filepath.Join(folder(t, "WASM_OUTLINE_CACHE", ".cache"), filepath.Join(elements...))
	if !exists(path) {
		Missing(t, "%s is missing: %s", path, fetchHint)
	}
	return path
}

// folder returns the folder that an environment variable names, or else the
// fallback. Each test runs in its own package's folder, so a relative path is
// taken from the top of the checkout.
func folder(t testing.TB, variable, fallback string) string {
	t.Helper()
	dir := cmp.Or(os.Getenv(variable), fallback)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Root(t), dir)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
