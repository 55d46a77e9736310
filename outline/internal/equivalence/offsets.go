package equivalence

// Accesses whose offsets have become lower. The difference, the displacement, must then
// have been added to the address by an adder: a helper whose sum saturates at 2^32-1.
// Where it saturates, the old access lay past 2^32 and trapped. The new one traps too,
// provided that its offset and width take it past 2^32.

import (
	"fmt"
	"math"

	"wasm-outline/ir"
)

// A sum is the operands of one call to an adder.
type sum struct{ base, displacement value }

// loadAdders checks that some helpers compute min(a+b, 2^32-1). A sum has wrapped exactly if it is below b.
func (c *comparison) loadAdders(indices []uint32) error {
	a, b := ir.New(ir.OpLocalGet, 0), ir.New(ir.OpLocalGet, 1)
	want := ir.Code{Instrs: []ir.Instr{
		a, b, {Op: ir.OpI32Add}, ir.New(ir.OpLocalTee, 0), ir.New(ir.OpI32Const, math.MaxUint32),
		a, b, {Op: ir.OpI32GeU}, {Op: ir.OpSelect}, {Op: ir.OpEnd},
	}}
	for _, index := range indices {
		helper := c.helpers[index]
		if len(helper.signature.Params) != 2 || !helper.Equal(&want) {
			return fmt.Errorf("function %d is no adder", index)
		}
		helper.adds = true
	}
	return nil
}

// add runs a call to an adder, which is silent.
func (s *side) add() {
	displacement := s.pop()
	s.sums = append(s.sums, sum{base: s.pop(), displacement: displacement})
	s.push(makeValue(saturatedSum, s.here, uint32(len(s.sums)-1)))
}

// sameAccess pops the operands of two accesses that differ in their offsets or alignments, and
// claims that they do the same. It reports false where no operands could make them.
// An alignment is only a hint, except for an atomic access.
func (p *prover) sameAccess(a, b ir.Instr, operands int) bool {
	info, old, new := a.Op.Info(), a.MemArg(), b.MemArg()
	switch {
	case info.Imm != ir.ImmMem || info.Features&ir.FeatureThreads != 0,
		old.Memory != new.Memory || old.Align < new.Align:
		return false
	case old.Offset == new.Offset:
		p.sameOperands(operands)
		return true
	case old.Offset < new.Offset || old.Offset > math.MaxUint32 || new.Offset+uint64(info.Width) < 2:
		return false
	}
	p.sameOperands(operands - 1)
	displaced := uint32(old.Offset - new.Offset)
	p.claims = append(p.claims, claim{a: p.a.pop(), b: p.b.pop(), displaced: displaced, posA: a.Pos, posB: b.Pos})
	return true
}

// splitSum replaces a claim whose new value is a sum by claims about its operands.
func (p *prover) splitSum(c claim) {
	operands := p.sums[c.b.number()]
	p.require(c.a, operands.base, c.posA, c.posB)
	p.require(makeValue(constI32, noSegment, c.displaced), operands.displacement, c.posA, c.posB)
}
