package interp

// Instantiation, and with it the runner of initialisers.
// https://webassembly.github.io/spec/core/exec/modules.html#instantiation

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// An Instance is a module in a Store. Its slices are the module's index spaces,
// imports first, and must not be changed.
type Instance struct {
	Funcs    []*Func
	Tables   []*Table
	Memories []*Memory
	Globals  []*Global
	Tags     []*Tag

	store    *Store
	module   *ir.Module
	file     []byte // where the module is skimmed
	ids      validate.TypeIDs
	types    []*definedType // each nil until used
	elems    [][]uint64
	datas    [][]byte
	exports  map[string]Extern
	compiler compiler
}

// Imports finds what a module imports, and returns nil where it has nothing.
type Imports func(imp ir.Import) Extern

// Instantiate is Load, Link and Start. The module must not change afterwards,
// and imports may be nil.
func (s *Store) Instantiate(ctx context.Context, m *ir.Module, imports Imports) (*Instance, error) {
	inst, err := s.Load(m, nil)
	if err == nil {
		err = inst.Link(ctx, imports)
	}
	if err == nil {
		err = inst.Start(ctx)
	}
	if err != nil {
		return nil, err
	}
	return inst, nil
}

// Load validates m's declarations and takes in its types; the instance is empty
// until Link. A function is validated on its first call. If m was skimmed, file
// is what it was skimmed from, and functions are decoded on their first call too.
func (s *Store) Load(m *ir.Module, file []byte) (*Instance, error) {
	env, err := validate.Declarations(m)
	if err != nil {
		return nil, err
	}
	return s.load(env, file)
}

func (s *Store) load(env *validate.Env, file []byte) (*Instance, error) {
	m := env.Module
	ids, err := s.registry.Register(m, nil)
	if err != nil {
		return nil, err
	}
	inst := &Instance{store: s, module: m, file: file, ids: ids, types: make([]*definedType, len(ids))}
	inst.compiler = compiler{inst: inst, checker: env.NewChecker()}
	s.instances = append(s.instances, inst)
	return inst, nil
}

// Canonical returns a type of the module as the store knows it. Every type that
// this package takes or gives is of that form, which differs only in type indices.
func (inst *Instance) Canonical(t ir.ValType) ir.ValType { return inst.ids.Canonical(t) }

func (inst *Instance) typeAt(index uint32) *definedType {
	if t := inst.types[index]; t != nil {
		return t
	}
	t := &definedType{inst.module.Types[index], inst.ids[index]}
	t.Params, t.Results = slice.Map(t.Params, inst.Canonical), slice.Map(t.Results, inst.Canonical)
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = inst.Canonical(t.Fields[i].Type)
	}
	inst.types[index] = t
	return t
}

// NewFunc returns a host function with one of the module's function types.
func (inst *Instance) NewFunc(typeIndex uint32, host HostFunc) *Func {
	return inst.store.addFunc(&Func{typ: inst.typeAt(typeIndex), host: host})
}

// NewTag returns a tag with one of the module's function types.
func (inst *Instance) NewTag(typeIndex uint32) *Tag { return &Tag{inst.store, inst.typeAt(typeIndex)} }

// Link, called once, binds the imports, allocates what the module defines and
// applies its active segments. The error is a *LinkError, a Trap, an Exhaustion
// or that of ctx. After a trap, what was written to imports stays written.
func (inst *Instance) Link(ctx context.Context, imports Imports) (err error) {
	defer rescue(&err)
	for _, imp := range inst.module.Imports {
		inst.bind(imp, imports)
	}
	inst.allocate(ctx)
	inst.applySegments(ctx)
	return nil
}

func (inst *Instance) bind(imp ir.Import, imports Imports) {
	var e Extern
	if imports != nil {
		e = imports(imp)
	}
	if e == nil {
		fail(&LinkError{imp, "unknown import"})
	}
	if !e.satisfies(inst, imp) {
		fail(&LinkError{imp, "incompatible import type"})
	}
	switch e := e.(type) {
	case *Func:
		inst.Funcs = append(inst.Funcs, e)
	case *Table:
		inst.Tables = append(inst.Tables, e)
	case *Memory:
		inst.Memories = append(inst.Memories, e)
	case *Global:
		inst.Globals = append(inst.Globals, e)
	case *Tag:
		inst.Tags = append(inst.Tags, e)
	}
}

func (inst *Instance) allocateFuncs() {
	first := len(inst.Funcs)
	funcs := make([]Func, len(inst.module.Funcs)-first)
	for i := range funcs {
		funcs[i] = Func{typ: inst.typeAt(inst.module.Funcs[first+i].Type), inst: inst, index: uint32(first + i)}
		inst.Funcs = append(inst.Funcs, inst.store.addFunc(&funcs[i]))
	}
}

