package interp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// Limits bound what a Store may use. A zero field takes its default.
type Limits struct {
	// Fuel bounds each call from the host. One unit is about one instruction,
	// or 16 bytes of a bulk operation. By default there is no bound.
	Fuel int64
	// Depth is the most frames on the call stack: 20,000 by default.
	Depth int
	// Memory is the bytes in all memories and tables, 1 GiB by default. Growth
	// beyond it fails as the specification allows. No memory exceeds 4 GiB.
	Memory uint64
	// Heap is the bytes in live structs, arrays and exceptions: 256 MiB by default.
	Heap uint64
}

const bytesPerFuel = 16

// A Store holds instances that may import from one another, and all that they
// allocate. It is not safe for concurrent use.
type Store struct {
	limits    Limits
	registry  validate.Registry
	funcs     []*Func
	globals   []*Global
	tables    []*Table
	instances []*Instance
	allocated uint64 // counted against limits.Memory
	heap      heap
	journal   journal

	coverage coverage

	fuel, granted int64
	machines      []*machine // one for each call from the host that is under way, then spare ones
	active        int
}

// NewStore returns an empty Store.
func NewStore(limits Limits) *Store {
	s := &Store{limits: Limits{
		Memory: cmp.Or(limits.Memory, ir.MaxStoreBytes),
		Heap:   cmp.Or(limits.Heap, ir.MaxHeapBytes),
	}}
	s.SetFuel(limits.Fuel)
	s.SetDepth(limits.Depth)
	s.journal.epoch = 1
	return s
}

// SetFuel changes Limits.Fuel for later calls.
func (s *Store) SetFuel(fuel int64) { s.limits.Fuel = cmp.Or(fuel, math.MaxInt64) }

// SetDepth changes Limits.Depth for later calls.
func (s *Store) SetDepth(frames int) { s.limits.Depth = cmp.Or(frames, ir.MaxCallDepth) }

// FuelUsed returns what the latest call from the host took.
func (s *Store) FuelUsed() int64 { return s.granted - s.fuel }

// reserve counts n more units of memory against the limit, if they fit.
func (s *Store) reserve(n, unit uint64) bool {
	if n > (s.limits.Memory-s.allocated)/unit {
		return false
	}
	s.allocated += n * unit
	return true
}

// An Extern is what a module imports or exports: a *Func, *Table, *Memory,
// *Global or *Tag.
type Extern interface {
	// satisfies reports whether it can stand for an import of inst.
	satisfies(inst *Instance, imp ir.Import) bool
}

// A definedType is an entry of a type section, in the store's numbering.
type definedType struct {
	ir.Type
	id uint32
}

func (s *Store) plainType(params, results []ir.ValType) *definedType {
	// The stand-in module has no types to refer to, so Register rejects a type index.
	t := ir.Type{Params: params, Results: results}
	ids, err := s.registry.Register(&ir.Module{Types: []ir.Type{t}}, nil)
	if err != nil {
		panic("interp: a host signature with a type index needs Instance.NewFunc or Instance.NewTag")
	}
	return &definedType{t, ids[0]}
}

func (s *Store) isSubtype(id, of uint32) bool {
	return id == of || s.registry.Subtype(ir.RefTo(id, false), ir.RefTo(of, false))
}

// A HostFunc is the Go code behind a function. An *Exception that it returns is
// thrown; any other error ends the run, and Call returns it as it is.
type HostFunc func(ctx context.Context, args []Value) ([]Value, error)

// A Func is a function of an instance or of the host.
type Func struct {
	store     *Store
	typ       *definedType
	address   uint32 // in store.funcs
	host      HostFunc
	inst      *Instance
	index     uint32 // in inst
	watch     uint32 // the Pos of its watchpoint, or 0
	body      *body  // nil until the first call
	failure   error  // of its translation
	otherBody *body  // the traced translation, or the plain one while that is in use
	epoch     uint64 // of the journal, when it was last entered
}

// NewFunc returns a host function. Its signature must hold no type index.
func (s *Store) NewFunc(params, results []ir.ValType, host HostFunc) *Func {
	return s.addFunc(&Func{typ: s.plainType(params, results), host: host})
}

func (s *Store) addFunc(f *Func) *Func {
	f.store, f.address = s, uint32(len(s.funcs))
	s.funcs = append(s.funcs, f)
	return f
}

// Params returns the types that f takes. The slice must not be changed.
func (f *Func) Params() []ir.ValType { return f.typ.Params }

// Results returns the types that f gives. The slice must not be changed.
func (f *Func) Results() []ir.ValType { return f.typ.Results }

// Index returns f's index in the instance that defines it, and 0 for a host function.
func (f *Func) Index() uint32 { return f.index }

