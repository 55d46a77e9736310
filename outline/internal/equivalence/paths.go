package equivalence

// The run of both sides in step. Each instruction of the old code is visited once,
// in the segment that holds it, and the new code follows.

import (
	"fmt"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/validate"
)

// A prover compares one pair of functions after another.
type prover struct {
	*comparison
	evaluator        *interp.Evaluator // made for the first fold
	negated          []ir.Instr        // scratch space
	checker          *validate.Checker
	oldBody, newBody body
	a, b             side // old and new
	proof

	here    segment
	pending []path
	labels  []meeting    // by the old side's instruction
	tabled  []tableEntry // by the old side's construct, from outermost on
	results uint32       // the number of the next fresh value
	wide    map[wideConstant]uint32
	err     *Error
}

// A path is a segment that has yet to be run.
type path struct {
	segment segment
	a, b    way
}

// A way is how one side goes on. If it jumps, it begins by going to the label of a construct.
type way struct {
	position
	jumps bool
	to    int32
}

// A meeting is the segment that begins at a label, and where the new side has that label.
type meeting struct {
	segment segment // 0 until the label is reached
	b       position
}

// A tableEntry is the last one of a br_table that was followed to some label.
type tableEntry struct {
	segment segment // 1 + the one that the br_table ends
	toB     int32
}

func newProver(c *comparison) *prover {
	p := &prover{comparison: c, checker: c.env.NewChecker(), wide: map[wideConstant]uint32{}}
	p.a = side{prover: p, module: c.old, input: oldInput}
	p.b = side{prover: p, module: c.new, input: newInput}
	return p
}

func (p *prover) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &Error{OldOffset: p.a.instr().Pos, NewOffset: p.b.instr().Pos, Cause: fmt.Sprintf(format, args...)}
	}
}

// maxSegments, for each instruction or word of the old code, stops a run in which a false
// witness keeps paths from meeting, so that they would double at each branch.
const maxSegments = 4

func (p *prover) prove() *Error {
	p.reset()
	p.err = nil
	p.results = uint32(len(p.oldBody.signature.Params))
	p.labels = scratch.Zeroed(p.labels, len(p.oldBody.Instrs))
	p.tabled = scratch.Zeroed(p.tabled, len(p.oldBody.Instrs))
	p.a.begin(&p.oldBody)
	p.b.begin(&p.newBody)
	p.b.addScratch()
	p.pending = p.pending[:0]
	p.queue(p.newSegment())
	var skipped []segment
	for len(p.pending) > 0 && p.err == nil {
		next := slice.Pop(&p.pending)
		if len(p.segments) > maxSegments*(len(p.oldBody.Instrs)+len(p.oldBody.Words)) {
			p.fail("paths that part do not meet again")
		}
		// A try's body is run before its handlers. If nothing there throws, they are dead code.
		if p.isIdleHandler(next.segment) {
			skipped = append(skipped, next.segment)
		} else {
			p.run(next)
		}
	}
	if slices.ContainsFunc(skipped, func(s segment) bool { return !p.isIdleHandler(s) }) {
		p.fail("a handler that was taken for dead can be reached")
	}
	if p.err == nil {
		p.discharge()
	}
	return p.err
}

// run follows a path until it ends or meets another.
func (p *prover) run(start path) {
	p.here = start.segment
	a, b := p.a.take(start.a), p.b.take(start.b)
	for more := true; more && p.err == nil; {
		switch {
		case a != b || b == stuck:
			p.fail("control flow differs")
		case a == atInstr:
			more = p.instr()
		case a == atLabel:
			more = p.meet()
		default:
			p.sameOperands(len(p.oldBody.signature.Results))
			more = false
		}
		if more && p.err == nil {
			a, b = p.a.advance(), p.b.advance()
		}
	}
	p.seal()
}

// take goes a way, and runs silent instructions.
func (s *side) take(w way) halt {
	s.position = w.position
	if w.jumps {
		if h := s.jump(w.to); h != running {
			return h
		}
		s.pc++
	}
	return s.advance()
}

func (p *prover) seal() {
	p.segments[p.here].old, p.segments[p.here].new = p.a.seal(), p.b.seal()
}

// split ends the current segment, and goes on in one that follows it.
func (p *prover) split() {
	p.seal()
	p.here = p.follow(p.here)
}

// meet handles a label. The first path to reach it goes on from there.
func (p *prover) meet() (first bool) {
	n := p.a.arity()
	if n != p.b.arity() {
		p.fail("control flow differs")
		return false
	}
	p.sameOperands(n)
	p.a.top = p.a.entry(p.a.label()).top
	p.b.top = p.b.entry(p.b.label()).top
	m := &p.labels[p.a.pc]
	if m.segment != 0 {
		if m.b != p.b.position {
			p.fail("paths that met no longer do")
		}
		p.connect(p.here, m.segment)
		return false
	}
	p.split()
	p.segments[p.here].shortcut = p.shortcut()
	*m = meeting{p.here, p.b.position}
	p.finish(n)
	return true
}

