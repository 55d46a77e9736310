package debugtest

// Variables, checked by running both modules and reading at each instruction
// every local that their DWARF names.

import (
	"context"
	"debug/dwarf"
	"testing"

	"github.com/hashicorp/go-set/v3"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// A sighting is a value that a debugger could show: of a variable or a frame
// base, from one of the locals that its location names, at an old offset.
type sighting struct {
	entry  dwarf.Offset
	offset uint32
	value  uint64
}

// SameVariables checks that the output shows no value that the input did not show
// at the same place. It counts the pairs of a variable and an instruction that
// stayed: those with a location in the output, and those with one in the input.
func (c *Change) SameVariables(t *testing.T) (kept, total int) {
	t.Helper()
	from, stayed := map[uint32]uint32{}, set.New[uint32](0)
	for _, in := range c.Instrs {
		from[in.Pos] = in.From
		if !in.InSite {
			stayed.Insert(in.From)
		}
	}
	before := watch(t, c.Old, func(offset uint32) uint32 { return offset })
	after := watch(t, c.New, func(offset uint32) uint32 { return from[offset] })
	for s := range after.Difference(before).Items() {
		require.Fail(t, "a wrong value", "entry %#x shows %#x at %#x", s.entry, s.value, s.offset)
	}
	count := func(sightings *set.Set[sighting]) int {
		pairs := set.New[sighting](0)
		for s := range sightings.Items() {
			if stayed.Contains(s.offset) {
				pairs.Insert(sighting{entry: s.entry, offset: s.offset})
			}
		}
		return pairs.Size()
	}
	return count(after), count(before)
}

// watch calls each exported function with a few arguments. Every import answers
// 8, which to WASI is a bad file descriptor.
func watch(t *testing.T, b Build, oldOffset func(uint32) uint32) *set.Set[sighting] {
	m, probes := addProbes(t, b)

	inst, err := interp.NewStore(interp.Limits{Fuel: 1 << 32}).Load(m, nil)
	require.NoError(t, err)
	require.NoError(t, inst.Link(t.Context(), func(imp ir.Import) interp.Extern {
		return inst.NewFunc(m.Funcs[imp.Index].Type, func(context.Context, []interp.Value) ([]interp.Value, error) {
			return gen.Values(m.FuncType(imp.Index).Results, 8), nil
		})
	}))
	sightings := set.New[sighting](0)
	observer := len(m.Globals) - 1
	observerType := uint32(m.Globals[observer].Type.Heap())
	observe := inst.NewFunc(observerType, func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		s := probes[args[0].Bits]
		s.offset, s.value = oldOffset(s.offset), args[1].Bits
		sightings.Insert(s)
		return nil, nil
	})
	require.NoError(t, inst.Globals[observer].Set(observe.Ref()))
	for _, argument := range gen.Arguments()[:2] {
		for _, e := range m.Exports {
			if e.Kind == ir.ExternFunc {
				_, err := inst.Funcs[e.Index].Call(t.Context(), gen.Values(m.FuncType(e.Index).Params, argument)...)
				switch err.(type) { //nolint:errorlint // Call wraps neither.
				case interp.Trap, *interp.Exception:
				default:
					require.NoError(t, err)
				}
			}
		}
	}
	return sightings
}

// addProbes returns a module that passes each local that a location names to the
// function in its last global, before each instruction that the location covers.
// It also passes an index into probes.
func addProbes(t *testing.T, b Build) (m *ir.Module, probes []sighting) {
	m = Decode(t, b.Bytes).Module
	observe, observer := m.AddFuncType([]ir.ValType{ir.I32, ir.I64}, nil), uint32(len(m.Globals))
	null := ir.Constant(ir.New(ir.OpRefNull, observe))
	m.Globals = append(m.Globals, ir.Global{Type: ir.RefTo(observe, true), Mutable: true, Init: null})
	toI64 := map[ir.ValType][]ir.Instr{
		ir.I32: {{Op: ir.OpI64ExtendI32U}},
		ir.F32: {{Op: ir.OpI32ReinterpretF32}, {Op: ir.OpI64ExtendI32U}},
		ir.F64: {{Op: ir.OpI64ReinterpretF64}},
	}
	type read struct {
		sighting
		local uint32
	}
	reads := map[uint64][]read{}
	for _, l := range b.Locations(t) {
		for _, local := range l.Locals() {
			for _, r := range l.Ranges {
				for addr := r[0]; addr < r[1]; addr++ {
					reads[addr] = append(reads[addr], read{sighting{entry: l.Entry}, local})
				}
			}
		}
	}
	for i := range m.Funcs {
		f := &m.Funcs[i]
		var code []ir.Instr
		types := m.LocalTypes(f, nil)
		for _, in := range f.Instrs {
			// A branch to the very next end may now reach it by falling through.
			if in.Op.Has(ir.EffectEndsArm) {
				delete(reads, b.Address(in.Pos))
			}
			for _, r := range reads[b.Address(in.Pos)] {
				require.Less(t, int(r.local), len(types), "%+v", r)
				code = append(code, ir.New(ir.OpI32Const, uint32(len(probes))), ir.New(ir.OpLocalGet, r.local))
				code = append(code, toI64[types[r.local]]...)
				code = append(code, ir.New(ir.OpGlobalGet, observer), ir.New(ir.OpCallRef, observe))
				r.offset = in.Pos
				probes = append(probes, r.sighting)
			}
			code = append(code, in)
		}
		f.Instrs = code
	}
	return m, probes
}
