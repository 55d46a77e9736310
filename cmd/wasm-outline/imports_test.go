package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

// layers lists the packages from the bottom up. One that is not named belongs
// to the nearest folder above it that is, and "ir/" stands for those below ir.
var layers = [][]string{
	{"ir"},
	{"ir/", "internal"},
	{"suffixtree"},
	{"stringify"},
	{"outline/verify", "outline/profile", "outline/internal"},
	{"outline"},
	{"internal/script/inner"},
	{"internal/instrument", "internal/site"},
	{"cmd"},
	{"integrations", "benchmarks"},
}

func layerOf(pkg string) int {
	for _, name := range []string{pkg, path.Dir(pkg) + "/"} {
		if i := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) }); i >= 0 {
			return i
		}
	}
	if path.Dir(pkg) == "." {
		return -1
	}
	return layerOf(path.Dir(pkg))
}

func TestImportsPointDown(t *testing.T) {
	root, imports := os.DirFS(testenv.Root(t)), 0
	require.NoError(t, fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && file != "." && (name[0] == '.' || name == "testdata") {
			return fs.SkipDir
		}
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		source := mustRead(t, testenv.Root(t), file)
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(file)
		assert.NotEqual(t, -1, layerOf(pkg), "%s is in no layer", file)
		for _, spec := range parsed.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if strings.Contains(imported, "/wazero") {
				mayRunModules := pkg == "internal/instrument" || strings.HasPrefix(pkg, "benchmarks")
				assert.True(t, mayRunModules, "%s imports wazero", file)
			}
			if ours, ok := strings.CutPrefix(imported, "wasm-outline/"); ok {
				imports++
				assert.LessOrEqual(t, layerOf(ours), layerOf(pkg), "%s imports %s", file, ours)
				assert.NotEqual(t, "suffixtree", pkg, "the suffix tree knows nothing of WebAssembly")
			}
		}
		return nil
	}))
	assert.Positive(t, imports)
}
