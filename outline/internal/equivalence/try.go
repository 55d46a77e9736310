package equivalence

// Exception handlers. Each try has a dispatch segment, in which it picks a handler.
// That segment holds no code, and follows everything in the try's body that may throw.

import (
	"slices"

	"wasm-outline/ir"
)

// try makes the dispatch segment of the try or try_table at which both sides
// stand, and queues the paths through its handlers.
func (p *prover) try() {
	here, atA, atB := p.here, p.a.position, p.b.position
	dispatch := p.newDispatch()
	p.a.entry(atA.pc).handler = dispatch
	p.b.entry(atB.pc).handler = dispatch

	p.here = dispatch
	var rest uncaught
	if p.a.instr().Op == ir.OpTryTable {
		rest = p.catchClauses()
	} else {
		rest = p.catchArms()
	}
	p.here, p.a.position, p.b.position = here, atA, atB

	if outer := p.sameHandler(rest.a, rest.b); outer != noSegment && !rest.none {
		p.passOn(dispatch, outer)
	}
}

// uncaught says what becomes of the exceptions that a try does not catch.
type uncaught struct {
	none bool  // it catches them all
	a, b int32 // on each side, the instruction whose guard gets them
}

// catchClauses queues the branches of a try_table.
func (p *prover) catchClauses() uncaught {
	rest := uncaught{a: p.a.pc, b: p.b.pc}
	clausesA := slices.Collect(p.a.code().Catches(p.a.instr()))
	clausesB := slices.Collect(p.b.code().Catches(p.b.instr()))
	same := func(x, y ir.Catch) bool { return x.Kind() == y.Kind() && x.Tag == y.Tag }
	if !slices.EqualFunc(clausesA, clausesB, same) {
		p.fail("the catch clauses differ")
		return rest
	}
	for i, clause := range clausesA {
		rest.none = rest.none || clause.All
		p.pushPayload(clause)
		p.fork(i)
	}
	return rest
}

// catchArms queues the arms of a legacy try.
func (p *prover) catchArms() uncaught {
	rest := uncaught{a: p.a.pc, b: p.b.pc}
	codeA, codeB := p.a.code(), p.b.code()
	for armA, armB := p.a.pc, p.b.pc; ; {
		armA, armB = codeA.links[armA], codeB.links[armB]
		switch x, y := codeA.Instrs[armA], codeB.Instrs[armB]; {
		case x.Op != y.Op || x.Op == ir.OpCatch && x.Imm != y.Imm:
			p.fail("the catch clauses differ")
			return rest
		case x.Op == ir.OpDelegate:
			return uncaught{a: armA, b: armB}
		case x.Op == ir.OpEnd:
			return rest
		default:
			clause := ir.Catch{All: x.Op == ir.OpCatchAll, Tag: x.Index()}
			rest.none = rest.none || clause.All
			p.pushPayload(clause)
			arm := p.queue(p.follow(p.here))
			arm.a.pc, arm.b.pc = armA+1, armB+1
		}
	}
}

// pushPayload gives both sides the stack with which a handler of the current try begins.
func (p *prover) pushPayload(clause ir.Catch) {
	p.a.top = p.a.entry(p.a.pc).top
	p.b.top = p.b.entry(p.b.pc).top
	if !clause.All {
		p.pushResults(len(p.old.TagParams(clause.Tag)))
	}
	if clause.Ref {
		p.pushResults(1)
	}
}

// sameHandler returns where an exception goes that the two instructions throw.
func (p *prover) sameHandler(a, b int32) segment {
	handler := p.a.handler(p.a.code().guard[a])
	if handler != p.b.handler(p.b.code().guard[b]) {
		p.fail("an exception would go to another handler")
	}
	return handler
}

// handler returns where an exception goes that is given to a guard of the current frame.
func (s *side) handler(guard int32) segment {
	if guard == outermost {
		return s.code().handler
	}
	return s.entry(guard).handler
}
