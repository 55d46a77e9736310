package pass_test

import (
	"cmp"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

// testRewrites runs a pass on each body, which becomes the one after it, or stays if that is empty.
func testRewrites(t *testing.T, run func(context.Context, *unit.Unit) error, cases [][2]string) {
	for _, c := range cases {
		m := unittest.Parse(t, `(import "env" "f" (func)) (tag) (func (param i32) (result i32) (local i32) `+c[0]+
			` nop local.get 1)`)
		u := unittest.New(t, m, cost.Goal{Smallest: true})
		want := c[1] + " nop local.get 1"
		if c[1] == "" {
			want = unittest.Code(u, 1)
		}
		require.NoError(t, run(t.Context(), u))
		assert.Equal(t, want, unittest.Code(u, 1), c[0])
		unittest.Check(t, u)
	}
}

func TestSimplifyBranches(t *testing.T) {
	testRewrites(t, pass.SimplifyBranches, [][2]string{
		{`block call 0 end`, `call 0`},
		{`local.get 0 if block local.get 1 br_if 0 call 0 end end`, `local.get 0 if local.get 1 br_if 0 call 0 end`},
		{`block call 0 local.get 0 if local.get 1 br_if 1 call 0 end end`,
			`call 0 local.get 0 if local.get 1 br_if 0 call 0 end`},
		{`block local.get 0 i32.eqz br_if 0 call 0 end`, `local.get 0 if call 0 end`},
		{`block i64.const 1 i64.const 2 i64.gt_u br_if 0 call 0 end`, `i64.const 1 i64.const 2 i64.le_u if call 0 end`},
		{`block f32.const 0 f32.const 0 f32.lt br_if 0 call 0 end`,
			`f32.const 0 f32.const 0 f32.lt i32.eqz if call 0 end`},
		{`block local.get 0 if call 0 br 1 end call 0 end`, `local.get 0 if call 0 else call 0 end`},
		{`block loop local.get 0 br_if 1 call 0 br 0 end unreachable end`,
			`loop local.get 0 i32.eqz if call 0 br 1 end end`},
		// A value lies under the condition.
		{`block local.get 0 local.get 0 br_if 0 drop end`, ``},
		// The if's own label is in use.
		{`block local.get 0 if local.get 1 br_if 0 call 0 br 1 end call 0 end`, ``},
		{`block try call 0 delegate 0 end`, ``},
		{`block local.get 0 (@metadata.code.branch_hint "\01") br_if 0 call 0 end`, ``},
	})
}

func TestDropZeroWrites(t *testing.T) {
	const zero, five = ` i32.const 0 local.set 1 `, ` i32.const 5 local.set 1 `
	testRewrites(t, pass.DropZeroWrites, [][2]string{
		{zero + `call 0`, `call 0`},
		{`local.get 0 if` + five + `else` + zero + `end`, `local.get 0 if` + five + `else end`},
		{`i32.const 0 local.set 0`, ``},
		{`local.get 0 if` + five + `end` + zero, ``},
		{`block` + five + `local.get 0 br_if 0 unreachable end` + zero, ``},
		{`loop` + zero + `call 0` + five + `local.get 0 br_if 0 end`, ``},
		{`try` + five + `throw 0 catch_all` + zero + `end`, ``},
		{`block try_table (catch_all 0)` + five + `throw 0 end unreachable end` + zero, ``},
	})
}

func TestKeepOnStack(t *testing.T) {
	const value, put = `local.get 0 i32.clz`, ` local.set 1 call 0 `
	testRewrites(t, pass.KeepOnStack, [][2]string{
		{value + put + `local.get 1 drop block end`, value + ` local.tee 1 call 0 drop block end`},
		{value + put + `i32.const 7 local.get 1 i32.sub drop`,
			`i32.const 7 ` + value + ` local.tee 1 call 0 i32.sub drop`},
		{`i32.const 7` + put + `i32.const 7 drop`, `i32.const 7 local.tee 1 call 0 drop`},
		// What lies under the read is computed, or is written on the way.
		{`block ` + value + put + value + ` local.get 1 i32.sub drop end`, ``},
		{`block ` + value + ` local.tee 0` + put + `local.get 0 local.get 1 i32.sub drop end`, ``},
		// The read is in another construct.
		{`block ` + value + put + `loop local.get 1 br_if 0 end end`, ``},
		// The branch would take the value along, in place of its own.
		{`block (result i32) i32.const 7 ` + value + put + `i32.const 1 br_if 0 drop local.get 1 end drop`, ``},
	})
}

func TestForwardSpills(t *testing.T) {
	const spill = `global.get 0 local.set 1 `
	for body, want := range map[string]string{
		spill + `local.get 1 if local.get 1 return end call 0 local.get 0`: `global.get 0 if ` +
			`global.get 0 return end call 0 local.get 0`,
		spill + `call 0 local.get 1`:                            ``,
		spill + `local.get 0 global.set 0 local.get 1`:          ``,
		spill + `loop local.get 1 br_if 0 end local.get 0`:      ``,
		`local.get 0 if ` + spill + `end local.get 1`:           ``,
		`loop local.get 1 ` + spill + `br_if 0 end local.get 0`: ``,
	} {
		const imports, head = `(import "env" "f" (func)) `, `(func (param i32) (result i32) (local i32) `
		u := unittest.New(t, unittest.Parse(t, imports+head+`unreachable)`), cost.Goal{Smallest: true})
		u.AddGlobal(cost.Zero(ir.I32), true)
		spilling := unittest.Parse(t, imports+`(global (mut i32) (i32.const 0)) `+head+body+`)`)
		u.Module.Funcs[1].Code = spilling.Funcs[1].Code
		require.NoError(t, pass.ForwardSpills(t.Context(), u))
		assert.Equal(t, cmp.Or(want, body), unittest.Code(u, 1))
	}
}
