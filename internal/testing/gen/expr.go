package gen

// Code that makes values, and code that uses them up. A depth bounds how far
// either may nest.

import (
	"math"
	"slices"

	"wasm-outline/ir"
)

// expr emits code that leaves one t.
func (g *generator) expr(t ir.ValType, depth int) {
	if depth <= 0 {
		g.leaf(t)
		return
	}
	depth--
	switch n := g.rng.IntN(32); {
	case n < 10 && !t.IsRef():
		g.expr(t, depth)
		g.expr(t, depth-1)
		g.combine(t)
	case n < 20 && g.producer(t) != nil:
		g.apply(g.producer(t), depth-g.rng.IntN(2))
	case n == 20 || n == 21:
		g.expr(t, depth)
		g.index(ir.OpLocalTee, g.writable(t))
	case n == 22:
		g.choice(t, depth)
	case n == 23 && depth > 0:
		results := []ir.ValType{t}
		g.construct(g.someConstruct(), nil, results, func() { g.flow(nil, results, depth) }, nil)
	case n == 24 && t == ir.I32:
		g.expr(t, depth)
		g.callUnary()
	case n == 25:
		if !g.call([]ir.ValType{t}, false) {
			g.leaf(t)
		}
	default:
		g.leaf(t)
	}
}

func (g *generator) exprs(types []ir.ValType, depth int) {
	for _, t := range types {
		g.expr(t, depth)
	}
}

func (g *generator) leaf(t ir.ValType) {
	n := g.rng.IntN(10)
	if n < 6 {
		if index, ok := g.readable(t); ok {
			g.emit(ir.Instr{Op: ir.OpLocalGet, Imm: uint64(index), Pos: free})
			return
		}
	}
	if n < 7 {
		fits := func(i int) bool { return i != allowanceGlobal && g.env.Matches(g.m.Globals[i].Type, t) }
		if index, ok := g.pickIndex(len(g.m.Globals), fits); ok {
			g.global(uint32(index))
			return
		}
	}
	g.constant(t)
}

// constant emits a constant expression.
func (g *generator) constant(t ir.ValType) {
	if t.IsRef() {
		g.reference(t)
		return
	}
	tiny, short, negative := g.rng.Uint64N(8), g.rng.Uint64N(200), -g.rng.Uint64N(70)
	bits := pick(g, tiny, short, negative, g.rng.Uint64(), pick(g, g.long[:]...), g.long[0])
	in := ir.Instr{Op: ir.OpI64Const, Imm: bits}
	// Floats that compare equal, or unequal to themselves, differ only by their bits.
	switch value := float64(int16(bits)) / 4; t {
	case ir.I32:
		in = ir.New(ir.OpI32Const, uint32(bits))
	case ir.F32:
		zero, nan := g.rng.Uint32()&(1<<31), 0x7fc00000|uint32(bits)
		in = ir.New(ir.OpF32Const, pick(g, math.Float32bits(float32(value)), uint32(bits), zero, nan))
	case ir.F64:
		zero, nan := g.rng.Uint64()&(1<<63), 0x7ff8<<48|bits
		in = ir.Instr{Op: ir.OpF64Const, Imm: pick(g, math.Float64bits(value), bits, zero, nan)}
	case ir.V128:
		in = g.code.NewWide(ir.OpV128Const, uint32(bits), uint32(bits>>32), uint32(g.long[1]), uint32(bits>>7))
	}
	in.Pos = free
	g.emit(in)
}

func (g *generator) reference(t ir.ValType) {
	h := t.Heap()
	if h == ir.HeapExtern || h == ir.HeapExn || t.Nullable() && g.oneIn(3) {
		g.index(ir.OpRefNull, uint32(h))
		return
	}
	switch h {
	case ir.HeapAny, ir.HeapEq:
		h = pick(g, ir.HeapI31, baseStruct, shortsArray)
	case ir.HeapArray:
		h = shortsArray
	}
	switch h {
	case ir.HeapFunc, unary:
		g.index(ir.OpRefFunc, pick(g, g.unaries...))
	case ir.HeapI31:
		g.constant(ir.I32)
		g.op(ir.OpRefI31)
	case baseStruct:
		g.constant(ir.I32)
		g.constant(ir.I32)
		g.emit(ir.New(ir.OpRefNull, uint32(ir.HeapNone)), ir.New(ir.OpStructNew, baseStruct))
	case subStruct:
		g.index(ir.OpStructNewDefault, subStruct)
	default:
		g.i32(arrayLength)
		g.index(ir.OpArrayNewDefault, uint32(h))
	}
}

