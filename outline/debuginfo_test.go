package outline_test

// Debug information, from real compilers through the outliner to real readers.

import (
	"context"
	"debug/dwarf"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-set/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/debuginfo"
	"wasm-outline/ir/debuginfo/debugtest"
	"wasm-outline/ir/testenv"
	"wasm-outline/outline"
)

// compileC builds a file of testdata/debug for WASI.
func compileC(t *testing.T, source string, flags ...string) []byte {
	t.Helper()
	compiler, dir := "clang", t.TempDir()
	if strings.HasSuffix(source, ".cpp") {
		compiler, flags = "clang++", append(flags, "-fno-exceptions")
	}
	compiler = testenv.Tool(t, compiler)
	testenv.Tool(t, "wasm-ld")
	if !strings.Contains(debugtest.Run(t, "", compiler, "--target=wasm32-wasi", "-print-file-name=libc.a"), "wasi") {
		testenv.Missing(t, "clang finds no C library for WASI: install one (Debian: wasi-libc libclang-rt-dev-wasm32)")
	}
	// Given -O when it links, clang also runs any wasm-opt that it finds.
	object, module := filepath.Join(dir, "a.o"), filepath.Join(dir, "a.wasm")
	flags = append(flags, "--target=wasm32-wasi")
	debugtest.Run(t, "", compiler, append(flags, "-c", "testdata/debug/"+source, "-o", object)...)
	flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-O") })
	debugtest.Run(t, "", compiler, append(flags, object, "-o", module)...)
	return debugtest.Read(t, module)
}

