package outline_test

// Debug information, from real compilers through the outliner to real readers.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

// compileC builds a file of testdata/debug for WASI.
func compileC(t testing.TB, source string, flags ...string) []byte {
	t.Helper()
	return debugtest.CompileC(t, "testdata/debug/"+source, flags...)
}

// traceOutlining outlines a module, and tells what became of each instruction.
func traceOutlining(t *testing.T, module []byte, opts outline.Options) *debugtest.Change {
	t.Helper()
	return debugtest.Trace(t, module, opts.Debug,
		func(module []byte, debug debuginfo.Options) *debuginfo.Output {
			opts.Debug = debug
			r, err := outline.Run(t.Context(), module, opts)
			require.NoError(t, err)
			require.NotEmpty(t, r.Helpers)
			return &debuginfo.Output{Module: r.Module, SourceMap: r.SourceMap, Notes: r.Notes}
		})
}

func TestDWARFStaysTrue(t *testing.T) {
	// Each choice meets each choice of each other kind.
	small, smallest := outline.Options{}, outline.Options{Level: outline.Smallest}
	renumbered := outline.Options{Level: outline.Smallest, Renumber: true, MultiValue: outline.Enabled}
	for _, c := range []struct {
		source, level, version string
		opts                   outline.Options
	}{
		{"program.c", "-O0", "-gdwarf-4", smallest},
		{"program.c", "-O0", "-gdwarf-5", renumbered},
		{"program.c", "-Os", "-gdwarf-4", renumbered},
		{"program.c", "-Os", "-gdwarf-5", small},
		{"program.cpp", "-O0", "-gdwarf-4", small},
		{"program.cpp", "-O0", "-gdwarf-5", smallest},
		{"program.cpp", "-Os", "-gdwarf-4", smallest},
		{"program.cpp", "-Os", "-gdwarf-5", renumbered},
	} {
		t.Run(c.source+c.level+c.version, func(t *testing.T) {
			t.Parallel()
			change := traceOutlining(t, withoutWASI(compileC(t, c.source, c.level, c.version)), c.opts)
			assert.NotContains(t, strings.Join(change.Notes, "\n"), "dropped")
			change.NothingNewToVerify(t)
			assert.Greater(t, change.SamePlaces(t, debugtest.GoPlaces), 2000)
			assert.Greater(t, change.SamePlaces(t, debugtest.LLVMPlaces), 2000)
			kept, total := change.SameVariables(t)
			assert.Greater(t, total, 1000)
			assert.Greater(t, kept, total*95/100, "saying nothing would be true, too")
		})
	}
}

func TestDWARFThatBinaryenUpdated(t *testing.T) {
	path := debugtest.Decode(t, compileC(t, "program.c", "-Os", "-gdwarf-4")).File(t)
	module := debugtest.Run(t, "", testenv.Tool(t, "wasm-opt"), "-g", "-Oz", path, "-o", "-")
	c := traceOutlining(t, []byte(module), outline.Options{Level: outline.Smallest})
	require.Empty(t, c.Notes, "the wasm-opt on PATH must be a native one: npm's leaves DWARF stale")
	c.NothingNewToVerify(t)
	assert.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 2000)
}

func TestSplitDWARFKeepsItsLinesAndLosesItsFile(t *testing.T) {
	for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
		c := traceOutlining(t, compileC(t, "program.c", "-Os", version, "-gsplit-dwarf"),
			outline.Options{Level: outline.Smallest})
		assert.Contains(t, strings.Join(c.Notes, "\n"), ".dwo files describe the old code")
		assert.Greater(t, c.SamePlaces(t, debugtest.GoPlaces), 2000)
		// Only the .dwo file names the program's functions.
		namesArea := func(b debugtest.Build) bool {
			var starts []uint32
			for _, f := range b.Funcs[b.NumImported(ir.ExternFunc):] {
				starts = append(starts, f.Instrs[0].Pos)
			}
			return strings.Contains(fmt.Sprint(debugtest.LLVMPlaces(t, b, starts)), ":area\n")
		}
		assert.True(t, namesArea(c.Old))
		assert.False(t, namesArea(c.New))
	}
}

