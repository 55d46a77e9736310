package frame

// Carrying a batch of facts along the paths of the new code.

import (
	"math/bits"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

// A propagation holds what is known of a batch so far. Facts only ever go from it.
type propagation struct {
	entering []factSet // by block
	pending  []bool    // by block, whether it has lost a fact since it was last visited
	thrown   []factSet // by try, the facts that hold at all that throws to it
}

// filled returns a table of n copies of a value, in the storage of an old one.
func filled[T any](table []T, n int, value T) []T {
	table = scratch.Resize(table, n)
	for i := range table {
		table[i] = value
	}
	return table
}

// meet brings facts to a block.
func (p *propagation) meet(b flow.Block, facts factSet) {
	if p.entering[b]&^facts != 0 {
		p.entering[b] &= facts
		p.pending[b] = true
	}
}

// propagate finds the facts with which each block begins, and reports whether the effort sufficed.
func (c *Comparer) propagate(entry factSet) bool {
	s, p, g := &c.solver, &c.solver.propagation, &c.steps.graph
	blocks := int(g.Exit())
	p.entering, p.pending = filled(p.entering, blocks+1, allFacts), filled(p.pending, blocks+1, false)
	p.thrown = filled(p.thrown, g.Tries(), allFacts)
	p.meet(0, entry)
	for slices.Contains(p.pending[:blocks], true) {
		s.effort -= blocks
		for b := range g.Exit() {
			if p.pending[b] {
				c.visit(b)
			}
		}
		if s.effort < 0 {
			return false
		}
	}
	return true
}

func (c *Comparer) visit(b flow.Block) {
	s, p, g := &c.solver, &c.solver.propagation, &c.steps.graph
	facts, steps := p.entering[b], c.steps.of(b)
	for _, st := range steps {
		facts = s.apply(st, facts)
	}
	last := g.Last(b)
	if last.Op.Has(ir.EffectBranch) {
		facts &^= s.bypassed
	}
	p.pending[b] = false
	for _, next := range g.Successors(b) {
		p.meet(next, facts)
	}
	s.effort -= len(steps) + len(g.Successors(b))

	if !last.Op.MayThrow() {
		return
	}
	if c.callsHelper(last) {
		facts &^= s.unsure
	}
	for t := g.Guard(b); t != flow.None && p.thrown[t]&^facts != 0; t = g.Outer(t) {
		p.thrown[t] &= facts
		for handler := range g.Handlers(t) {
			p.meet(handler, facts)
			s.effort--
		}
	}
}

// record turns the facts that hold at each mark into stays.
func (c *Comparer) record(r *recorder) {
	s, entering, g := &c.solver, c.solver.propagation.entering, &c.steps.graph
	for b := range g.Exit() {
		facts, end := entering[b], markOf(int(g.Start(b+1)))
		if facts != allFacts {
			for _, st := range c.steps.of(b) {
				r.hold(facts, markOf(int(st.from)))
				facts = s.apply(st, facts)
			}
		}
		r.hold(facts, end-1)
		// Engines differ on whether a branch to an end or an else stops there.
		if g.Last(b).Op.Has(ir.EffectEndsArm) {
			facts &= entering[b+1]
		}
		r.hold(facts, end)
	}
	s.effort -= len(c.steps.list) + r.count*stayEffort
}

// A recorder extends and ends the stays of a batch.
type recorder struct {
	facts []fact
	stays []Stays // by fact
	count int     // of the stays

	mark  int32   // the first that has not been recorded
	shown factSet // what holds at the one before
}

// hold records that facts hold from the next mark up to another. Code that
// control never reaches goes on as the code before it, which keeps lists short.
func (r *recorder) hold(facts factSet, until int32) {
	if until <= r.mark {
		return
	}
	if facts == allFacts {
		facts = r.shown
	}
	for changed := facts ^ r.shown; changed != 0; changed &= changed - 1 {
		bit := bits.TrailingZeros64(changed)
		if stays := r.stays[bit]; facts>>bit&1 == 0 {
			slice.Last(stays).To = r.mark
		} else {
			r.stays[bit] = append(stays, Stay{From: r.mark, To: Forever, Slot: r.facts[bit].slot})
			r.count++
		}
	}
	r.mark, r.shown = until, facts
}