// traceOutlining outlines a module, and tells what became of each instruction.
func traceOutlining(t *testing.T, module []byte, opts outline.Options) *debugtest.Change {
	t.Helper()
	return debugtest.Trace(t, module, opts.Debug, func(module []byte, debug debuginfo.Options) *debuginfo.Output {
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
			change := traceOutlining(t, compileC(t, c.source, c.level, c.version), c.opts)
			assert.NotContains(t, strings.Join(change.Notes, "\n"), "dropped")
			change.NothingNewToVerify(t)
			assert.Greater(t, change.SamePlaces(t, debugtest.GoPlaces), 2000)
			assert.Greater(t, change.SamePlaces(t, debugtest.LLVMPlaces), 2000)
			checkVariables(t, change)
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

// A sighting is a value that a debugger could show: of a variable or a frame
// base, from one of the places that its location names, at an old offset.
type sighting struct {
	entry  dwarf.Offset
	offset uint32
	listed bool
	value  uint64
}

// checkVariables runs both modules, reading at each instruction every local
// that the DWARF names. The output must show nothing that the input did not.
func checkVariables(t *testing.T, c *debugtest.Change) {
	from, siteEnds, stayed := map[uint32]uint32{}, map[uint32]uint32{}, set.New[uint32](0)
	for _, in := range c.Instrs {
		if from[in.Pos] = in.From; in.InSite {
			siteEnds[in.From] = in.Until
		} else {
			stayed.Insert(in.From)
		}
	}
	before := watch(t, c.Old, func(offset uint32) uint32 { return offset })
	after := watch(t, c.New, func(offset uint32) uint32 { return from[offset] })
	for s := range after.Difference(before).Items() {
		// What has one local for all of its scope takes its next value within the site.
		later := s
		for later.offset < siteEnds[s.offset] && !before.Contains(later) {
			later.offset++
		}
		require.True(t, !s.listed && before.Contains(later), "entry %#x shows %#x at %#x", s.entry, s.value, s.offset)
	}

	// Saying nothing would be true, too.
	places := func(sightings *set.Set[sighting]) int {
		return set.FromFunc(sightings.Slice(), func(s sighting) sighting {
			if !stayed.Contains(s.offset) {
				return sighting{}
			}
			return sighting{entry: s.entry, offset: s.offset}
		}).Size()
	}
	t.Logf("%d of %d", places(after), places(before))
	assert.Greater(t, places(before), 1000)
	assert.Greater(t, places(after), places(before)*95/100)
}

func watch(t *testing.T, b debugtest.Build, oldOffset func(uint32) uint32) *set.Set[sighting] {
	module, probes := addProbes(t, b)
	sightings := set.New[sighting](0)
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer r.Close(t.Context())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), r)
	observe := api.GoFunc(func(_ context.Context, args []uint64) {
		if id := int32(args[0]); id >= 0 {
			sightings.Insert(sighting{probes[id].entry, oldOffset(probes[id].offset), probes[id].listed, args[1]})
		}
	})
	_, err := r.NewHostModuleBuilder("test").NewFunctionBuilder().
		WithGoFunction(observe, []api.ValueType{api.ValueTypeI32, api.ValueTypeI64}, nil).Export("observe").Instantiate(t.Context())
	require.NoError(t, err)
	_, err = r.Instantiate(t.Context(), module)
	require.NoError(t, err)
	return sightings
}

// addProbes returns a module that reports each local that a location names, before
// each instruction that the location covers, and what each report is about.
func addProbes(t *testing.T, b debugtest.Build) (module []byte, probes []sighting) {
	m := debugtest.Decode(t, b.Bytes).Module
	observe := m.Imports[slices.IndexFunc(m.Imports, func(imp ir.Import) bool { return imp.Name == "observe" })].Index
	toI64 := map[ir.ValType][]ir.Instr{
		ir.I32: {{Op: ir.OpI64ExtendI32U}},
		ir.F32: {{Op: ir.OpI32ReinterpretF32}, {Op: ir.OpI64ExtendI32U}},
		ir.F64: {{Op: ir.OpI64ReinterpretF64}},
	}
	byAddress := map[uint64][]debugtest.Location{}
	for _, l := range b.Locations(t) {
		for _, r := range l.Ranges {
			for addr := r[0]; addr < r[1] && len(l.Locals()) > 0; addr++ {
				byAddress[addr] = append(byAddress[addr], l)
			}
		}
	}
	for i := range m.Funcs {
		f := &m.Funcs[i]
		var code []ir.Instr
		types := m.LocalTypes(f, nil)
		for _, in := range f.Instrs {
			// A branch to the very next end may now reach it by falling through.
			if in.Op == ir.OpEnd {
				delete(byAddress, b.Address(in.Pos))
			}
			for _, l := range byAddress[b.Address(in.Pos)] {
				for _, local := range l.Locals() {
					require.Less(t, int(local), len(types), "%+v", l)
					code = append(code, ir.New(ir.OpI32Const, uint32(len(probes))), ir.New(ir.OpLocalGet, local))
					code = append(append(code, toI64[types[local]]...), ir.New(ir.OpCall, observe))
					probes = append(probes, sighting{entry: l.Entry, offset: in.Pos, listed: l.Listed})
				}
			}
			code = append(code, in)
		}
		f.Instrs = code
	}
	m.Customs = nil
	return binary.Encode(m), probes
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
		assert.Greater(t, c.SamePlaces(t, func(t testing.TB, b debugtest.Build, offsets []uint32) (places map[uint32]string) {
			list, err := json.Marshal(offsets)
			require.NoError(t, err)
			out := debugtest.Run(t, fmt.Sprintf(`{"map":%s,"offsets":%s}`, maps[b.Module], list), node, "testdata/debug/positions.cjs")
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
		require.NoError(t, json.Unmarshal([]byte(debugtest.Run(t, "", node, "testdata/debug/trap.cjs", b.File(t))), &stacks))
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

			site := c.Instrs[slices.IndexFunc(c.Instrs, func(in debugtest.Instr) bool { return in.Pos == caller.Offset })]
			var moved []uint32
			for offset := site.From; offset < site.Until; offset++ {
				moved = append(moved, offset)
			}
			assert.Contains(t, moved, before[name][0].Offset, "the site stands for the instruction that trapped")
			lines, now := debugtest.LLVMPlaces(t, c.Old, moved), debugtest.LLVMPlaces(t, c.New, []uint32{stack[0].Offset, caller.Offset})
			assert.Empty(t, now[stack[0].Offset], "a helper claims no line")
			assert.Regexp(t, `^[1-9]\d*:`+name+`\n.*trap\.c`, now[caller.Offset])
			assert.True(t, slices.ContainsFunc(moved, func(offset uint32) bool { return lines[offset] == now[caller.Offset] }))
		}
	}
}
