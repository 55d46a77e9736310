package fold_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/internal/fold"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

const prelude = `(import "" "f" (func $import (result i32))) (import "" "g" (global $imported i32))
	(memory 1) (global $fixed i32 (i32.const 9)) (global $variable (mut i32) (i32.const 9))
	(func $square (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
	(func $load (param i32) (result i32) (i32.load (local.get 0)))
	(func $spin (result i32) (loop (br 0)) unreachable)`

// parse returns a module, decoded so that it has positions, and its last function.
func parse(t *testing.T, body string) (*ir.Module, *ir.Func) {
	m, err := text.Parse([]byte(prelude + `(func (param i32) ` + body + ` unreachable)`))
	require.NoError(t, err)
	m, err = binary.Decode(t.Context(), binary.Encode(m))
	require.NoError(t, err)
	return m, &m.Funcs[len(m.Funcs)-1]
}

const same = ""

func TestFolds(t *testing.T) {
	for _, c := range []struct{ code, alone, withModule string }{
		{code: "i32.const 1024 i32.const 8 i32.add", alone: "i32.const 1032"},
		{code: "i32.const 2 i32.const 3 i32.const 4 i32.mul i32.add i32.eqz", alone: "i32.const 0"},
		{code: "local.get 0 i32.const 3 i32.const 4 i32.mul i32.add", alone: "local.get 0 i32.const 12 i32.add"},
		{
			code:  "i32.const 1 i32.eqz i32.const 7 i32.load i32.const 0 i32.eqz",
			alone: "i32.const 0 i32.const 7 i32.load i32.const 1",
		},
		{code: "i32.const -1 i64.extend_i32_s", alone: "i64.const -1"},
		{code: "f64.const 0 f64.neg", alone: "f64.const -0"},
		{code: "f32.const nan:0x1 i32.reinterpret_f32 i32.const 1 i32.and", alone: "i32.const 1"},
		{code: "v128.const i32x4 1 2 3 4 i32x4.neg", alone: "v128.const i32x4 -1 -2 -3 -4"},
		{code: "i32.const 3 i32x4.splat i32x4.extract_lane 1", alone: "i32.const 3"},
		{code: "i32.const 3 f64.convert_i32_s i64.trunc_f64_s", alone: "i64.const 3"},
		{code: "i32.const 1 i32.const 1 i32.add f64.convert_i32_s", alone: "i32.const 2 f64.convert_i32_s"},

		// No shorter.
		{code: "i32.const 3 f64.convert_i32_s"},
		{code: "i32.const 1 i32.const 30 i32.shl"},
		// Not constant.
		{code: "local.get 0 i32.const 1 i32.add i32.const 2 i32.add"},
		{code: "i32.const 1 loop (param i32) (result i32) i32.const 2 i32.add end"},
		{code: "i32.const 1 i32.const 0 i32.div_u"},
		{code: "i32.const 0x80000000 i32.const -1 i32.div_s"},
		{code: "f32.const inf i32.trunc_f32_s"},
		{code: "f64.const 0 f64.const 0 f64.div"},
		{code: "f32.const nan f32.neg"},
		{code: "v128.const f32x4 nan 0 0 0 f32x4.extract_lane 0"},
		{code: "v128.const f64x2 1 -1 f64x2.sqrt"},
		{code: "v128.const f32x4 1 1 1 1 i32x4.relaxed_trunc_f32x4_s"},
		{code: "global.get $variable i32.eqz global.get $imported i32.eqz"},
		{code: "call $import i32.eqz call $spin i32.eqz i32.const 0 call $load"},

		{code: "global.get $fixed i32.const 1 i32.add", withModule: "i32.const 10"},
		{code: "i32.const 5 call $square i32.const 3 call $square i32.add", withModule: "i32.const 34"},
		{code: "i32.const 5 i32.const 6 i32.const 0 select", withModule: "i32.const 6"},
	} {
		for _, knowsModule := range []bool{false, true} {
			m, f := parse(t, c.code)
			folder, want := new(fold.Folder), c.alone
			if knowsModule {
				var err error
				folder.Env, err = validate.Declarations(m)
				require.NoError(t, err)
				want += c.withModule
			}
			changed := folder.Code(&f.Code) != nil
			assert.Equal(t, want != same, changed, c.code)
			if want == same {
				want = c.code
			}
			_, expected := parse(t, want)
			assert.Equal(t, binary.AppendBody(nil, expected), binary.AppendBody(nil, f), c.code)
		}
	}
}

