package outline_test

// Inputs at the edges: at an engine's limits, or of a shape that could take the
// search or the check more than linear time or memory. Run proves each output.

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/text"
	"wasm-outline/outline"
)

// edgeModule has an import $f, some fields, and a function with so many locals for each body.
func edgeModule(t *testing.T, fields string, locals int, bodies ...string) *ir.Module {
	source := `(import "env" "f" (func $f (param i32) (result i32))) (memory 1) (tag $e)` + fields
	for _, body := range bodies {
		source += "(func (param i32) (result i32) (local " + strings.Repeat("i32 ", locals) + ") " + body + ")"
	}
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return m
}

// edgeRepeat makes sure that a function changes, and so is checked.
var edgeRepeat = strings.Repeat("i32.const 123456789 call $f drop ", 30)

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

// smallestOf runs -Oz, and returns the result and the bytes that were allocated for it.
func smallestOf(t *testing.T, m *ir.Module) (*outline.Result, uint64) {
	module := binary.Encode(m)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := outline.Run(t.Context(), module, outline.Options{Level: outline.Smallest, Renumber: true})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	return result, after.TotalAlloc - before.TotalAlloc
}

func TestScratchGlobalsStayWithinLimits(t *testing.T) {
	bodies := strings.Split(numbered(40, `
		local.get 0 i32.load offset=1000 i32.load offset=2000 i32.load offset=3000 local.tee 1
		i32.load offset=4000 i32.load offset=5000 local.tee 2 i32.load offset=6000 i32.load offset=7000 local.set 3
		loop local.get 1 local.get 2 i32.store offset=%d local.get 1 local.get 3 i32.store end local.get 3|`), "|")[:40]
	for globals, limit := range map[int]int{0: 1000, 999: 1000, 1000: 1000, ir.MaxGlobals: ir.MaxGlobals} {
		m := edgeModule(t, "", 3, bodies...)
		zero := ir.Global{Type: ir.I32, Init: ir.Code{Instrs: []ir.Instr{{Op: ir.OpI32Const}, {Op: ir.OpEnd}}}}
		for range globals {
			m.Globals = append(m.Globals, zero)
		}
		result, _ := smallestOf(t, m)
		out, err := binary.Skim(result.Module)
		require.NoError(t, err)
		assert.NotEmpty(t, result.Helpers)
		assert.LessOrEqual(t, len(out.Globals), limit)
		assert.Equal(t, globals == 0, len(out.Globals) > globals, "where there is room, this code spills")
	}
}

func TestLongFunctionsThatDifferInEveryConstantNeedLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	random, body := rand.New(rand.NewPCG(1, 1)), []string{}
	for range 20_000 {
		body = append(body, "local.get 0 i32.const N",
			[]string{"i32.add", "i32.sub", "i32.mul", "i32.xor"}[random.IntN(4)], "local.set 0")
	}
	with := func(n string) string { return strings.ReplaceAll(strings.Join(body, " "), "N", n) + " local.get 0" }
	result, _ := smallestOf(t, edgeModule(t, "", 0, with("1000"), with("2000")))
	assert.Less(t, result.After.Code, result.Before.Code/2)
}

func TestATableOfFewLabelsIsCheckedOnceForEach(t *testing.T) {
	body := edgeRepeat + "block (type $t) block (type $t) " + strings.Repeat("local.get 0 ", 201) +
		"br_table " + strings.Repeat("0 1 ", 10_000) + "end end " + strings.Repeat("i32.add ", 199)
	result, allocated := smallestOf(t,
		edgeModule(t, "(type $t (func (result "+strings.Repeat("i32 ", 200)+")))", 0, body))
	assert.NotEmpty(t, result.Helpers)
	assert.Less(t, allocated, uint64(100<<20))
}

func TestAFunctionTooCostlyToCheckIsLeftAlone(t *testing.T) {
	body := edgeRepeat + numbered(150, "local.get 0 call $f local.set %d ") +
		strings.Repeat("block local.get 0 br_if 0 end ", 50_000) + "local.get 0 " +
		numbered(150, "local.get %d i32.add ")
	result, allocated := smallestOf(t, edgeModule(t, "", 150, body, edgeRepeat+"local.get 0"))
	assert.Zero(t, result.Savings[1])
	assert.Positive(t, result.Savings[2])
	assert.Less(t, allocated, uint64(200<<20))
}

