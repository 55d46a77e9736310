package naming_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/naming"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

var efforts = map[string]cost.Naming{
	"packing":  {},
	"quick":    {Sweeps: 1, Spare: 6, Window: 4 << 20},
	"thorough": {Sweeps: 4, Spare: 12, Window: 32 << 10},
}

// named renames the locals of a module, and proves the result.
func named(t *testing.T, m *ir.Module, effort cost.Naming) *unit.Unit {
	t.Helper()
	u := unittest.New(t, m, cost.Goal{Smallest: true})
	u.Model.Naming = effort
	require.NoError(t, naming.Locals(t.Context(), u, func() func(uint32) { return func(uint32) {} }))
	unittest.Check(t, u)
	return u
}

const header = `(import "env" "f" (func $f (param i32) (result i32))) (memory 1) `

// statements returns random code on some locals, which are all read at its end.
func statements(seed uint64, n int, locals []int) string {
	var code strings.Builder
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func() int { return locals[random.IntN(len(locals))] }
	for range n {
		fmt.Fprintf(&code, "local.get %d i32.load offset=%d local.get %d i32.add local.set %d ", pick(),
			random.IntN(99), pick(), pick())
	}
	for _, local := range locals {
		fmt.Fprintf(&code, "local.get %d call $f drop ", local)
	}
	return code.String()
}

// writes returns code that sets some locals in turn.
func writes(locals []int) string {
	var code strings.Builder
	for _, local := range locals {
		fmt.Fprintf(&code, "i32.const 0 call $f local.set %d ", local)
	}
	return code.String()
}

func function(locals int, code string) string {
	return "(func (local" + strings.Repeat(" i32", locals) + ") " + code + ")"
}

func upTo(n int) (locals []int) {
	for local := range n {
		locals = append(locals, local)
	}
	return locals
}

func TestCopiesWithOtherLocalsGetEqualBytes(t *testing.T) {
	code := func(locals ...int) string { return writes(locals) + statements(1, 30, locals) }
	// One more value lives through the second copy, so packing alone names that differently.
	source := header + function(4, code(0, 1, 2, 3)) + function(5, writes([]int{1})+code(4, 2, 0, 3)+"local.get 1 drop")
	for name, effort := range efforts {
		u := named(t, unittest.Parse(t, source), effort)
		first, second := unittest.Code(u, 1), unittest.Code(u, 2)
		assert.Equal(t, effort.Sweeps > 0, strings.Contains(second, first), "%s:\n%s\n%s", name, first, second)
	}
}

func TestThousandsOfLocals(t *testing.T) {
	var brief strings.Builder
	for local := range 5000 {
		fmt.Fprintf(&brief, "i32.const 0 local.set %d local.get %[1]d call $f drop ", local)
	}
	// Many are live at once, and the last is used most.
	const live = 300
	crowded := writes(upTo(live)) + strings.Repeat(fmt.Sprintf("local.get %d call $f drop ", live-1), 9) +
		statements(1, 0, upTo(live))
	for name, effort := range efforts {
		u := named(t, unittest.Parse(t, header+function(5000, brief.String())+function(live, crowded)), effort)
		assert.LessOrEqual(t, u.Module.NumLocals(&u.Module.Funcs[1]), 1+effort.Spare, name)
		f := &u.Module.Funcs[2]
		assert.Equal(t, []ir.Locals{{Count: live, Type: ir.I32}}, f.Locals, name)
		assert.Less(t, f.Instrs[3*live].Imm, uint64(cost.OneByteIndices), name)
	}
}

func TestReferencesShareASlotOnlyWithTheirOwnType(t *testing.T) {
	u := named(t, unittest.Parse(t, `(elem declare func 0)
		(func (local funcref externref (ref func) funcref (ref func) i64)
			ref.null func local.set 0 local.get 0 drop
			ref.null extern local.set 1 local.get 1 drop
			block ref.func 0 local.set 2 local.get 2 drop end
			ref.func 0 local.set 3 local.get 3 drop
			ref.func 0 local.set 4 local.get 4 drop
			local.get 5 drop)`), efforts["packing"])
	want := []ir.ValType{ir.I64, ir.Ref(ir.HeapFunc, true), ir.Ref(ir.HeapExtern, true), ir.Ref(ir.HeapFunc, false)}
	assert.Equal(t, want, u.Module.LocalTypes(&u.Module.Funcs[0], nil))
}

func TestGeneratedProgramsGetNoMoreSpareLocalsThanAllowed(t *testing.T) {
	spent := 0
	for seed := range uint64(12) {
		packed := named(t, gen.Module(seed, gen.All), efforts["packing"]).Module
		for _, effort := range []cost.Naming{efforts["quick"], efforts["thorough"], {Sweeps: 1, Window: 4 << 20},
			{Sweeps: 3, Window: 4 << 20}} {
			m := named(t, gen.Module(seed, gen.All), effort).Module
			for i := range m.Funcs {
				spare := m.NumLocals(&m.Funcs[i]) - packed.NumLocals(&packed.Funcs[i])
				require.LessOrEqual(t, spare, effort.Spare, "seed %d, function %d", seed, i)
				spent = max(spent, spare)
			}
		}
	}
	assert.Positive(t, spent)
}

func TestTheBytesDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	source := []string{header}
	for i := range uint64(170) { // enough for two lanes
		locals := rand.New(rand.NewPCG(i, 2)).Perm(6)
		source = append(source, function(6, writes(upTo(6))+statements(i%7, 80, locals)))
	}
	m, outputs := unittest.Parse(t, strings.Join(source, "")), map[string]bool{}
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		outputs[string(binary.Encode(named(t, m, cost.Naming{Sweeps: 2, Spare: 6, Window: 4 << 20}).Module))] = true
	}
	assert.Equal(t, 1, len(outputs))
}
