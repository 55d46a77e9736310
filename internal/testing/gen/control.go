package gen

// Statements, constructs and the ways out of them.

import (
	"slices"

	"wasm-outline/ir"
)

// statement emits code that leaves the stack as it was.
func (g *generator) statement(depth int) {
	switch n := g.rng.IntN(24); {
	case n < 4 && depth > 0:
		var params, results []ir.ValType
		if g.oneIn(3) {
			results = g.someResults()
		}
		if g.has(ir.FeatureMultiValue) && g.oneIn(3) {
			params = g.someTypes(1, 2)
			results = pick(g, params, params, results)
		}
		g.exprs(params, 0)
		g.construct(g.someConstruct(), params, results, func() {
			g.statement(depth - 1)
			g.flow(params, results, depth-1)
		}, nil)
		g.flow(results, nil, 0)
	case n == 4 || n == 5: // a write on one path only
		g.openIf(2)
		g.assign(g.writable(g.someType()), 1)
		g.end()
	case n == 6 || n == 7:
		g.jump()
	case n == 8:
		g.mayLeave(8)
	case n == 9 && depth > 0:
		g.cases(depth - 1)
	case n == 10:
		if results := pick(g, g.signatures...); g.call(results, false) {
			g.flow(results, nil, 0)
		}
	case n < 14 && g.has(ir.FeatureTags) && (g.tries > 0 || g.isMotif && g.oneIn(2)):
		g.mayThrow()
	case n < 17:
		o := pick(g, g.producer(0), &g.operations[g.rng.IntN(len(g.operations))])
		g.apply(o, 1)
		g.flow(o.out, nil, 0)
	default:
		t := g.someType()
		g.expr(t, 2)
		g.sink(t)
	}
}

func (g *generator) assign(index uint32, depth int) {
	g.expr(g.locals[index].t, depth)
	g.set(index)
}

func (g *generator) mayThrow() {
	g.leaf(ir.I32)
	g.invoke(g.check)
	g.throws = g.throws || g.tries == 0
}

// A construct is a way to wrap code.
type construct int

const (
	inBlock construct = iota
	inThen
	inElse
	inDoLoop    // only its own last instruction branches to it
	inWhileLoop // counts at its head, so anything may branch to it
	inTry
	inHandler
)

func (g *generator) someConstruct() construct {
	if g.has(ir.FeatureTags) && g.oneIn(3) {
		return pick(g, inTry, inTry, inHandler)
	}
	if g.loops >= 2 {
		return pick(g, inBlock, inThen, inElse)
	}
	return pick(g, inBlock, inThen, inElse, inDoLoop, inWhileLoop)
}

// construct wraps inner, which turns params into results. Each other arm or
// handler looks at the watched locals, and then does the like.
func (g *generator) construct(kind construct, params, results []ir.ValType, inner func(), watched []uint32) {
	other := func(have []ir.ValType) {
		g.observe(watched)
		g.flow(have, results, 0)
	}
	same := slices.Equal(params, results)
	switch {
	case kind == inThen:
		g.condition(2)
		g.open(ir.OpIf, params, results)
		inner()
		if !same || g.oneIn(3) {
			g.op(ir.OpElse)
			other(params)
		}
		g.end()
	case kind == inElse:
		g.condition(4)
		g.open(ir.OpIf, params, results)
		other(params)
		g.op(ir.OpElse)
		inner()
		g.end()
	case kind == inWhileLoop && same:
		g.whileLoop(params, inner)
	case kind == inDoLoop && (same || len(params) == 0):
		g.doLoop(params, results, inner)
	case kind == inTry:
		g.try(params, results, inner, other, false)
	case kind == inHandler && len(params) == 0:
		g.try(nil, results, func() {
			g.leaf(ir.I32)
			g.index(ir.OpThrow, valueTag)
		}, func(payload []ir.ValType) {
			g.flow(payload, nil, 0)
			inner()
		}, true)
	default:
		g.open(ir.OpBlock, params, results)
		inner()
		g.end()
	}
}

// count sets a loop's counter, and returns what counts it down and leaves its value.
func (g *generator) count(turns int) (tick func()) {
	counter := g.counter(g.loops)
	g.i32(int64(turns))
	g.set(counter)
	return func() {
		g.get(counter)
		g.i32(1)
		g.op(ir.OpI32Sub)
		g.index(ir.OpLocalTee, counter)
	}
}

