package gen

// Motifs, and copies of them that differ a little.

import (
	"slices"

	"wasm-outline/ir"
)

// A motif is a body whose locals are all holes, as are its first labels.
type motif struct {
	*body
	ins, outs []ir.ValType // on the stack
	exits     []label      // the labels outside it, outermost first
	ends      bool         // it never falls through
	knobs     []int        // the few free instructions that differ from site to site
	record    *record      // or nil
}

// wideLocals is more than a helper may have parameters.
const wideLocals = 18

func (g *generator) newMotif() *motif {
	m := &motif{body: &body{isMotif: true}}
	g.body = m.body
	g.returns = g.oneIn(3)
	if g.returns {
		g.results = pick(g, g.signatures...)
	}
	for range pick(g, 0, 0, 0, 1, 1, 2) {
		m.exits = append(m.exits, label{open: true, types: pick(g, nil, nil, g.someResults())})
	}
	if g.has(ir.FeatureLegacyExceptions) && g.oneIn(10) {
		m.exits = append(m.exits, label{handler: true})
	}
	g.labels = slices.Clone(m.exits)
	if g.oneIn(3) {
		m.ins = g.someTypes(1, 3)
	}
	m.ends = g.oneIn(6)
	switch {
	case m.ends:
	case g.returns && !g.oneIn(4):
		m.outs = g.results
	case g.oneIn(2):
		m.outs = g.someTypes(1, pick(g, 1, 3))
	}

	// The inputs are used up first or last, and the exits lie among the statements.
	have := m.ins
	if g.oneIn(2) {
		g.flow(have, nil, 1)
		have = nil
	}
	steps := slices.Repeat([]func(){func() { g.statement(pick(g, 0, 1, 1, 2)) }}, g.between(1, 2))
	steps = append(steps, func() { g.assign(g.writable(g.someType()), 2) })
	for place, exit := range m.exits {
		if exit.open {
			steps = append(steps, func() { g.jumpTo(place) })
		}
	}
	if g.returns && !m.ends || slices.ContainsFunc(m.exits, func(l label) bool { return l.handler }) {
		steps = append(steps, func() { g.mayLeave(4) })
	}
	if g.has(ir.FeatureTags) && g.oneIn(4) {
		steps = append(steps, g.mayThrow)
	}
	if g.oneIn(3) {
		steps = append(steps, g.skippableWrite)
	}
	if inner := g.someMotif(); inner != nil && len(inner.code.Instrs) < 50 && g.oneIn(3) {
		steps = append(steps, func() { g.site(inner, pick(g, 0, 0, 1)) })
	}
	if !g.m.Memories[0].Is64 && g.oneIn(3) {
		steps = append(steps, func() { g.accessFields(m) })
	}
	if g.oneIn(4) {
		steps = append(steps, g.ladder)
	}
	if g.oneIn(40) {
		steps = append(steps, g.readMany)
	}
	g.rng.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step()
	}
	g.flow(have, m.outs, 1)
	if m.ends {
		g.leave()
	}
	m.knobs = g.someKnobs(m.body)
	return m
}

// skippableWrite writes a new local behind one of the rarer ways past a write.
// In a loop, the throw that skips it may also follow it, from the turn before.
func (g *generator) skippableWrite() {
	local := g.newLocal(ir.I32)
	throwOrWrite := func() {
		g.mayThrow()
		g.assign(local, 1)
	}
	switch n := g.rng.IntN(4); {
	case n == 0 && g.has(ir.FeatureTags):
		g.construct(inTry, nil, nil, throwOrWrite, nil)
	case n < 3 && g.has(ir.FeatureTags):
		g.doLoop(nil, nil, throwOrWrite)
	default:
		g.block()
		g.table(g.block(), true)
		g.end()
		g.assign(local, 1)
		g.end()
	}
}