// Ref returns a reference to f.
func (f *Func) Ref() Value {
	return Value{Type: ir.RefTo(f.typ.id, false), Bits: makeRef(RefFunc, f.address)}
}

// Func returns the function that a reference of kind RefFunc points to.
func (s *Store) Func(ref Value) *Func { return s.funcs[uint32(ref.Bits)] }

// Call runs f. The error is a Trap, an Exhaustion, an *Exception, that of a host
// function or of ctx, or says that the arguments or a function's code are invalid.
func (f *Func) Call(ctx context.Context, args ...Value) ([]Value, error) {
	if err := f.store.checkValues(args, f.typ.Params); err != nil {
		return nil, fmt.Errorf("arguments: %w", err)
	}
	return f.store.run(ctx, f, args)
}

func (f *Func) satisfies(inst *Instance, imp ir.Import) bool {
	return imp.Kind == ir.ExternFunc && f.store == inst.store &&
		f.store.isSubtype(f.typ.id, inst.ids[inst.module.Funcs[imp.Index].Type])
}

func (s *Store) checkValues(values []Value, types []ir.ValType) error {
	if len(values) != len(types) {
		return fmt.Errorf("expected %d values, found %d", len(types), len(values))
	}
	for i, v := range values {
		if !s.Matches(v, types[i]) {
			return fmt.Errorf("expected %s, found %s", types[i], v)
		}
	}
	return nil
}

// Matches reports whether v may stand where a t is wanted. A reference is judged
// by what it points to, not by its Type.
func (s *Store) Matches(v Value, t ir.ValType) bool {
	if !t.IsRef() || !v.Type.IsRef() {
		return v.Type == t
	}
	return s.holds(v.Bits) && s.refMatches(v.Bits, t)
}

// holds reports whether a reference from the host points to something here.
func (s *Store) holds(ref uint64) bool {
	index := uint64(uint32(ref))
	switch kind := kindOf(ref); {
	case ref != makeRef(kind, uint32(ref)) || kind == RefNull:
		return ref == 0
	case kind == RefFunc:
		return index < uint64(len(s.funcs))
	case kind > RefFunc:
		return index < uint64(len(s.heap.objects)) && s.heap.at(ref).typ != nil && s.heap.at(ref).kind() == kind
	}
	return true
}

// A Global is a global variable.
type Global struct {
	store   *Store
	typ     ir.ValType
	mutable bool
	unsaved bool // the journal must have its value before it changes
	slot    slot
}

// NewGlobal returns a global of type t that holds v.
func (s *Store) NewGlobal(t ir.ValType, mutable bool, v Value) *Global {
	g := &Global{store: s, typ: t, mutable: mutable, unsaved: s.journal.open, slot: v.slot()}
	s.globals = append(s.globals, g)
	return g
}

// Get returns the global's value.
func (g *Global) Get() Value { return g.store.export(g.slot, g.typ) }

// Set changes a global, even an immutable one. What was initialised from it keeps its value.
func (g *Global) Set(v Value) error {
	if !g.store.Matches(v, g.typ) {
		return fmt.Errorf("the global cannot hold %s", v)
	}
	g.modify()
	g.slot = v.slot()
	return nil
}

func (g *Global) satisfies(inst *Instance, imp ir.Import) bool {
	if imp.Kind != ir.ExternGlobal || g.store != inst.store {
		return false
	}
	want := &inst.module.Globals[imp.Index]
	t := inst.Canonical(want.Type)
	return g.mutable == want.Mutable && (g.typ == t || !g.mutable && g.store.registry.Subtype(g.typ, t))
}

// A Tag tells one kind of exception from the others, by its identity.
type Tag struct {
	store *Store
	typ   *definedType
}

// NewTag returns a tag whose payload has these types, with no type index among them.
func (s *Store) NewTag(params []ir.ValType) *Tag { return &Tag{s, s.plainType(params, nil)} }

func (t *Tag) satisfies(inst *Instance, imp ir.Import) bool {
	return imp.Kind == ir.ExternTag && t.store == inst.store && t.typ.id == inst.ids[inst.module.Tags[imp.Index].Type]
}

// within reports whether something of this size and these limits can stand for an import.
func within(size uint64, have, want ir.Limits) bool {
	return have.Is64 == want.Is64 && size >= want.Min && (!want.HasMax || have.HasMax && have.Max <= want.Max)
}

// mayGrow reports whether the limits allow delta more than size.
func mayGrow(size, delta uint64, l ir.Limits, bound uint64) bool {
	if l.HasMax {
		bound = min(bound, l.Max)
	}
	return size <= bound && delta <= bound-size
}

// growFailed is -1 as an address.
func growFailed(l ir.Limits) uint64 {
	if l.Is64 {
		return math.MaxUint64
	}
	return math.MaxUint32
}
