// Package codemap says where each byte of the old code went.
//
// An address counts from the start of the code section's contents, as in DWARF.
// A function is a row of marks: its size, its local declarations, each of its
// new instructions, and its end. A mark has a new address and the old one that
// it stands for, and both ascend. An old range therefore becomes the marks whose
// old addresses lie in it, which keeps nested ranges nested and disjoint ones
// disjoint.
package codemap

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sort"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// The marks that come before a function's instructions.
const (
	SizeMark = iota
	BodyMark
	FirstInstr
)

// A Func is a function of the new module. A helper has only the addresses of
// its start and end, in New.
type Func struct {
	Old, New []uint32 // by mark
	// HelperCalls lists marks in ascending order.
	HelperCalls []int32
	OldIndex    uint32
}

// Start returns the old address of f's size.
func (f *Func) Start() uint64 { return uint64(f.Old[SizeMark]) }

// End returns the old address just after f.
func (f *Func) End() uint64 { return uint64(*slice.Last(f.Old)) }

// Find returns the first mark whose address is at least addr, or else the last.
func Find(addresses []uint32, addr uint64) int {
	i, _ := slices.BinarySearch(addresses[:len(addresses)-1], uint32(min(addr, ir.MaxModuleBytes)))
	return i
}

// HelperCallsIn returns the marks of the calls to helpers that stand for old addresses from lo up to hi.
func (f *Func) HelperCallsIn(lo, hi uint64) []int32 {
	i, _ := slices.BinarySearch(f.HelperCalls, int32(Find(f.Old, lo)))
	j, _ := slices.BinarySearch(f.HelperCalls[i:], int32(Find(f.Old, hi)))
	return f.HelperCalls[i : i+j]
}

// NextOld returns the first mark after a given one that stands for another old address.
func (f *Func) NextOld(mark int) int { return Find(f.Old, uint64(f.Old[mark])+1) }

// A Map relates the code of two modules.
type Map struct {
	Old []*Func // the old module's defined functions, in its order
	New []Func  // the new module's
	// Start is the file offset of the old address 0.
	Start uint32
}

// New maps old, a module read from a file, to out as it will be encoded. For an
// old function's index, moved gives its new one.
func New(ctx context.Context, old, out *ir.Module, moved func(uint32) uint32) (*Map, error) {
	imported := uint32(old.NumImported(ir.ExternFunc))
	m := &Map{
		Old:   make([]*Func, len(old.Funcs)-int(imported)),
		New:   make([]Func, len(out.Funcs)-int(imported)),
		Start: old.Section(ir.CodeSection).Payload,
	}
	origins := make([]*ir.Func, len(out.Funcs)) // nil for a helper
	for i := range old.Funcs {
		index := moved(uint32(i))
		origins[index] = &old.Funcs[i]
		if index >= imported {
			f := &m.New[index-imported]
			m.Old[i-int(imported)], f.OldIndex = f, uint32(i)
		}
	}
	err := parallel.For(ctx, len(m.New), func() func(int) error {
		var scratch []byte
		return func(i int) error {
			index := int(imported) + i
			f, code := &m.New[i], &out.Funcs[index]
			scratch = f.measure(code, scratch)
			if origins[index] == nil {
				f.New = []uint32{0, *slice.Last(f.New)}
				return nil
			}
			f.trace(code, origins[index], m.Start, origins)
			if !slices.IsSorted(f.Old) {
				return fmt.Errorf("function %d: the old positions of its instructions are out of order", index)
			}
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	next := uint32(binary.UintSize(len(m.New)))
	for i := range m.New {
		marks := m.New[i].New
		for j := range marks {
			marks[j] += next
		}
		next = marks[len(marks)-1]
	}
	return m, nil
}

// measure fills f.New with offsets from the function's start.
func (f *Func) measure(code *ir.Func, body []byte) []byte {
	f.New = make([]uint32, FirstInstr, FirstInstr+len(code.Instrs)+1)
	body = binary.AppendLocals(body[:0], code.Locals)
	for _, in := range code.Instrs {
		f.New = append(f.New, uint32(len(body)))
		body = binary.AppendInstr(body, &code.Code, in)
	}
	f.New = append(f.New, uint32(len(body)))
	size := uint32(binary.UintSize(len(body)))
	for i := BodyMark; i < len(f.New); i++ {
		f.New[i] += size
	}
	return body
}

// trace fills f.Old and f.HelperCalls.
func (f *Func) trace(code, origin *ir.Func, start uint32, origins []*ir.Func) {
	f.Old = append(make([]uint32, 0, len(f.New)), origin.Span.Start-start, origin.Body-start)
	for i, in := range code.Instrs {
		f.Old = append(f.Old, in.Pos-start)
		if in.Op.IsDirectCall() && origins[in.Index()] == nil {
			f.HelperCalls = append(f.HelperCalls, int32(FirstInstr+i))
		}
	}
	f.Old = append(f.Old, origin.Span.End-start)
}

func (m *Map) firstEndingAfter(addr uint64) int {
	return sort.Search(len(m.Old), func(i int) bool { return m.Old[i].End() > addr })
}

// At returns the function that held an old address, or nil.
func (m *Map) At(addr uint64) *Func {
	if i := m.firstEndingAfter(addr); i < len(m.Old) && m.Old[i].Start() <= addr {
		return m.Old[i]
	}
	return nil
}

// Overlapping yields the functions that held any of the old addresses from lo up to hi.
func (m *Map) Overlapping(lo, hi uint64) iter.Seq[*Func] {
	return func(yield func(*Func) bool) {
		for _, f := range m.Old[m.firstEndingAfter(lo):] {
			if lo >= hi || f.Start() >= hi || !yield(f) {
				return
			}
		}
	}
}