// ladder writes blocks as compilers do for an if with several conditions, or an else.
func (g *generator) ladder() {
	outer, nested := len(g.labels), g.between(1, 3)
	for range nested {
		g.block()
	}
	for ; nested > 0; nested-- {
		for range g.between(1, 2) {
			g.jumpTo(outer + g.rng.IntN(nested))
		}
		if g.oneIn(2) {
			g.statement(0)
		}
		g.end()
	}
}

func (g *generator) readMany() {
	for i := range wideLocals {
		g.get(g.newLocal(ir.I32))
		if i > 0 {
			g.combine(ir.I32)
		}
	}
	g.note(ir.I32)
}

func (g *generator) someKnobs(b *body) (knobs []int) {
	for range pick(g, 0, 0, 1, 1, 2, 4) {
		constant := !g.oneIn(3)
		fits := func(in ir.Instr) bool { return in.Pos == free && in.Op.IsNumberConst() == constant }
		if i, ok := pickWhere(g, b.code.Instrs, fits); ok {
			knobs = append(knobs, i)
		}
	}
	return knobs
}

// someMotif returns the next motif in turn that may stand in the current body, or nil.
func (g *generator) someMotif() *motif {
	for range g.motifs {
		g.planted++
		if m := g.motifs[g.planted%len(g.motifs)]; !m.returns || g.returns && slices.Equal(m.results, g.results) {
			return m
		}
	}
	return nil
}

// twin writes a function that nearly equals another.
func (g *generator) twin(of *body) {
	g.counters = slices.Clone(of.counters)
	var same []uint32
	for i, l := range of.locals {
		same = append(same, uint32(i))
		if i >= len(g.locals) {
			g.locals = append(g.locals, local{t: l.t, ready: l.t.Defaultable(), reserved: l.reserved})
		}
	}
	g.stamp(&motif{body: of, knobs: g.someKnobs(of)}, same, []int{0})
}

// stamp copies a motif, with these locals and with the labels at these places.
func (g *generator) stamp(m *motif, locals []uint32, exits []int) {
	g.loops += len(m.counters)
	base, instrs := len(g.labels), m.code.Instrs
	var shift uint64
	if m.record != nil {
		shift = g.placeRecord(locals[m.record.base])
	}
	for i := 0; i < len(instrs); i++ {
		in := g.code.Adopt(&m.code, instrs[i])
		if in.Op.IsLocal() {
			in.Imm = uint64(locals[in.Index()])
		}
		if shift > 0 && slices.Contains(m.record.accesses, i) {
			in.Imm += shift
		}
		depth := len(g.labels)
		if in.Op == ir.OpDelegate {
			depth--
		}
		in = g.code.Relabel(in, func(label uint32) uint32 {
			if outside := int(label) - (depth - base); outside >= 0 {
				return uint32(depth - 1 - exits[len(exits)-1-outside])
			}
			return label
		})
		if in.Pos == free && (slices.Contains(m.knobs, i) && !g.oneIn(4) || g.oneIn(200)) {
			g.vary(in)
		} else {
			g.emit(in)
		}
	}
	g.loops -= len(m.counters)
	g.throws = g.throws || m.throws && g.tries == 0
}

// vary emits something else in place of a free instruction: another constant
// or offset, a whole other operand, another operator, or swapped operands.
func (g *generator) vary(in ir.Instr) {
	switch info := in.Op.Info(); {
	case in.Op == ir.OpLocalGet:
		g.expr(g.locals[in.Index()].t, pick(g, 0, 1, 2))
	case info.Width > 0:
		in.Imm = g.offset()
		g.emit(in)
	case len(info.In) == 0 && g.oneIn(6):
		g.expr(info.Out[0], pick(g, 0, 1, 2))
	case len(info.In) == 0:
		g.constant(info.Out[0])
	default:
		last := g.code.Instrs[max(0, len(g.code.Instrs)-2):]
		if len(last) < 2 || !isLeaf(last[0]) || !isLeaf(last[1]) {
			g.combine(info.Out[0])
			return
		}
		last[0], last[1] = last[1], last[0]
		g.emit(in)
	}
}

func isLeaf(in ir.Instr) bool { return in.Op == ir.OpLocalGet || in.Op.IsNumberConst() }
