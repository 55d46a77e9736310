package unit

import (
	"maps"
	"slices"

	"wasm-outline/ir"
)

// Signatures finds a module's plain function types, and numbers those that it would gain.
type Signatures struct {
	indices map[string]uint32
	types   uint32
	// typedRefs says that the module already needs typed references.
	typedRefs bool
}

func newSignatures(m *ir.Module) *Signatures {
	s := &Signatures{indices: map[string]uint32{}, types: uint32(len(m.Types))}
	for index, t := range m.PlainFuncTypes() {
		if _, found := s.Find(t.Params, t.Results); !found {
			s.indices[string(ir.AppendSignatureKey(nil, t.Params, t.Results))] = index
		}
	}
	s.typedRefs = slices.ContainsFunc(m.Types, func(t ir.Type) bool {
		return t.Kind != ir.FuncKind || hasTypedRef(t.Params, t.Results)
	})
	return s
}

func (s *Signatures) clone() *Signatures {
	c := *s
	c.indices = maps.Clone(s.indices)
	return &c
}

// Find returns the index that a type has, or else the one that it would get.
func (s *Signatures) Find(params, results []ir.ValType) (index uint32, found bool) {
	var buf [64]byte
	if index, found := s.indices[string(ir.AppendSignatureKey(buf[:0], params, results))]; found {
		return index, true
	}
	return s.types, false
}

// Add is Find, and remembers a new type.
func (s *Signatures) Add(params, results []ir.ValType) (index uint32, isNew bool) {
	index, found := s.Find(params, results)
	if !found {
		s.indices[string(ir.AppendSignatureKey(nil, params, results))] = index
		s.types++
	}
	return index, !found
}

// NeedsFeature reports whether writing a type down takes typed references, where
// the module does without. Code can hold such a value, as the result of ref.func.
func (s *Signatures) NeedsFeature(params, results []ir.ValType) bool {
	return !s.typedRefs && hasTypedRef(params, results)
}

func hasTypedRef(params, results []ir.ValType) bool {
	typed := func(t ir.ValType) bool { return t.IsRef() && (!t.Nullable() || t.Heap().IsIndex()) }
	return slices.ContainsFunc(params, typed) || slices.ContainsFunc(results, typed)
}
