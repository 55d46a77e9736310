package equivalence

// The proof that operands are equal.
//
// A claim says that an old value equals a new one. If either is an input, which is
// what a variable held as a segment began, the claim is replaced by one claim for
// each predecessor of that segment. A claim that comes up again, around a loop, is
// assumed: that is induction on the length of the run. The other value belongs to
// the same segment or to a dominator of it, so it is the same on every edge.

import (
	"slices"

	"wasm-outline/internal/slice"
)

type proof struct {
	segments    []segmentInfo
	edges       []edge
	claims      []claim
	claimed     pairSet        // the operands of instructions that take many
	assumed     pairSet        // claims that discharge has already replaced
	assumedSums map[claim]bool // those of them that are displaced
	sums        []sum
}

type segmentInfo struct {
	firstEdge int32
	old, new  writeList
	shortcut  shortcut
	// idle says that it is a try's dispatch, which no exception has been seen to reach.
	// An exception that does goes on to outer.
	idle  bool
	outer segment
}

type edge struct {
	from segment
	next int32 // into the same segment, or -1
}

// A writeList is a range of a side's writes.
type writeList struct {
	filter   variableFilter
	from, to int32
	called   bool // the segment has a real call
}

type claim struct {
	a, b       value
	displaced  uint32 // if not 0, b is to be the saturated sum of a and this
	posA, posB uint32 // of the instruction whose operands it stems from
}

func (p *proof) reset() {
	p.segments, p.edges, p.claims = p.segments[:0], p.edges[:0], p.claims[:0]
	p.sums, p.assumedSums = p.sums[:0], nil
	p.claimed.reset(0)
}

func (p *proof) newSegment() segment {
	p.segments = append(p.segments, segmentInfo{firstEdge: -1, shortcut: shortcut{to: noSegment}})
	return segment(len(p.segments) - 1)
}

func (p *proof) newDispatch() segment {
	s := p.newSegment()
	p.segments[s].idle, p.segments[s].outer = true, noSegment
	return s
}

// passOn gives what a new dispatch does not catch to an outer one.
func (p *proof) passOn(dispatch, outer segment) {
	p.connect(dispatch, outer)
	p.segments[dispatch].outer = outer
}

// isIdleHandler reports whether a segment that has yet to be run follows an idle dispatch.
func (p *proof) isIdleHandler(s segment) bool {
	first := p.segments[s].firstEdge
	return first >= 0 && p.segments[p.edges[first].from].idle
}

func (p *proof) connect(from, to segment) {
	for s := to; s != noSegment && p.segments[s].idle && !p.segments[from].idle; s = p.segments[s].outer {
		p.segments[s].idle = false
	}
	p.edges = append(p.edges, edge{from, p.segments[to].firstEdge})
	p.segments[to].firstEdge = int32(len(p.edges) - 1)
}

func (p *proof) follow(from segment) segment {
	to := p.newSegment()
	p.connect(from, to)
	return to
}

// require notes that a, of the old side, must equal b.
func (p *proof) require(a, b value, posA, posB uint32) {
	if a != b {
		p.claims = append(p.claims, claim{a: a, b: b, posA: posA, posB: posB})
	}
}

// claimsPerSegment is about how many claims discharge has to remember.
const claimsPerSegment = 4

// discharge proves all claims. Every segment must have been run.
func (p *prover) discharge() {
	p.assumed.reset(claimsPerSegment * len(p.segments))
	for len(p.claims) > 0 {
		c := slice.Pop(&p.claims)
		a, b := p.a.settle(c.a), p.b.settle(c.b)
		if a == b && c.displaced == 0 {
			continue
		}
		if b.kind() == saturatedSum {
			p.splitSum(c)
			continue
		}
		s := max(a.segment(), b.segment())
		if s == noSegment || a.segment() == s && !a.isInput() || b.segment() == s && !b.isInput() {
			p.err = &Error{OldOffset: c.posA, NewOffset: c.posB, Cause: "an operand may differ"}
			return
		}
		first := p.segments[s].firstEdge
		if first < 0 {
			continue // a handler that nothing throws to
		}
		cut := &p.segments[s].shortcut
		cuts := cut.to != noSegment && p.a.passes(a, s, cut.to, cut.old) && p.b.passes(b, s, cut.to, cut.new)
		// Remembering a claim costs more than following an edge. It must be done where the walk
		// forks, since every cycle has such a place. A sample of the other segments keeps walks short.
		forks := p.edges[first].next >= 0 && !cuts
		if (forks || isSampled(s)) && !p.assume(a, b, c.displaced) {
			continue
		}
		c.a, c.b = a, b
		if cuts {
			p.carry(c, s, cut.to)
			continue
		}
		for e := first; e >= 0; e = p.edges[e].next {
			p.carry(c, s, p.edges[e].from)
		}
	}
}

// carry makes, of a claim at the start of a segment, one at the end of an earlier one.
func (p *prover) carry(c claim, at, from segment) {
	c.a = p.a.before(c.a, at, from, &p.segments[from].old)
	c.b = p.b.before(c.b, at, from, &p.segments[from].new)
	if c.a != c.b || c.displaced != 0 {
		p.claims = append(p.claims, c)
	}
}

// assume remembers a claim, and reports whether it is new.
func (p *proof) assume(a, b value, displaced uint32) bool {
	if displaced == 0 {
		return p.assumed.insert(a, b)
	}
	if p.assumedSums == nil {
		p.assumedSums = map[claim]bool{}
	}
	key := claim{a: a, b: b, displaced: displaced}
	isNew := !p.assumedSums[key]
	p.assumedSums[key] = true
	return isNew
}

// isSampled picks one segment in eight, in no regular pattern.
func isSampled(s segment) bool { return uint32(s)*goldenRatio32>>29 == 0 }

// settle replaces an input by the variable's first value, at the function's entry
// or where nothing ever writes it.
func (s *side) settle(v value) value {
	if !v.isInput() {
		return v
	}
	if everWritten := s.variables[v.number()].segment != 0; everWritten && v.segment() != entrySegment {
		return v
	}
	// A helper's variables are all written as it is entered, so this is the function's own, or scratch.
	f, local := &s.frames[0], v.number()
	switch {
	case int(local) < len(f.signature.Params):
		return makeValue(result, noSegment, local)
	case int(local) < len(f.locals):
		return zero(f.locals[local])
	}
	return s.unknown()
}

// before translates v across the edge from a predecessor, whose writes are w, to
// the segment at. Only the inputs of that segment change.
func (s *side) before(v value, at, from segment, w *writeList) value {
	if v.segment() != at {
		return v
	}
	name := v.number()
	if w.filter&filterOf(name) != 0 {
		writes := s.writes[w.from:w.to]
		if i, ok := slices.BinarySearchFunc(writes, write{variable: name}, byVariable); ok {
			return writes[i].value
		}
	}
	if w.called && s.scratch.has(name) {
		return s.unknown()
	}
	return makeValue(s.input, from, name)
}
