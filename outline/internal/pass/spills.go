package pass

// An output that comes back in a scratch global needs no local, if the global still
// has it at the last read.
//
//	call $helper  global.get $g  local.set $x ... local.get $x    becomes    call $helper ... global.get $g

import (
	"context"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

// ForwardSpills reads such outputs from their globals. It takes a local for each web.
func ForwardSpills(ctx context.Context, u *unit.Unit) error {
	globals := newScratchGlobals(u)
	if globals.first == len(u.Module.Globals) {
		return nil
	}
	return u.EachFunc(ctx, func() func(uint32) {
		f := forwarder{globals: globals, out: newPeephole(u)}
		return func(index uint32) {
			f.forward(&u.Module.Funcs[index], u.Module.NumLocals(&u.Module.Funcs[index]))
			f.out.commit(index)
		}
	})
}

// A globalSet has a bit for each of the first scratch globals.
type globalSet uint64

const allGlobals = ^globalSet(0)

// scratchGlobals are those that the rounds added, and what may overwrite them.
type scratchGlobals struct {
	unit    *unit.Unit
	first   int
	written []globalSet // by function: by a call to it
	known   []bool
}

func newScratchGlobals(u *unit.Unit) *scratchGlobals {
	g := &scratchGlobals{
		unit: u, first: len(u.Input.Module.Globals),
		written: make([]globalSet, len(u.Funcs)), known: make([]bool, len(u.Funcs)),
	}
	for index := range uint32(len(u.Funcs)) {
		g.writtenByCall(index)
	}
	return g
}

// bit returns the empty set for a global of the input, and for one whose index is longer than a local's.
func (g *scratchGlobals) bit(global uint32) globalSet {
	if int(global) < g.first || global >= cost.OneByteIndices || !g.unit.Module.Globals[global].Mutable {
		return 0
	}
	return 1 << (int(global) - g.first)
}

func (g *scratchGlobals) writtenByCall(function uint32) globalSet {
	if g.unit.Funcs[function].Helper == nil {
		return allGlobals
	}
	if !g.known[function] { // no helper calls itself
		for _, in := range g.unit.Module.Funcs[function].Instrs {
			g.written[function] |= g.writtenBy(in)
		}
		g.known[function] = true
	}
	return g.written[function]
}

func (g *scratchGlobals) writtenBy(in ir.Instr) globalSet {
	switch {
	case in.Op == ir.OpGlobalSet:
		return g.bit(in.Index())
	case in.Op == ir.OpCall:
		return g.writtenByCall(in.Index())
	case in.Op.Has(ir.EffectCall):
		return allGlobals
	}
	return 0
}

type forwarder struct {
	globals *scratchGlobals
	out     *peephole
	// By local:
	accesses []int32
	global   []uint32 // 1 + the global that stands for it
}

func (f *forwarder) forward(code *ir.Func, locals int) {
	f.accesses, f.global = scratch.Zeroed(f.accesses, locals), scratch.Zeroed(f.global, locals)
	for _, in := range code.Instrs {
		if in.Op.IsLocal() {
			f.accesses[in.Imm]++
		}
	}
	f.out.begin(code)
	kept := 0
	for i, in := range code.Instrs {
		switch {
		case in.Op == ir.OpLocalGet && f.global[in.Imm] != 0:
			f.out.add(kept, code.Instrs[kept:i]...)
			f.out.add(i, ir.New(ir.OpGlobalGet, f.global[in.Imm]-1))
			kept = i + 1
		case in.Op == ir.OpGlobalGet && f.lasts(code.Instrs[i:]):
			write := code.Instrs[i+1]
			f.global[write.Imm] = in.Index() + 1
			f.out.add(kept, code.Instrs[kept:i]...)
			if write.Op == ir.OpLocalTee {
				f.out.add(i, in)
			}
			kept = i + 2
		}
	}
	f.out.add(kept, code.Instrs[kept:]...)
}

// maxSpillLife is how many instructions an output may stay in its global.
const maxSpillLife = 200

// lasts takes code that begins by reading a global. It reports whether that is a spill which goes
// to a local whose other accesses are all reads, that only this write leads to, and that come
// before anything overwrites the global. It stops at a loop, where a local is faster.
func (f *forwarder) lasts(code []ir.Instr) bool {
	global, write := f.globals.bit(code[0].Index()), code[1]
	if global == 0 || !write.Op.WritesLocal() {
		return false
	}
	reads, depth := f.accesses[write.Imm]-1, 0
	for _, in := range code[2:min(len(code), maxSpillLife)] {
		switch {
		case reads == 0:
			return true
		case in.Op == ir.OpLocalGet && in.Imm == write.Imm:
			reads--
		case in.Op == ir.OpLoop || f.globals.writtenBy(in)&global != 0:
			return false
		case in.Op.Opens():
			depth++
		case in.Op.Has(ir.EffectEndsArm) && depth == 0:
			return false
		case in.Op.Closes():
			depth--
		}
	}
	return false
}
