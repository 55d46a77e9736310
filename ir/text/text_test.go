package text_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

var update = flag.Bool("update", false, "refresh the expected files")

func Example() {
	m, err := text.Parse([]byte(`(func $twice (param $x i32) (result i32) local.get $x i32.const 2 i32.mul)`))
	if err != nil {
		panic(err)
	}
	if err := text.Print(os.Stdout, m, text.Options{Folded: true}); err != nil {
		panic(err)
	}
	_, err = text.Parse([]byte(`(func (result i32) (i32.eqz (f32.const 1)))`))
	fmt.Println(err)
	// Output:
	// (module
	//   (type (;0;) (func (param i32) (result i32)))
	//   (func $twice (;0;) (type 0) (param $x i32) (result i32)
	//     (i32.mul
	//       (local.get $x)
	//       (i32.const 2))))
	// 1:20: i32.eqz: type mismatch: expected i32, found f32
}

func features(t testing.TB) []byte {
	t.Helper()
	src, err := os.ReadFile("testdata/features.wat")
	require.NoError(t, err)
	return src
}

// requireRoundTrip prints a module as it is and as decoded, in both styles, and reads each back.
func requireRoundTrip(t testing.TB, m *ir.Module) {
	t.Helper()
	want := binary.Encode(m)
	for _, m := range []*ir.Module{m, decoded(t, want)} {
		for _, folded := range []bool{false, true} {
			src := printed(t, m, folded)
			require.True(t, bytes.Equal(want, binary.Encode(parsed(t, src))), "%.4000s", src)
		}
	}
}

func TestFeatures(t *testing.T) {
	m := parsed(t, features(t))
	for path, folded := range map[string]bool{
		"testdata/features.flat.wat": false, "testdata/features.folded.wat": true,
	} {
		got := printed(t, m, folded)
		if *update {
			require.NoError(t, os.WriteFile(path, got, 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got))
	}
	requireRoundTrip(t, m)

	var order []string
	for _, s := range decoded(t, binary.Encode(m)).Sections {
		order = append(order, s.ID.String()+":"+s.Name)
	}
	assert.Equal(t,
		"custom:first type: import: function: custom:middle table: memory: tag: global: export: start: element: "+
			"data count: custom:metadata.code.branch_hint code: data: custom:name custom:last", strings.Join(order,
			" "))
}

func TestEveryOpcodeReadsBack(t *testing.T) {
	const context = `(type (func)) (type (struct (field (mut i32)) (field i8))) (type (array (mut i32)))
		(type (array i8))
		(type (array (mut funcref))) (memory 1) (table 1 funcref) (tag) (global (mut i32) i32.const 0) (elem func 0)
		(data)
		(func (param i32) (block (result anyref) unreachable %s unreachable) drop)`
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		if op.Has(ir.EffectStructure) || op == ir.OpRethrow {
			continue // TestFeatures has them
		}
		var code ir.Code
		tries := []ir.Instr{
			ir.New2(op, 1, 1), ir.New(op, 1), ir.New(op, 2), ir.New(op, 3), ir.New(op, 4), ir.New(op, 0),
		}
		switch info := op.Info(); info.Imm {
		case ir.ImmNone, ir.ImmZero:
			tries = tries[5:]
		case ir.ImmMem, ir.ImmMemLane:
			tries = nil
			for align := range uint32(4) {
				tries = append(tries, ir.NewMem(op, ir.MemArg{Offset: 5, Align: align}))
			}
		case ir.ImmTypeType:
			tries = []ir.Instr{ir.New2(op, 2, 2)}
		case ir.ImmLabels:
			tries = []ir.Instr{code.NewWide(op, 0, 0)}
		case ir.ImmValTypes:
			tries = []ir.Instr{code.NewWide(op, uint32(ir.F32))}
		case ir.ImmV128, ir.ImmShuffle:
			tries = []ir.Instr{code.NewV128(op, [16]byte{1, 15: 31})}
		case ir.ImmCast:
			tries = []ir.Instr{code.NewCast(op, ir.Cast{From: ir.AnyRef, To: ir.Ref(1, false)})}
		}
		same := false
		for _, in := range tries {
			if m, err := text.Parse(fmt.Appendf(nil, context, text.Instr(&code, in))); err == nil {
				same = same || code.Same(in, &m.Funcs[0].Code, m.Funcs[0].Instrs[2])
			}
		}
		assert.True(t, same, "%s", op)
	}
}