func (g *generator) doLoop(params, results []ir.ValType, inner func()) {
	tick := g.count(g.between(2, 3))
	g.labels[g.open(ir.OpLoop, params, results)].open = false
	g.loops++
	inner()
	g.loops--
	tick()
	g.index(ir.OpBrIf, 0)
	g.end()
}

// whileLoop leaves the loop's label the innermost one for inner.
func (g *generator) whileLoop(carried []ir.ValType, inner func()) {
	tick := g.count(g.between(3, 4))
	g.open(ir.OpBlock, carried, carried)
	g.open(ir.OpLoop, carried, carried)
	tick()
	g.op(ir.OpI32Eqz)
	g.index(ir.OpBrIf, 1)
	g.loops++
	inner()
	g.loops--
	if g.oneIn(2) {
		g.index(ir.OpBr, 0)
	} else {
		g.condition(2)
		g.index(ir.OpBrIf, 0)
	}
	g.op(ir.OpEnd, ir.OpEnd)
}

// An arm writes the code of a handler, which finds an exception's payload on the stack.
type arm func(payload []ir.ValType)

// try wraps inner in either kind of try. With mustHandle there is just one
// handler, and it takes valueTag.
func (g *generator) try(params, results []ir.ValType, inner func(), handler arm, mustHandle bool) {
	guarded := func() {
		g.tries++
		inner()
		g.tries--
	}
	if g.has(ir.FeatureExnRef) {
		g.tryTable(params, results, guarded, handler, mustHandle)
		return
	}
	outer := len(g.labels)
	g.open(ir.OpTry, params, results)
	guarded()
	if !mustHandle && outer > 0 && g.oneIn(4) {
		g.index(ir.OpDelegate, g.rng.Uint32N(uint32(outer)))
		g.throws = true
		return
	}
	tags := []uint32{valueTag}
	if !mustHandle {
		tags = pick(g, nil, []uint32{valueTag}, []uint32{valueTag}, []uint32{otherTag, valueTag})
	}
	for _, tag := range tags {
		g.index(ir.OpCatch, tag)
		handler(g.m.TagParams(tag))
	}
	if !mustHandle && (len(tags) == 0 || g.oneIn(3)) {
		g.op(ir.OpCatchAll)
		handler(nil)
	}
	g.end()
}

func (g *generator) tryTable(params, results []ir.ValType, inner func(), handler arm, mustHandle bool) {
	// A clause may go straight to a label further out, in place of a handler or before one.
	var clauses []ir.Catch
	direct := ir.Catch{All: !mustHandle && g.oneIn(3), Tag: pick[uint32](g, otherTag, valueTag)}
	payload := g.m.TagParams(direct.Tag)
	if direct.All {
		direct.Tag, payload = 0, nil
	}
	if place, ok := g.labelFor(payload); ok && !mustHandle && g.oneIn(2) {
		direct.Label = g.relative(place)
		if g.oneIn(2) {
			g.open(ir.OpTryTable, params, results, direct)
			inner()
			g.end()
			return
		}
		direct.Label += 2
		clauses = append(clauses, direct)
	}
	k := ir.Catch{All: g.oneIn(3), Tag: valueTag}
	payload = nil
	if !k.All {
		payload = i32
	}
	landing := payload
	k.Ref = (k.All || g.has(ir.FeatureMultiValue)) && g.oneIn(2)
	if k.Ref {
		landing = append(slices.Clip(payload), ir.ExnRef)
	}
	g.open(ir.OpBlock, params, results)
	g.labels[g.open(ir.OpBlock, params, landing)].open = false
	g.open(ir.OpTryTable, params, results, append(clauses, k)...)
	inner()
	g.end()
	g.index(ir.OpBr, 1)
	g.end()
	if !k.Ref {
		handler(payload)
		g.end()
		return
	}
	exception := g.newLocal(ir.ExnRef)
	g.set(exception)
	handler(payload)
	g.condition(4)
	g.emit(ir.New(ir.OpIf, 0), ir.New(ir.OpLocalGet, exception))
	g.op(ir.OpThrowRef, ir.OpEnd, ir.OpEnd)
	g.throws = true
}

// cases emits a switch, some of whose entries may lead further out.
func (g *generator) cases(depth int) {
	n := g.between(2, 3)
	for range n {
		g.block()
	}
	g.table(len(g.labels)-1, true)
	for range n - 1 {
		g.end()
		g.statement(depth)
	}
	g.end()
}

