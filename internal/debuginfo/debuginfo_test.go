package debuginfo_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

var assemble = debugtest.Assemble

func unchanged(t testing.TB, module []byte, opts debuginfo.Options) *debuginfo.Output {
	t.Helper()
	info, err := debuginfo.Open(module, debugtest.Decode(t, module).Module, opts)
	require.NoError(t, err)
	out, err := info.Unchanged(t.Context())
	require.NoError(t, err)
	return out
}

func TestRefusalsNameTheStep(t *testing.T) {
	for source, step := range map[string]string{
		`(@custom "linking" "")`:                 "wasm-ld",
		`(@custom "reloc.CODE" "")`:              "wasm-ld",
		`(@custom "__wasm_bindgen_unstable" "")`: "run wasm-bindgen first",
		`(import "asyncify" "stop" (func))`:      "run Asyncify",
		`(@custom "signature" "")`:               "sign afterwards",
		`(@custom "signature_delimiter" "")`:     "sign afterwards",
		`(@custom "jwt" "")`:                     "sign afterwards",
		`(@custom "wasmcloud_jwt" "")`:           "sign afterwards",
	} {
		module := assemble(t, source)
		_, err := debuginfo.Open(module, debugtest.Decode(t, module).Module, debuginfo.Options{StripDebug: true})
		assert.ErrorContains(t, err, step, source)
	}
}

func TestOtherSectionsKeepTheirBytesAndPlaces(t *testing.T) {
	const kept = `(@custom "dylink.0" (before first) "\01\00") (@custom "a" (after type) "1")
		(@custom "a" (after func) "") (func)`
	module := assemble(t, kept+`(@custom "metadata.code.inline" "x") (@custom "binaryen.removable.if.unused" "y")`)
	out := rewrite(t, module, debuginfo.Options{}, reencode)
	assert.Equal(t, assemble(t, kept), out.Module)
	assert.Equal(t, []string{
		`dropped the section "metadata.code.inline", which refers to the old code`,
		`dropped the section "binaryen.removable.if.unused", which refers to the old code`,
	}, out.Notes)

	const known = `(@custom "producers" "") (@custom "target_features" "") ` +
		`(@custom "icp:public candid:service" "") (@custom "component-type:a" "")`
	out = rewrite(t, assemble(t, kept+known), debuginfo.Options{}, func(*ir.Module) debuginfo.Map {
		return debuginfo.Map{Renumbered: true}
	})
	assert.Equal(t, []string{`kept the section "a" as it was: any function indices in it were not rewritten`},
		out.Notes)
}

func TestStripping(t *testing.T) {
	module := withCustoms(t, fixture(t, "dwarf4"), adding("external_debug_info", []byte("\x01a")))
	module = withCustoms(t, module, adding("sourceMappingURL", []byte("\x01b")))
	sourceMap := []byte(`{"version":3,"mappings":""}`)
	for _, c := range []struct {
		opts debuginfo.Options
		want []string
	}{
		{debuginfo.Options{StripDWARF: true, SourceMap: sourceMap}, []string{"name", "producers", "sourceMappingURL"}},
		{debuginfo.Options{StripDebug: true, SourceMap: sourceMap}, []string{"producers"}},
	} {
		same := unchanged(t, module, c.opts)
		for _, out := range []*debuginfo.Output{rewrite(t, module, c.opts, scrambler(1, false)), same} {
			assert.Equal(t, c.want, customNames(t, out.Module))
			assert.Equal(t, c.opts.StripDWARF, out.SourceMap != nil)
			assert.Empty(t, out.Notes)
		}
		assert.True(t,
			bytes.HasPrefix(same.Module, withCustoms(t, module, func([]ir.Custom) []ir.Custom { return nil })))
	}
	assert.Equal(t, module, unchanged(t, module, debuginfo.Options{}).Module)
}

const annotated = `
	(import "env" "f" (func $imported (param $p i32)))
	(func $first (param $x i32) (local $a i32) (local $b i32) (local $c i32)
		(block $moved (@metadata.code.branch_hint "\00") (br_if $moved (local.get $x)))
		(block $stays
			(@metadata.code.branch_hint "\01") (br_if $stays (local.get $a))
			(loop $inner (@metadata.code.branch_hint "\00") (if (local.get $c) (then)))))
	(func $second)`

