package gen

// What a program declares, and the functions that the host calls.

import (
	"fmt"
	"slices"

	"wasm-outline/ir"
)

// The first types of a module. Only unary is there without GC.
const (
	unary       = iota // [i32] -> [i32]
	baseStruct         // i32, i8, and a reference to its like
	subStruct          // those and an i64
	_                  // a function type inside their recursion group
	_                  // a function type that is not final
	shortsArray        // of i16
	funcsArray         // of funcref
)

// The tables and segments. A segment is there only with the features it needs.
const (
	callTable    = 0 // never changes: unaryEntries functions of that type, then all of generator.funcs
	scratchTable = 1
	unaryEntries = 4

	activeSegment  = 0
	passiveSegment = 1
	arrayLength    = 8
)

const (
	allowance    = 5   // full calls that one entry may make
	fillers      = 130 // functions or locals: enough to give the others two-byte indices
	crowdedOneIn = 200 // one program in so many has a function with all the locals that engines allow
)

// A function is one that holds sites.
type function struct {
	index  uint32
	twinOf int // the earlier function that it nearly equals, or -1
}

var i32 = []ir.ValType{ir.I32}

var ref = ir.RefTo

func (g *generator) declareTypes() {
	m := g.m
	m.Types = []ir.Type{{Params: i32, Results: i32}}
	var others []ir.ValType
	offer := func(f ir.Features, types ...ir.ValType) {
		if g.has(f) {
			others = append(others, types...)
		}
	}
	offer(0, ir.I64, ir.I64, ir.F32, ir.F64)
	offer(ir.FeatureSIMD, ir.V128, ir.V128)
	offer(ir.FeatureReferenceTypes, ir.FuncRef, ir.ExternRef)
	offer(ir.FeatureTypedReferences, ref(unary, false), ref(unary, true))
	offer(ir.FeatureGC, ref(baseStruct, false), ref(baseStruct, false), ref(baseStruct, true), ref(subStruct, false),
		ref(shortsArray, false), ir.Ref(ir.HeapI31, false), ir.AnyRef, ir.EqRef)
	g.palette = slices.Repeat(i32, 5)
	for range 4 {
		g.palette = append(g.palette, pick(g, others...))
	}
	if g.has(ir.FeatureGC) {
		fields := []ir.Field{
			{Type: ir.I32, Mutable: true},
			{Type: ir.I8, Mutable: true},
			{Type: ref(baseStruct, true)},
			{Type: ir.I64, Mutable: true},
		}
		// The function types have likely signatures of helpers, yet equal no plain type.
		m.Types = append(m.Types,
			ir.Type{Kind: ir.StructKind, Open: true, Sub: true, Fields: fields[:3]},
			ir.Type{Kind: ir.StructKind, Sub: true, Fields: fields, Supers: []uint32{baseStruct}},
			ir.Type{Params: []ir.ValType{ir.I32, ir.I32}},
			ir.Type{Open: true, Sub: true, Results: i32},
			ir.Type{Kind: ir.ArrayKind, Fields: []ir.Field{{Type: ir.I16, Mutable: true}}},
			ir.Type{Kind: ir.ArrayKind, Fields: []ir.Field{{Type: ir.FuncRef, Mutable: true}}})
		m.RecGroups = []ir.RecGroup{{First: baseStruct, Count: 3}}
	}
	g.env.Module = m
	if err := g.env.Refresh(); err != nil {
		panic(err) // the types above are fixed
	}
	g.signatures = [][]ir.ValType{g.someResults(), pick(g, i32, g.someResults())}
	for i := range g.long {
		g.long[i] = g.rng.Uint64()
	}
}

func (g *generator) addFunc(params, results []ir.ValType) uint32 {
	g.m.Funcs = append(g.m.Funcs, ir.Func{Type: g.m.AddFuncType(params, results)})
	return uint32(len(g.m.Funcs) - 1)
}

// define adds a function whose body write emits.
func (g *generator) define(params, results []ir.ValType, write func()) uint32 {
	index := g.addFunc(params, results)
	g.beginFunc(index)
	write()
	g.endFunc(index)
	return index
}

func (g *generator) export(name string, kind ir.ExternKind, index uint32) {
	g.m.Exports = append(g.m.Exports, ir.Export{Name: name, Kind: kind, Index: index})
}

func (g *generator) declareMemories() {
	count := 1
	if g.features&MultiMemory != 0 {
		count = g.between(1, 2)
	}
	for i := range uint32(count) {
		limits := ir.Limits{Min: 1, Max: 2, HasMax: true, Is64: g.features&Memory64 != 0 && g.oneIn(2)}
		g.m.Memories = append(g.m.Memories, ir.Memory{Limits: limits, Shared: g.has(ir.FeatureThreads) && g.oneIn(4)})
		g.export(fmt.Sprint("memory", i), ir.ExternMemory, i)
	}
}