func TestExtremeShapesAreOutlined(t *testing.T) {
	const n = 10_000
	many := func(code string) string { return strings.Repeat(code+" ", n) }
	for name, body := range map[string]string{
		"deep stack": many("local.get 0 call $f") + "local.get 0 " + many("i32.add"),
		"nested trys": many("try local.get 0 call $f local.set 1") +
			many("catch $e local.get 1 call $f local.set 2 end") + "local.get 2",
		"catch arms": "try local.get 0 call $f local.set 1 " + many("catch $e local.get 1 call $f local.set 2") +
			"end local.get 2",
		"deep tables": many("block") + many(fmt.Sprintf("local.get 0 if local.get 0 br_table 0 %d end", n)) +
			many("end") + "local.get 0",
		"queued locals": numbered(n, "local.get 0 call $f local.set %d ") + "local.get 0 " +
			numbered(n, "local.get %d i32.add "),
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := smallestOf(t, edgeModule(t, "", n, edgeRepeat+body, edgeRepeat+body))
			assert.Less(t, result.After.Code, result.Before.Code)
		})
	}
}

// A throw skips a site's write-backs, so a debugger in the handler must not show those locals.
func TestAHandlerShowsNoStaleVariable(t *testing.T) {
	testenv.Tool(t, "llvm-dwarfdump")
	body := `block try_table (catch_all 0)
			i32.const 100000 i32.const 200000 i32.add i32.const 300000 i32.mul local.set 1 call $throw
			(if (local.get 0) (then (return_call $f (local.get 1)))) (return_call $f (local.get 1))
		end end (return_call $f (i32.const 0))`
	m := edgeModule(t, `(func $throw throw $e) (export "a" (func 2)) (export "b" (func 3))`, 1, body, body)
	change := traceOutlining(t, debugtest.WithEveryLocal(t, binary.Encode(m)), outline.Options{Exhaustive: true})
	_, total := checkVariables(t, change)
	assert.Positive(t, total)
}

func TestAModuleWithoutCodeStaysAsItIs(t *testing.T) {
	for _, m := range []*ir.Module{{}, edgeModule(t, "", 0)} {
		result, _ := smallestOf(t, m)
		assert.Equal(t, binary.Encode(m), result.Module)
	}
}

func TestRenumberingTakesNoFunctionPastTheSizeLimit(t *testing.T) {
	// Function 0 is called once by the longest possible function, and would lose its
	// short index to the 200 that another calls often.
	m := new(ir.Module)
	add := func(instrs ...ir.Instr) {
		m.Funcs = append(m.Funcs, ir.Func{Type: m.AddFuncType(nil, nil),
			Code: ir.Code{Instrs: append(instrs, ir.Instr{Op: ir.OpEnd})}})
	}
	var calls []ir.Instr
	random := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		add()
	}
	for range 4000 {
		calls = append(calls, ir.New(ir.OpCall, 200+random.Uint32N(200)))
	}
	add(calls...)
	long := []ir.Instr{ir.New(ir.OpCall, 0)}
	for size := 4; size < ir.MaxFunctionBytes; size++ {
		if size+10 <= ir.MaxFunctionBytes {
			long, size = append(long, ir.Instr{Op: ir.OpF64Const}, ir.Instr{Op: ir.OpDrop}), size+9
		} else {
			long = append(long, ir.Instr{Op: ir.OpNop})
		}
	}
	add(long...)
	result := run(t, binary.Encode(m), outline.Options{Renumber: true, Level: outline.Smallest, Keep: []string{"401"}})
	out := decode(t, result.Module)
	assert.Len(t, binary.AppendBody(nil, &out.Funcs[result.Funcs[401]]), ir.MaxFunctionBytes)
}

func TestPeriodicCodeShrinksAtTheDefaultLevel(t *testing.T) {
	for _, turn := range []string{"i32.clz ", "i32.const 3 i32.rotl i32.ctz "} {
		m := edgeModule(t, "", 0, "local.get 0 "+strings.Repeat(turn, 40_000))
		result := run(t, binary.Encode(m), outline.Options{})
		assert.Less(t, result.After.Code, result.Before.Code/20, turn)
	}
}

// In this program a repeat's plan pays with its sites in one order, and not in another.
func TestAPlanThatStopsPayingOnceSortedIsDropped(t *testing.T) {
	m := gen.Module(6893, gen.Wazero)
	require.NoError(t, lower.Flatten(m))
	assert.NotEmpty(t, run(t, binary.Encode(m), outline.Options{Level: outline.Smallest}).Helpers)
}