func TestMacrosAndTypeUnitsFindTheirLineTable(t *testing.T) {
	module := compileC(t, "program.cpp", "-Os", "-gdwarf-5", "-fdebug-macro", "-fdebug-types-section", "-gpubnames")
	c := traceOutlining(t, module, outline.Options{Level: outline.Smallest})
	c.NothingNewToVerify(t)
	// The offsets of line tables, each replaced by the table's number.
	references := func(b debugtest.Build) (numbers []int) {
		dump := debugtest.Run(t, "", testenv.Tool(t, "llvm-dwarfdump"), "--debug-line", "--debug-macro", "--debug-info",
			b.File(t))
		tables := regexp.MustCompile(`debug_line\[(\w+)\]`).FindAllStringSubmatch(dump, -1)
		require.Contains(t, dump, "debug_line_offset")
		require.Contains(t, dump, "DW_TAG_type_unit")
		lineTable := regexp.MustCompile(`(?:debug_line_offset = |DW_AT_stmt_list\t\()(\w+)`)
		for _, m := range lineTable.FindAllStringSubmatch(dump, -1) {
			numbers = append(numbers, slices.IndexFunc(tables, func(table []string) bool { return table[1] == m[1] }))
		}
		return numbers
	}
	assert.Equal(t, references(c.Old), references(c.New))
}

func TestRabinsSourceMapStaysTrue(t *testing.T) {
	module, node := testenv.Corpus(t, "rabin"), testenv.Node(t)
	sourceMap := debugtest.Read(t, testenv.CorpusFile(t, "rabin", "dist/rabin.wasm.map"))
	t.Setenv("NODE_PATH", testenv.NodeModules(t, "source-map"))
	for _, opts := range []outline.Options{{}, {Level: outline.Smallest, Renumber: true}} {
		c := traceOutlining(t, module, opts)
		opts.Debug.SourceMap = sourceMap
		r, err := outline.Run(t.Context(), module, opts)
		require.NoError(t, err)
		require.Equal(t, c.New.Bytes, r.Module)
		assert.Empty(t, r.Notes)

		maps := map[*ir.Module][]byte{c.Old.Module: sourceMap, c.New.Module: r.SourceMap}
		assert.Greater(t, c.SamePlaces(t,
			func(t testing.TB, b debugtest.Build, offsets []uint32) (places map[uint32]string) {
				list, err := json.Marshal(offsets)
				require.NoError(t, err)
				out := debugtest.Run(t, fmt.Sprintf(`{"map":%s,"offsets":%s}`, maps[b.Module], list), node,
					"testdata/debug/positions.cjs")
				require.NoError(t, json.Unmarshal([]byte(out), &places))
				return places
			}), 1000)
	}
}

func TestATrapInAHelperShowsItsCaller(t *testing.T) {
	type frame struct {
		Name   string
		Offset uint32
	}
	node := testenv.Node(t)
	traps := func(b debugtest.Build) (stacks map[string][]frame) {
		require.NoError(t, json.Unmarshal([]byte(debugtest.Run(t, "", node, "testdata/debug/trap.cjs", b.File(t))),
			&stacks))
		require.Len(t, stacks, 3)
		return stacks
	}
	for _, level := range []string{"-O0", "-Os"} {
		module := compileC(t, "trap.c", level, "-g", "-nostdlib", "-Wl,--no-entry")
		c := traceOutlining(t, module, outline.Options{Level: outline.Smallest, Renumber: level == "-Os"})
		before := traps(c.Old)
		for name, stack := range traps(c.New) {
			outside := slices.IndexFunc(stack, func(f frame) bool { return !debuginfo.IsHelperName(f.Name) })
			require.Positive(t, outside, "%s traps in a helper: %v", name, stack)
			caller := stack[outside]
			assert.Equal(t, name, caller.Name)

			site := c.Instrs[slices.IndexFunc(c.Instrs,
				func(in debugtest.Instr) bool { return in.Pos == caller.Offset })]
			var moved []uint32
			for offset := site.From; offset < site.Until; offset++ {
				moved = append(moved, offset)
			}
			assert.Contains(t, moved, before[name][0].Offset, "the site stands for the instruction that trapped")
			lines, now := debugtest.LLVMPlaces(t, c.Old, moved),
				debugtest.LLVMPlaces(t, c.New, []uint32{stack[0].Offset, caller.Offset})
			assert.Empty(t, now[stack[0].Offset], "a helper claims no line")
			assert.Regexp(t, `^[1-9]\d*:`+name+`\n.*trap\.c`, now[caller.Offset])
			assert.True(t, slices.ContainsFunc(moved,
				func(offset uint32) bool { return lines[offset] == now[caller.Offset] }))
		}
	}
}

// BenchmarkKeepingDWARF reports a run's time as a multiple of one that strips. On a larger C++
// program, with 453 KB of code, that was 1.25 in processor time (least of seven runs, two cores of an AMD EPYC).
func BenchmarkKeepingDWARF(b *testing.B) {
	module := compileC(b, "program.cpp", "-Os", "-g")
	var took [2]time.Duration
	for b.Loop() {
		for i := range took {
			start := time.Now()
			_, err := outline.Run(b.Context(), module, outline.Options{Debug: outline.DebugOptions{StripDebug: i == 1}})
			took[i] += time.Since(start)
			require.NoError(b, err)
		}
	}
	b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "keep/strip")
}
