package heat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/heat"
)

const (
	hot  = "(drop (i32.const 101))"
	cold = "(drop (i32.const 102))"
	x    = "(local.get 0)"
)

func exported(body string) string { return `(func (export "f") (param i32) ` + body + `)` }

func repeated(body string) string { return `(loop ` + body + ` (br_if 0 ` + x + `))` }

func either(condition, then, otherwise string) string {
	return `(if ` + condition + ` (then ` + then + `) (else ` + otherwise + `))`
}

func TestHotterAndColder(t *testing.T) {
	leaves := `(func $hot ` + hot + `) (func $cold ` + cold + `)`
	for name, c := range map[string]struct {
		fields string
		factor float64
	}{
		"loop":       {exported(cold + repeated(hot)), 2},
		"inner loop": {exported(repeated(cold + repeated(hot))), 2},
		"way out of loop": {
			exported(`(loop ` + hot + `(if ` + x + ` (then ` + cold + ` return)) (br_if 0 ` + x + `))`), 2,
		},
		"nested branches": {exported(hot + either(x, either(x, cold, ""), "")), 2},
		"trap":            {exported(either(x, hot, cold+"unreachable")), 30},
		"throw":           {`(tag $e)` + exported(either(x, hot, cold+"(throw $e)")), 30},
		"no return": {
			`(func $die (call $abort)) (func $abort unreachable)` + exported(either(x, hot, cold+"(call $die)")), 30,
		},
		"catch":     {exported(`try ` + hot + ` catch_all ` + cold + ` end`), 30},
		"try_table": {exported(`(block (try_table (catch_all 0) ` + hot + ` return))` + cold), 30},
		"likely":    {exported(x + `(@metadata.code.branch_hint "\01") if ` + hot + ` else ` + cold + ` end`), 8},
		"unlikely": {
			exported(`(block ` + x + `(@metadata.code.branch_hint "\00") br_if 0 ` + hot + ` return)` + cold), 8,
		},
		"error code": {exported(either(`(i32.lt_s `+x+` (i32.const 0))`, cold, hot)), 2},
		"asyncify": {
			`(global (mut i32) (i32.const 0))` + exported(either(`(i32.eqz (global.get 0))`, hot, cold)), 4,
		},
		"message": {
			`(func $say (param i32))` + exported(either(x, hot, cold+`(call $say (i32.const 5000))`)), 4,
		},
		"leaf in a loop": {leaves + exported(`(call $cold)`+repeated(repeated(`(call $hot)`))), 2},
		"two calls down": {
			leaves + `(func $a (call $hot)) (func $b (call $cold))` +
				exported(`(call $b)`+repeated(repeated(`(call $a)`))), 1.5,
		},
		"failure's calls": {leaves + exported(either(x, `(call $hot)`, `(call $cold) unreachable`)), 4},
		"start":           {leaves + `(start $cold) (export "f" (func $hot))`, 4},
		"constructors":    {leaves + `(export "_initialize" (func $cold)) (export "f" (func $hot))`, 4},
		"recursion": {
			`(func $f (export "f") ` + hot + `(call $f) (call $f)) (func (export "g") ` + cold +
				`(call $g) (call $g)) (func $g)`, 1.5,
		},
		"indirect call": {`(table funcref (elem $hot $cold)) (func $hot ` + hot + `) (func $cold (param i64) ` +
			cold + `)` +
			exported(repeated(`(call_indirect `+x+`)`)), 2},
		"arithmetic": {`(func (export "a") (param f32) ` + hot + strings.Repeat(`(drop (f32.sqrt `+x+`))`, 9) + `)
			(func (export "b") (param f32) ` + cold + strings.Repeat(`(drop (local.tee 0 `+x+`))`, 9) + `)`, 2},
	} {
		marked := parse(t, `(module `+c.fields+`)`).heat(t)
		assert.Positive(t, marked[101], name)
		assert.GreaterOrEqual(t, float64(marked[101]), 0.99*c.factor*float64(marked[102]), name)
	}
}

func TestCodeAfterALoopIsAsHotAsCodeBefore(t *testing.T) {
	loop := `(block (loop (br_if 1 ` + x + `) (br_if 1 ` + x + `) (br 0)))`
	marked := parse(t, `(module `+exported(hot+loop+cold)+`)`).heat(t)
	assert.InEpsilon(t, uint32(marked[101]), uint32(marked[102]), 0.02)
}

