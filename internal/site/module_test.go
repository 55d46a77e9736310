package site

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

const sourceMap = `{"version":3,"sources":["a.c"],"names":[],"mappings":"+BAAA,IACA"}`

func skim(t *testing.T, module string) *ir.Module {
	m, err := binary.Skim([]byte(module))
	require.NoError(t, err)
	return m
}

func sample(t *testing.T) string {
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "sample", "sample.wasm"))
	require.NoError(t, err)
	return string(data)
}

func TestSideModules(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree {
		return tree{"lib/vector.so": m, "lock.json": hexSHA1(m), "native.so": "\x7fELF\x00"}
	}
	assert.Equal(t, site(after), outlined(t, site(before)))
}

func TestWrapperIsKnownByItsShape(t *testing.T) {
	module := func(instructions, payload int) string {
		return assemble(t, "(func"+strings.Repeat(" nop", instructions)+`) (data "`+strings.Repeat("x", payload)+`")`)
	}
	workIn(t, tree{
		"a/wrapper.wasm": module(10, 5000), "a/small.wasm": module(10, 10), "a/program.wasm": module(1000, 5000),
		"named.wasm": module(10, 5000),
	})
	for _, m := range mustRun(t, Job{Paths: []string{"a", "named.wasm"}}).Modules {
		assert.Equal(t, strings.Contains(m.In, "wrapper"), m.Wrapper, m.In)
	}
}

// code returns a module without its custom sections.
func code(t *testing.T, module string) (sections string) {
	for _, s := range skim(t, module).Sections {
		if s.ID != ir.CustomSection {
			sections += module[s.Start:s.End]
		}
	}
	return sections
}

func TestTwinsStayTwins(t *testing.T) {
	named := withSection(sample(t), "build_id", "0123456789abcdef")
	stripped := withSection(named[:8]+code(t, named), "build_id", "0123456789abcdef")
	compiled := read(t, "testdata/twins")
	for name, old := range map[string]tree{
		"with DWARF":     compiled,
		"as a side file": {"app.wasm": compiled["app.wasm"], "app.wasm.debug.wasm": compiled["app.debug.wasm"]},
		"three":          {"app.wasm": stripped, "app.debug.wasm": named, "copy/app.wasm": stripped},
		"with a map": {
			"app.wasm": withSection(stripped, "sourceMappingURL", "app.map"), "app.map": sourceMap,
			"app.debug.wasm": named,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := outlined(t, old)
			debugName := got.only(t, "*.debug.wasm")
			debug := got[debugName]
			assert.NotEqual(t, code(t, old[debugName]), code(t, debug))
			for path, module := range got {
				if filepath.Ext(path) != ".wasm" {
					continue
				}
				was, is := skim(t, old[path]), skim(t, module)
				assert.True(t, code(t, debug) == code(t, module), "%s has other code", path)
				assert.Equal(t, skim(t, debug).Custom("build_id").Data, is.Custom("build_id").Data)
				assert.NotEqual(t, was.Custom("build_id").Data, is.Custom("build_id").Data)
				for _, section := range []string{"name", ".debug_line", "sourceMappingURL", "external_debug_info"} {
					assert.Equal(t, was.Custom(section) != nil, is.Custom(section) != nil, "%s of %s", section, path)
				}
			}
		})
	}
}

func TestTwinsThatCannotFollowKeepTheirCode(t *testing.T) {
	named := withSection(sample(t), "build_id", "0123456789abcdef")
	stripped := withSection(named[:8]+code(t, named), "build_id", "0123456789abcdef")
	old := tree{"a.wasm": named, "a.wasm.map": sourceMap, "b.wasm": stripped, "b.wasm.map": sourceMap}
	workIn(t, old)
	p := mustRun(t, here())
	assert.True(t, assert.ObjectsAreEqual(old, read(t, ".")))
	assert.Contains(t, p.Modules[0].Notes[0], "its twins could not be given the same")
}

// The sample's own name section says where each function went.
func TestSymbolMapsAgreeWithTheNameSection(t *testing.T) {
	namesIn := func(module string) binary.NameMap {
		names, err := binary.DecodeNames(skim(t, module))
		require.NoError(t, err)
		return names.Funcs
	}
	module := sample(t)
	before := namesIn(module)
	unity, err := json.Marshal(before)
	require.NoError(t, err)
	emscripten := "\ufeff" + strings.ReplaceAll(string(debuginfo.EncodeSymbolMap(before)), "\n", "\r\n")
	workIn(t, tree{"app.wasm": module, "app.symbols.json": string(unity), "old-name.mjs.symbols": emscripten})

	job, opts := here(), outline.Options{Renumber: true}
	_, err = runWith(t, job, opts)
	require.ErrorIs(t, err, ErrWhoseSymbols)

	job.Side.Symbols, opts.Debug.SymbolMap = "old-name.mjs.symbols", []byte(emscripten)
	_, err = runWith(t, job, opts)
	require.NoError(t, err)
	got := read(t, ".")
	for name, isJSON := range map[string]bool{"app.symbols.json": true, "old-name.mjs.symbols": false} {
		after, err := parseSymbols([]byte(got[name]), isJSON)
		require.NoError(t, err)
		assert.NotEqual(t, before, after)
		assert.Equal(t, namesIn(got["app.wasm"]), after, name)
	}
}

func TestSourcesOfAMovedMapStayWhereTheyWere(t *testing.T) {
	before, _ := modules(t, 7)
	before = withSection(before, "sourceMappingURL", "maps/of/this/site/app.map")
	const way = "maps/of/this/site/"
	for old, want := range map[string]string{
		`"sources":["../a.c","/b.c","file:///c.c"]`: `"sources":["` + way + `../a.c","/b.c","file:///c.c"]`,
		`"sourceRoot":"src","sources":["a.c"]`:      `"sourceRoot":"` + way + `src","sources":["a.c"]`,
	} {
		text := strings.Replace(sourceMap, `"sources":["a.c"]`, old, 1)
		got := outlined(t, tree{"app.wasm": before, way + "app.map": text})
		assert.Contains(t, got["app.wasm.map"], want)
	}

	before, _ = modules(t, 7)
	workIn(t, tree{"app.wasm": withSection(before, "sourceMappingURL", "app.map"), "app.map": sourceMap, "a/b/c": ""})
	mustRun(t, Job{Paths: []string{"app.wasm"}, Out: "a/app.wasm"})
	mustRun(t, Job{Paths: []string{"app.wasm"}, Out: "a/app.wasm", Side: SideFiles{OutSourceMap: "a/b/app.map"}})
	assert.Contains(t, read(t, "a")["app.wasm.map"], `["a.c"]`)
	assert.Contains(t, read(t, "a")["b/app.map"], `["../a.c"]`)
}
