package interp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/validate"
)

func TestEval(t *testing.T) {
	const prelude = `(import "" "" (func $import)) (memory 1) (table 1 funcref) (tag $e) (type $s (struct))
		(global $known (mut i32) (i32.const 0)) (global $unknown (mut i32) (i32.const 0)) (global $fixed i32 (i32.const 9))
		(func $sum (param i32) (result i32)
			(if (result i32) (local.get 0) (then (i32.add (local.get 0) (call $sum (i32.sub (local.get 0) (i32.const 1))))) (else (global.get $known))))
		(func (local $known i32) (local $unknown i32) `
	known := interp.Known{
		LocalTypes: []ir.ValType{ir.I32, ir.I32},
		Locals:     map[uint32]interp.Value{0: interp.I32(3)},
		Globals:    map[uint32]interp.Value{0: interp.I32(100)},
	}
	prepare := func(body string) (*interp.Evaluator, *ir.Code) {
		m := parse(t, prelude+body+" unreachable)")
		env, err := validate.Declarations(m)
		require.NoError(t, err)
		e, err := interp.NewEvaluator(env)
		require.NoError(t, err)
		code := m.Funcs[2].Clone()
		code.Instrs = code.Instrs[:len(code.Instrs)-2]
		return e, &code
	}
	for body, want := range map[string]int32{
		`(i32.mul (local.get $known) (i32.add (global.get $known) (global.get $fixed)))`:            327,
		`(local.set $unknown (i32.const 4)) (local.get $unknown)`:                                   4,
		`(if (result i32) (local.get $known) (then (i32.const 1)) (else (i32.load (local.get 1))))`: 1,
		`(loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (local.get 0)`:        0,
		`(call $sum (i32.const 10))`: 155,
		`(i32x4.extract_lane 2 (f32x4.eq (f32x4.splat (f32.const 1)) (v128.const f32x4 0 0 1 0)))`: -1,
	} {
		e, code := prepare(body)
		got, ok := e.Eval(code, known)
		assert.True(t, ok, body)
		assert.Equal(t, []interp.Value{interp.I32(want)}, got.Values, body)
	}
	for _, body := range []string{
		`(local.get $unknown)`, `(drop (local.get $unknown))`, `(global.get $unknown)`, `(global.set $known (i32.const 1))`,
		`(if (i32.const 0) (then (local.set $unknown (i32.const 1)))) (local.get $unknown)`,
		`(i32.load (i32.const 0))`, `(memory.size)`, `(call $import)`, `(call_indirect (i32.const 0))`, `(throw $e)`,
		`(drop (struct.new $s))`, `(ref.null func)`, `(loop (br 0))`, `(call $sum (i32.const 100))`,
		`(br_if 0 (i32.const 1))`, `(if (i32.const 1) (then return))`, `(i32.div_u (i32.const 1) (i32.const 0))`,
		`(i32.reinterpret_f32 (f32.sqrt (f32.const -1)))`, `(f64x2.sqrt (v128.const f64x2 1 -1))`,
		`(i32x4.relaxed_trunc_f32x4_s (v128.const i64x2 0 0))`,
	} {
		e, code := prepare(body)
		_, ok := e.Eval(code, known)
		assert.False(t, ok, body)
	}

	e, code := prepare(`(local.set $unknown (call $sum (i32.const 1)))`)
	for _, n := range []int32{100, 200} { // nothing is left over from the run before
		known.Globals[0] = interp.I32(n)
		got, ok := e.Eval(code, known)
		assert.True(t, ok)
		assert.Equal(t, map[uint32]interp.Value{1: interp.I32(n + 1)}, got.Locals)
	}
}
