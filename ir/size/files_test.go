package size

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size/internal/schema"
)

// compileShapes returns the path of testdata/builds/shapes.cc, linked.
func compileShapes(t *testing.T, flags ...string) string {
	clang := testenv.Tool(t, "clang")
	object, out := filepath.Join(t.TempDir(), "shapes.o"), filepath.Join(t.TempDir(), "shapes.wasm")
	run(t, exec.Command(clang,
		append(flags, "--target=wasm32", "-O1", "-fno-rtti", "-c", "testdata/builds/shapes.cc", "-o", object)...))
	run(t, exec.Command(clang, "--target=wasm32", "-nostdlib", "-Wl,--no-entry", object, "-o", out))
	return out
}

func without(t *testing.T, module []byte, section string) []byte {
	m, err := binary.Skim(module)
	require.NoError(t, err)
	s := m.Sections[slices.IndexFunc(m.Sections, func(s ir.Section) bool { return s.Name == section })]
	return slices.Concat(module[:s.Start], module[s.End:])
}

func bytesByFile(r *Report) map[string]int {
	bytes := map[string]int{}
	for _, g := range r.Groups(ByFile) {
		bytes[filepath.Base(g.Name)] = g.Bytes
	}
	return bytes
}

func TestInlinedCodeCountsWhereLLVMSaysItWasWritten(t *testing.T) {
	for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
		file := compileShapes(t, version)
		module := readFile(t, file)
		m, err := binary.Skim(module)
		require.NoError(t, err)
		code := m.Sections[slices.IndexFunc(m.Sections, func(s ir.Section) bool { return s.ID == ir.CodeSection })]
		args := []string{"--obj=" + file, "--no-inlines"}
		for address := range code.End - code.Payload {
			args = append(args, fmt.Sprint(address))
		}
		inHeader := strings.Count(string(run(t, exec.Command(testenv.Tool(t, "llvm-symbolizer"), args...))), "mix.h:")
		require.Positive(t, inHeader)

		r := analyzeShares(t, module)
		assert.Equal(t, map[string]int{"mix.h": inHeader, "shapes.cc": sumOf(r.Largest()) - inHeader}, bytesByFile(r))
		folder, err := filepath.Abs("testdata/builds/include")
		require.NoError(t, err)
		shares := r.Shares(function(t, r, "Square::area"), ByFolder)
		assert.Equal(t, filepath.ToSlash(folder), shares[1].Name)
		assert.Equal(t, function(t, r, "Square::area").Gzip, shares[0].Gzip+shares[1].Gzip)
	}
}

func sumOf(funcs []*Function) (bytes int) {
	for _, f := range funcs {
		bytes += f.Bytes
	}
	return bytes
}

func TestDWARFNamesAndDividesAStrippedModule(t *testing.T) {
	file := compileShapes(t, "-g")
	module := readFile(t, file)
	want, nameless := analyze(t, module), without(t, module, "name")
	twin, err := ReadSymbols(nameless)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		module []byte
		opts   Options
	}{
		"its own":  {nameless, Options{}},
		"external": {strip(t, module), Options{Debug: DebugFiles{DWARF: module}}},
		"a twin's": {strip(t, module), Options{Symbols: twin}},
	} {
		r := analyzeWith(t, c.module, c.opts)
		assert.Equal(t, bytesByFile(want), bytesByFile(r), name)
		assert.Equal(t, want.Groups(ByScope)[0].Bytes, r.Groups(ByScope)[0].Bytes, name)
		assert.Equal(t, "shapes::Square::area(unsigned int)", function(t, r, "Square::area").Name)
	}

	// Encoding shortens the code, so the DWARF is no longer of this module, but its twin's still is.
	m, err := binary.Decode(t.Context(), module)
	require.NoError(t, err)
	shorter := binary.Encode(m)
	stale := analyze(t, shorter)
	assert.Empty(t, stale.Files)
	assert.Contains(t, stale.Notes[0], "does not match the code")
	r, err := Analyze(t.Context(), strip(t, shorter), Options{Symbols: twin})
	require.NoError(t, err)
	assert.Equal(t, sumOf(r.Largest()), bytesByFile(r)["mix.h"]+bytesByFile(r)["shapes.cc"])
}

func TestDamagedDWARFCostsOnlyTheFiles(t *testing.T) {
	for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
		module := without(t, readFile(t, compileShapes(t, version)), "name")
		m, err := binary.Skim(module)
		require.NoError(t, err)
		for _, s := range m.Sections {
			for at := s.End - min(s.End, 300); strings.HasPrefix(s.Name, ".debug") && at < s.End; at += 3 {
				damaged := slices.Clone(module)
				copy(damaged[max(at, s.Payload+1+uint32(len(s.Name))):s.End], "\xff\xff\xff\xff\x7f")
				requireEveryByteOnce(t, analyze(t, damaged), len(module))
			}
		}
	}
}

