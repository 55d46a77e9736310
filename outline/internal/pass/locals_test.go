package pass_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

type passFunc = func(context.Context, *unit.Unit) error

// after takes a module through some passes at -Oz, and proves the result.
func after(t *testing.T, source string, passes ...passFunc) *unit.Unit {
	t.Helper()
	u := unittest.New(t, unittest.Parse(t, source), cost.Goal{Smallest: true})
	for _, p := range passes {
		require.NoError(t, p(t.Context(), u))
	}
	unittest.Check(t, u)
	return u
}

// short spells out the code in these tests.
var short = strings.NewReplacer("get", "local.get", "set", "local.set", "tee", "local.tee", "make", "call 0", "use",
	"call 1")

// rewrites checks what some passes make of bodies that have two parameters and two
// locals. An empty result means no change.
func rewrites(t *testing.T, cases map[string]string, passes ...passFunc) {
	const header = `(import "env" "make" (func (result i32))) (import "env" "use" (func (param i32)))`
	for body, want := range cases {
		t.Run(body, func(t *testing.T) {
			u := after(t, header+"(func (param i32 i32) (local i32 i32) "+short.Replace(body)+")", passes...)
			if want == "" {
				want = body
			}
			assert.Equal(t, short.Replace(want), unittest.Code(u, 2))
		})
	}
}

func TestSplitLocals(t *testing.T) {
	rewrites(t, map[string]string{
		"make set 2 get 2 use make set 2 get 2 use":         "make set 2 get 2 use make set 3 get 3 use",
		"get 0 use make set 0 get 0 use":                    "get 0 use make set 2 get 2 use",
		"get 0 if make set 3 else make set 3 end get 3 use": "get 0 if make set 2 else make set 2 end get 2 use",
		"loop get 0 use make tee 0 br_if 0 end":             "",
	}, pass.SplitLocals)
}

func TestAFunctionThatCouldNotBePackedIsNotSplit(t *testing.T) {
	const n = 3000
	var writes, reads strings.Builder
	for i := range n {
		fmt.Fprintf(&writes, "i32.const 0 local.set %d ", i)
		fmt.Fprintf(&reads, "local.get %d drop ", i)
	}
	u := after(t, "(func (local"+strings.Repeat(" i32", n)+") "+strings.Repeat(writes.String()+reads.String(), 2)+")",
		pass.SplitLocals, pass.NameLocals)
	assert.Empty(t, u.LeftSplit())
	assert.False(t, u.Funcs[0].Kept)
	assert.Equal(t, []ir.Locals{{Count: n, Type: ir.I32}}, u.Module.Funcs[0].Locals)
}

func TestNameLocalsPacks(t *testing.T) {
	rewrites(t, map[string]string{
		"make set 3 get 0 use get 3 use get 1 use": "make set 2 get 0 use get 2 use get 1 use",
		"make set 3 get 0 use get 3 use":           "make set 1 get 0 use get 1 use",
		"get 3 use":                                "get 2 use", // which starts at zero
		"get 0 set 2 make use get 2 use":           "make use get 0 use",
		"make tee 2 set 3 make use get 3 use":      "make set 0 make use get 0 use",
	}, pass.NameLocals)
}

func TestTidy(t *testing.T) {
	rewrites(t, map[string]string{
		"make set 2":                                      "make drop",
		"make tee 2 use":                                  "make use",
		"get 0 set 2 make use":                            "make use",
		"make set 2 get 2 use get 2 use":                  "make tee 2 use get 2 use",
		"make set 2 make use get 2 use":                   "make make use use",
		"make set 2 make set 3 get 3 use get 2 use":       "make make use use",
		"make set 2 make set 3 get 2 use get 3 use":       "make make set 3 use get 3 use",
		"make set 2 get 0 if get 2 use end":               "",
		"make set 2 make get 2 i32.sub use":               "",
		"make set 2 loop get 2 br_if 0 end":               "",
		"make set 2 try make use catch_all get 2 use end": "",
	}, pass.KeepOnStack, pass.Tidy)
}

func TestTidyKeepsAWriteThatALaterReadNeedsToValidate(t *testing.T) {
	const body = "local.get 0 local.set 1 unreachable local.get 1 ref.is_null drop"
	assert.Equal(t, body, unittest.Code(after(t, "(func (param (ref func)) (local (ref func)) "+body+")",
		pass.KeepOnStack, pass.Tidy), 0))
}

func TestOrderOperands(t *testing.T) {
	rewrites(t, map[string]string{
		"get 0 get 1 i32.gt_u use":          "get 1 get 0 i32.lt_u use",
		"get 0 use get 0 get 1 i32.add use": "get 0 use get 1 get 0 i32.add use",
		"get 1 use get 0 get 1 i32.add use": "",
		"get 0 use get 0 get 1 i32.sub use": "",
	}, pass.OrderOperands)

	const floats = "local.get 0 drop local.get 0 local.get 1 f32.add drop"
	assert.Equal(t, floats, unittest.Code(after(t, "(func (param f32 f32) "+floats+")", pass.OrderOperands), 0))
}
