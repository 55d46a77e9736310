package pass_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unittest"
)

func TestOnlyCallsOnShortCyclesArePinned(t *testing.T) {
	u := unittest.New(t, unittest.Parse(t, `(table funcref (elem $near $far))
		(func $near (param i32) call $dispatch)
		(func $dispatch i32.const 0 i32.const 0 call_indirect (param i32) call $leaf)
		(func $leaf)
		(func $far (param i64) call $a) (func $a call $b) (func $b call $c)
		(func $c i64.const 0 i32.const 1 call_indirect (param i64))`), cost.Goal{})
	require.NoError(t, pass.PinCalls(t.Context(), u))
	var pinned []bool
	for f := range u.Module.Funcs {
		for at, in := range u.Module.Funcs[f].Instrs {
			if in.Op.Has(ir.EffectCall) {
				pinned = append(pinned, u.Pinned(uint32(f), at, in))
			}
		}
	}
	assert.Equal(t, []bool{true, true, false, false, false, false, false}, pinned)
}
