package size

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/slice"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/outline"
)

func rowsOf(d *Diff) []string {
	return slice.Map(d.Rows(), func(c Change) string { return fmt.Sprintf("%s %+d", c.Label(), c.Delta()) })
}

// addTest puts tests of the memory's size into the middle of some function, and returns that one's index.
func addTest(t *testing.T, module []byte, random *rand.Rand) (edited []byte, index uint32) {
	m, err := binary.Decode(t.Context(), module)
	require.NoError(t, err)
	for m.Funcs[index].Span.Len() < 200 {
		index = uint32(random.IntN(len(m.Funcs)))
	}
	test := []ir.Instr{
		{Op: ir.OpMemorySize}, {Op: ir.OpI32Const, Imm: 7}, {Op: ir.OpI32Rotl}, {Op: ir.OpMemoryGrow}, {Op: ir.OpDrop},
	}
	test = slices.Repeat(test, 1+random.IntN(6)) // Repeats may get a helper that nothing else calls.
	f := &m.Funcs[index]
	at := len(f.Instrs)/2 + slices.IndexFunc(f.Instrs[len(f.Instrs)/2:], func(in ir.Instr) bool {
		return in.Op.IsLocal() || in.Op == ir.OpEnd
	})
	f.Instrs = slices.Insert(f.Instrs, at, test...)
	return binary.Encode(m), index
}

func TestAnEditComesFirstInOutlinedBuilds(t *testing.T) {
	modules := map[string]string{"C": "../../docs/sample/sample.wasm", "Rust": "testdata/builds/price.wasm"}
	levels := []outline.Options{
		{Uncompressed: true},
		{Level: outline.Smallest, Uncompressed: true},
		{Level: outline.Smallest, Uncompressed: true, Renumber: true},
	}
	for language, path := range modules {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			module, random := strip(t, readFile(t, path)), rand.New(rand.NewPCG(1, 2))
			for _, opts := range levels {
				old, err := outline.Run(t.Context(), module, opts)
				require.NoError(t, err)
				if !opts.Renumber {
					assert.Empty(t, changes(t, analyze(t, module), analyze(t, old.Module)), "nobody edited it")
				}
				for range 3 {
					edited, index := addTest(t, module, random)
					new, err := outline.Run(t.Context(), edited, opts)
					require.NoError(t, err)
					before, after := analyze(t, old.Module), analyze(t, new.Module)
					changes(t, before, after)
					d := Compare(before, after)
					first := d.Rows()[0]
					require.Equal(t, Grown, first.Status, rowsOf(d))
					assert.Equal(t, new.FunctionMap().Modules[0].Functions[index], first.After.Index, rowsOf(d))
					assert.LessOrEqual(t, len(d.Functions), 2, rowsOf(d))
				}
			}
		})
	}
}

// twoCuts returns two builds of one program that were outlined differently. The new one has an edit in $edited.
func twoCuts(t *testing.T, helperName string) (old, new *Report) {
	const a, b, c = " (i32.mul (i32.const 3))", " (i32.rotl (i32.const 5))", " (i32.xor (i32.const 9))"
	module := func(site, helper, edit string) *Report {
		var source strings.Builder
		for i, name := range []string{"first", "edited", "last"} {
			fmt.Fprintf(&source, `(func (export %q) (param i32) (result i32) local.get 0 %s %s`,
				name, strings.Repeat(" i32.clz", i), site)
			if name == "edited" {
				source.WriteString(edit)
			}
			source.WriteString(")")
		}
		return analyzeText(t, source.String()+"(func "+helperName+" (param i32) (result i32) local.get 0"+helper+")")
	}
	return module(" call 3", a+b+c, ""), module(a+b+" call 3", c, " (i32.shl (i32.const 1))")
}