// outlineFirstBlock moves $moved into a helper, drops $b, swaps $a and $c, and
// puts the functions in the order helper, $second, $first.
func outlineFirstBlock(m *ir.Module) debuginfo.Map {
	first := m.Funcs[1]
	helper := ir.Func{
		Type: first.Type, Code: ir.Code{Instrs: append(slices.Clone(first.Instrs[:4]), ir.Instr{Op: ir.OpEnd})},
	}
	for i := range helper.Instrs {
		helper.Instrs[i].Pos = 0
	}
	pos, locals := first.Instrs[0].Pos, map[uint32]uint32{1: 2, 3: 1}
	first.Locals, first.Instrs = []ir.Locals{{Count: 2, Type: ir.I32}}, first.Instrs[2:]
	first.Instrs[0], first.Instrs[1] = ir.Instr{Op: ir.OpLocalGet, Pos: pos}, ir.Instr{Op: ir.OpCall, Imm: 1, Pos: pos}
	for i, in := range first.Instrs[2:] {
		if in.Op.IsLocal() {
			first.Instrs[2+i].Imm = uint64(locals[in.Index()])
		}
	}
	m.Funcs = []ir.Func{m.Funcs[0], helper, m.Funcs[2], first}
	return debuginfo.Map{
		Funcs: []uint32{0, 3, 2}, Helpers: []uint32{1}, Accesses: [][]uint32{1: {0, 1, 3}}, Renumbered: true,
	}
}

func TestNamesAndHintsFollow(t *testing.T) {
	out := rewrite(t, assemble(t, annotated), debuginfo.Options{}, outlineFirstBlock)
	assert.Equal(t, assemble(t, `
		(import "env" "f" (func $imported (param $p i32)))
		(func $ol$0 (param i32) (block (br_if 0 (local.get 0))))
		(func $second)
		(func $first (param $x i32) (local $c i32) (local $a i32)
			(call $ol$0 (local.get $x))
			(block $stays
				(@metadata.code.branch_hint "\01") (br_if $stays (local.get $a))
				(loop $inner (@metadata.code.branch_hint "\00") (if (local.get $c) (then)))))`), out.Module)
	assert.Equal(t, []string{"dropped the hints of branches that are no longer in their functions: 1"}, out.Notes)
}

func TestNamesOfNothingDoNotNameNewThings(t *testing.T) {
	names := binary.Names{Funcs: binary.NameMap{0: "ol$4", 1: "ghost"}, Globals: binary.NameMap{0: "ghost"}}
	module := withCustoms(t, assemble(t, "(func)"), adding("name", append(names.Encode(), 9, 100)))
	out := rewrite(t, module, debuginfo.Options{}, scrambler(0, false))
	got, err := binary.DecodeNames(debugtest.Decode(t, out.Module).Module)
	require.NoError(t, err)
	assert.Equal(t, &binary.Names{Funcs: binary.NameMap{0: "ol$4", 1: "ol$5", 2: "ol$6"}}, got)
	assert.Contains(t, out.Notes[0], "the name section is malformed")
}

func TestHelpersAreNamedOnlyAmongNamedFunctions(t *testing.T) {
	for source, want := range map[string]bool{"(func $f)": true, "(func)": false, "(module $m (func))": false} {
		module := assemble(t, source)
		info, err := debuginfo.Open(module, debugtest.Decode(t, module).Module, debuginfo.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, info.KeepsNames(), source)
		out := rewrite(t, module, debuginfo.Options{}, scrambler(0, false))
		assert.Equal(t, want, bytes.Contains(out.Module, []byte(debuginfo.HelperName(1))), source)
	}
	for name, want := range map[string]bool{
		debuginfo.HelperName(120): true, "ol$": false, "ol$+1": false, "ol$1x": false, "main": false,
	} {
		assert.Equal(t, want, debuginfo.IsHelperName(name), name)
	}
}

