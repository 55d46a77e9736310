package gen

// Operations: the instructions that only take and leave values. Those that the
// opcode table types come from there. The others are typed by what the module
// declares, and are listed here with it.

import (
	"slices"
	"strings"

	"wasm-outline/ir"
)

type operation struct {
	instr   ir.Instr
	in, out []ir.ValType
	addr    ir.ValType // what ir.Addr stands for
}

// Beside ir.Addr, an operation's inputs may be these i32s.
const (
	small  ir.ValType = ir.Addr + 1 + iota // an index or a count within smallMask
	length                                 // of a new array

	smallMask   = 3
	addressMask = 0x78 // aligned for any atomic access
)

const wildOneIn = 150 // one operand in so many is not kept from trapping

func (g *generator) listOperations() {
	g.producers = map[ir.ValType][]*operation{}
	g.operations = make([]operation, 0, ir.NumOpcodes)
	for op := range ir.NumOpcodes {
		info := op.Info()
		switch {
		case !info.Fixed || !g.has(info.Features) || len(info.In) == 0 && op.Has(ir.EffectConst):
		case info.Imm == ir.ImmMem || info.Imm == ir.ImmMemLane || info.Imm == ir.ImmMemory:
			memory := uint32(g.rng.IntN(len(g.m.Memories)))
			o := operation{ir.NewMem(op, ir.MemArg{Memory: memory}), info.In, info.Out, g.m.Memories[memory].AddrType()}
			if info.Imm == ir.ImmMemory {
				o.instr = ir.New(op, memory)
			}
			if slices.Contains(o.out, ir.Addr) {
				o.out = []ir.ValType{o.addr}
			}
			g.operations = append(g.operations, o)
		default:
			g.operations = append(g.operations, operation{instr: ir.Instr{Op: op}, in: info.In, out: info.Out})
		}
	}
	g.listStorage()
	g.listReferences()
}

// offer lists an operation, if the program may use it. An out of 0 is none.
// Its addresses are of the type g.addr.
func (g *generator) offer(in ir.Instr, out ir.ValType, operands ...ir.ValType) {
	if !g.has(in.Op.Info().Features) {
		return
	}
	o := operation{instr: in, in: operands, addr: g.addr}
	if out != 0 {
		o.out = []ir.ValType{out}
	}
	g.operations = append(g.operations, o)
}

func (g *generator) listStorage() {
	memory := uint32(g.rng.IntN(len(g.m.Memories)))
	g.addr = g.m.Memories[memory].AddrType()
	g.offer(ir.New2(ir.OpMemoryCopy, memory, memory), 0, ir.Addr, ir.Addr, ir.Addr)
	g.offer(ir.New2(ir.OpMemoryInit, passiveSegment, memory), 0, ir.Addr, small, small)
	g.offer(ir.New(ir.OpDataDrop, activeSegment), 0)
	if !g.has(ir.FeatureReferenceTypes) {
		return
	}
	g.addr = ir.I32
	g.offer(ir.New(ir.OpTableGet, callTable), ir.FuncRef, ir.Addr)
	g.addr = g.m.Tables[scratchTable].AddrType()
	g.offer(ir.New(ir.OpTableGet, scratchTable), ir.FuncRef, ir.Addr)
	g.offer(ir.New(ir.OpTableSet, scratchTable), 0, ir.Addr, ir.FuncRef)
	g.offer(ir.New(ir.OpTableSize, scratchTable), g.addr)
	g.offer(ir.New(ir.OpTableGrow, scratchTable), g.addr, ir.FuncRef, ir.Addr)
	g.offer(ir.New(ir.OpTableFill, scratchTable), 0, ir.Addr, ir.FuncRef, ir.Addr)
	g.offer(ir.New2(ir.OpTableCopy, scratchTable, callTable), 0, ir.Addr, small, small)
	g.offer(ir.New2(ir.OpTableInit, passiveSegment, scratchTable), 0, ir.Addr, small, small)
	g.offer(ir.New(ir.OpElemDrop, activeSegment), 0)
}