func TestErrors(t *testing.T) {
	const malformed, invalid = false, true
	for _, c := range []struct {
		src     string
		invalid bool
		want    string
	}{
		{"hello", malformed, `1:1: expected a module field, found "hello"`},
		{"(module\n  (func (i32.const 1)", malformed, "2:3: unclosed parenthesis"},
		{"(module) (module)", malformed, `1:10: expected the end of the text, found "(module"`},
		{"(component)", malformed, `1:1: a component, where a core module is needed`},
		{"(func\n\tget_local 0)", malformed, `2:2: unknown operator "get_local"`},
		{"(func call $g)", malformed, `1:12: unknown func "$g"`},
		{"(func block $a end br $a)", malformed, `1:23: unknown label "$a"`},
		{"(func block loop end)", malformed, "1:7: this block has no end"},
		{"(func $f) (func $f)", malformed, "1:17: duplicate func $f"},
		{
			"(func i32.const 4294967296)", malformed,
			`1:17: constant out of range: "4294967296" is not an integer of 32 bits`,
		},
		{"(func (type 1) (param i32))", malformed, "1:7: unknown type"},
		{"(func drop) (func (nope))", malformed, `1:19: unknown operator "(nope"`},
		{"(func (param" + strings.Repeat(" i32", 1001) + "))", malformed, "1:4014: more than the limit of 1000 params"},
		{
			"(func (local" + strings.Repeat(" i32", 50_001) + "))", malformed,
			"1:200014: more than the limit of 50000 local entries",
		},
		{"(func (result i32)\n  nop)", invalid, "2:6: end: type mismatch: an operand is missing"},
		{
			"(func unreachable ref.as_non_null i32.eqz)", invalid,
			"1:35: i32.eqz: type mismatch: expected i32, found (ref bot)",
		},
		{"(func) (func (call 2))", invalid, "1:14: call: unknown function 2"},
		{"(func (local (ref 4294967295)))", invalid, "1:1: locals: unknown type 1000000"},
		{"(memory 1)\n(memory 2 1)", invalid, "2:1: memory 1: size minimum must not be greater than maximum"},
		{
			"(type (func))\n(type (sub 0 (func)))", invalid,
			"2:1: sub type 1 does not match its supertype, or that is final",
		},
		{"(type (func))\n(type (func (param (ref 5))))", invalid, "2:1: unknown type 5"},
		{"(global i32 (i32.const 0) (nop))", invalid, "1:27: global 0: constant expression required, found nop"},
		{`(func (export "a") (export "a"))`, invalid, `1:20: export 1: duplicate export name "a"`},
	} {
		_, err := text.Parse([]byte(c.src))
		assert.EqualError(t, err, c.want)
		assert.ErrorAs(t, err, new(*text.Error))
		assert.Equal(t, c.invalid, errors.As(err, new(*validate.Error)), c.want)
	}
}

const compactImports = `(import "env" (item "f" (func $f (param i32))) (item "memory" (memory 1)))
	(import "env" "alone" (func)) (import "" "" (func))
	(import "strings" (item "a") (item "") (item "c") (global externref))
	(import "env" (item "g") (item "h") (func (param i64)))
	(func (call $f (i32.const 0)) (call 4 (i64.const 0)))`

func TestCompactImports(t *testing.T) {
	m := parsed(t, []byte(compactImports))
	groups := []ir.ImportGroup{
		{Count: 2}, {First: 4, Count: 3, SharesType: true}, {First: 7, Count: 2, SharesType: true},
	}
	assert.Equal(t, groups, m.ImportGroups)
	assert.Equal(t, groups, decoded(t, binary.Encode(m)).ImportGroups)
	assert.Equal(t, ir.Import{Module: "strings", Name: "c", Kind: ir.ExternGlobal, Index: 2}, m.Imports[6])
	requireRoundTrip(t, m)

	m.Customs = nil
	named := parsed(t, printed(t, withNames(m, binary.Names{Funcs: binary.NameMap{4: "h"}}), false))
	assert.Equal(t, m.Imports, named.Imports)
	assert.Equal(t, m.Customs[0].Data, named.Customs[0].Data, "a name is kept, though the type is then not shared")

	m.Imports[5].Module = "other"
	m.Funcs[4].Type = m.Funcs[0].Type
	edited := decoded(t, binary.Encode(m))
	assert.Equal(t, m.Imports, edited.Imports)
	assert.Equal(t, groups[:1], edited.ImportGroups, "groups that no longer hold are not written")
}

