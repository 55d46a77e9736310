package gen

// The state of one function or motif as it is written: its locals, its labels,
// and which locals without a default may be read.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/build"
)

// free, as an instruction's Pos, says that a site may change the instruction
// without harm to validity or termination.
const free = 1

type body struct {
	code     ir.Code
	locals   []local
	labels   []label  // outermost first
	inits    []uint32 // locals that became ready, in order
	counters []uint32 // the local that counts the loop at each depth
	loops    int      // counters in use
	tries    int      // enclosing try bodies

	isMotif bool
	returns bool // it may return, with results
	results []ir.ValType
	throws  bool
}

type local struct {
	t        ir.ValType
	ready    bool // may be read here
	input    bool // has no default, and must be ready where the motif begins
	reserved bool // not for random code to write: a loop's counter, or a filler
	written  bool
}

type label struct {
	types   []ir.ValType
	open    bool // any code may branch to it
	handler bool // rethrow may name it
	inits   int
}

func (b *body) emit(instrs ...ir.Instr) {
	for _, in := range instrs {
		b.code.Instrs = append(b.code.Instrs, in)
		switch {
		case in.Op.WritesLocal():
			l := &b.locals[in.Index()]
			l.written = true
			if !l.ready {
				l.ready = true
				b.inits = append(b.inits, in.Index())
			}
		case in.Op.Opens():
			b.labels = append(b.labels, label{inits: len(b.inits)})
		case in.Op.Has(ir.EffectStructure):
			top := slice.Last(b.labels)
			for _, index := range b.inits[top.inits:] {
				b.locals[index].ready = false
			}
			b.inits = b.inits[:top.inits]
			top.handler = in.Op == ir.OpCatch || in.Op == ir.OpCatchAll
			if in.Op.Closes() {
				slice.Pop(&b.labels)
			}
		}
	}
}

func (b *body) op(ops ...ir.Opcode) {
	for _, op := range ops {
		b.emit(ir.Instr{Op: op})
	}
}

func (b *body) index(op ir.Opcode, index uint32) { b.emit(ir.New(op, index)) }

func (b *body) get(local uint32)    { b.index(ir.OpLocalGet, local) }
func (b *body) set(local uint32)    { b.index(ir.OpLocalSet, local) }
func (b *body) global(index uint32) { b.index(ir.OpGlobalGet, index) }
func (b *body) invoke(f uint32)     { b.index(ir.OpCall, f) }
func (b *body) i32(v int64)         { b.integer(ir.I32, v) }
func (b *body) end()                { b.op(ir.OpEnd) }

// integer pushes a constant that must stay as it is.
func (b *body) integer(t ir.ValType, v int64) {
	if t == ir.I64 {
		b.emit(build.I64(v))
	} else {
		b.index(ir.OpI32Const, uint32(v))
	}
}

// relative returns how code names the label at a place in labels.
func (b *body) relative(place int) uint32 { return uint32(len(b.labels) - 1 - place) }

func (b *body) newLocal(t ir.ValType) uint32 {
	b.locals = append(b.locals, local{t: t, ready: t.Defaultable()})
	return uint32(len(b.locals) - 1)
}

func (b *body) counter(depth int) uint32 {
	for len(b.counters) <= depth {
		index := b.newLocal(ir.I32)
		b.locals[index].reserved = true
		b.counters = append(b.counters, index)
	}
	return b.counters[depth]
}

// writable returns a local of exactly this type, other than those taken.
func (g *generator) writable(t ir.ValType, taken ...uint32) uint32 {
	index, ok := g.pickIndex(len(g.locals), func(i int) bool {
		return g.locals[i].t == t && !g.locals[i].reserved && !slices.Contains(taken, uint32(i))
	})
	if !ok || g.oneIn(6) {
		return g.newLocal(t)
	}
	return uint32(index)
}

// readable returns a local that can be read as a t. A motif makes one up.
func (g *generator) readable(t ir.ValType) (uint32, bool) {
	index, ok := pickWhere(g, g.locals, func(l local) bool { return l.ready && g.env.Matches(l.t, t) })
	if g.isMotif && (!ok || g.oneIn(6)) {
		g.locals = append(g.locals, local{t: t, ready: true, input: !t.Defaultable()})
		return uint32(len(g.locals) - 1), true
	}
	return uint32(index), ok
}

// open begins a construct that any code may branch to, and returns its label's place.
func (g *generator) open(op ir.Opcode, params, results []ir.ValType, catches ...ir.Catch) int {
	t := g.m.AddBlockType(params, results)
	if op == ir.OpTryTable {
		g.emit(g.code.NewTryTable(t, catches))
	} else {
		g.index(op, uint32(t))
	}
	top := slice.Last(g.labels)
	top.types, top.open = results, true
	if op == ir.OpLoop {
		top.types = params
	}
	return len(g.labels) - 1
}

// block opens one that takes and gives nothing.
func (g *generator) block() int { return g.open(ir.OpBlock, nil, nil) }

// openIf opens an if, of that type too, on a new condition.
func (g *generator) openIf(oneIn int64) {
	g.condition(oneIn)
	g.open(ir.OpIf, nil, nil)
}

// labelFor returns the place of a label that takes a branch with these types.
func (g *generator) labelFor(types []ir.ValType) (int, bool) {
	return pickWhere(g, g.labels, func(l label) bool { return l.open && slices.Equal(l.types, types) })
}

// beginFunc starts on the body of a function.
func (g *generator) beginFunc(index uint32) {
	t := g.m.FuncType(index)
	g.body = &body{returns: true, results: t.Results, labels: []label{{types: t.Results, open: true}}}
	for _, p := range t.Params {
		g.locals[g.newLocal(p)].ready = true
	}
}

// endFunc makes the body that of a function.
func (g *generator) endFunc(index uint32) {
	f := &g.m.Funcs[index]
	for _, l := range g.locals[len(g.m.FuncType(index).Params):] {
		f.Locals = ir.AppendLocal(f.Locals, l.t)
	}
	f.Code = g.finished()
}

// finished returns a copy of the code so far, closed and without its marks.
func (b *body) finished() ir.Code {
	code := ir.Code{Instrs: slices.Concat(b.code.Instrs, []ir.Instr{{Op: ir.OpEnd}}), Words: b.code.Words}
	unmark(code.Instrs)
	return code
}

func unmark(instrs []ir.Instr) {
	for i := range instrs {
		instrs[i].Pos = 0
	}
}

// someInitializer returns a random constant expression.
func (g *generator) someInitializer(t ir.ValType) ir.Code {
	g.body = new(body)
	g.constant(t)
	return g.finished()
}

// initializer returns the constant expression for an integer.
func initializer(t ir.ValType, v int64) ir.Code {
	var b body
	b.integer(t, v)
	return b.finished()
}
