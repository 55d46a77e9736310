package pass

// Locals start at zero, so a write of zero to one that nothing else can have written
// does nothing. Compilers seldom see it, since by then unrelated values share the local.

import (
	"context"
	"math/bits"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

// DropZeroWrites removes such writes. It takes a local for each web, as SplitLocals leaves them.
func DropZeroWrites(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		z := zeroFinder{out: newPeephole(u)}
		return func(index uint32) {
			f, room := &u.Module.Funcs[index], roomForLocals(u, index)
			if room > 0 && z.track(u.Module, f) {
				z.findWrites(f)
				z.dropWrites(f, room)
				z.out.commit(index)
			}
		}
	})
}

// roomForLocals returns by how many locals a function's frame may grow.
func roomForLocals(u *unit.Unit, index uint32) int {
	const slotsPerLocal = 4
	switch {
	case !u.Model.FramesMayGrow || u.Funcs[index].Recurs || u.Input.Debug.DescribesLocals():
		return 0
	case u.Model.Recursion == cost.MoveAnyCall:
		return cost.OneByteIndices
	}
	return cost.FrameSlots(u.Funcs[index].InputLocals) / slotsPerLocal
}

// A localSet has a bit for each of the locals that are followed.
type localSet uint64

const maxFollowed = 64

type zeroFinder struct {
	out     *peephole
	bit     []localSet // by local; 0 for one that is not followed
	written []localSet // by construct, in the order of their openings: given other values within it
	open    []openConstruct
}

// An openConstruct has the locals that may not be zero at its start, and on the ways to its end so far.
type openConstruct struct {
	number      int
	op          ir.Opcode
	start, ends localSet
}

func writesZero(instrs []ir.Instr, i int) bool {
	return instrs[i].Op.WritesLocal() && i > 0 && instrs[i-1].Op.IsNumberConst() && instrs[i-1].Imm == 0
}

// track picks the first locals that are given zero, and reports whether there are any.
func (z *zeroFinder) track(m *ir.Module, f *ir.Func) bool {
	z.bit = append(z.bit[:0], make([]localSet, m.NumLocals(f))...)
	params, followed := len(m.Types[f.Type].Params), localSet(0)
	for i, in := range f.Instrs {
		isNew := writesZero(f.Instrs, i) && int(in.Imm) >= params && z.bit[in.Imm] == 0
		if n := bits.Len64(uint64(followed)); isNew && n < maxFollowed {
			z.bit[in.Imm] = 1 << n
			followed |= 1 << n
		}
	}
	return followed != 0
}

// findWrites fills written.
func (z *zeroFinder) findWrites(f *ir.Func) {
	z.written, z.open = append(z.written[:0], 0), append(z.open[:0], openConstruct{})
	for i, in := range f.Instrs[:len(f.Instrs)-1] {
		switch top := len(z.open) - 1; {
		case in.Op.WritesLocal() && !writesZero(f.Instrs, i):
			z.written[z.open[top].number] |= z.bit[in.Imm]
		case in.Op.Opens():
			z.open, z.written = append(z.open, openConstruct{number: len(z.written)}), append(z.written, 0)
		case in.Op.Closes():
			z.written[z.open[top-1].number] |= z.written[z.open[top].number]
			z.open = z.open[:top]
		}
	}
}

// dropWrites lets up to so many locals rely on their first value. Each may need a slot of its own.
func (z *zeroFinder) dropWrites(f *ir.Func, room int) {
	z.out.begin(f)
	var relying localSet
	var dirty localSet // may not be zero here
	opened := 0
	mayRely := func(local localSet) bool { return local&^dirty != 0 && bits.OnesCount64(uint64(relying|local)) <= room }
	for i, in := range f.Instrs {
		switch {
		case writesZero(f.Instrs, i) && mayRely(z.bit[in.Imm]):
			relying |= z.bit[in.Imm]
			if in.Op == ir.OpLocalSet {
				z.out.add(i, ir.Instr{Op: ir.OpDrop})
			}
			continue
		case writesZero(f.Instrs, i):
		case in.Op.WritesLocal():
			dirty |= z.bit[in.Imm]
		case in.Op.Opens():
			opened++
			dirty = z.enter(&f.Code, in, opened, dirty)
		case in.Op.Has(ir.EffectStructure | ir.EffectBranch | ir.EffectEnds):
			dirty = z.leave(&f.Code, in, dirty)
		}
		z.out.add(i, in)
	}
}

// enter opens a construct. A later turn of a loop, or a handler, may follow any write within it.
func (z *zeroFinder) enter(code *ir.Code, in ir.Instr, number int, dirty localSet) localSet {
	c := openConstruct{number: number, op: in.Op, start: dirty}
	if in.Op != ir.OpBlock && in.Op != ir.OpIf {
		c.start |= z.written[number]
	}
	z.branch(code, in, c.start)
	z.open = append(z.open, c)
	if in.Op == ir.OpLoop {
		return c.start
	}
	return dirty
}

func (z *zeroFinder) branch(code *ir.Code, in ir.Instr, dirty localSet) {
	for label := range code.Labels(in) {
		z.open[len(z.open)-1-int(label)].ends |= dirty
	}
}

// leave takes an instruction after which control may go elsewhere than to the next.
func (z *zeroFinder) leave(code *ir.Code, in ir.Instr, dirty localSet) localSet {
	switch c := &z.open[len(z.open)-1]; {
	case in.Op.Has(ir.EffectDivides):
		c.op, c.ends = in.Op, c.ends|dirty
		return c.start
	case in.Op.Closes():
		z.open = z.open[:len(z.open)-1]
		if c.op == ir.OpIf {
			dirty |= c.start
		}
		return dirty | c.ends
	}
	z.branch(code, in, dirty)
	if in.Op.Has(ir.EffectEnds) {
		return 0
	}
	return dirty
}