func TestUnsupportedProposalsAreNamed(t *testing.T) {
	for src, want := range map[string]string{
		`(type (func)) (type (cont 0))`:         "stack switching",
		`(func (suspend 0))`:                    "stack switching",
		`(func (param stringref))`:              "stringref",
		`(func string.const "a")`:               "stringref",
		`(func (param (ref (exact 0))))`:        "exact types",
		`(type (descriptor 1) (struct))`:        "custom descriptors",
		`(func f16x8.splat)`:                    "fp16",
		`(type (shared (struct)))`:              "shared types",
		`(global (shared i32) (i32.const 0))`:   "shared types",
		`(memory 1) (func (memory.discard))`:    "memory control",
		`(func (ref.null (shared any)) (drop))`: "shared types",
	} {
		_, err := text.Parse([]byte(src))
		assert.ErrorContains(t, err, want, src)
	}
}

// Locals are spelled out one by one, so the text must be written as it is made.
func TestManyLocalsAreStreamed(t *testing.T) {
	m := new(ir.Module)
	f := ir.Func{Type: m.AddFuncType(nil, nil), Locals: []ir.Locals{{Count: ir.MaxLocals, Type: ir.I32}}}
	f.Instrs = []ir.Instr{{Op: ir.OpEnd}}
	m.Funcs = slices.Repeat([]ir.Func{f}, 200)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, text.Print(io.Discard, m, text.Options{Folded: true}))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))

	m.Funcs = m.Funcs[:1]
	requireRoundTrip(t, m)
}

func TestLongSignatureIsNotRepeated(t *testing.T) {
	values := strings.Repeat(" i32", ir.MaxParams)
	m := parsed(t, []byte("(type (func (param"+values+") (result"+values+")))(func (type 0) unreachable"+
		strings.Repeat(" block (type 0) end", 100)+")"))
	assert.Less(t, len(printed(t, m, false)), 4*len(values))
	requireRoundTrip(t, m)
}

