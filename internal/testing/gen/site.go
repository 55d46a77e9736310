package gen

// Sites: where a motif is planted, what its holes are filled with, and what
// happens before and after.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// sites writes the rest of a function.
func (g *generator) sites() {
	if g.oneIn(40) { // give the other locals two-byte indices
		g.locals = append(g.locals, slices.Repeat([]local{{t: ir.I64, reserved: true}}, fillers)...)
	}
	for range g.between(2, 3) * g.scale {
		if g.oneIn(3) {
			g.statement(1)
		}
		if m := g.someMotif(); m != nil {
			g.site(m, pick(g, 0, 0, 1, 1, 2))
		}
	}
	for i := range g.locals {
		if g.oneIn(4) {
			g.observe([]uint32{uint32(i)})
		}
	}
	// A motif that can be the function's last code mostly is.
	last, ok := pickWhere(g, g.motifs, func(m *motif) bool {
		return m.returns && slices.Equal(m.results, g.results) && (m.ends || slices.Equal(m.outs, g.results)) &&
			!slices.ContainsFunc(m.exits, func(l label) bool { return !l.open || !slices.Equal(l.types, g.results) })
	})
	if !ok || g.oneIn(5) {
		g.exprs(g.results, 1)
		return
	}
	m := g.motifs[last]
	locals, _ := g.bind(m)
	g.exprs(m.ins, 1)
	g.stamp(m, g.withCounters(m, locals), make([]int, len(m.exits)))
}

// bind chooses a local for each of a motif's, and returns those that it writes too.
func (g *generator) bind(m *motif) (locals, written []uint32) {
	aliased := g.oneIn(5)
	for _, hole := range m.locals {
		if hole.reserved {
			locals = append(locals, noLocal)
			continue
		}
		known := len(g.locals)
		index := g.writable(hole.t, locals...)
		alike := func(other local) bool { return !other.reserved && other.t == hole.t }
		if i, ok := pickWhere(g, m.locals[:len(locals)], alike); ok && aliased && g.oneIn(2) {
			index = locals[i]
		}
		if hole.input && !g.locals[index].ready || int(index) >= known && !g.oneIn(4) {
			g.constant(hole.t)
			g.set(index)
		}
		locals = append(locals, index)
		if hole.written {
			written = append(written, index)
		}
	}
	return locals, written
}

const noLocal = ^uint32(0)

// withCounters gives a motif's loops the counters that are not in use here.
func (g *generator) withCounters(m *motif, locals []uint32) []uint32 {
	for depth, hole := range m.counters {
		locals[hole] = g.counter(g.loops + depth)
	}
	return locals
}

// observe notes those of the locals that may be read.
func (g *generator) observe(locals []uint32) {
	for _, index := range locals {
		if l := g.locals[index]; l.ready {
			g.get(index)
			g.note(l.t)
		}
	}
}

func (g *generator) someOf(locals []uint32) []uint32 {
	return slice.Filter(locals, func(uint32) bool { return !g.oneIn(2) })
}

// A planting is a site as it is written, from the outside in.
type planting struct {
	*motif
	locals, written []uint32
	exits           []int
	deadAt          int // the number of labels where the stack is that of dead code, or -1
}

// site plants a motif inside so many constructs, beside those that it needs.
func (g *generator) site(m *motif, wrappers int) {
	p := &planting{motif: m, deadAt: -1}
	p.locals, p.written = g.bind(m)
	g.surround(p, wrappers, m.throws && !g.oneIn(5))
}

// surround writes one more layer of a site. What the motif wrote is observed
// in part at each: a local may be live at an exit, in a handler or on the next
// turn of a loop, and dead on the other ways out.
func (g *generator) surround(p *planting, wrappers int, catch bool) {
	switch next := len(p.exits); {
	case wrappers > 0 && (next == len(p.motif.exits) || g.oneIn(2)):
		inner := func() { g.surround(p, wrappers-1, catch) }
		if g.oneIn(12) {
			g.inDeadCode(p, inner)
		} else {
			g.construct(g.someConstruct(), nil, nil, func() {
				if g.oneIn(4) {
					g.observe(g.someOf(p.written))
				}
				inner()
			}, g.someOf(p.written))
		}
	case catch && (next == len(p.motif.exits) || g.oneIn(2)):
		inner := func() { g.surround(p, wrappers, false) }
		g.construct(inTry, nil, nil, func() {
			if g.oneIn(3) {
				g.inBypassedTry(p, inner)
			} else {
				inner()
			}
		}, pick(g, p.written, g.someOf(p.written)))
	case next < len(p.motif.exits):
		g.provideExit(p, p.motif.exits[next], func() { g.surround(p, wrappers, catch) })
	default:
		g.plant(p)
	}
	if g.oneIn(2) {
		g.observe(g.someOf(p.written))
	}
	if len(p.written) > 0 && g.oneIn(4) {
		g.assign(pick(g, p.written...), 0)
	}
}

