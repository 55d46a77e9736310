package validate

// Type identity and subtyping. Two defined types are the same if their whole
// recursion groups are, so groups are interned.
// https://webassembly.github.io/spec/core/valid/matching.html

import (
	"encoding/binary"
	"fmt"

	"wasm-outline/ir"
)

// A Registry numbers defined types so that the same type has the same number,
// in whichever module it stands. The zero Registry is ready to use.
type Registry struct {
	groups map[string]uint32
	types  []registered
}

type registered struct {
	kind  ir.TypeKind
	depth uint8 // number of supertypes above it
	super uint32
}

// TypeIDs maps a module's type indices to a Registry's numbers.
type TypeIDs []uint32

// Canonical returns t with a type index replaced by its number.
func (ids TypeIDs) Canonical(t ir.ValType) ir.ValType {
	if t.IsRef() && t.Heap().IsIndex() {
		return ir.RefTo(ids[t.Heap()], t.Nullable())
	}
	return t
}

// Register numbers the types of m that ids does not cover yet, and returns ids extended.
func (r *Registry) Register(m *ir.Module, ids TypeIDs) (TypeIDs, error) {
	if r.groups == nil {
		r.groups = map[string]uint32{}
	}
	var key []byte
	for g := range m.Groups() {
		if int(g.First) < len(ids) {
			continue
		}
		var err error
		if key, err = groupKey(key[:0], m, g, ids); err != nil {
			return ids, err
		}
		first, known := r.groups[string(key)]
		if !known {
			first = uint32(len(r.types))
		}
		for i := range g.Count {
			ids = append(ids, first+i)
		}
		if known {
			continue
		}
		for i, t := range m.Types[g.First:][:g.Count] {
			entry := registered{kind: t.Kind}
			if len(t.Supers) > 0 {
				entry.super = ids[t.Supers[0]]
				entry.depth = r.types[entry.super].depth + 1
				if entry.depth > ir.MaxSubtypeDepth {
					return ids, fmt.Errorf("type %d has more than %d supertypes", int(g.First)+i, ir.MaxSubtypeDepth)
				}
			}
			r.types = append(r.types, entry)
		}
		r.groups[string(key)] = first
	}
	return ids, nil
}

// groupKey spells out a group, with references into it made relative.
func groupKey(key []byte, m *ir.Module, g ir.RecGroup, ids TypeIDs) (_ []byte, err error) {
	word := func(w uint32, flag bool) {
		if flag {
			w |= 1 << 31
		}
		key = binary.LittleEndian.AppendUint32(key, w)
	}
	value := func(t ir.ValType, mutable bool) {
		switch index := uint32(t.Heap()); {
		case !t.IsRef() || !t.Heap().IsIndex() || index < g.First:
			word(uint32(ids.Canonical(t)), mutable)
		case index < g.First+g.Count:
			word(1<<30|(uint32(t)-g.First), mutable)
		default:
			err = fmt.Errorf("unknown type %d", index)
		}
	}
	for i, t := range m.Types[g.First:][:g.Count] {
		self := g.First + uint32(i)
		if len(t.Supers) > 1 || len(t.Supers) == 1 && t.Supers[0] >= self {
			return nil, fmt.Errorf("sub type %d must have at most one supertype, defined before it", self)
		}
		word(uint32(t.Kind), t.Open)
		word(uint32(len(t.Supers)), false)
		for _, s := range t.Supers {
			value(ir.RefTo(s, false), false)
		}
		for _, list := range [][]ir.ValType{t.Params, t.Results} {
			word(uint32(len(list)), false)
			for _, v := range list {
				value(v, false)
			}
		}
		word(uint32(len(t.Fields)), false)
		for _, f := range t.Fields {
			value(f.Type, f.Mutable)
		}
	}
	return key, err
}

// heapBottom is what a reference of unknown type points to, in dead code.
const heapBottom = ir.HeapNoExn + 1

// Subtype reports whether the canonical type a is b or below it.
func (r *Registry) Subtype(a, b ir.ValType) bool {
	if a == b {
		return true
	}
	if !a.IsRef() || !b.IsRef() || a.Nullable() && !b.Nullable() {
		return false
	}
	h, want := a.Heap(), b.Heap()
	switch h {
	case heapBottom:
		return true
	case ir.HeapNone, ir.HeapNoFunc, ir.HeapNoExtern, ir.HeapNoExn:
		return r.Top(h) == r.Top(want)
	}
	for h != want {
		parent := r.parent(h)
		if parent == h {
			return false
		}
		h = parent
	}
	return true
}

// Top returns the root of the hierarchy that the canonical type h belongs to.
func (r *Registry) Top(h ir.HeapType) ir.HeapType {
	for r.parent(h) != h {
		h = r.parent(h)
	}
	return h
}

// parent returns a type directly above h, or h if there is none.
func (r *Registry) parent(h ir.HeapType) ir.HeapType {
	if h.IsIndex() {
		t := r.types[h]
		if t.depth > 0 {
			return ir.HeapType(t.super)
		}
		return [...]ir.HeapType{ir.HeapFunc, ir.HeapStruct, ir.HeapArray}[t.kind]
	}
	switch h {
	case ir.HeapStruct, ir.HeapArray, ir.HeapI31, ir.HeapNone:
		return ir.HeapEq
	case ir.HeapEq:
		return ir.HeapAny
	case ir.HeapNoFunc:
		return ir.HeapFunc
	case ir.HeapNoExtern:
		return ir.HeapExtern
	case ir.HeapNoExn:
		return ir.HeapExn
	}
	return h
}
