package interp

// Structs, arrays and exceptions. A reference is an index, so that slots hold
// no pointers, and a conservative mark-and-sweep collector frees the indices.

import (
	"encoding/binary"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

const (
	fieldBytes   = 16 // of each field of a struct or an exception
	objectBytes  = 64 // charged for each object, beside its data
	firstCollect = 4 << 20
)

type object struct {
	typ    *definedType // nil where the index is free
	tag    *Tag         // of an exception
	data   []byte
	epoch  uint64 // of the journal, when it was made or last saved
	pinned bool   // the host has seen it
}

type heap struct {
	objects   []object
	free      []uint32
	bytes     uint64
	collectAt uint64
}

func (h *heap) at(ref uint64) *object { return &h.objects[uint32(ref)] }

// widthOf returns the size of a packed field or of an array's element.
func widthOf(t ir.ValType) int {
	switch t {
	case ir.I8:
		return 1
	case ir.I16:
		return 2
	case ir.I32, ir.F32:
		return 4
	case ir.V128:
		return 16
	}
	return 8
}

func (o *object) kind() RefKind {
	return [...]RefKind{ir.FuncKind: RefException, ir.StructKind: RefStruct, ir.ArrayKind: RefArray}[o.typ.Kind]
}

func (o *object) isArray() bool { return o.typ.Kind == ir.ArrayKind }

func (o *object) fieldType(i int) ir.ValType {
	switch o.typ.Kind {
	case ir.ArrayKind:
		return o.typ.Fields[0].Type
	case ir.StructKind:
		return o.typ.Fields[i].Type
	}
	return o.typ.Params[i]
}

func (o *object) stride() int {
	if o.isArray() {
		return widthOf(o.fieldType(0))
	}
	return fieldBytes
}

func (o *object) len() int { return len(o.data) / o.stride() }

// field returns the bytes of a field or an element.
func (o *object) field(i int) []byte { return o.data[i*o.stride():][:widthOf(o.fieldType(i))] }

func (o *object) setFields(values []slot) {
	for i := range o.len() {
		values[i].write(o.field(i))
	}
}

func (o *object) value(ref uint64) Value {
	if o.tag != nil {
		return Value{Type: ir.Ref(ir.HeapExn, false), Bits: ref}
	}
	return Value{Type: ir.RefTo(o.typ.id, false), Bits: ref}
}

// allocate returns a zeroed object of n fields. A function type makes an exception.
func (s *Store) allocate(t *definedType, n uint64) (uint64, *object) {
	h, o := &s.heap, object{typ: t, epoch: s.journal.epoch}
	size := n * uint64(o.stride())
	if !s.journal.open && h.bytes+size+objectBytes > min(max(h.collectAt, firstCollect), s.limits.Heap) {
		s.collect()
	}
	if h.bytes+size+objectBytes > s.limits.Heap {
		fail(ErrMemory)
	}
	h.bytes += size + objectBytes
	o.data = make([]byte, size)
	index := uint32(len(h.objects))
	if len(h.free) > 0 && !s.journal.open {
		index = slice.Pop(&h.free)
		h.objects[index] = o
	} else {
		h.objects = append(h.objects, o)
	}
	return makeRef(o.kind(), index), &h.objects[index]
}

// modify tells the journal that an object is about to be written.
func (s *Store) modify(ref uint64) {
	if o := s.heap.at(ref); s.journal.open && o.epoch != s.journal.epoch {
		data, old := o.data, slices.Clone(o.data)
		s.onRollback(func() { copy(data, old) })
		o.epoch = s.journal.epoch
		s.journal.objects = append(s.journal.objects, ref)
	}
}

func (s *Store) collect() {
	h := &s.heap
	marked := make([]bool, len(h.objects))
	var queue []uint32
	mark := func(word uint64) {
		i, kind := uint32(word), kindOf(word)
		looksLikeObject := word == makeRef(kind, i) && kind >= RefStruct && uint64(i) < uint64(len(marked))
		if looksLikeObject && !marked[i] {
			marked[i] = true
			queue = append(queue, i)
		}
	}
	s.roots(mark)
	for len(queue) > 0 {
		o := &h.objects[slice.Pop(&queue)]
		if o.typ == nil || o.isArray() && !o.fieldType(0).IsRef() {
			continue
		}
		for at := 0; at < len(o.data); at += o.stride() {
			mark(binary.LittleEndian.Uint64(o.data[at:]))
		}
	}
	for i := range h.objects {
		if o := &h.objects[i]; o.typ != nil && !marked[i] {
			h.bytes -= uint64(len(o.data)) + objectBytes
			*o = object{}
			h.free = append(h.free, uint32(i))
		}
	}
	h.collectAt = 2 * h.bytes
	s.fuel -= int64(len(h.objects))
}

func (s *Store) roots(mark func(uint64)) {
	for i := range s.heap.objects {
		if s.heap.objects[i].pinned {
			mark(makeRef(RefStruct, uint32(i)))
		}
	}
	for _, m := range s.machines[:s.active] {
		for _, v := range m.stack[:m.top()] {
			mark(v.lo)
		}
	}
	for _, g := range s.globals {
		mark(g.slot.lo)
	}
	lists := slice.Map(s.tables, func(t *Table) []uint64 { return t.refs })
	for _, inst := range s.instances {
		lists = append(lists, inst.elems...)
	}
	for _, refs := range lists {
		for _, ref := range refs {
			mark(ref)
		}
	}
}

// export makes a value for the host, which may keep it for as long as the store lives.
func (s *Store) export(v slot, t ir.ValType) Value {
	if t.IsRef() && kindOf(v.lo) >= RefStruct {
		s.heap.at(v.lo).pinned = true
	}
	return v.value(t)
}

func (s *Store) exportAll(slots []slot, types []ir.ValType) []Value {
	values := make([]Value, len(types))
	for i, t := range types {
		values[i] = s.export(slots[i], t)
	}
	return values
}

// NewObject returns a struct or an array of one of the module's types, with
// these fields or elements. A packed one is given as an i32.
func (inst *Instance) NewObject(typeIndex uint32, fields []Value) (_ Value, err error) {
	defer rescue(&err)
	s, t := inst.store, inst.typeAt(typeIndex)
	if t.Kind == ir.FuncKind || t.Kind == ir.StructKind && len(fields) != len(t.Fields) {
		return Value{}, fmt.Errorf("type %d is no array, and no struct of %d fields", typeIndex, len(fields))
	}
	ref, o := s.allocate(t, uint64(len(fields)))
	for i, v := range fields {
		if !s.Matches(v, o.fieldType(i).Unpacked()) {
			return Value{}, fmt.Errorf("field %d: expected %s, found %s", i, o.fieldType(i), v)
		}
		v.slot().write(o.field(i))
	}
	o.pinned = true
	return o.value(ref), nil
}

// NumFields returns the number of fields in a struct, of elements in an array
// or of values in an exception.
func (s *Store) NumFields(ref Value) int { return s.heap.at(ref.Bits).len() }

// Field returns one of those. A packed one is zero-extended to an i32.
func (s *Store) Field(ref Value, i int) Value {
	o := s.heap.at(ref.Bits)
	return s.export(readSlot(o.field(i)), o.fieldType(i).Unpacked())
}

// TagOf returns the tag of the exception that a reference points to.
func (s *Store) TagOf(ref Value) *Tag { return s.heap.at(ref.Bits).tag }

// TypeOf returns the most exact type of what a reference, not null, points to.
func (s *Store) TypeOf(ref Value) ir.HeapType {
	switch ref.Kind() {
	case RefI31:
		return ir.HeapI31
	case RefHost:
		return ir.HeapAny
	case RefFunc:
		return ir.HeapType(s.Func(ref).typ.id)
	case RefException:
		return ir.HeapExn
	}
	return ir.HeapType(s.heap.at(ref.Bits).typ.id)
}

func (s *Store) refMatches(ref uint64, t ir.ValType) bool {
	if ref == 0 {
		return t.Nullable()
	}
	if t.Heap() == ir.HeapExtern { // anything under any may have been converted
		t = ir.AnyRef
	}
	return s.registry.Subtype(ir.Ref(s.TypeOf(Value{Bits: ref}), false), t)
}
