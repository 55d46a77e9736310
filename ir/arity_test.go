package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

func TestArityAgreesWithTheValidator(t *testing.T) {
	seen := map[ir.Opcode]bool{}
	for seed := range uint64(300) {
		m := gen.Module(seed, gen.All)
		env, err := validate.Declarations(m)
		require.NoError(t, err)
		c := env.NewChecker()
		for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
			f := &m.Funcs[i]
			c.BeginFunc(f)
			require.Len(t, c.Locals(), m.NumLocals(f))
			for _, in := range f.Instrs {
				height, dead := len(c.Stack()), c.Dead()
				require.NoError(t, c.Step(&f.Code, in))
				if dead || in.Op.Has(ir.EffectStructure|ir.EffectBranch) || in.Op == ir.OpReturn {
					continue
				}
				seen[in.Op] = true
				operands, results := m.Arity(in)
				if in.Op.Has(ir.EffectEnds) { // which clears the stack
					require.Len(t, c.Operands(), operands, "seed %d: %s", seed, in.Op)
					continue
				}
				require.Equal(t, [2]int{height - c.Low(), len(c.Stack()) - c.Low()}, [2]int{operands, results},
					"seed %d: %s", seed, in.Op)
			}
		}
	}
	for _, op := range []ir.Opcode{
		ir.OpCall, ir.OpCallIndirect, ir.OpCallRef, ir.OpThrow, ir.OpStructNew, ir.OpArrayNewFixed, ir.OpSelect,
	} {
		assert.True(t, seen[op], "no program had %s", op)
	}
}
