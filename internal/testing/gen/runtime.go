package gen

// The imports, and the small fixed functions that random code leans on.

import (
	"wasm-outline/ir"
)

const (
	hashGlobal = iota
	allowanceGlobal
)

// The tags. Without exception handling there are none.
const (
	valueTag = iota // carries an i32
	otherTag        // carries nothing, or several values
)

type runtime struct {
	imports []uint32
	unaries []uint32 // functions of the type unary that call nothing
	spent   uint32   // [] -> [i32]: spends from the allowance, and tells if there was none
	fail    uint32   // [i32] -> []: never returns
	check   uint32   // [i32] -> []: throws for some values
	// notes fold a value into the hash. denans replace each NaN by a number,
	// and are known by the start of an instruction's name, such as f32x4.
	notes  map[ir.ValType]uint32
	denans map[string]uint32
}

func (g *generator) declareRuntime() {
	names := []string{"trace"}
	if g.oneIn(8) {
		names = append(names, FrameCounter)
	}
	for _, name := range names {
		index := g.addFunc(i32, i32)
		g.m.Imports = append(g.m.Imports, ir.Import{Module: "env", Name: name, Index: index})
		g.imports = append(g.imports, index)
	}
	if g.oneIn(10) {
		for range fillers {
			g.define(nil, nil, func() {})
		}
	}
	g.declareMemories()
	g.declareData()
	for _, v := range []int64{hashGlobal: int64(g.rng.Uint32()), allowanceGlobal: allowance} {
		g.m.Globals = append(g.m.Globals, ir.Global{Type: ir.I32, Mutable: true, Init: initializer(ir.I32, v)})
	}
	g.export("hash", ir.ExternGlobal, hashGlobal)

	g.unaries = []uint32{g.imports[0]}
	for _, op := range []ir.Opcode{ir.OpI32Mul, ir.OpI32Xor} {
		g.unaries = append(g.unaries, g.define(i32, i32, func() {
			g.get(0)
			g.i32(int64(g.between(1, 31)*2 + 1))
			g.op(op)
		}))
	}
	g.spent = g.define(nil, i32, func() {
		g.global(allowanceGlobal)
		g.op(ir.OpI32Eqz)
		g.global(allowanceGlobal)
		g.global(allowanceGlobal)
		g.i32(0)
		g.op(ir.OpI32Ne, ir.OpI32Sub)
		g.index(ir.OpGlobalSet, allowanceGlobal)
	})
	g.defineNotes()
	g.defineDenans()
	g.fail = g.define(i32, nil, func() {
		g.get(0)
		g.invoke(g.notes[ir.I32])
		g.op(ir.OpUnreachable)
	})
	if g.has(ir.FeatureTags) {
		g.defineThrows()
	}
}

func (g *generator) defineThrows() {
	var payload []ir.ValType
	if g.has(ir.FeatureMultiValue) || g.has(ir.FeatureLegacyExceptions) {
		payload = g.someTypes(0, 2)
	}
	g.m.Tags = []ir.Tag{valueTag: {Type: g.m.AddFuncType(i32, nil)}, otherTag: {Type: g.m.AddFuncType(payload, nil)}}
	g.check = g.define(i32, nil, func() {
		g.get(0)
		g.global(hashGlobal)
		g.op(ir.OpI32Xor)
		g.i32(3)
		g.op(ir.OpI32RemU)
		g.index(ir.OpBrIf, 0)
		g.get(0)
		g.index(ir.OpThrow, valueTag)
	})
}

func (g *generator) defineNotes() {
	g.notes = map[ir.ValType]uint32{}
	note := func(t ir.ValType, write func()) {
		g.notes[t] = g.define([]ir.ValType{t}, nil, write)
	}
	pass := func(as ir.ValType, instrs ...ir.Instr) {
		g.get(0)
		g.emit(instrs...)
		g.invoke(g.notes[as])
	}
	note(ir.I32, func() {
		g.global(hashGlobal)
		g.get(0)
		g.op(ir.OpI32Add)
		g.i32(0x2c1b3c6d)
		g.op(ir.OpI32Mul)
		g.i32(13)
		g.op(ir.OpI32Rotl)
		g.index(ir.OpGlobalSet, hashGlobal)
	})
	wrap := ir.New(ir.OpI32WrapI64, 0)
	note(ir.I64, func() {
		pass(ir.I32, wrap)
		pass(ir.I32, ir.New(ir.OpI64Const, 32), ir.New(ir.OpI64ShrU, 0), wrap)
	})
	note(ir.F32, func() { pass(ir.I32, ir.New(ir.OpI32ReinterpretF32, 0)) })
	note(ir.F64, func() { pass(ir.I64, ir.New(ir.OpI64ReinterpretF64, 0)) })
	if g.has(ir.FeatureSIMD) {
		note(ir.V128, func() {
			pass(ir.I64, ir.New(ir.OpI64x2ExtractLane, 0))
			pass(ir.I64, ir.New(ir.OpI64x2ExtractLane, 1))
		})
	}
	if g.has(ir.FeatureGC) {
		note(ir.AnyRef, func() {
			when := func(h ir.HeapType, read ...ir.Instr) {
				g.get(0)
				g.emit(ir.New(ir.OpRefTest, uint32(h)), ir.New(ir.OpIf, 0))
				pass(ir.I32, append([]ir.Instr{ir.New(ir.OpRefCast, uint32(h))}, read...)...)
				g.end()
			}
			when(ir.HeapI31, ir.New(ir.OpI31GetS, 0))
			when(baseStruct, ir.New(ir.OpStructGet, baseStruct))
			when(shortsArray, ir.New(ir.OpI32Const, 1), ir.New(ir.OpArrayGetU, shortsArray))
		})
	}
}

func (g *generator) defineDenans() {
	g.denans = map[string]uint32{}
	denan := func(name string, t ir.ValType, equal, choose ir.Opcode) {
		if !g.has(equal.Info().Features) {
			return
		}
		g.denans[name] = g.define([]ir.ValType{t}, []ir.ValType{t}, func() {
			g.get(0)
			g.get(g.newLocal(t))
			g.get(0)
			g.get(0)
			g.op(equal, choose)
		})
	}
	denan("f32", ir.F32, ir.OpF32Eq, ir.OpSelect)
	denan("f64", ir.F64, ir.OpF64Eq, ir.OpSelect)
	denan("f32x4", ir.V128, ir.OpF32x4Eq, ir.OpV128Bitselect)
	denan("f64x2", ir.V128, ir.OpF64x2Eq, ir.OpV128Bitselect)
}

// note consumes a value and makes it observable.
func (g *generator) note(t ir.ValType) {
	switch {
	case !t.IsRef():
	case g.has(ir.FeatureGC) && g.env.Matches(t, ir.AnyRef):
		t = ir.AnyRef
	case t == ref(unary, false):
		local := g.newLocal(t)
		g.set(local)
		g.i32(7)
		g.get(local)
		g.index(ir.OpCallRef, unary)
		t = ir.I32
	default:
		g.op(ir.OpRefIsNull)
		t = ir.I32
	}
	if t == ir.I32 && g.oneIn(8) {
		g.invoke(pick(g, g.imports...))
	}
	g.invoke(g.notes[t])
}