func (inst *Instance) allocate(ctx context.Context) {
	s, m := inst.store, inst.module
	inst.allocateFuncs()
	for _, t := range m.Tags[len(inst.Tags):] {
		inst.Tags = append(inst.Tags, inst.NewTag(t.Type))
	}
	for _, g := range m.Globals[len(inst.Globals):] {
		init := inst.initializer(ctx, &g.Init, g.Type)
		inst.Globals = append(inst.Globals, s.NewGlobal(inst.Canonical(g.Type), g.Mutable, init))
	}
	for _, t := range m.Tables[len(inst.Tables):] {
		var init Value
		if len(t.Init.Instrs) > 0 {
			init = inst.initializer(ctx, &t.Init, t.Elem)
		}
		inst.Tables = append(inst.Tables, must(s.NewTable(t.Limits, inst.Canonical(t.Elem), init)))
	}
	for _, mem := range m.Memories[len(inst.Memories):] {
		inst.Memories = append(inst.Memories, must(s.NewMemory(mem)))
	}
	inst.elems = make([][]uint64, len(m.Elems))
	for i, e := range m.Elems {
		inst.elems[i] = slice.Map(e.Funcs, func(f uint32) uint64 { return inst.Funcs[f].Ref().Bits })
		for j := range e.Exprs {
			inst.elems[i] = append(inst.elems[i], inst.initializer(ctx, &e.Exprs[j], e.Type).Bits)
		}
	}
	for _, d := range m.Datas {
		inst.datas = append(inst.datas, d.Bytes)
	}
}

func (inst *Instance) applySegments(ctx context.Context) {
	for i, e := range inst.module.Elems {
		if e.Mode == ir.Active {
			t := inst.Tables[e.Table]
			copy(t.writable(inst.initializer(ctx, &e.Offset, t.limits.AddrType()).Bits, uint64(e.Len())), inst.elems[i])
		}
		if e.Mode != ir.Passive {
			inst.elems[i] = nil
		}
	}
	for i, d := range inst.module.Datas {
		if d.Mode == ir.Active {
			mem := inst.Memories[d.Memory]
			copy(mem.writable(inst.initializer(ctx, &d.Offset, mem.typ.AddrType()).Bits, uint64(len(d.Bytes))), d.Bytes)
			inst.datas[i] = nil
		}
	}
}

// anonymous makes a function of some code, without parameters or locals.
func (inst *Instance) anonymous(code *ir.Code, results ...ir.ValType) *Func {
	return &Func{
		store: inst.store, inst: inst, epoch: inst.store.journal.epoch,
		typ:  &definedType{Type: ir.Type{Results: slice.Map(results, inst.Canonical)}},
		body: inst.compiler.compile(nil, nil, results, code),
	}
}

// initializer runs a constant expression.
func (inst *Instance) initializer(ctx context.Context, code *ir.Code, t ir.ValType) Value {
	return must(inst.store.run(ctx, inst.anonymous(code, t), nil))[0]
}

func must[T any](v T, err error) T {
	if err != nil {
		fail(err)
	}
	return v
}

// Start runs the start function, if there is one.
func (inst *Instance) Start(ctx context.Context) error {
	if inst.module.Start == nil {
		return nil
	}
	_, err := inst.Funcs[*inst.module.Start].Call(ctx)
	return err
}

// Export returns the export of that name, or nil.
func (inst *Instance) Export(name string) Extern {
	if inst.exports == nil {
		inst.exports = make(map[string]Extern, len(inst.module.Exports))
		for _, e := range inst.module.Exports {
			inst.exports[e.Name] = inst.extern(e.Kind, e.Index)
		}
	}
	return inst.exports[name]
}

func (inst *Instance) extern(kind ir.ExternKind, index uint32) Extern {
	switch kind {
	case ir.ExternFunc:
		return inst.Funcs[index]
	case ir.ExternTable:
		return inst.Tables[index]
	case ir.ExternMemory:
		return inst.Memories[index]
	case ir.ExternGlobal:
		return inst.Globals[index]
	}
	return inst.Tags[index]
}

// Invoke calls the exported function of that name. See Func.Call.
func (inst *Instance) Invoke(ctx context.Context, name string, args ...Value) ([]Value, error) {
	f, ok := inst.Export(name).(*Func)
	if !ok {
		return nil, fmt.Errorf("no function is exported as %q", name)
	}
	return f.Call(ctx, args...)
}