func TestImplicitTypesComeInOrderOfUse(t *testing.T) {
	m := parsed(t, []byte(`
		(func (type 2) (local $x f32) (local.set $x (f32.const 0)) (block (result i32 i32) unreachable) unreachable)
		(func (param i64 i64))
		(type (func))`))
	assert.Equal(t, []ir.Type{{}, {Results: []ir.ValType{ir.I32, ir.I32}}, {Params: []ir.ValType{ir.I64, ir.I64}}},
		m.Types)
	assert.Equal(t, ir.New(ir.OpLocalSet, 2), m.Funcs[0].Instrs[1])
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	src := features(t)
	want := binary.Encode(parsed(t, src))
	crlf := bytes.ReplaceAll(src, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	require.NoError(t, err)
	for _, saved := range [][]byte{crlf, append([]byte("\ufeff"), src...), utf16} {
		assert.Equal(t, want, binary.Encode(parsed(t, saved)))
	}
}

func TestDeepNesting(t *testing.T) {
	const depth = 50_000
	for _, nest := range [][3]string{
		{"block $l ", "br $l ", "end "},
		{"(loop ", "", ")"},
		{"(if (i32.const 1) (then) (else ", "", "))"},
		{"(try (do ", "", ") (delegate 0))"},
		{"(i32.eqz ", "(i32.const 0)", ")"},
		{"(if (result i32) ", "(i32.const 0)", "(then unreachable) (else unreachable))"},
		{"(;", "", ";)"},
		{"(@a ", "", ")"},
	} {
		src := "(func " + strings.Repeat(nest[0], depth) + nest[1] + strings.Repeat(nest[2], depth) + " unreachable)"
		m := parsed(t, []byte(src))
		for _, folded := range []bool{false, true} {
			out := printed(t, m, folded)
			assert.Less(t, len(out), 120*len(m.Funcs[0].Instrs), nest[0])
			assert.True(t, m.Funcs[0].Equal(&parsed(t, out).Funcs[0].Code), nest[0])
		}
	}
}

func withNames(m *ir.Module, names binary.Names) *ir.Module {
	m.Customs = []ir.Custom{
		{Name: "name", Data: names.Encode(), After: ir.CodeSection}, {Name: "producers", After: ir.CodeSection},
	}
	return m
}

func TestAwkwardNamesSurvive(t *testing.T) {
	for name, c := range map[string]struct {
		names binary.Names
		shows string
	}{
		"repeated":        {binary.Names{Funcs: binary.NameMap{0: "f", 1: "f", 2: "f#1"}}, `$f#1 (@name "f")`},
		"empty":           {binary.Names{Module: new(""), Funcs: binary.NameMap{1: ""}}, `$#1 (@name "")`},
		"spaces":          {binary.Names{Funcs: binary.NameMap{0: "f(int, \"x\")"}}, `call $"f(int, \"x\")"`},
		"not UTF-8":       {binary.Names{Funcs: binary.NameMap{0: "f\xff"}}, `(@custom "name"`},
		"no such entry":   {binary.Names{Funcs: binary.NameMap{0: "f", 9: "g"}}, `(@custom "name"`},
		"no such local":   {binary.Names{Locals: map[uint32]binary.NameMap{0: {0: "x"}}}, `(@custom "name"`},
		"no such label":   {binary.Names{Labels: map[uint32]binary.NameMap{7: {0: "x"}}}, `(@custom "name"`},
		"no such field":   {binary.Names{Fields: map[uint32]binary.NameMap{0: {0: "x"}}}, `(@custom "name"`},
		"unknown section": {binary.Names{Funcs: binary.NameMap{0: "f"}, Unknown: map[byte][]byte{99: {1}}}, `call $f`},
	} {
		t.Run(name, func(t *testing.T) {
			m := withNames(parsed(t, []byte("(func call 0) (func call 1) (func call 2)")), c.names)
			assert.Contains(t, string(printed(t, m, false)), c.shows)
			requireRoundTrip(t, m)
		})
	}
}

func TestLongNameIsNotRepeated(t *testing.T) {
	m := parsed(t, []byte("(func"+strings.Repeat(" call 0", 1000)+")"))
	withNames(m, binary.Names{Funcs: binary.NameMap{0: "x" + strings.Repeat("é", 100_000)}})
	assert.Less(t, len(printed(t, m, false)), 500_000)
	requireRoundTrip(t, m)
}

func TestHintOffABranchStaysASection(t *testing.T) {
	m := parsed(t, []byte("(func nop)"))
	m.Customs = []ir.Custom{{Name: binary.BranchHintSection, Data: binary.BranchHints{0: {1: true}}.Encode()}}
	assert.Contains(t, string(printed(t, m, false)), `(@custom "metadata.code.branch_hint"`)
	requireRoundTrip(t, m)
}

func TestWabtAgreesOnNamesAndHints(t *testing.T) {
	src := []byte(`(module $m (func $f (param $x i32) (local $y i64)
		(@metadata.code.branch_hint "\01") (br_if 0 (local.get $x)) local.get $x
		(@metadata.code.branch_hint "\00") if end))`)
	flat := printed(t, parsed(t, src), false)
	theirs := wabt(t, "wat2wasm", flat, "--debug-names", "--enable-code-metadata")
	assert.Equal(t, theirs, binary.Encode(parsed(t, src)))
}

func TestV8ReadsWhatWabtCannot(t *testing.T) {
	const check = `const m = new WebAssembly.Module(require("fs").readFileSync(0));
		console.log(new WebAssembly.Instance(m).exports.f())`
	m := parsed(t, []byte(`(type $box (struct (field $pad i8) (field $n (mut i32)))) (tag $e (param anyref))
		(func (export "f") (result i32)
		  (struct.get $box $n (block $cast (result (ref $box))
		    (br_on_cast $cast anyref (ref $box) (block $caught (result anyref)
		      (try_table (catch $e $caught) (throw $e (struct.new $box (i32.const 1) (i32.const 42))))
		      (ref.null any)))
		    (unreachable))))`))
	node := exec.CommandContext(t.Context(), testenv.Node(t), "-e", check)
	node.Stdin = bytes.NewReader(binary.Encode(m))
	out, err := node.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, "42\n", string(out))
}

func TestPrintFailures(t *testing.T) {
	m := parsed(t, features(t))
	closed, err := os.Create(t.TempDir() + "/closed")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	assert.ErrorIs(t, text.Print(closed, m, text.Options{}), os.ErrClosed)
}

func FuzzParse(f *testing.F) {
	f.Add(features(f))
	f.Add([]byte(`(func $f (export "f") (param i32)
		(if $l (local.get 0) (then (br $l)) (else (call $f (i32.const 1)))))`))
	f.Fuzz(func(t *testing.T, src []byte) {
		m, err := text.Parse(src)
		if err != nil {
			require.ErrorAs(t, err, new(*text.Error))
			return
		}
		require.NoError(t, validate.Module(t.Context(), decoded(t, binary.Encode(m))))
		for _, folded := range []bool{false, true} {
			again := parsed(t, printed(t, m, folded))
			bare := *m
			bare.Customs, again.Customs = nil, nil
			requireSameModule(t, &bare, again)
		}
	})
}

func FuzzPrint(f *testing.F) {
	f.Add(binary.Encode(parsed(f, features(f))))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := binary.Decode(t.Context(), data)
		if err != nil {
			return
		}
		for _, src := range [][]byte{printed(t, m, false), printed(t, m, true)} {
			if validate.Module(t.Context(), m) == nil {
				again := parsed(t, src)
				m.Customs, again.Customs = nil, nil
				requireSameModule(t, m, again)
			}
		}
	})
}