func TestOriginsAndPositions(t *testing.T) {
	_, f := parse(t, "nop i32.const 1 i32.const 2 i32.add drop i64.const 0 i64.eqz")
	old := f.Code
	kept := old.Clone()
	origins := new(fold.Folder).Code(&f.Code)
	assert.Equal(t, []int32{0, 1, 4, 5, 7, 8}, origins)
	for i, origin := range origins {
		assert.Equal(t, old.Instrs[origin].Pos, f.Instrs[i].Pos)
	}
	assert.Equal(t, kept, old, "the old slices may be shared")
}

func TestNothingToFoldAllocatesNothing(t *testing.T) {
	_, f := parse(t,
		strings.Repeat("local.get 0 i32.const 1 i32.add i32.const 0 i32.load i32.const 1 i32.const 2 i32.store ", 10))
	var folder fold.Folder
	assert.Zero(t, testing.AllocsPerRun(2, func() { folder.Code(&f.Code) }))
}

// Every scalar operation, on ordinary and extreme operands, gives what wazero computes.
func TestAgreesWithWazero(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	floats := []float64{0, math.Copysign(0, -1), 1, -1.5, 2.5, 1 << 31, -1 << 63, 1e-40, math.Inf(1), math.NaN()}
	integers := []uint64{0, 1, 33, 1 << 31, 1 << 63, math.MaxUint64, 0x123456789abcdef}
	operand := func(t ir.ValType) ir.Instr {
		n, x := integers[random.IntN(len(integers))], floats[random.IntN(len(floats))]
		return map[ir.ValType]ir.Instr{
			ir.I32: ir.New(ir.OpI32Const, uint32(n)),
			ir.I64: {Op: ir.OpI64Const, Imm: n},
			ir.F32: ir.New(ir.OpF32Const, math.Float32bits(float32(x))),
			ir.F64: {Op: ir.OpF64Const, Imm: math.Float64bits(x)},
		}[t]
	}
	m := new(ir.Module)
	var folder fold.Folder
	var folded []ir.Instr
	for op := ir.OpI32Eqz; op <= ir.OpI64Extend32S; op++ {
		for range 30 {
			f := ir.Func{Type: m.AddFuncType(nil, op.Info().Out)}
			for _, t := range op.Info().In {
				f.Instrs = append(f.Instrs, operand(t))
			}
			f.Instrs = append(f.Instrs, ir.Instr{Op: op}, ir.Instr{Op: ir.OpEnd})
			if code := f.Code; folder.Code(&code) != nil {
				m.Exports = append(m.Exports,
					ir.Export{Name: string(rune('0' + len(m.Funcs))), Index: uint32(len(m.Funcs))})
				m.Funcs = append(m.Funcs, f)
				folded = append(folded, code.Instrs[0])
			}
		}
	}
	require.Greater(t, len(folded), 2500)
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	instance, err := engine.Instantiate(t.Context(), binary.Encode(m))
	require.NoError(t, err)
	for i, constant := range folded {
		results, err := instance.ExportedFunction(m.Exports[i].Name).Call(t.Context())
		require.NoError(t, err, m.Funcs[i].Instrs)
		if constant.Op == ir.OpI32Const || constant.Op == ir.OpF32Const {
			results[0] &= math.MaxUint32
		}
		assert.Equal(t, results[0], constant.Imm, m.Funcs[i].Instrs)
	}
}
