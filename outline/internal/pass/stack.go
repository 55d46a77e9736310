package pass

// A value that is put into a local can also wait on the stack for its first read. Any
// plain operands that must lie under it are then fetched before it is computed.
//
//	A local.set $x  B  local.get $p  local.get $x  i32.store
//	local.get $p  A local.tee $x  B  i32.store
//
// Where that read was the only one, Tidy removes the local.tee. A constant that comes
// again right after it was put away counts as such a read.

import (
	"context"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// KeepOnStack removes such reads.
func KeepOnStack(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		k := keeper{module: u.Module}
		editor := u.NewEditor()
		return func(index uint32) {
			if f := &u.Module.Funcs[index]; k.plan(f) {
				k.write(f)
				editor.Replace(index, k.instrs, k.origins)
			}
		}
	})
}

// An operand is a value on the stack.
type operand struct {
	// start is the index at which its code begins, where more could be pushed under it, or nowhere.
	start int32
	// plain says that its code is one constant or one read of a local.
	plain bool
}

const nowhere = -1

// A waiter is a value that could have stayed on the stack since a local.set.
type waiter struct{ set, start, height int32 }

// A level is a construct that is open.
type level struct {
	floor, waiters, start int32 // the stack and the waiters outside it, and where its operands begin
	results               int
	carries               bool // a branch to it takes values along
}

// A hoist moves the instruction at one index to before that at another.
type hoist struct{ from, to int32 }

type keeper struct {
	module  *ir.Module
	stack   []operand
	waiters []waiter
	levels  []level

	types     []ir.ValType // by local
	lastWrite []int32      // by local: 1 + an index
	changed   []bool       // by instruction: a read or a constant that goes, or a local.set whose value waits
	hoists    []hoist

	instrs  []ir.Instr
	origins []int32
}

// plan reports whether any value can wait.
func (k *keeper) plan(f *ir.Func) (found bool) {
	body := level{carries: len(k.module.Types[f.Type].Results) > 0}
	k.types = k.module.LocalTypes(f, k.types)
	k.lastWrite, k.changed = scratch.Zeroed(k.lastWrite, len(k.types)), scratch.Zeroed(k.changed, len(f.Instrs))
	k.stack, k.waiters, k.levels, k.hoists = k.stack[:0], k.waiters[:0], append(k.levels[:0], body), k.hoists[:0]
	for i, in := range f.Instrs[:len(f.Instrs)-1] {
		at := int32(i)
		switch {
		case in.Op == ir.OpLocalGet || in.Op.IsNumberConst():
			if n := k.waiterFor(f.Instrs, in); n >= 0 && k.takeBack(f.Instrs, n, at) {
				found = true
			} else {
				k.stack = append(k.stack, operand{start: at, plain: true})
			}
		case in.Op == ir.OpLocalSet:
			k.lastWrite[in.Imm] = at + 1
			if start, live := k.pop(1, at); live {
				k.waiters = append(k.waiters, waiter{set: at, start: start, height: int32(len(k.stack))})
			}
		case in.Op == ir.OpLocalTee:
			k.lastWrite[in.Imm] = at + 1
			k.apply(1, 1, at)
		case in.Op.Has(ir.EffectStructure | ir.EffectBranch | ir.EffectEnds):
			k.control(&f.Code, in, at)
		default:
			operands, results := k.module.Arity(in)
			k.apply(operands, results, at)
		}
	}
	return found
}

// pop takes some operands of the instruction at an index, and returns where their code
// begins. It reports false if they are not all there, as in dead code.
func (k *keeper) pop(n int, at int32) (start int32, ok bool) {
	inner := &k.levels[len(k.levels)-1]
	height := int32(len(k.stack) - n)
	switch {
	case n == 0:
		return at, true
	case height < inner.floor:
		k.stack, k.waiters = k.stack[:inner.floor], k.waiters[:inner.waiters]
		return nowhere, false
	}
	start, k.stack = k.stack[height].start, k.stack[:height]
	for n := int32(len(k.waiters)); n > inner.waiters && k.waiters[n-1].height > height; n-- {
		k.waiters = k.waiters[:n-1]
	}
	return start, true
}

func (k *keeper) push(n int, start int32) {
	for range n {
		k.stack = append(k.stack, operand{start: start})
		start = nowhere
	}
}