func TestAllThatTheOutlinerDidIsOneRow(t *testing.T) {
	for _, name := range []string{"", "$ol$0"} {
		old, new := twoCuts(t, name)
		assert.Equal(t, []string{"grown edited"}, changes(t, old, new))
		d := Compare(old, new)
		assert.Equal(t, []string{"edited +3", "outlining +12"}, rowsOf(d))
		assert.Equal(t, 15, d.Functions[0].Delta()+d.Other)
		assert.Equal(t, []Change{{Kind: schema.GroupRow, Name: schema.GlobalGroup, Status: Grown, Old: 42, New: 45}},
			d.Groups(ByUnit))

		budget, err := ParseBudget("0", true)
		require.NoError(t, err)
		verdicts, err := d.Check(budget)
		require.NoError(t, err)
		assert.Contains(t, verdicts[0].String(), "largest causes: edited (+3), outlining (+12)")
	}
}

// In this module the outliner removes a local between two constants.
func TestAModuleDiffersFromItsOutputOnlyInOutlining(t *testing.T) {
	module := readFile(t, "../../docs/sample/sample.wasm")
	result, err := outline.Run(t.Context(), module, outline.Options{})
	require.NoError(t, err)
	in, out := analyze(t, module), analyze(t, result.Module)
	assert.Empty(t, changes(t, in, out))
	assert.Empty(t, changes(t, out, in))
}

func TestASmallFunctionThatALargeChangeBringsIsTakenForAHelper(t *testing.T) {
	module := func(first, edit string) *Report {
		source := strings.Repeat("(global i32 (i32.const 100000))", 8) + first
		for i := range 2 * fewEdited {
			source += fmt.Sprintf(`(func (export "edited%d") (param i32) (result i32) local.get 0 %s)`, i, edit)
		}
		return analyzeText(t, source)
	}
	old := module("", "i32.clz")
	for operations, want := range map[int]int{10: 2 * fewEdited, 100: 2*fewEdited + 1} {
		callee := "(func (param i32) (result i32) local.get 0" + strings.Repeat(" i32.ctz", operations) + ")"
		assert.Len(t, changes(t, old, module(callee, "call 0 i32.popcnt")), want, operations)
	}
}

func TestAFunctionWithANameIsNoHelper(t *testing.T) {
	old, new := twoCuts(t, "$shared")
	assert.Equal(t, []string{"edited +9", "first +6", "last +6", "shared -6"}, rowsOf(Compare(old, new)))
}

func TestHelpersNamesAreNoRow(t *testing.T) {
	old, _ := twoCuts(t, "$ol$0")
	_, new := twoCuts(t, "$ol$1000")
	assert.Equal(t, []string{"edited +3", "outlining +15"}, rowsOf(Compare(old, new)))
}

func TestABaselineWithoutSkeletonsIsComparedAsItIs(t *testing.T) {
	old, new := twoCuts(t, "$ol$0")
	for i := range old.Functions {
		old.Functions[i].Skeleton, old.Functions[i].CallCounts = fingerprint.Skeleton{}, nil
	}
	assert.Len(t, changes(t, old, new), 4)
	assert.Contains(t, Compare(old, new).Notes[0], "saved by an older release")
}

// Saved reports hold these values, so they may not change.
func TestSkeletonsStayTheSame(t *testing.T) {
	r := analyzeText(t, `(global i64 (i64.const 0x123456789)) (func (param i32) (result i64)
		(br_if 0 (global.get 0) (i32.lt_u (local.get 0) (i32.const 300))) (call 0 (i32.wrap_i64)))`)
	want := fingerprint.Skeleton{Hash: 0x9d91f02a, Operations: 3, Bytes: 16, Locals: 2}
	assert.Equal(t, want, r.Functions[0].Skeleton)
	assert.Equal(t, []int{1}, r.Functions[0].CallCounts)
}

