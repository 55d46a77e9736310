// Package frame compares a rewritten function's frame with the input's: for each
// new instruction, which slot holds the value that an old local has at that
// place, and whether the operand stack is as it was.
//
// A local is one of the old function, and a slot one of the new. A slot may hold
// several locals in turn, a local may move between slots, and a write that no
// code reads may be gone. Places are the marks of package codemap.
//
// So a variable has no location from where its slot is overwritten, wherever a dropped
// write would have reached, within a site where its slot already holds a later value,
// and where it lay on an operand stack that has changed.
package frame

import (
	"fmt"
	"math"
	"slices"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// Forever lies after every mark.
const Forever = math.MaxInt32

// A Rewrite relates two modules. It is safe for concurrent use.
type Rewrite struct {
	file           []byte
	old, new       *ir.Module
	moved          func(uint32) uint32
	isHelper       []bool // by new index
	accesses       [][]uint32
	oldEnv, newEnv func() *validate.Env
}

// NewRewrite relates old, which was read from file, to out. For an old function's
// index, moved gives its new one. The accesses are as in debuginfo.Map.
func NewRewrite(file []byte, old, out *ir.Module, moved func(uint32) uint32, accesses [][]uint32) *Rewrite {
	isHelper := slices.Repeat([]bool{true}, len(out.Funcs))
	for index := range uint32(len(old.Funcs)) {
		isHelper[moved(index)] = false
	}
	return &Rewrite{
		file: file, old: old, new: out, moved: moved, isHelper: isHelper, accesses: accesses,
		oldEnv: declarations(old), newEnv: declarations(out),
	}
}

// A Comparer compares one function after another. It works out each answer when
// it is first asked for, since debug information mentions few of the locals.
type Comparer struct {
	rewrite *Rewrite

	old     ir.Func
	new     *ir.Func
	renamed bool     // Rewrite.accesses has a list for the function
	origin  []int32  // by new instruction, the index of the old one at its Pos
	local   []uint32 // by new instruction, the local that an access stands for

	params, locals, slots uint32 // how many there are

	steps  stepList
	solver solver
	stacks stackComparer
}

// NewComparer returns a Comparer for one goroutine.
func (r *Rewrite) NewComparer() *Comparer { return &Comparer{rewrite: r} }

// Load turns to the defined function with an old index.
func (c *Comparer) Load(index uint32) error {
	r := c.rewrite
	if err := binary.DecodeBody(r.file, r.old, index, &c.old); err != nil {
		return err
	}
	c.old.Type, c.new = r.old.Funcs[index].Type, &r.new.Funcs[r.moved(index)]
	c.params = uint32(len(r.old.FuncType(index).Params))
	c.locals, c.slots = uint32(r.old.NumLocals(&c.old)), uint32(r.new.NumLocals(c.new))
	c.steps.ready, c.solver.ready, c.stacks.ready = false, false, false

	var accesses []uint32
	if int(index) < len(r.accesses) {
		accesses = r.accesses[index]
	}
	c.renamed = accesses != nil
	if count := c.align(accesses); c.renamed && count != len(accesses) {
		return fmt.Errorf("internal error: function %d has %d accesses to locals, and its map %d",
			index, count, len(accesses))
	}
	return nil
}

// align fills origin and local, and returns the number of accesses.
func (c *Comparer) align(accesses []uint32) (count int) {
	n := len(c.new.Instrs)
	c.origin, c.local = scratch.Resize(c.origin, n), scratch.Resize(c.local, n)
	at := 0
	for i, in := range c.new.Instrs {
		for at+1 < len(c.old.Instrs) && c.old.Instrs[at].Pos < in.Pos {
			at++
		}
		c.origin[i] = int32(at)
		if !in.Op.IsLocal() {
			continue
		}
		c.local[i] = in.Index()
		if count < len(accesses) {
			c.local[i] = accesses[count]
		}
		count++
	}
	return count
}

// markOf returns the mark of the i-th new instruction.
func markOf(i int) int32 { return int32(codemap.FirstInstr + i) }

func (c *Comparer) callsHelper(in ir.Instr) bool {
	return in.Op.IsDirectCall() && c.rewrite.isHelper[in.Index()]
}

// continues reports whether the i-th new instruction stands for the same old one as the one before.
func (c *Comparer) continues(i int) bool {
	return i > 0 && i < len(c.origin) && c.origin[i] == c.origin[i-1]
}

// A group is the new instructions from first up to end, which share a Pos, and
// the old ones from from up to to, which they stand for or which vanished after them.
type group struct{ first, end, from, to int }

func (c *Comparer) groups(yield func(group) bool) {
	for g := (group{}); g.end < len(c.origin); {
		g = group{first: g.end, end: g.end + 1, from: int(c.origin[g.end]), to: len(c.old.Instrs)}
		for c.continues(g.end) {
			g.end++
		}
		if g.end < len(c.origin) {
			g.to = int(c.origin[g.end])
		}
		if !yield(g) {
			return
		}
	}
}

// Call returns the mark of the old call at a file offset, unless that is now in a helper.
func (c *Comparer) Call(offset uint32) (mark int, ok bool) {
	return c.call(offset, 0)
}

// CallBefore is like Call, for the call that ends at a file offset.
func (c *Comparer) CallBefore(offset uint32) (mark int, ok bool) {
	return c.call(offset, 1)
}

// call finds the call that lies so many instructions before the one at a file offset.
func (c *Comparer) call(offset uint32, before int) (mark int, ok bool) {
	at := c.old.InstrAt(offset)
	if at < before || c.old.Instrs[at].Pos != offset {
		return 0, false
	}
	at -= before
	i, _ := slices.BinarySearch(c.origin, int32(at))
	for ; i < len(c.origin) && int(c.origin[i]) == at; i++ {
		if in := c.new.Instrs[i]; in.Op.Has(ir.EffectCall) {
			return int(markOf(i)), in.Op == c.old.Instrs[at].Op && !c.callsHelper(in)
		}
	}
	return 0, false
}