// inBypassedTry wraps a site in a try whose handler overwrites its locals. Most
// exceptions have another tag or are delegated past it, to a handler that reads them.
func (g *generator) inBypassedTry(p *planting, inner func()) {
	overwrite := func(payload []ir.ValType) {
		for range payload {
			g.op(ir.OpDrop)
		}
		for _, index := range p.written {
			g.constant(g.locals[index].t)
			g.set(index)
		}
		g.end()
	}
	switch payload := g.m.TagParams(otherTag); {
	case g.has(ir.FeatureExnRef):
		g.block()
		g.labels[g.open(ir.OpBlock, nil, payload)].open = false
		g.open(ir.OpTryTable, nil, nil, ir.Catch{Tag: otherTag})
		inner()
		g.emit(ir.Instr{Op: ir.OpEnd}, ir.New(ir.OpBr, 1), ir.Instr{Op: ir.OpEnd})
		overwrite(payload)
	case g.oneIn(2):
		g.open(ir.OpTry, nil, nil)
		inner()
		g.index(ir.OpCatch, otherTag)
		overwrite(payload)
	default:
		g.open(ir.OpTry, nil, nil)
		g.open(ir.OpTry, nil, nil)
		inner()
		g.index(ir.OpDelegate, 1)
		g.op(ir.OpCatchAll)
		overwrite(nil)
	}
}

func (g *generator) inDeadCode(p *planting, inner func()) {
	g.block()
	g.index(ir.OpBr, 0)
	p.deadAt = len(g.labels)
	inner()
	g.end()
}

// provideExit finds or makes a label for a motif to leave by.
func (g *generator) provideExit(p *planting, exit label, inner func()) {
	innermost := func() {
		p.exits = append(p.exits, len(g.labels)-1)
		inner()
	}
	switch place, ok := g.labelFor(exit.types); {
	case exit.handler:
		g.construct(inHandler, nil, nil, innermost, nil)
	case ok && g.oneIn(2):
		p.exits = append(p.exits, place)
		inner()
	case g.loops < 2 && g.oneIn(3) && (len(exit.types) == 0 || g.has(ir.FeatureMultiValue)):
		g.exprs(exit.types, 0)
		g.whileLoop(exit.types, innermost)
		g.flow(exit.types, nil, 0)
	default:
		g.open(ir.OpBlock, nil, exit.types)
		innermost()
		g.exprs(exit.types, 0)
		g.end()
		g.flow(exit.types, nil, 0)
	}
}

// plant writes the motif itself, between the values that it takes and leaves.
func (g *generator) plant(p *planting) {
	var under []ir.ValType
	if p.ends {
		// Only the stack that dead code has gives this arm its results.
		under = g.someTypes(0, 1)
		g.condition(4)
		g.open(ir.OpIf, nil, under)
	} else if p.deadAt != len(g.labels) && g.oneIn(5) {
		under = g.someTypes(1, 1)
		g.exprs(under, 0)
	}
	// In dead code the inputs come from nowhere.
	if p.deadAt != len(g.labels) {
		g.exprs(p.ins, 1)
	}
	g.stamp(p.motif, g.withCounters(p.motif, p.locals), p.exits)
	if !p.ends {
		// Copies in a row make occurrences that overlap.
		if slices.Equal(p.ins, p.outs) && len(p.code.Instrs) < 40 && g.oneIn(8) {
			for range g.between(1, 4) {
				g.stamp(p.motif, p.locals, p.exits)
			}
		}
		g.flow(slices.Concat(under, p.outs), nil, 0)
		return
	}
	if g.oneIn(3) {
		g.observe(p.written)
	}
	g.op(ir.OpElse)
	g.exprs(under, 0)
	g.end()
	g.flow(under, nil, 0)
}
