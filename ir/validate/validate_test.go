package validate_test

// The specification's scripts, which cmd/internal/wast runs, test the rules one by one.

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// returningI32 returns a module with a function of type [i32] -> [i32] for each body.
func returningI32(bodies ...[]ir.Instr) *ir.Module {
	m := &ir.Module{}
	t := m.AddFuncType([]ir.ValType{ir.I32}, []ir.ValType{ir.I32})
	for _, body := range bodies {
		m.Funcs = append(m.Funcs, ir.Func{Type: t, Code: ir.Code{Instrs: append(body, ir.Instr{Op: ir.OpEnd})}})
	}
	return m
}

func ExampleModule() {
	m := returningI32([]ir.Instr{ir.New(ir.OpLocalGet, 0), {Op: ir.OpI64Eqz}})
	fmt.Println(validate.Module(context.Background(), m))
	// Output: function 0: type mismatch: expected i64, found i32
}

func ExampleChecker() {
	m := returningI32([]ir.Instr{
		ir.New(ir.OpLocalGet, 0), {Op: ir.OpF32ConvertI32S}, {Op: ir.OpF32Const}, {Op: ir.OpF32Lt},
	})
	env, _ := validate.Declarations(m)
	c, f := env.NewChecker(), &m.Funcs[0]
	c.BeginFunc(f)
	for _, in := range f.Instrs[:len(f.Instrs)-1] {
		if c.Step(&f.Code, in) == nil {
			fmt.Println(in.Op, c.Stack())
		}
	}
	// Output:
	// local.get [i32]
	// f32.convert_i32_s [f32]
	// f32.const [f32 f32]
	// f32.lt [i32]
}

func TestErrorNamesTheFirstInvalidFunction(t *testing.T) {
	good := []ir.Instr{ir.New(ir.OpLocalGet, 0)}
	for cause, bad := range map[string][]ir.Instr{
		"type mismatch":    {{Op: ir.OpUnreachable}, {Op: ir.OpI64Const}}, // dead code is checked too
		"unknown local":    {ir.New(ir.OpLocalGet, 1)},
		"unknown label":    {ir.New(ir.OpLocalGet, 0), ir.New(ir.OpBr, 1)},
		"unknown function": {ir.New(ir.OpCall, 3)},
		"unknown memory":   {ir.New(ir.OpMemorySize, 0)},
	} {
		var invalid *validate.Error
		require.ErrorAs(t, validate.Module(t.Context(), returningI32(good, bad, nil)), &invalid, cause)
		assert.Equal(t, "function 1", invalid.Place)
		assert.Contains(t, invalid.Cause, cause)
	}
	assert.NoError(t,
		validate.Module(t.Context(), returningI32(good, []ir.Instr{{Op: ir.OpUnreachable}, {Op: ir.OpI32Add}})))
}

func TestOperandStackIsBounded(t *testing.T) {
	for calls, fits := range map[int]bool{ir.MaxOperands / ir.MaxParams: true, ir.MaxOperands/ir.MaxParams + 1: false} {
		body := append(slices.Repeat([]ir.Instr{ir.New(ir.OpCall, 0)}, calls), ir.Instr{Op: ir.OpUnreachable})
		m := returningI32(body)
		m.Funcs[0].Type = m.AddFuncType(nil, slices.Repeat([]ir.ValType{ir.I32}, ir.MaxParams))
		if err := validate.Module(t.Context(), m); fits {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "too many values on the stack: the limit is 16777216")
		}
	}
}
