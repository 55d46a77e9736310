package pass

// Fewer blocks. An if has a label, and so has a function's body, but compilers branch
// only to blocks and loops. None of this moves any code that computes.
//
//	block A end                             A                          (no branch to it)
//	if A block B end end                    if A B end                 (or a block's, or a body's end)
//	block A if B end end                    A if B end
//	block A br_if 0 B end                   A eqz if B end
//	block A if B br 1 end C end             A if B else C end
//	block loop A br_if 1 B end end          loop A eqz if B end end
//	loop A br 0 end unreachable end         loop A br 0 end end
//
// The block's first branch is not in A. Blocks that open in A, and that nothing has
// branched to yet, open later.

import (
	"context"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/unit"
)

// SimplifyBranches removes the blocks whose label another construct can give.
func SimplifyBranches(ctx context.Context, u *unit.Unit) error {
	hints, _ := binary.DecodeBranchHints(u.Input.Module) // malformed ones are dropped anyway
	return u.EachFunc(ctx, func() func(uint32) {
		s := simplifier{nesting: nesting{module: u.Module}, mayAddElse: !u.Model.Goal.Target.Interpreter()}
		editor := u.NewEditor()
		return func(index uint32) {
			s.claims, s.mayNegate = &u.Witness.Respelt[index], len(hints[index]) == 0
			s.simplify(&u.Module.Funcs[index])
			editor.Replace(index, s.instrs, s.origins)
		}
	})
}

// These bounds keep the pass and the check linear.
const (
	maxMerged = 16 // labels that become one
	maxClimb  = 48 // constructs between a block and its first branch
)

type simplifier struct {
	nesting
	claims *equivalence.Respellings
	// mayNegate is false where a branch has a hint, which would then be wrong.
	mayNegate bool
	// mayAddElse is false for interpreters: wasm3 takes a page of up to 32 KiB for each else in an else.
	mayAddElse bool

	chain   []*construct
	instrs  []ir.Instr
	origins []int32
}

func (s *simplifier) simplify(f *ir.Func) {
	s.read(f)
	for _, id := range s.closed {
		s.tidyEnds(&s.constructs[id])
	}
	body := &s.constructs[0]
	s.dropUnreachable(body)
	s.absorbLastBlock(body, body.end)
	for _, id := range s.closed {
		if c := &s.constructs[id]; c.isPlainBlock() && !c.removed {
			s.convert(id)
		}
	}
	s.instrs, s.origins = s.instrs[:0], s.origins[:0]
	s.write(s.add)
	slices.Sort(s.claims.Passed)
}

// add takes the next instruction of the new code. An if that was a br_if needs the opposite condition.
func (s *simplifier) add(in ir.Instr, origin int32) {
	if old := s.code.Instrs[origin]; in.Op == ir.OpIf && old.Op == ir.OpBrIf {
		s.claims.Negations = append(s.claims.Negations, old.Pos)
		last := len(s.instrs) - 1
		switch before := s.code.Instrs[origin-1].Op; {
		case before == ir.OpI32Eqz:
			s.instrs, s.origins = s.instrs[:last], s.origins[:last]
		case opposite(before) != before:
			s.instrs[last].Op = opposite(before)
		default:
			s.instrs, s.origins = append(s.instrs, ir.Instr{Op: ir.OpI32Eqz}), append(s.origins, origin)
		}
	}
	s.instrs, s.origins = append(s.instrs, in), append(s.origins, origin)
}

// opposite returns the comparison of integers that is true where op is false, or else op.
func opposite(op ir.Opcode) ir.Opcode {
	if ir.OpI64Eq <= op && op <= ir.OpI64GeU {
		const toI64 = ir.OpI64Eq - ir.OpI32Eq // they are listed alike
		return opposite(op-toI64) + toI64
	}
	for _, pair := range [...][2]ir.Opcode{
		{ir.OpI32Eq, ir.OpI32Ne}, {ir.OpI32LtS, ir.OpI32GeS}, {ir.OpI32LtU, ir.OpI32GeU},
		{ir.OpI32GtS, ir.OpI32LeS}, {ir.OpI32GtU, ir.OpI32LeU},
	} {
		if i := slices.Index(pair[:], op); i >= 0 {
			return pair[1-i]
		}
	}
	return op
}

