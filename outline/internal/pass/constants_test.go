package pass_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unittest"
)

func TestFoldConstants(t *testing.T) {
	rewrites(t, map[string]string{
		"i32.const 2 i32.const 3 i32.mul use":   "i32.const 6 use",
		"i32.const 2 i32.const 0 i32.div_u use": "",
		"get 0 i32.const 3 i32.mul use":         "",
	}, pass.FoldConstants)
}

var oftenAndOnce = "(func " + strings.Repeat("i32.const 100000000 drop i32.const 5 drop ", 8) +
	"i64.const 100000000 drop)"

func TestOnlyLongConstantsThatRecurAreShared(t *testing.T) {
	u := after(t, oftenAndOnce, pass.ForeseeConstants)
	assert.Equal(t, []cost.Constant{{Op: ir.OpI32Const, Bits: 100000000}}, u.LikelyGlobals.Slice())
	assert.Empty(t, u.Module.Globals)

	u = after(t, oftenAndOnce, pass.ShareConstants)
	assert.Equal(t, strings.Repeat("global.get 0 drop i32.const 5 drop ", 8)+"i64.const 100000000 drop",
		unittest.Code(u, 0))
	assert.Len(t, u.Module.Globals, 1)
}

func TestSharedConstantsStayWithinTheAllowance(t *testing.T) {
	u := unittest.New(t, unittest.Parse(t, oftenAndOnce), cost.Goal{Smallest: true})
	u.Allowance.Globals = 0
	require.NoError(t, pass.ShareConstants(t.Context(), u))
	assert.Empty(t, u.Module.Globals)
}

func TestADivisorInALoopStaysAConstant(t *testing.T) {
	const rarely, loop = "local.get 0 if ", "unreachable end loop local.get 0 i32.const 100000000 i32.div_u br_if 0 end"
	source := `(func (export "f") (param i32) ` + rarely + strings.Repeat("i32.const 100000000 drop ", 40) + loop + ")"
	u := unittest.New(t, unittest.Parse(t, source), cost.Goal{})
	require.NoError(t, pass.ShareConstants(t.Context(), u))
	assert.Equal(t, rarely+strings.Repeat("global.get 0 drop ", 40)+loop, unittest.Code(u, 0))
}
