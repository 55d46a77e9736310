package ir

// What can be looked up in a module, or added to it.

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
)

// Custom returns the first custom section of that name, or nil.
func (m *Module) Custom(name string) *Custom {
	for i := range m.Customs {
		if m.Customs[i].Name == name {
			return &m.Customs[i]
		}
	}
	return nil
}

// NumImported returns how many entries of an index space are imported.
func (m *Module) NumImported(kind ExternKind) int {
	for _, imp := range slices.Backward(m.Imports) {
		if imp.Kind == kind {
			return int(imp.Index) + 1
		}
	}
	return 0
}

// FuncType returns the type of the function at an index.
func (m *Module) FuncType(index uint32) *Type { return &m.Types[m.Funcs[index].Type] }

// TagParams returns the types that an exception with a tag carries.
func (m *Module) TagParams(tag uint32) []ValType { return m.Types[m.Tags[tag].Type].Params }

// FuncAt returns the index of the first function that ends after an offset in the
// file, or else the number of functions.
func (m *Module) FuncAt(offset uint32) int {
	return sort.Search(len(m.Funcs), func(i int) bool { return m.Funcs[i].Span.End > offset })
}

// LocalTypes returns the types of f's parameters and locals, reusing buf.
func (m *Module) LocalTypes(f *Func, buf []ValType) []ValType {
	buf = append(buf[:0], m.Types[f.Type].Params...)
	for _, l := range f.Locals {
		buf = l.AppendTypes(buf)
	}
	return buf
}

// AppendLocal declares one more local at the end of a list.
func AppendLocal(list []Locals, t ValType) []Locals {
	if n := len(list); n > 0 && list[n-1].Type == t {
		list[n-1].Count++
		return list
	}
	return append(list, Locals{1, t})
}

var numberTypes = [...]ValType{I32, I64, F32, F64, V128}

// BlockSignature returns what a block takes and leaves. The slices must not be changed.
func (m *Module) BlockSignature(b BlockType) (params, results []ValType) {
	if index, ok := b.Index(); ok {
		return m.Types[index].Params, m.Types[index].Results
	}
	switch t, ok := b.Result(); {
	case !ok:
		return nil, nil
	case t.IsRef():
		return nil, []ValType{t}
	default:
		return nil, numberTypes[I32-t:][:1:1]
	}
}

// Groups yields every recursion group, the implicit ones too, and whether it is explicit.
func (m *Module) Groups() iter.Seq2[RecGroup, bool] {
	return func(yield func(RecGroup, bool) bool) {
		explicit := m.RecGroups
		for next := uint32(0); int(next) < len(m.Types) || len(explicit) > 0; {
			g, isExplicit := RecGroup{next, 1}, len(explicit) > 0 && explicit[0].First <= next
			if isExplicit {
				g = explicit[0]
				explicit = explicit[1:]
			}
			if !yield(g, isExplicit) {
				return
			}
			next += g.Count
		}
	}
}

// PlainFuncTypes yields the function types that are final, have no supertype
// and stand alone in their group: those that a new plain type would equal.
func (m *Module) PlainFuncTypes() iter.Seq2[uint32, *Type] {
	return func(yield func(uint32, *Type) bool) {
		for g := range m.Groups() {
			if g.Count != 1 {
				continue
			}
			if t := &m.Types[g.First]; t.Kind == FuncKind && !t.Open && len(t.Supers) == 0 && !yield(g.First, t) {
				return
			}
		}
	}
}

// AppendSignatureKey appends bytes that are equal exactly for equal signatures, to key a map by.
func AppendSignatureKey(key []byte, params, results []ValType) []byte {
	key = binary.AppendUvarint(key, uint64(len(params)))
	for _, list := range [...][]ValType{params, results} {
		for _, t := range list {
			key = binary.AppendUvarint(key, uint64(t))
		}
	}
	return key
}

// AddFuncType returns the index of a plain function type, appending it if the
// module has none with that signature.
func (m *Module) AddFuncType(params, results []ValType) uint32 {
	for i, t := range m.PlainFuncTypes() {
		if t.SameSignature(params, results) {
			return i
		}
	}
	m.Types = append(m.Types, Type{Params: slices.Clone(params), Results: slices.Clone(results)})
	return uint32(len(m.Types) - 1)
}

// AddBlockType returns the shortest block type with a signature. Where that takes
// a function type and the module has none to fit, it adds one.
func (m *Module) AddBlockType(params, results []ValType) BlockType {
	switch {
	case len(params) > 0 || len(results) > 1:
		return BlockIndex(m.AddFuncType(params, results))
	case len(results) == 1:
		return BlockResult(results[0])
	}
	return 0
}

// Initializers yields every constant expression of the module.
func (m *Module) Initializers() iter.Seq[*Code] {
	return func(yield func(*Code) bool) {
		more := true
		visit := func(c *Code) { more = more && (len(c.Instrs) == 0 || yield(c)) }
		for i := range m.Tables {
			visit(&m.Tables[i].Init)
		}
		for i := range m.Globals {
			visit(&m.Globals[i].Init)
		}
		for i := range m.Elems {
			visit(&m.Elems[i].Offset)
			for j := range m.Elems[i].Exprs {
				visit(&m.Elems[i].Exprs[j])
			}
		}
		for i := range m.Datas {
			visit(&m.Datas[i].Offset)
		}
	}
}

// Count returns the number of entries in an index space.
func (m *Module) Count(kind ExternKind) int {
	return [...]int{len(m.Funcs), len(m.Tables), len(m.Memories), len(m.Globals), len(m.Tags)}[kind]
}

// NumLocals returns the number of f's parameters and locals.
func (m *Module) NumLocals(f *Func) int {
	n := len(m.Types[f.Type].Params)
	for _, l := range f.Locals {
		n += int(l.Count)
	}
	return n
}