func TestBuildID(t *testing.T) {
	for _, old := range []string{
		"\x10" + strings.Repeat("a", 16), "\x28" + strings.Repeat("a", 40), strings.Repeat("a", 16),
	} {
		module := withCustoms(t, fixture(t, "dwarf4"), adding("build_id", []byte(old)))
		id := func(seed uint64, strip bool) string {
			out := rewrite(t, module, debuginfo.Options{StripDebug: strip}, scrambler(seed, false))
			return string(debugtest.Decode(t, out.Module).Custom("build_id").Data)
		}
		assert.Len(t, id(1, false), len(old))
		assert.True(t, old[0] == 'a' || old[0] == id(1, false)[0])
		assert.NotEqual(t, old, id(1, false))
		assert.NotEqual(t, id(1, false), id(2, false))
		assert.Equal(t, id(1, false), id(1, true), "a stripped twin")
	}
}

func TestTwinsWithTheSameCodeGetTheSameBuildID(t *testing.T) {
	newID := func(rest string) []byte {
		module := assemble(t, `(@custom "build_id" "\04abcd") (memory 1) (func nop)`+rest)
		out := rewrite(t, module, debuginfo.Options{}, reencode)
		return debugtest.Decode(t, out.Module).Custom("build_id").Data
	}
	assert.Equal(t, newID(""), newID(`(data (i32.const 0) "x") (@custom "other" "")`))
	assert.NotEqual(t, newID(""), newID(`(func)`))
}