// tidyEnds applies the rules that only remove something.
func (s *simplifier) tidyEnds(c *construct) {
	if c.fixed {
		return
	}
	s.dropUnreachable(c)
	if c.op == ir.OpBlock || c.op == ir.OpIf {
		s.absorbLastBlock(c, c.end)
	}
	if c.op != ir.OpBlock {
		return
	}
	if c.uses == 0 {
		s.remove(c)
	}
	if next := c.end + 1; c.uses > 0 && s.code.Instrs[next].Op == ir.OpElse && !c.parent.fixed {
		s.absorbLastBlock(c.parent, next)
	}
}

// dropUnreachable removes an unreachable between a loop that never runs off its end and the end of c.
func (s *simplifier) dropUnreachable(c *construct) {
	i := c.end - 1
	if i < 2 || s.code.Instrs[i].Op != ir.OpUnreachable || c.results > 0 || s.steps[i].height != c.floor {
		return
	}
	if followsLoop := s.code.Instrs[i-1].Op == ir.OpEnd && s.owner(i-1).op == ir.OpLoop; followsLoop {
		s.steps[i].removed = s.code.Instrs[i-2].Op.Has(ir.EffectEnds)
	}
}

// absorbLastBlock gives c the branches to a block that ends where an arm of c does.
func (s *simplifier) absorbLastBlock(c *construct, armEnd int32) {
	last := s.endingBefore(armEnd)
	if last == nil || !last.isPlainBlock() || c.merged+last.merged >= maxMerged || !s.sameResults(c, last) {
		return
	}
	s.remove(last)
	last.heir = c
	c.firstUse, c.uses, c.merged = min(c.firstUse, last.firstUse), c.uses+last.uses, c.merged+last.merged+1
}

// sameResults reports whether a construct gives all of an outer one's results.
func (s *simplifier) sameResults(outer, inner *construct) bool {
	if outer.parent != nil {
		return inner.floor == outer.floor && inner.typ == outer.typ
	}
	// The body has no block type. Its references may be of wider types, which a br_if would hand on.
	_, results := s.module.BlockSignature(inner.typ)
	hasRefs := slices.ContainsFunc(results, ir.ValType.IsRef)
	return inner.floor == outer.floor && inner.results == outer.results && !hasRefs
}

func (s *simplifier) remove(c *construct) {
	c.removed, s.steps[c.open].removed, s.steps[c.end].removed = true, true, true
	s.claims.Passed = append(s.claims.Passed, c.label)
}

// convert makes a block into an if, where its first branch allows.
func (s *simplifier) convert(id int32) {
	b := &s.constructs[id]
	chain, ok := s.between(b, b.firstUse)
	if !ok {
		return
	}
	loops, end := 0, b.end
	for loops < len(chain) && s.isLastLoop(b, chain[loops], end) {
		end = chain[loops].end
		loops++
	}
	blocks := loops
	for blocks < len(chain) && chain[blocks].isPlainBlock() && chain[blocks].floor == b.floor {
		blocks++
	}
	moving := chain[loops:blocks]
	unusedUpTo := func(i int32) bool {
		return !slices.ContainsFunc(moving, func(c *construct) bool { return c.firstUse <= i })
	}

	opening, after := b.open, b.firstUse
	switch {
	case blocks == len(chain):
		if !unusedUpTo(after) || !s.branchToIf(id) {
			return
		}
	case chain[blocks].op != ir.OpIf || chain[blocks].fixed || chain[blocks].floor != b.floor:
		return
	case len(moving) == 0 && chain[blocks] == s.endingBefore(end):
		if !s.takeOverIf(id, chain[blocks]) {
			return
		}
	default:
		after = chain[blocks].end
		if !s.mayAddElse || !unusedUpTo(after) || !s.addElse(id, chain[blocks]) {
			return
		}
	}
	s.steps[opening].removed = true
	b.op = ir.OpIf
	s.reopen(moving, after)
	s.sink(b, chain[:loops])
}