func (k *keeper) apply(operands, results int, at int32) {
	start, _ := k.pop(operands, at)
	k.push(results, start)
}

func (k *keeper) control(code *ir.Code, in ir.Instr, at int32) {
	inner := k.levels[len(k.levels)-1]
	switch {
	case in.Op.Opens():
		params, results := k.module.BlockSignature(code.BlockType(in))
		operands := len(params)
		if in.Op == ir.OpIf {
			operands++
		}
		start, _ := k.pop(operands, at)
		if start == 0 && in.Op == ir.OpBlock {
			start = nowhere // a helper's wrapper must stay first
		}
		k.levels = append(k.levels, level{
			floor: int32(len(k.stack)), waiters: int32(len(k.waiters)), start: start, results: len(results),
			carries: in.Op == ir.OpLoop && len(params) > 0 || in.Op != ir.OpLoop && len(results) > 0,
		})
	case in.Op == ir.OpBrIf && !k.levels[len(k.levels)-1-int(in.Index())].carries:
		k.pop(1, at)
	default:
		// What a construct begins with, and what a branch leaves, counts as not being there.
		k.stack, k.waiters = k.stack[:inner.floor], k.waiters[:inner.waiters]
		if in.Op.Closes() {
			k.levels = k.levels[:len(k.levels)-1]
			k.push(inner.results, inner.start)
		}
	}
}

// maxHoisted bounds the operands that move for one value.
const maxHoisted = 8

// waiterFor returns the index of a waiter that is what a read or a constant gives, or -1.
func (k *keeper) waiterFor(instrs []ir.Instr, in ir.Instr) int {
	first, last := int(k.levels[len(k.levels)-1].waiters), len(k.waiters)-1
	if last < first {
		return -1
	}
	if in.Op == ir.OpLocalGet {
		bySet := func(w waiter, set int32) int { return int(w.set - set) }
		if n, waits := slices.BinarySearchFunc(k.waiters[first:], k.lastWrite[in.Imm]-1, bySet); waits {
			return first + n
		}
	}
	// The latest may have come from the same constant, or from a local that has not changed since.
	set := k.waiters[last].set
	if source := instrs[set-1]; source.Op != in.Op || source.Imm != in.Imm {
		return -1
	}
	// A local.tee would give a reference the type of the other local.
	if in.Op == ir.OpLocalGet && (k.lastWrite[in.Imm] > set || k.types[in.Imm].IsRef()) {
		return -1
	}
	return last
}

// takeBack lets a waiter stand for the instruction at an index, if it can. Those that
// were put away later would have to pass under it, so they no longer wait.
func (k *keeper) takeBack(instrs []ir.Instr, n int, at int32) bool {
	w := k.waiters[n]
	under := k.stack[w.height:]
	stays := func(o operand) bool {
		if !o.plain || w.start == nowhere {
			return true
		}
		fetch := instrs[o.start]
		return fetch.Op == ir.OpLocalGet && k.lastWrite[fetch.Imm] > w.start // it would pass a write to its local
	}
	if len(under) > maxHoisted || slices.ContainsFunc(under, stays) {
		return false
	}
	for _, o := range slices.Backward(under) {
		k.changed[o.start] = true
		k.hoists = append(k.hoists, hoist{from: o.start, to: w.start})
	}
	k.changed[w.set], k.changed[at] = true, true
	k.stack, k.waiters = k.stack[:w.height], k.waiters[:n]
	k.push(len(under)+1, w.start)
	return true
}

func (k *keeper) write(f *ir.Func) {
	// Of two that go to one place, the later is needed further down.
	slices.Reverse(k.hoists)
	slices.SortStableFunc(k.hoists, func(a, b hoist) int { return int(a.to - b.to) })
	k.instrs, k.origins = k.instrs[:0], k.origins[:0]
	hoists := k.hoists
	for i, in := range f.Instrs {
		for ; len(hoists) > 0 && int(hoists[0].to) == i; hoists = hoists[1:] {
			k.instrs, k.origins = append(k.instrs, f.Instrs[hoists[0].from]), append(k.origins, int32(i))
		}
		if k.changed[i] && in.Op != ir.OpLocalSet {
			continue
		}
		if k.changed[i] {
			in.Op = ir.OpLocalTee
		}
		k.instrs, k.origins = append(k.instrs, in), append(k.origins, int32(i))
	}
}