func TestAnInterpretersCasesAreNotCold(t *testing.T) {
	const cases = 200
	body := x + " br_table "
	for i := range cases {
		body += fmt.Sprint(i, " ")
	}
	body = strings.Repeat("block ", cases) + body + strings.Repeat("end "+hot+" br $next ", cases)
	marked := parse(t, `(module `+exported(cold+`(loop $next `+body+`)`)+`)`).heat(t)
	assert.Greater(t, marked[101], marked[102])
}

func TestGoDispatchIsNoLoop(t *testing.T) {
	jump := func(k int) string { return fmt.Sprintf(`(local.set 0 (i32.const %d)) (br $dispatch)`, k) }
	call := `(br_if $unwind (call $callee (i32.const 0)))`
	marked := parse(t, `(module (global (mut i32) (i32.const 0))
		(func $callee (param i32) (result i32) (i32.const 0))
		(func (export "f") (param i32) (result i32) (local i32)
			(local.set 1 (global.get 0))
			block $unwind loop $dispatch block block block block
			(br_table 0 1 2 3 (local.get 0))
			end (drop (i32.const 100)) (if (local.get 1) (then `+jump(1)+`)) `+strings.Repeat(call, 20)+`
			end `+hot+` (if (local.get 1) (then `+jump(3)+`))
			end `+jump(1)+`
			end `+cold+` (return (i32.const 0))
			end unreachable end (i32.const 1)))`).heat(t)
	assert.InEpsilon(t, uint32(marked[100]), uint32(marked[102]), 0.02)
	assert.InEpsilon(t, 2*uint32(marked[100]), uint32(marked[101]), 0.02)
}

func meanHeat(m *ir.Module, h *heat.Map) float64 {
	var sum, n float64
	for f := range m.Funcs {
		for i, each := range h.Func(uint32(f)) {
			if !m.Funcs[f].Instrs[i].Op.Has(ir.EffectStructure) {
				sum += float64(each)
				n++
			}
		}
	}
	return sum / n
}

// The scale is rounded to five bits, so one module may be off by a part in 32. The rounding has no bias.
func TestTheAverageIsMean(t *testing.T) {
	var sum float64
	for seed := range uint64(100) {
		p := decode(t, binary.Encode(gen.Module(seed, gen.All)))
		h, err := p.estimate(t)
		require.NoError(t, err)
		for f := range p.Funcs {
			require.Len(t, h.Func(uint32(f)), len(p.Funcs[f].Instrs))
		}
		require.InEpsilon(t, float64(heat.Mean), meanHeat(p.Module, h), 1.0/32, "seed %d", seed)
		sum += meanHeat(p.Module, h)
	}
	require.InEpsilon(t, float64(heat.Mean), sum/100, 0.005)
}

func TestNothingToEstimate(t *testing.T) {
	for _, wat := range []string{`(module)`, `(module (func))`, `(module (import "" "" (func)))`} {
		assert.Empty(t, parse(t, wat).heat(t))
	}
}

func TestDeepNesting(t *testing.T) {
	const depth = 50_000
	f := ir.Func{}
	for range depth {
		f.Instrs = append(f.Instrs, ir.Instr{Op: ir.OpLoop})
	}
	for i := range uint32(depth) {
		f.Instrs = append(f.Instrs, ir.New(ir.OpI32Const, i), ir.New(ir.OpBrIf, depth-i),
			ir.New(ir.OpI32Const, i), ir.New(ir.OpBrIf, 0), ir.Instr{Op: ir.OpEnd})
	}
	f.Instrs = append(f.Instrs, ir.Instr{Op: ir.OpEnd})
	marked := decode(t, binary.Encode(&ir.Module{Types: []ir.Type{{}}, Funcs: []ir.Func{f}})).heat(t)
	assert.Len(t, marked, depth)
}

func BenchmarkEstimate(b *testing.B) {
	for _, name := range []string{"sqlite", "resvg", "esbuild"} {
		b.Run(name, func(b *testing.B) {
			p, instrs := decode(b, testenv.Corpus(b, name)), 0
			for f := range p.Funcs {
				instrs += len(p.Funcs[f].Instrs)
			}
			for b.Loop() {
				_, err := heat.Estimate(b.Context(), p.Module, callgraph.New(p.Module), nil)
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*instrs), "ns/instr")
		})
	}
}