func TestGoBuildsAgainAfterAnyChange(t *testing.T) {
	t.Setenv("GOOS", "wasip1")
	t.Setenv("GOARCH", "wasm")
	dir := t.TempDir()
	source, path := filepath.Join(dir, "main.go"), filepath.Join(dir, "app.wasm")
	require.NoError(t, os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	build := func() []byte {
		debugtest.Run(t, "", testenv.Tool(t, "go"), "build", "-o", path, source)
		return debugtest.Read(t, path)
	}
	module := build()
	assert.Equal(t, module, unchanged(t, module, debuginfo.Options{}).Module)
	for _, out := range []*debuginfo.Output{
		rewrite(t, module, debuginfo.Options{}, reencode),
		unchanged(t, module, debuginfo.Options{StripDebug: true}),
	} {
		assert.Regexp(t, ` Go build ID: "[\w-]{20}(/[\w-]{20}){3}"\n`,
			string(debugtest.Decode(t, out.Module).Custom("go:buildid").Data))
		require.NoError(t, os.WriteFile(path, out.Module, 0o600))
		assert.True(t, bytes.Equal(module, build()), "go build kept the changed file")
	}
}

func TestSeveralNameSectionsBecomeOne(t *testing.T) {
	first := binary.Names{Funcs: binary.NameMap{0: "a"}, Locals: map[uint32]binary.NameMap{0: {0: "x"}}}
	second := binary.Names{
		Module: new("m"), Funcs: binary.NameMap{0: "other", 1: "b"}, Locals: map[uint32]binary.NameMap{0: {1: "y"}},
	}
	module := assemble(t, "(func (param i32 i32)) (func)")
	for _, section := range [][]byte{append(first.Encode(), 9, 100), second.Encode()} {
		module = withCustoms(t, module, adding("name", section))
	}
	out := rewrite(t, module, debuginfo.Options{}, reencode)
	assert.Equal(t, assemble(t, "(module $m (func $a (param $x i32) (param $y i32)) (func $b))"), out.Module)
}

func TestASecondLinkIsNotDroppedInSilence(t *testing.T) {
	module := assemble(t, `(@custom "sourceMappingURL" "\01a") (@custom "sourceMappingURL" "\01b") (func)`)
	out := rewrite(t, module, debuginfo.Options{SourceMap: []byte(`{"version":3,"mappings":""}`)}, reencode)
	assert.Equal(t, []string{`dropped a second section "sourceMappingURL": readers take the first`}, out.Notes)
}

func TestAnnotatedFunctionsFollow(t *testing.T) {
	const name = "llvm.func_attr.annotate.hot"
	module := withCustoms(t, assemble(t, annotated), adding(name, []byte{1, 0, 0, 0, 2, 0, 0, 0}))
	out := rewrite(t, module, debuginfo.Options{}, outlineFirstBlock)
	assert.Equal(t, []byte{3, 0, 0, 0, 2, 0, 0, 0}, debugtest.Decode(t, out.Module).Custom(name).Data)
}

func TestRewrittenDataLosesItsNames(t *testing.T) {
	module := assemble(t, `(data $first "") (func $f)`)
	for rewritten, want := range map[bool][]byte{false: module, true: assemble(t, `(data "") (func $f)`)} {
		out := rewrite(t, module, debuginfo.Options{}, func(*ir.Module) debuginfo.Map {
			return debuginfo.Map{DataRewritten: rewritten}
		})
		assert.Equal(t, want, out.Module)
	}
}

func TestWhatDescribesLocals(t *testing.T) {
	describes := func(module []byte, opts debuginfo.Options) bool {
		info, err := debuginfo.Open(module, debugtest.Decode(t, module).Module, opts)
		require.NoError(t, err)
		return info.DescribesLocals()
	}
	named, withDWARF := assemble(t, annotated), fixture(t, "dwarf4")
	assert.True(t, describes(named, debuginfo.Options{StripDWARF: true}))
	assert.False(t, describes(named, debuginfo.Options{StripDebug: true}))
	assert.True(t, describes(withDWARF, debuginfo.Options{}))
	assert.False(t, describes(withDWARF, debuginfo.Options{StripDWARF: true}))
	bare := withCustoms(t, withDWARF, func([]ir.Custom) []ir.Custom { return nil })
	assert.True(t, describes(bare, debuginfo.Options{ExternalDWARF: withDWARF}))
}

func TestSymbolMap(t *testing.T) {
	module := assemble(t, annotated)
	for _, symbols := range []string{
		"0:f\n1:ns::first\\28\\29\n2:second\n", "\ufeff0:f\r\n1:ns::first\\28\\29\r\n\r\n2:second",
	} {
		out := rewrite(t, module, debuginfo.Options{StripDebug: true, SymbolMap: []byte(symbols)}, outlineFirstBlock)
		assert.Equal(t, "0:f\n1:ol$0\n2:second\n3:ns::first\\28\\29\n", string(out.SymbolMap))
	}
	for symbols, cause := range map[string]string{"0:f\nmain\n": "line 2", "3:f": "another build"} {
		_, err := debuginfo.Open(module, debugtest.Decode(t, module).Module,
			debuginfo.Options{SymbolMap: []byte(symbols)})
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzSections(f *testing.F) {
	module := assemble(f, annotated)
	m := debugtest.Decode(f, module)
	names := []string{"name", binary.BranchHintSection, "build_id", "sourceMappingURL", "external_debug_info"}
	f.Add(uint8(0), m.Custom(names[0]).Data)
	f.Add(uint8(1), m.Custom(names[1]).Data)
	f.Add(uint8(3), binary.AppendBytes(nil, `data:,{"version":3,"mappings":"AAAA"}`))
	f.Add(uint8(4), fixture(f, "dwarf4"))
	f.Add(uint8(4), []byte("1:f\n"))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		input := withCustoms(t, module, func([]ir.Custom) []ir.Custom {
			return adding(names[int(which)%len(names)], data)(nil)
		})
		for _, opts := range []debuginfo.Options{{ExternalDWARF: data}, {SymbolMap: data}} {
			if _, err := debuginfo.Open(input, debugtest.Decode(t, input).Module, opts); err == nil {
				require.Len(t, debugtest.Decode(t, rewrite(t, input, opts, outlineFirstBlock).Module).Funcs, 4)
				require.Equal(t, input, unchanged(t, input, opts).Module)
			}
		}
	})
}

func ExampleInfo_Write() {
	ctx := context.Background()
	source, _ := text.Parse([]byte(`(func $first) (func $second)`))
	file := binary.Encode(source)

	m, _ := binary.Decode(ctx, file)
	info, _ := debuginfo.Open(file, m, debuginfo.Options{})
	m.Funcs[0], m.Funcs[1] = m.Funcs[1], m.Funcs[0]
	out, _ := info.Write(ctx, m, debuginfo.Map{Funcs: []uint32{1, 0}, Renumbered: true})

	written, _ := binary.Skim(out.Module)
	names, _ := binary.DecodeNames(written)
	fmt.Println(names.Funcs)
	// Output: map[0:second 1:first]
}
