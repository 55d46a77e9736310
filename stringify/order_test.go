package stringify_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/shuffle"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
	"wasm-outline/stringify"
)

// The first goroutine to meet a kind describes it, so every instruction of that kind must give the same description.
func TestKindsDoNotDependOnTheOrderOfFunctions(t *testing.T) {
	for program := range uint64(60) {
		m := gen.Module(program, gen.All)
		env, err := validate.Declarations(m)
		require.NoError(t, err)
		var funcs []uint32
		for f := m.NumImported(ir.ExternFunc); f < len(m.Funcs); f++ {
			funcs = append(funcs, uint32(f))
		}
		var first []*stringify.Kind
		for order := range uint64(4) {
			shuffle.Run(order, func() {
				code, err := stringify.Options{AnyOffsets: true, AnyWrites: true}.Hash(t.Context(), env, funcs)
				require.NoError(t, err)
				for place, symbol := range code.Symbols {
					if order == 0 {
						first = append(first, code.Kind(symbol))
					}
					require.Equal(t, first[place], code.Kind(symbol), "program %d", program)
				}
			})
		}
	}
}
