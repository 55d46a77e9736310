package pass

// A function's constructs, in a form in which they can be removed, moved and made
// into others without renumbering any label until the end.

import (
	"wasm-outline/ir"
)

// A construct is a block, loop, if or try, or the function's body.
type construct struct {
	op       ir.Opcode
	typ      ir.BlockType
	results  int32
	parent   *construct
	floor    int32 // the height of the stack under it
	open     int32 // the index of the instruction that opens it, or after which it now opens
	end      int32
	hasElse  bool
	firstUse int32 // the index of the first branch to it, or noUse
	uses     int32
	// label is the offset in the input of the construct whose label it now has.
	label uint32

	// fixed says that it stays as it is: it has parameters, lies in dead code, or a delegate names it.
	fixed   bool
	removed bool
	heir    *construct // takes the branches to one that was removed
	merged  int32      // how many labels have become its own
	// sunk says that it has moved into a loop that it enclosed, and opaque that it is such a loop.
	sunk, opaque bool
	nextMoved    *construct // the next that opens after the same instruction
	depth        uint32     // while it is open in the new code
}

func (c *construct) isPlainBlock() bool { return c.op == ir.OpBlock && !c.fixed }

const (
	noUse     = 1<<31 - 1
	deadStack = -1
)

// A step is what is known of an instruction, and what is to become of it.
type step struct {
	owner  int32 // the innermost construct around it, or the one that it opens, divides or closes
	height int32 // of the stack before it, or deadStack

	removed bool
	// becomes is OpIf or OpElse for a branch or an end that is now that part of the construct to.
	becomes ir.Opcode
	to      int32
	moved   int32 // the first construct that now opens after it, or 0
	targets int32 // where its labels begin in nesting.targets
}

// A nesting reads one function after another.
type nesting struct {
	module     *ir.Module
	code       *ir.Code
	constructs []construct // in the order of their openings; the body comes first
	closed     []int32     // the same in the order of their ends, without the body
	steps      []step
	targets    []int32
	open       []int32
}

func (n *nesting) read(f *ir.Func) {
	count := 1
	for _, in := range f.Instrs {
		if in.Op.Opens() {
			count++
		}
	}
	if cap(n.constructs) < count {
		n.constructs = make([]construct, 0, 2*count) // they point to each other, so they may not move
	}
	results := int32(len(n.module.Types[f.Type].Results))
	body := construct{results: results, open: -1, end: int32(len(f.Instrs) - 1), firstUse: noUse}
	n.code, n.constructs, n.open = &f.Code, append(n.constructs[:0], body), append(n.open[:0], 0)
	n.closed, n.steps, n.targets = n.closed[:0], n.steps[:0], n.targets[:0]

	height := int32(0)
	for i, in := range f.Instrs {
		n.steps = append(n.steps, step{owner: n.open[len(n.open)-1], height: height})
		if in.Op.Has(ir.EffectStructure | ir.EffectBranch | ir.EffectEnds) {
			height = n.readControl(int32(i), in, height)
		} else if height != deadStack {
			operands, results := n.module.Arity(in)
			height += int32(results - operands)
		}
	}
}

// readControl returns the height of the stack after an instruction.
func (n *nesting) readControl(i int32, in ir.Instr, height int32) int32 {
	c := n.owner(i)
	if in.Op.Closes() && c.parent != nil {
		c.end = i
		n.closed, n.open = append(n.closed, n.steps[i].owner), n.open[:len(n.open)-1]
	}
	n.steps[i].targets = int32(len(n.targets))
	for label := range n.code.Labels(in) {
		id := n.open[len(n.open)-1-int(label)]
		n.targets = append(n.targets, id)
		target := &n.constructs[id]
		target.firstUse, target.fixed = min(target.firstUse, i), target.fixed || in.Op == ir.OpDelegate
		target.uses++
	}
	switch {
	case in.Op.Opens():
		return n.readOpening(i, in, height)
	case in.Op.Has(ir.EffectEnds), in.Op.Has(ir.EffectStructure) && c.floor == deadStack:
		return deadStack
	case in.Op.Closes():
		return c.floor + c.results
	case in.Op == ir.OpElse:
		c.hasElse = true
		params, _ := n.module.BlockSignature(c.typ)
		return c.floor + int32(len(params))
	case in.Op == ir.OpCatch:
		return c.floor + int32(len(n.module.Types[n.module.Tags[in.Imm].Type].Params))
	case in.Op == ir.OpCatchAll:
		return c.floor
	case height != deadStack && (in.Op == ir.OpBrIf || in.Op == ir.OpBrOnNonNull):
		return height - 1
	}
	return height
}

