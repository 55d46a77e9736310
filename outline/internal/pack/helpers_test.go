package pack_test

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	format "wasm-outline/ir/binary"
	"wasm-outline/ir/build"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/text"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/pack"
)

// module returns a module with some fields, and then some active segments.
func module(t testing.TB, fields string, segments ...ir.Data) *ir.Module {
	t.Helper()
	m, err := text.Parse([]byte("(module " + fields + ")"))
	require.NoError(t, err)
	for _, d := range segments {
		d.Memory = uint32(len(m.Memories) - 1)
		if m.Memories[d.Memory].Is64 {
			d.Offset = d.Offset.Clone()
			d.Offset.Instrs[0].Op = ir.OpI64Const
		}
		m.Datas = append(m.Datas, d)
	}
	return m
}

func at(address int, parts ...[]byte) ir.Data {
	offset := ir.Code{Instrs: []ir.Instr{build.I32(int32(address)), ir.New(ir.OpEnd, 0)}}
	return ir.Data{Offset: offset, Bytes: slices.Concat(parts...)}
}

// The kinds of data that programs have. Each returns n bytes.

func zeros(_ *rand.Rand, n int) []byte { return make([]byte, n) }

func noise(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

func prose(r *rand.Rand, n int) (b []byte) {
	const letters = "eeeetttaaooiinnsshrdlcumwfgypb"
	words := make([][]byte, 1+n/30)
	for i := range words {
		for range 2 + r.IntN(8) {
			words[i] = append(words[i], letters[r.IntN(len(letters))])
		}
	}
	for len(b) < n {
		b = append(append(b, words[r.IntN(len(words))]...), " \x00"[r.IntN(8)/7])
	}
	return b[:n]
}

func records(r *rand.Rand, n int) (b []byte) {
	for pointer := uint32(0x10400); len(b) < n; pointer += 4 * r.Uint32N(20) {
		b = binary.LittleEndian.AppendUint32(b, pointer)
		b = binary.LittleEndian.AppendUint32(b, r.Uint32N(3))
	}
	return b[:n]
}

func wideChars(r *rand.Rand, n int) (b []byte) {
	for len(b) < n {
		b = binary.LittleEndian.AppendUint16(b, uint16(0x4e00+r.IntN(0x400)))
	}
	return b[:n]
}

// curve is 16-bit samples whose slope changes slowly.
func curve(r *rand.Rand, n int) (b []byte) {
	for value, slope := 0, 700; len(b) < n; value, slope = value+slope, slope+r.IntN(3)-1 {
		b = binary.LittleEndian.AppendUint16(b, uint16(value))
	}
	return b[:n]
}

// mixed has stretches of every kind.
func mixed(r *rand.Rand, n int) (b []byte) {
	kinds := []func(*rand.Rand, int) []byte{zeros, noise, prose, prose, records, wideChars, curve}
	for len(b) < n {
		b = append(b, kinds[r.IntN(len(kinds))](r, 1+r.IntN(n/2+1))...)
	}
	return b[:n]
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// A result is a module with its best layout.
type result struct {
	// Of these two at most one is set.
	Plain, Packed *pack.Layout
	Reason        string
	module        *ir.Module
	unpackers     []uint32
}

func rewrite(t testing.TB, m *ir.Module, opts pack.Options) result {
	t.Helper()
	return rewriteWithin(t, m, opts, pack.Budget{Room: cost.NoLimits()})
}

// rewriteWithin applies the best layout, and holds it to all that any layout promises.
func rewriteWithin(t testing.TB, m *ir.Module, opts pack.Options, budget pack.Budget) result {
	t.Helper()
	before := format.Encode(m)
	plan, err := pack.NewPlan(t.Context(), m, opts)
	require.NoError(t, err)
	layout, reason, err := plan.Choose(m, budget)
	require.NoError(t, err)
	r := result{Plain: layout, Reason: reason, module: new(*m)}
	if layout != nil && layout.Instructions > 0 {
		r.Plain, r.Packed = nil, layout
	}
	require.Equal(t, opts.Pack && r.Packed == nil, reason != "")
	if layout == nil {
		return r
	}
	layout.SetData(r.module)
	r.unpackers, err = layout.AddUnpacker(r.module)
	require.NoError(t, err)
	after := format.Encode(r.module)
	require.Equal(t, before, format.Encode(m), "the input changed")
	if r.Packed == nil || opts.Coder < pack.Gzip {
		require.Less(t, len(after), len(before))
	}
	require.InDelta(t, len(before)-len(after), layout.Saved, 2)
	newSegments := len(r.module.Datas) - len(m.Datas)
	require.True(t, budget.Room.Covers(layout.Needs))
	require.True(t, layout.Needs.Covers(cost.Segments(newSegments)))
	require.False(t, budget.NoNewSegments && newSegments > 0)

	witness := equivalence.Witness{Data: equivalence.DataWitness{
		Rewritten: true, Unpackers: r.unpackers, ZeroFilled: opts.ZeroFilledMemory || opts.HostNamed,
		Reused: opts.ReusedMemory,
	}}
	if opts.Host != nil && opts.Host.Memory != nil {
		witness.Data.Registers = opts.Host.Memory.Registers
	}
	for i := range m.Funcs {
		witness.Funcs = append(witness.Funcs, uint32(i))
	}
	require.NoError(t, equivalence.Check(t.Context(), before, after, witness))
	return r
}

// A trace is what an unpacker was seen to do.
type trace struct {
	instructions int64
	stored       map[uint32]bool // addresses
	lastAddress  uint64          // that was loaded or stored
}

func (seen *trace) access(_ context.Context, args []interp.Value) ([]interp.Value, error) {
	start, width, isStore := args[0].Bits+args[1].Bits, args[2].Bits, args[3].Bits == 1
	seen.lastAddress = max(seen.lastAddress, start+width-1)
	for i := uint64(0); isStore && i < width; i++ {
		seen.stored[uint32(start+i)] = true
	}
	return args[:1], nil
}

// watch runs the unpacker of a module that imports no function, and has no start
// function of its own.
func (r result) watch(t testing.TB) trace {
	t.Helper()
	m := *r.module
	count := uint32(len(m.Globals))
	zero := ir.Code{Instrs: []ir.Instr{build.I64(0), ir.New(ir.OpEnd, 0)}}
	m.Globals = append(slices.Clip(m.Globals), ir.Global{Type: ir.I64, Mutable: true, Init: zero})
	tick := []ir.Instr{
		ir.New(ir.OpGlobalGet, count), build.I64(1), ir.New(ir.OpI64Add, 0), ir.New(ir.OpGlobalSet, count),
	}

	// Function 0 is told the address, offset and width of each access, and whether it is a
	// store. It returns the address.
	m.Types = slices.Clip(m.Types)
	address := m.Memories[len(m.Memories)-1].AddrType()
	note := m.AddFuncType([]ir.ValType{address, ir.I32, ir.I32, ir.I32}, []ir.ValType{address})
	m.Imports = append(slices.Clip(m.Imports), ir.Import{Kind: ir.ExternFunc})
	m.Funcs, m.Start, m.Exports = slices.Concat([]ir.Func{{Type: note}}, m.Funcs), new(*m.Start+1), nil
	for _, index := range r.unpackers {
		f := &m.Funcs[index+1]
		spare := map[ir.ValType]uint32{ir.I32: uint32(m.NumLocals(f)), ir.I64: uint32(m.NumLocals(f) + 1)}
		f.Locals = append(slices.Clip(f.Locals), ir.Locals{Count: 1, Type: ir.I32}, ir.Locals{Count: 1, Type: ir.I64})
		var code []ir.Instr
		for _, in := range f.Instrs[:len(f.Instrs)-1] {
			if info := in.Op.Info(); info.Imm == ir.ImmMem {
				offset, width := build.I32(int32(in.MemArg().Offset)), build.I32(int32(info.Width))
				call := ir.New(ir.OpCall, 0)
				if in.Op.Has(ir.EffectWrite) {
					value := spare[info.In[1]]
					code = append(code, ir.New(ir.OpLocalSet, value), offset, width, build.I32(1), call)
					code = append(code, ir.New(ir.OpLocalGet, value))
				} else {
					code = append(code, offset, width, build.I32(0), call)
				}
			} else if in.Op == ir.OpCall {
				in.Imm++
			}
			if in.Op == ir.OpLoop || in.Op == ir.OpEnd {
				code = append(append(code, in), tick...)
			} else {
				code = append(append(code, tick...), in)
			}
		}
		f.Instrs = append(code, ir.New(ir.OpEnd, 0))
	}

	seen := trace{stored: map[uint32]bool{}}
	store := interp.NewStore(interp.Limits{})
	instance, err := store.Instantiate(t.Context(), &m, func(imp ir.Import) interp.Extern {
		if imp.Kind == ir.ExternMemory {
			memory, err := store.NewMemory(m.Memories[imp.Index])
			require.NoError(t, err)
			return memory
		}
		return store.NewFunc(m.Types[note].Params, m.Types[note].Results, seen.access)
	})
	require.NoError(t, err)
	seen.instructions = int64(instance.Globals[count].Get().Bits)
	return seen
}
