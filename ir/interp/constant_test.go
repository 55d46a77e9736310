package interp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir/interp"
	"wasm-outline/ir/validate"
)

func TestEval(t *testing.T) {
	const prelude = `(import "" "" (func $import)) (memory 1) (table 1 funcref) (tag $e) (type $s (struct))
		(global $mutable (mut i32) (i32.const 0)) (global $fixed i32 (i32.const 100))
		(func $sum (param i32) (result i32)
			(if (result i32) (local.get 0)
				(then (i32.add (local.get 0) (call $sum (i32.sub (local.get 0) (i32.const 1)))))
				(else (global.get $fixed))))
		(func $countDown (param i32) (result i32)
			(loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
			(local.get 0))
		(func (local i32) `
	eval := func(body string) ([]interp.Value, bool) {
		m := parse(t, prelude+body+" unreachable)")
		env, err := validate.Declarations(m)
		require.NoError(t, err)
		e, err := interp.NewEvaluator(env)
		require.NoError(t, err)
		code := m.Funcs[3].Clone()
		code.Instrs = code.Instrs[:len(code.Instrs)-2]
		return e.Eval(&code)
	}
	for body, want := range map[string]int32{
		`(i32.mul (i32.const 3) (i32.add (global.get $fixed) (i32.const 9)))`:                          327,
		`(if (result i32) (i32.const 3) (then (i32.const 1)) (else (i32.load (global.get $mutable))))`: 1,
		`(call $countDown (i32.const 3))`:                                                              0,
		`(call $sum (i32.const 10))`:                                                                   155,
		`(i32x4.extract_lane 2 (f32x4.eq (f32x4.splat (f32.const 1)) (v128.const f32x4 0 0 1 0)))`:     -1,
	} {
		got, ok := eval(body)
		assert.True(t, ok, body)
		assert.Equal(t, []interp.Value{interp.I32(want)}, got, body)
	}
	for _, body := range []string{
		`(local.get 0)`, `(local.set 0 (i32.const 1))`, `(global.get $mutable)`, `(global.set $mutable (i32.const 1))`,
		`(i32.load (i32.const 0))`, `(memory.size)`, `(call $import)`, `(call_indirect (i32.const 0))`, `(throw $e)`,
		`(drop (struct.new $s))`, `(ref.null func)`, `(loop (br 0))`, `(call $sum (i32.const 100))`,
		`(br_if 0 (i32.const 1))`, `(if (i32.const 1) (then return))`, `(i32.div_u (i32.const 1) (i32.const 0))`,
		`(i32.reinterpret_f32 (f32.sqrt (f32.const -1)))`, `(f64x2.sqrt (v128.const f64x2 1 -1))`,
		`(i32x4.relaxed_trunc_f32x4_s (v128.const i64x2 0 0))`,
	} {
		_, ok := eval(body)
		assert.False(t, ok, body)
	}
}