// mapped has three functions of twelve bytes.
const mapped = `(func (export "main") call 1 call 2 nop nop nop nop nop) (func nop nop nop nop nop nop nop nop nop)
	(func nop nop nop nop nop nop nop nop nop)`

// mapOf gives each of mapped's first two functions an inlined start and its own end.
func mapOf(t *testing.T, module []byte, folder string) []byte {
	m, err := binary.Skim(module)
	require.NoError(t, err)
	vlq := func(n int) (s string) {
		const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
		for n = max(2*n, 1-2*n) - (1 - min(1, max(n, -n))); n >= 32; n /= 32 {
			s += string(digits[32+n%32])
		}
		return s + string(digits[n])
	}
	var segments []string
	var last [3]int
	for i, f := range m.Funcs[:2] {
		for _, now := range [][3]int{{int(f.Body) + 1, 1, 2}, {int(f.Body) + 5, 0, i}} {
			segments = append(segments, vlq(now[0]-last[0])+vlq(now[1]-last[1])+"AA"+vlq(now[2]-last[2]))
			last = now
		}
	}
	return fmt.Appendf(nil,
		`{"version": 3, "sources": ["file://%s/shop/lib/my%%20cart.dart", "org-dartlang-sdk:///lib/core/list.dart"],
		"names": ["main", "total", "length"], "mappings": %q}`, folder, strings.Join(segments, ","))
}

func withMap(t *testing.T, source, folder string) *Report {
	module := assemble(t, source)
	r, err := Analyze(t.Context(), module,
		Options{Debug: DebugFiles{SourceMap: mapOf(t, module, folder)}, StrictDebug: true})
	require.NoError(t, err)
	return r
}

func TestASourceMapNamesAndDividesFunctions(t *testing.T) {
	r := withMap(t, mapped, "/a")
	assert.Equal(t, []string{"main", "total", "func[2]"}, names(r.Largest()))
	assert.Equal(t, map[string]int{"my cart.dart": 16, "list.dart": 8, schema.NoFileGroup: 12}, bytesByFile(r))
	assert.Equal(t, [3]string{"package:shop", "package:shop", "total"}, function(t, r, "total").Groups())
	assert.Equal(t, "in my cart.dart", r.Hint(function(t, r, "total")))
	saved, err := Read(save(t, r, 1))
	require.NoError(t, err)
	assert.Equal(t, []any{r.Functions, r.Files}, []any{saved.Functions, saved.Files})

	module := assemble(t, mapped)
	url := "data:application/json;base64," + base64.StdEncoding.EncodeToString(mapOf(t, module, "/a"))
	inline := binary.AppendBytes(append(module, 0),
		binary.AppendBytes(binary.AppendBytes(nil, "sourceMappingURL"), url))
	assert.Equal(t, bytesByFile(r), bytesByFile(analyze(t, inline)))
}

func TestBadSourceMaps(t *testing.T) {
	for text, want := range map[string]string{
		`<html>`:                                "not a JSON object",
		`{"sections": []}`:                      "an index map",
		`{"version": 3}`:                        `no "mappings"`,
		`{"version": 3, "mappings": "A;A"}`:     "several lines",
		`{"version": 3, "mappings": "A,CAAA"}`:  "segment 2 of the mappings has a source or a name that is missing",
		`{"version": 3, "mappings": "g"}`:       "segment 1",
		`{"version": 3, "mappings": "ggggC,C"}`: "does not match the code",
	} {
		_, err := Analyze(t.Context(), assemble(t, mapped),
			Options{Debug: DebugFiles{SourceMap: []byte(text)}, StrictDebug: true})
		assert.ErrorContains(t, err, want)
	}
}

func TestAssemblyScriptsSourceMap(t *testing.T) {
	sourceMap := readFile(t, testenv.CorpusFile(t, "rabin", "dist/rabin.wasm.map"))
	r, err := Analyze(t.Context(), testenv.Corpus(t, "rabin"),
		Options{Debug: DebugFiles{SourceMap: sourceMap}, StrictDebug: true})
	require.NoError(t, err)
	assert.Equal(t, "tlsf.ts", filepath.Base(r.Groups(ByFile)[0].Name))
}

func TestFilesAreComparedAcrossCheckouts(t *testing.T) {
	grown := strings.Replace(mapped, "nop) (func", "nop nop nop) (func", 1)
	now := withMap(t, grown, "/builds/2")
	describe := func(old *Report) (list []string) {
		for _, c := range Compare(old, now).Groups(ByFile) {
			list = append(list, fmt.Sprint(c.Name, " ", c.Delta()))
		}
		return list
	}
	want := []string{"/builds/2/shop/lib/my cart.dart 2"}
	assert.Equal(t, want, describe(withMap(t, mapped, "/home/base")))
	assert.NotContains(t, fmt.Sprint(describe(analyzeText(t, mapped))), schema.NoFileGroup,
		"a baseline without files is divided as the new build is")
}