func (g *generator) choice(t ir.ValType, depth int) {
	g.expr(t, depth)
	g.leaf(t)
	g.condition(2)
	if t.IsRef() || g.has(ir.FeatureReferenceTypes) && g.oneIn(4) {
		g.emit(g.code.NewWide(ir.OpSelectTyped, uint32(t)))
	} else {
		g.op(ir.OpSelect)
	}
}

// condition emits an i32 that is true about once in n times, a power of two.
func (g *generator) condition(n int64) {
	g.leaf(ir.I32)
	if n > 2 || !g.oneIn(4) {
		g.global(hashGlobal)
		g.op(ir.OpI32Xor)
	}
	g.i32((n - 1) << g.rng.IntN(3))
	g.op(ir.OpI32And)
	if n > 2 {
		g.op(ir.OpI32Eqz)
	}
}

func (g *generator) callUnary() {
	switch n := g.rng.IntN(4); {
	case n == 0:
		g.masked(ir.I32, unaryEntries-1, 0)
		g.emit(ir.New2(ir.OpCallIndirect, unary, callTable))
	case n == 1 && g.has(ir.FeatureTypedReferences):
		g.leaf(ref(unary, false))
		g.index(ir.OpCallRef, unary)
	default:
		g.invoke(pick(g, pick(g, g.imports...), pick(g, g.unaries...)))
	}
}

// call calls a function with these results, and reports whether there is one.
// It may be the very function that is being written.
func (g *generator) call(results []ir.ValType, tail bool) bool {
	fits := func(f function) bool { return slices.Equal(g.m.FuncType(f.index).Results, results) }
	i, ok := pickWhere(g, g.funcs, fits)
	if !ok {
		return false
	}
	index, ops := g.funcs[i].index, [...]ir.Opcode{ir.OpCall, ir.OpCallIndirect, ir.OpCallRef}
	if tail {
		ops = [...]ir.Opcode{ir.OpReturnCall, ir.OpReturnCallIndirect, ir.OpReturnCallRef}
	}
	g.exprs(g.m.FuncType(index).Params, 0)
	switch n, t := g.rng.IntN(5), g.m.Funcs[index].Type; {
	case n == 0:
		g.i32(int64(unaryEntries + i))
		g.emit(ir.New2(ops[1], t, callTable))
	case n == 1 && g.has(ir.FeatureTypedReferences):
		g.emit(ir.New(ir.OpRefFunc, index), ir.New(ops[2], t))
	default:
		g.index(ops[0], index)
	}
	return true
}

// flow turns the values on top of the stack into others, with statements among them.
func (g *generator) flow(have, want []ir.ValType, depth int) {
	for n := len(have); n > 0; n = len(have) {
		t := have[n-1]
		if !t.IsRef() && g.oneIn(2) {
			g.expr(t, depth-1)
			g.combine(t)
		}
		if n <= len(want) && slices.Equal(have, want[:n]) && !g.oneIn(3) {
			break
		}
		if n > 1 && have[n-2] == t && !t.IsRef() && g.oneIn(2) {
			g.combine(t)
		} else {
			g.sink(t)
		}
		have = have[:n-1]
	}
	if depth > 0 && g.oneIn(2) {
		g.statement(depth - 1)
	}
	g.exprs(want[len(have):], depth)
}

// sink uses up one value.
func (g *generator) sink(t ir.ValType) {
	switch n := g.rng.IntN(10); {
	case n < 5:
		g.set(g.writable(t))
	case n == 5:
		g.op(ir.OpDrop)
	case n == 6:
		globals := g.m.Globals
		if index, ok := g.pickIndex(len(globals), func(i int) bool {
			return i > allowanceGlobal && globals[i].Mutable && g.env.Matches(t, globals[i].Type)
		}); ok {
			g.index(ir.OpGlobalSet, uint32(index))
			return
		}
		fallthrough
	default:
		g.note(t)
	}
}