func (g *generator) listReferences() {
	for _, t := range g.palette {
		if !t.IsRef() {
			continue
		}
		g.offer(ir.New(ir.OpRefIsNull, 0), ir.I32, t)
		if !t.Nullable() {
			g.offer(ir.New(ir.OpRefAsNonNull, 0), t, ir.Ref(t.Heap(), true))
		}
	}
	if !g.has(ir.FeatureGC) {
		return
	}
	for _, h := range []ir.HeapType{baseStruct, subStruct, ir.HeapI31} {
		g.offer(ir.New(pick(g, ir.OpRefTest, ir.OpRefTestNull), uint32(h)), ir.I32, ir.AnyRef)
		g.offer(ir.New(ir.OpRefCast, uint32(h)), ir.Ref(h, false), ir.Ref(h, true))
		g.offer(ir.New(ir.OpRefCastNull, uint32(h)), ir.Ref(h, true), ir.Ref(h, true))
	}
	g.offer(ir.New(ir.OpRefI31, 0), ir.Ref(ir.HeapI31, false), ir.I32)
	g.offer(ir.New(ir.OpAnyConvertExtern, 0), ir.AnyRef, ir.ExternRef)
	g.offer(ir.New(ir.OpExternConvertAny, 0), ir.ExternRef, ir.AnyRef)
	for index, t := range g.m.Types[:funcsArray+1] {
		switch t.Kind {
		case ir.StructKind:
			g.listStruct(uint32(index), t.Fields)
		case ir.ArrayKind:
			g.listArray(uint32(index), t.Fields[0].Type)
		}
	}
}

func (g *generator) listStruct(index uint32, fields []ir.Field) {
	var values []ir.ValType
	for i, f := range fields {
		t, get := f.Type.Unpacked(), ir.OpStructGet
		values = append(values, t)
		if t != f.Type {
			get = pick(g, ir.OpStructGetS, ir.OpStructGetU)
		}
		g.offer(ir.New2(get, index, uint32(i)), t, ref(index, true))
		if f.Mutable {
			g.offer(ir.New2(ir.OpStructSet, index, uint32(i)), 0, ref(index, true), t)
		}
	}
	g.offer(ir.New(ir.OpStructNew, index), ref(index, false), values...)
}

func (g *generator) listArray(index uint32, elem ir.ValType) {
	t, array, made := elem.Unpacked(), ref(index, true), ref(index, false)
	get, fromSegment, initFromSegment := ir.OpArrayGet, ir.OpArrayNewElem, ir.OpArrayInitElem
	if !t.IsRef() {
		get = pick(g, ir.OpArrayGetS, ir.OpArrayGetU)
		fromSegment = ir.OpArrayNewData
		initFromSegment = ir.OpArrayInitData
	}
	g.offer(ir.New(ir.OpArrayNew, index), made, t, length)
	g.offer(ir.New2(ir.OpArrayNewFixed, index, arrayLength), made, slices.Repeat([]ir.ValType{t}, arrayLength)...)
	g.offer(ir.New2(fromSegment, index, passiveSegment), made, small, length)
	g.offer(ir.New(get, index), t, array, small)
	g.offer(ir.New(ir.OpArraySet, index), 0, array, small, t)
	g.offer(ir.New(ir.OpArrayFill, index), 0, array, small, t, small)
	g.offer(ir.New2(ir.OpArrayCopy, index, index), 0, array, small, array, small, small)
	g.offer(ir.New2(initFromSegment, index, passiveSegment), 0, array, small, small, small)
}

// producer returns an operation that leaves one t or, where t is 0, any other number of values.
func (g *generator) producer(t ir.ValType) *operation {
	list, ok := g.producers[t]
	if !ok {
		for i := range g.operations {
			o := &g.operations[i]
			if t == 0 && len(o.out) != 1 || t != 0 && len(o.out) == 1 && g.env.Matches(o.out[0], t) {
				list = append(list, o)
			}
		}
		g.producers[t] = list
	}
	if len(list) == 0 {
		return nil
	}
	// The extensions have most of the instructions, but real code has few of theirs.
	if o := pick(g, list...); o.instr.Op.Info().Features == 0 {
		return o
	}
	return pick(g, list...)
}

// apply emits an operation behind its operands.
func (g *generator) apply(o *operation, depth int) {
	op := o.instr.Op
	for i := range o.in {
		g.operand(o, i, depth)
	}
	in, info := o.instr, op.Info()
	switch info.Imm {
	case ir.ImmMem, ir.ImmMemLane:
		a := ir.MemArg{Memory: in.MemArg().Memory, Offset: g.offset()}
		for 2<<a.Align <= info.Width && (info.Features&ir.FeatureThreads != 0 || !g.oneIn(8)) {
			a.Align++
		}
		if info.Imm == ir.ImmMemLane {
			a.Lane = g.rng.Uint32N(16 / uint32(info.Width))
		}
		in = ir.NewMem(op, a)
		in.Pos = free
	case ir.ImmLane:
		in.Imm = g.rng.Uint64N(16 / uint64(info.Width))
	case ir.ImmShuffle:
		const lanes = 0x1f1f1f1f
		in = g.code.NewWide(op, g.rng.Uint32()&lanes, g.rng.Uint32()&lanes, g.rng.Uint32()&lanes, g.rng.Uint32()&lanes)
	}
	g.emit(in)
	g.denan(info)
}