// declareData adds the segments that code may name, and then often some that none
// does. Those are passive or active. The active ones lie close together, and may overlap.
func (g *generator) declareData() {
	noise := make([]byte, 256)
	for i := range noise {
		noise[i] = byte(g.rng.Uint32())
	}
	add := func(passive bool, address int, bytes []byte) {
		d := ir.Data{Mode: ir.Passive, Bytes: bytes}
		if !passive {
			d.Mode, d.Offset = ir.Active, initializer(g.m.Memories[0].AddrType(), int64(address))
		}
		g.m.Datas = append(g.m.Datas, d)
	}
	first, choices, last := noise[:160], noise[160:168], noise[224:]
	add(false, 0, first)
	hasPassive := g.has(ir.FeatureBulkMemory)
	if hasPassive {
		add(true, 0, last)
		g.m.Present |= 1 << ir.DataCountSection
	}
	address := len(first)
	for _, choice := range choices[:last[0]%8] {
		address += int(choice % 29)
		add(hasPassive && choice%3 == 0, address, last[:choice%8])
	}
}

func (g *generator) declareFuncs() {
	for i := range g.between(3, 5) {
		f := function{twinOf: -1}
		if i > 0 && g.oneIn(5) {
			f.twinOf = g.rng.IntN(i)
			t := g.m.FuncType(g.funcs[f.twinOf].index)
			f.index = g.addFunc(t.Params, t.Results)
		} else {
			f.index = g.addFunc(append(g.someTypes(0, 2), ir.I32), pick(g, g.signatures...))
		}
		g.funcs = append(g.funcs, f)
	}
}

func (g *generator) declareTables() {
	var entries []uint32
	for i := range unaryEntries {
		entries = append(entries, g.unaries[i%len(g.unaries)])
	}
	for _, f := range g.funcs {
		entries = append(entries, f.index)
	}
	limits := ir.Limits{Min: uint64(len(entries)), Max: 16, HasMax: true}
	g.m.Tables = []ir.Table{{Limits: limits, Elem: ir.FuncRef}}
	g.m.Elems = []ir.Elem{{Type: ir.Ref(ir.HeapFunc, false), Funcs: entries, Offset: initializer(ir.I32, 0)}}
	if g.has(ir.FeatureReferenceTypes) {
		limits.Is64 = g.features&Memory64 != 0 && g.oneIn(2)
		g.m.Tables = append(g.m.Tables, ir.Table{Limits: limits, Elem: ir.FuncRef})
		passive := ir.Elem{Mode: ir.Passive, Type: ir.FuncRef, UsesExprs: true}
		for range arrayLength + smallMask {
			passive.Exprs = append(passive.Exprs, g.someInitializer(ir.FuncRef))
		}
		g.m.Elems = append(g.m.Elems, passive)
	}
	for _, t := range g.someTypes(2, 3) {
		g.m.Globals = append(g.m.Globals, ir.Global{Type: t, Mutable: !g.oneIn(4), Init: g.someInitializer(t)})
	}
}

func (g *generator) defineFuncs() {
	bodies := make([]*body, len(g.funcs))
	for i, f := range g.funcs {
		g.beginFunc(f.index)
		if f.twinOf >= 0 {
			g.twin(bodies[f.twinOf])
		} else {
			g.invoke(g.spent)
			g.op(ir.OpIf)
			for _, t := range g.results {
				g.constant(t)
			}
			g.op(ir.OpReturn, ir.OpEnd)
			unmark(g.code.Instrs)
			g.sites()
		}
		bodies[i] = g.body
		g.endFunc(f.index)
	}
	// Its frame is large, so only an entry calls it.
	if g.oneIn(crowdedOneIn) {
		index := g.define(i32, g.signatures[0], func() {
			g.sites()
			g.locals = append(g.locals, slices.Repeat([]local{{t: ir.I32}}, ir.MaxLocals-len(g.locals))...)
		})
		g.funcs = append(g.funcs, function{index: index})
	}
}

// defineEntries exports a way into each function, and then one to see the rest of the state.
func (g *generator) defineEntries() {
	for i, f := range g.funcs {
		g.export(fmt.Sprint("run", i), ir.ExternFunc, g.define(i32, i32, func() {
			g.i32(allowance)
			g.index(ir.OpGlobalSet, allowanceGlobal)
			t := g.m.FuncType(f.index)
			for _, p := range t.Params[:len(t.Params)-1] {
				g.leaf(p)
			}
			g.get(0)
			g.invoke(f.index)
			for _, r := range slices.Backward(t.Results) {
				g.note(r)
			}
			g.global(hashGlobal)
		}))
	}
	g.export("state", ir.ExternFunc, g.define(nil, i32, func() {
		for i, global := range g.m.Globals {
			g.global(uint32(i))
			g.note(global.Type)
		}
		g.global(hashGlobal)
	}))
	if g.oneIn(8) {
		start := g.define(nil, nil, func() {
			g.constant(ir.I32)
			g.note(ir.I32)
		})
		g.m.Start = &start
	}
}