// between returns the constructs within b that now hold an instruction, the outermost first.
func (s *simplifier) between(b *construct, i int32) (chain []*construct, ok bool) {
	s.chain = s.chain[:0]
	climbed := 0
	for c := s.owner(i); c != b; c = c.parent {
		climbed++
		if climbed > maxClimb {
			return nil, false
		}
		// A try_table may be the very branch.
		if !c.removed && !c.sunk && c.open <= i {
			s.chain = append(s.chain, c)
		}
	}
	slices.Reverse(s.chain)
	return s.chain, true
}

// isLastLoop reports whether a block could move into c, a loop that comes right before an end.
func (s *simplifier) isLastLoop(b, c *construct, end int32) bool {
	return c.op == ir.OpLoop && !c.fixed && !c.opaque && c == s.endingBefore(end) && s.sameResults(b, c)
}

// branchToIf makes a block's first branch, if that is a br_if with nothing under it, open the block.
func (s *simplifier) branchToIf(id int32) bool {
	b := &s.constructs[id]
	branch := &s.steps[b.firstUse]
	if !s.mayNegate || s.code.Instrs[b.firstUse].Op != ir.OpBrIf || b.results > 0 || branch.height != b.floor+1 {
		return false
	}
	branch.becomes, branch.to = ir.OpIf, id
	b.open = b.firstUse
	b.uses--
	return true
}

// takeOverIf makes one construct of a block and the if that it ends with.
func (s *simplifier) takeOverIf(id int32, inner *construct) bool {
	b := &s.constructs[id]
	if inner.typ != b.typ || b.merged+inner.merged >= maxMerged {
		return false
	}
	s.replaceIf(id, inner)
	s.steps[inner.end].removed = true
	b.hasElse, b.uses, b.merged = inner.hasElse, b.uses+inner.uses, b.merged+inner.merged+1
	return true
}

// addElse makes the rest of a block the second arm of an if, whose first never runs off its end.
func (s *simplifier) addElse(id int32, inner *construct) bool {
	b, last := &s.constructs[id], s.previous(inner.end)
	if inner.hasElse || inner.uses > 0 || inner.results > 0 || last < 0 || !s.code.Instrs[last].Op.Has(ir.EffectEnds) {
		return false
	}
	if s.code.Instrs[last].Op == ir.OpBr && s.target(last, 0) == b && s.steps[last].height == b.floor+b.results {
		s.steps[last].removed = true
		b.uses--
	}
	s.replaceIf(id, inner)
	s.steps[inner.end].becomes = ir.OpElse
	b.hasElse = true
	return true
}

// replaceIf makes a block open where an if within it did.
func (s *simplifier) replaceIf(id int32, inner *construct) {
	b := &s.constructs[id]
	s.steps[inner.open].becomes, s.steps[inner.open].to = ir.OpIf, id
	b.open = inner.open
	inner.removed, inner.heir = true, b
	s.claims.Passed = append(s.claims.Passed, inner.label)
}

// reopen makes some nested blocks open after an instruction.
func (s *simplifier) reopen(blocks []*construct, after int32) {
	for i, c := range blocks {
		if i == 0 {
			s.steps[after].moved = s.steps[c.open].owner
		} else {
			blocks[i-1].nextMoved = c
		}
		s.steps[c.open].removed = true
		c.open = after
	}
}

// sink moves a construct's end inside some nested loops that it ended with.
func (s *simplifier) sink(b *construct, loops []*construct) {
	for _, loop := range loops {
		s.steps[b.end].owner, s.steps[loop.end].owner = s.steps[loop.end].owner, s.steps[b.end].owner
		b.end, loop.end = loop.end, b.end
		b.sunk, loop.opaque = true, true
	}
}