func (n *nesting) readOpening(i int32, in ir.Instr, height int32) int32 {
	c := construct{
		op: in.Op, typ: n.code.BlockType(in), label: in.Pos,
		parent: n.owner(i), floor: deadStack, open: i, firstUse: noUse,
	}
	params, results := n.module.BlockSignature(c.typ)
	if height != deadStack {
		if in.Op == ir.OpIf {
			height--
		}
		c.floor = height - int32(len(params))
	}
	c.results, c.fixed = int32(len(results)), height == deadStack || len(params) > 0
	n.steps[i].owner = int32(len(n.constructs))
	n.open = append(n.open, n.steps[i].owner)
	n.constructs = append(n.constructs, c)
	return height
}

func (n *nesting) owner(i int32) *construct { return &n.constructs[n.steps[i].owner] }

// previous returns the index of the last instruction before i that is not removed, or -1.
func (n *nesting) previous(i int32) int32 {
	const farthest = 64
	for j := i - 1; j >= max(i-farthest, 0); j-- {
		if !n.steps[j].removed {
			return j
		}
	}
	return -1
}

// endingBefore returns the construct whose end comes right before an instruction, or nil.
func (n *nesting) endingBefore(i int32) *construct {
	if j := n.previous(i); j >= 0 && n.code.Instrs[j].Op == ir.OpEnd && n.steps[j].becomes == 0 {
		return n.owner(j)
	}
	return nil
}

// target returns the construct that now takes the k-th label of an instruction.
func (n *nesting) target(i int32, k int) *construct {
	c := &n.constructs[n.targets[int(n.steps[i].targets)+k]]
	for c.heir != nil {
		c = c.heir
	}
	return c
}

// write hands on each instruction of the new code, with the index of the old one that it stands for.
func (n *nesting) write(add func(in ir.Instr, origin int32)) {
	depth := uint32(0)
	enter := func(c *construct) {
		depth++
		c.depth = depth
	}
	for i, in := range n.code.Instrs {
		at, s := int32(i), &n.steps[i]
		switch {
		case s.removed:
		case s.becomes == ir.OpIf:
			add(ir.New(ir.OpIf, uint32(n.constructs[s.to].typ)), at)
			enter(&n.constructs[s.to])
		case s.becomes == ir.OpElse:
			add(ir.Instr{Op: ir.OpElse}, at)
		case in.Op.Has(ir.EffectStructure | ir.EffectBranch | ir.EffectThrow):
			if in.Op.Closes() {
				depth--
			}
			add(n.relabel(at, depth), at)
			if in.Op.Opens() {
				enter(n.owner(at))
			}
		default:
			add(in, at)
		}
		if s.moved == 0 {
			continue
		}
		for c := &n.constructs[s.moved]; c != nil; c = c.nextMoved {
			add(ir.New(ir.OpBlock, uint32(c.typ)), at)
			enter(c)
		}
	}
}

// relabel returns an instruction with the labels that it needs within so many constructs.
func (n *nesting) relabel(i int32, depth uint32) ir.Instr {
	in := n.code.Instrs[i]
	label := func(k int) uint32 { return depth - n.target(i, k).depth }
	switch in.Op.Info().Imm {
	case ir.ImmLabel:
		if in.Op == ir.OpBr && n.target(i, 0).parent == nil {
			return ir.Instr{Op: ir.OpReturn}
		}
		in.Imm = uint64(label(0))
	case ir.ImmLabels:
		for k := range n.code.Wide(in) {
			n.code.Wide(in)[k] = label(k)
		}
	case ir.ImmCast:
		n.code.Wide(in)[0] = label(0)
	case ir.ImmTryTable:
		const clauseWords = 3 // after the block type; the label is the last of each
		words := n.code.Wide(in)
		for k := range len(words) / clauseWords {
			words[clauseWords*(k+1)] = label(k)
		}
	}
	return in
}