func TestAHelperThatExitsMayEndInAnother(t *testing.T) {
	const f = `(memory 1) (func (export "f") (param i32) (block (br_if 0 (%s (local.get 0))) (drop (memory.size))))`
	old := analyzeText(t, fmt.Sprintf(f, "i32.clz"))
	new := analyzeText(t, fmt.Sprintf(f, "call $ol$0")+`
		(func $ol$0 (param i32) (result i32) (block (br_if 0 (i32.clz (local.get 0))) i32.const 0 call $ol$1 return)
			i32.const 1 call $ol$1)
		(func $ol$1)`)
	assert.Empty(t, changes(t, old, new))
}

func TestAHelperMayReturnEarlyWithoutExiting(t *testing.T) {
	const body = `(param i32) (result i32) (block (br_if 0 (local.get 0)) (return (i32.const 0))) i32.const 12)`
	old := analyzeText(t, `(func (export "f") `+body)
	new := analyzeText(t, `(func (export "f") (param i32) (result i32) local.get 0 call 1) (func $ol$0 `+body)
	assert.Empty(t, changes(t, old, new))
}

func TestReleasesThatWereNotOutlinedHaveNoRowForIt(t *testing.T) {
	for _, name := range []string{"yoga", "dart-fmt"} {
		d := Compare(analyze(t, testenv.Corpus(t, name)), analyze(t, testenv.Corpus(t, name+".oz")))
		assert.False(t, d.Outlined(), name)
	}
}

func TestDataThatLostItsNameIsTheSameData(t *testing.T) {
	var reports []*Report
	for _, name := range []string{"old", "new"} {
		result, err := outline.Run(t.Context(), readFile(t, "testdata/builds/segment-"+name+".wasm"), outline.Options{})
		require.NoError(t, err)
		reports = append(reports, analyze(t, result.Module))
	}
	rows := rowsOf(Compare(reports[0], reports[1]))
	assert.Equal(t, "set +11", rows[0])
	assert.Contains(t, rows, "data .rodata +1")

	dataRows := func(old, new string) []string {
		d := Compare(analyzeText(t, "(memory 1)"+old), analyzeText(t, "(memory 1)"+new))
		return slice.Map(d.Data, func(c Change) string { return fmt.Sprintf("%s %+d", c.Label(), c.Delta()) })
	}
	const text, other = ` (i32.const 1024) "some constant text\00`, ` (i32.const 2048) "a variable\00`
	for _, test := range []struct {
		old, new string
		want     []string
	}{
		{`(data $.rodata` + text + `")`, `(data (i32.const 1024) "all new\00")`, []string{"data .rodata -11"}},
		{`(data $.rodata` + text + `")`, `(data $.text (i32.const 4096) "some constant text\00")`, nil},
		{`(data $.rodata` + text + `") (data $.data` + other + `")`, `(data` + text + `") (data` + other + `\01")`,
			[]string{"data +1"}},
		{`(data $.rodata` + text + `")`, `(data $.rodata` + text + `") (data $.data` + other + `")`,
			[]string{"data .data +17"}},
	} {
		assert.ElementsMatch(t, test.want, dataRows(test.old, test.new), test.new)
	}
}

// A report takes invalid code too, so folding it must not fail.
func TestConstantsOfTheWrongTypeStillHaveASkeleton(t *testing.T) {
	var code []ir.Instr
	for op := ir.OpI32Eqz; op <= ir.OpF64ReinterpretI64; op++ {
		code = append(code, ir.Instr{Op: ir.OpF64Const, Imm: 1 << 63}, ir.Instr{Op: ir.OpI64Const, Imm: 1 << 40},
			ir.Instr{Op: op}, ir.Instr{Op: ir.OpI8x16Abs}, ir.Instr{Op: ir.OpDrop})
	}
	m := &ir.Module{Types: []ir.Type{{}}, Funcs: make([]ir.Func, 1)}
	m.Funcs[0].Instrs = append(code, ir.Instr{Op: ir.OpEnd})
	assert.Positive(t, analyze(t, binary.Encode(m)).Functions[0].Skeleton.Bytes)
}