// finish ends an instruction with n results.
func (p *prover) finish(n int) {
	p.pushResults(n)
	p.a.pc++
	p.b.pc++
}

// instr runs an instruction on both sides, and reports whether the path goes on.
func (p *prover) instr() bool {
	a, b := p.a.instr(), p.b.instr()
	info := a.Op.Info()
	switch {
	case a.Op.IsConditional() && b.Op.IsConditional():
		p.choose()
		return false
	case a.Op != b.Op:
		p.fail("%s has become %s", a.Op, b.Op)
		return false
	case info.Effects&ir.EffectOpens != 0:
		p.a.open()
		p.b.open()
		p.try()
		p.finish(0)
		return true
	case info.Effects&ir.EffectBranch != 0:
		return p.branch(a, b)
	case a.Op == ir.OpRethrow:
		if p.a.entry(p.a.code().target(p.a.pc, 0)).handler != p.b.entry(p.b.code().target(p.b.pc, 0)).handler {
			p.fail("rethrow throws another exception")
		}
	case !p.a.code().Same(a, &p.b.code().Code, b):
		if !p.sameAccess(a, b, len(info.In)) {
			p.fail("the immediates of %s differ", a.Op)
			return false
		}
		p.finish(len(info.Out))
		return true
	case info.Effects&ir.EffectReturn != 0 && p.b.frame != 0:
		p.fail("a helper holds %s", a.Op)
	}
	operands, results := p.new.Arity(b)
	p.sameOperands(operands)
	if info.Effects&ir.EffectCall != 0 {
		p.b.call()
	}
	if a.Op.MayThrow() {
		if handler := p.sameHandler(p.a.pc, p.b.pc); handler != noSegment {
			p.connect(p.here, handler)
			p.split()
		}
	}
	if info.Effects&ir.EffectEnds != 0 {
		return false
	}
	p.finish(results)
	return true
}

// queue adds a path to be run in a segment, from where the sides stand.
func (p *prover) queue(s segment) *path {
	p.pending = append(p.pending, path{segment: s, a: way{position: p.a.position}, b: way{position: p.b.position}})
	return slice.Last(p.pending)
}

// fork queues the path that takes the n-th label of the current instruction.
func (p *prover) fork(n int) {
	next := p.queue(p.follow(p.here))
	next.a, next.b = p.a.toLabel(n), p.b.toLabel(n)
}

// toLabel returns the way to the n-th label of the current instruction.
func (s *side) toLabel(n int) way {
	return way{position: s.position, jumps: true, to: s.code().target(s.pc, n)}
}

func (p *prover) branch(a, b ir.Instr) bool {
	ca, cb := p.a.code(), p.b.code()
	p.sameOperands(1)
	switch a.Op {
	case ir.OpBrTable:
		n := len(ca.Wide(a))
		if n != len(cb.Wide(b)) {
			p.fail("the lengths of br_table differ")
			return false
		}
		for i := range n {
			// A table names the same label many times.
			last := &p.tabled[ca.target(p.a.pc, i)-outermost]
			next := tableEntry{segment: p.here + 1, toB: cb.target(p.b.pc, i)}
			if *last != next {
				*last = next
				p.fork(i)
			}
		}
		return false
	case ir.OpBrOnCast, ir.OpBrOnCastFail:
		if !slices.Equal(ca.Wide(a)[1:], cb.Wide(b)[1:]) {
			p.fail("the types of %s differ", a.Op)
		}
	}
	// The reference that is tested goes on along one way, or along both.
	topA, topB := p.a.top, p.b.top
	if a.Op != ir.OpBrOnNull {
		p.pushResults(1)
	}
	p.fork(0)
	p.a.top, p.b.top = topA, topB
	p.split()
	if a.Op != ir.OpBrOnNonNull {
		p.pushResults(1)
	}
	p.finish(0)
	return true
}

// choose queues both ways from an if or a br_if. The old code's next instruction is run
// first, which takes the code in its order.
func (p *prover) choose() {
	p.sameOperands(1)
	zeroA, otherA := p.a.ways()
	zeroB, otherB := p.b.ways()
	first, second := path{a: otherA, b: otherB}, path{a: zeroA, b: zeroB}
	if otherA.jumps {
		first, second = second, first
	}
	second.segment = p.follow(p.here)
	first.segment = p.follow(p.here)
	p.pending = append(p.pending, second, first)
}

// ways returns how an if or a br_if goes on if its condition is zero, and if not.
func (s *side) ways() (zero, other way) {
	in, next := s.instr(), way{position: s.position}
	next.pc++
	switch {
	case in.Op == ir.OpIf:
		s.open()
		zero = next
		zero.pc = s.code().otherwise(s.pc)
		return zero, next
	case in.Aux == unless:
		return s.toLabel(0), next
	}
	return next, s.toLabel(0)
}

// otherwise returns where an if goes on if its condition is false.
func (b *body) otherwise(i int32) int32 {
	next := b.links[i]
	if b.Instrs[next].Op == ir.OpElse {
		next++
	}
	return next
}