// table emits a br_table to a label and to others of its type, mostly near ones if asked.
func (g *generator) table(place int, near bool) {
	labels := []uint32{g.relative(place)}
	for range g.between(1, 3) {
		other, _ := g.labelFor(g.labels[place].types)
		if near && !g.oneIn(4) {
			other = place - 1
		}
		labels = append(labels, g.relative(other))
	}
	g.masked(ir.I32, smallMask, 1)
	g.emit(g.code.NewWide(ir.OpBrTable, labels...))
}

// someLabel returns the place of a label to branch to. The function's own is the last resort.
func (g *generator) someLabel() (int, bool) {
	isOpen := func(l label) bool { return l.open }
	place, ok := pickWhere(g, g.labels, isOpen)
	if ok && place == 0 && !g.isMotif {
		place, _ = pickWhere(g, g.labels, isOpen)
	}
	return place, ok
}

// jump emits a branch that is taken now and then.
func (g *generator) jump() {
	if place, ok := g.someLabel(); ok {
		g.jumpTo(place)
	}
}

func (g *generator) jumpTo(place int) {
	types := g.labels[place].types
	last := len(types) - 1
	switch typed := g.has(ir.FeatureTypedReferences); {
	case typed && last >= 0 && types[last].IsRef() && !g.oneIn(3):
		g.exprs(types[:last], 0)
		g.flow(slices.Concat(types[:last], g.jumpWithRef(place, types[last])), nil, 0)
	case typed && g.oneIn(10):
		g.exprs(types, 0)
		g.leaf(ref(unary, true))
		g.index(ir.OpBrOnNull, g.relative(place))
		g.flow(append(slices.Clip(types), ref(unary, false)), nil, 0)
	case g.oneIn(4):
		g.openIf(4)
		g.flow(nil, types, 1)
		g.index(ir.OpBr, g.relative(place))
		g.end()
	default:
		g.exprs(types, 1)
		g.condition(4)
		g.index(ir.OpBrIf, g.relative(place))
		g.flow(types, nil, 0)
	}
}

// jumpWithRef emits a branch that takes a t along, and returns what it leaves otherwise.
func (g *generator) jumpWithRef(place int, t ir.ValType) []ir.ValType {
	switch below := ref(subStruct, false); {
	case !g.has(ir.FeatureGC) || !g.env.Matches(t, ir.AnyRef) || g.oneIn(4):
		g.expr(ir.Ref(t.Heap(), true), 1)
		g.index(ir.OpBrOnNonNull, g.relative(place))
		return nil
	case g.env.Matches(below, t) && g.oneIn(2):
		g.expr(t, 1)
		g.emit(g.code.NewCast(ir.OpBrOnCastFail, ir.Cast{Label: g.relative(place), From: t, To: below}))
		return []ir.ValType{below}
	}
	g.expr(ir.AnyRef, 1)
	g.emit(g.code.NewCast(ir.OpBrOnCast, ir.Cast{Label: g.relative(place), From: ir.AnyRef, To: t}))
	return []ir.ValType{ir.Ref(ir.HeapAny, !t.Nullable())}
}

// mayLeave emits code that leaves about once in n times.
func (g *generator) mayLeave(n int64) {
	g.openIf(n)
	g.leave()
	g.end()
}

// leave emits code that never falls through.
func (g *generator) leave() {
	place, branches := g.someLabel()
	handler, rethrows := pickWhere(g, g.labels, func(l label) bool { return l.handler })
	switch n := g.rng.IntN(12); {
	case rethrows && n%2 == 0:
		g.index(ir.OpRethrow, g.relative(handler))
		g.throws = true
	case n < 3 && g.returns && g.has(ir.FeatureTailCalls) && g.call(g.results, true):
	case n < 6 && g.returns:
		g.exprs(g.results, 1)
		g.op(ir.OpReturn)
	case n < 8 && g.has(ir.FeatureTags):
		tag := pick[uint32](g, valueTag, otherTag)
		g.exprs(g.m.TagParams(tag), 1)
		g.index(ir.OpThrow, tag)
		g.throws = g.throws || g.tries == 0
	case n < 11 && branches:
		g.exprs(g.labels[place].types, 1)
		if g.oneIn(4) {
			g.table(place, false)
		} else {
			g.index(ir.OpBr, g.relative(place))
		}
	default:
		if g.oneIn(2) {
			g.leaf(ir.I32)
			g.invoke(g.fail)
		}
		g.op(ir.OpUnreachable)
	}
}