func (g *generator) offset() uint64 { return uint64(8 * pick(g, 0, 0, 1, 2, 3, g.rng.IntN(40))) }

// denan follows an instruction whose NaNs an engine may choose the bits of.
func (g *generator) denan(info *ir.OpInfo) {
	shape, _, _ := strings.Cut(info.Name, ".")
	if f, ok := g.denans[shape]; ok && info.Imm == ir.ImmNone && g.m.FuncType(f).Results[0] == info.Out[0] {
		g.invoke(f)
	}
}

// operand emits an operation's input, such that it seldom traps and never waits.
func (g *generator) operand(o *operation, i, depth int) {
	op, t := o.instr.Op, o.in[i]
	info := op.Info()
	tame := op.Has(ir.EffectTrap) && !g.oneIn(wildOneIn)
	switch {
	case t == length:
		g.i32(arrayLength)
	case t == small:
		g.masked(ir.I32, smallMask, depth)
	case t == ir.Addr && info.Width > 0 && !tame:
		g.integer(o.addr, -8) // with an offset, it traps where an addition would wrap
	case t == ir.Addr && (info.Width > 0 || op == ir.OpMemoryFill || op == ir.OpMemoryCopy):
		g.masked(o.addr, addressMask, depth)
	case t == ir.Addr:
		g.masked(o.addr, smallMask, depth)
	case (op == ir.OpMemoryAtomicWait32 || op == ir.OpMemoryAtomicWait64) && i == len(o.in)-1:
		g.integer(ir.I64, 0)
	case !tame || op.Has(ir.EffectRead|ir.EffectWrite) && (!t.IsRef() || t == ir.FuncRef):
		g.expr(t, depth)
	case t.IsRef():
		g.expr(ir.Ref(t.Heap(), false), depth)
	case t == ir.F32:
		g.masked(ir.I32, 0xffff, depth)
		g.op(ir.OpF32ConvertI32S)
	case t == ir.F64:
		g.masked(ir.I32, 0xffff, depth)
		g.op(ir.OpF64ConvertI32S)
	case i == 1: // a divisor
		g.masked(t, 0x3e, depth)
		g.integer(t, 1)
		g.op(forWidth(t, ir.OpI32Or, ir.OpI64Or))
	default:
		g.expr(t, depth)
	}
}

func forWidth(t ir.ValType, narrow, wide ir.Opcode) ir.Opcode {
	if t == ir.I64 {
		return wide
	}
	return narrow
}

// masked emits an integer that has no bits outside a mask.
func (g *generator) masked(t ir.ValType, mask int64, depth int) {
	if g.oneIn(3) {
		g.integer(t, g.rng.Int64()&mask)
		return
	}
	g.expr(t, depth)
	g.integer(t, mask)
	g.op(forWidth(t, ir.OpI32And, ir.OpI64And))
}

// combine turns two numbers or vectors of a type into one, and keeps most of what they held.
func (g *generator) combine(t ir.ValType) {
	var op ir.Opcode
	switch t {
	case ir.I32:
		op = pick(g, ir.OpI32Add, ir.OpI32Sub, ir.OpI32Xor, ir.OpI32Add, ir.OpI32Mul, ir.OpI32Rotl)
	case ir.I64:
		op = pick(g, ir.OpI64Add, ir.OpI64Sub, ir.OpI64Xor, ir.OpI64Mul)
	case ir.F32:
		op = pick(g, ir.OpF32Add, ir.OpF32Sub, ir.OpF32Copysign)
	case ir.F64:
		op = pick(g, ir.OpF64Mul, ir.OpF64Sub, ir.OpF64Copysign)
	default:
		op = pick(g, ir.OpV128Xor, ir.OpI32x4Sub)
	}
	if t == ir.I32 || t == ir.I64 {
		g.emit(ir.Instr{Op: op, Pos: free})
		return
	}
	g.op(op)
	g.denan(op.Info())
}
