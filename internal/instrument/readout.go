package instrument

// The functions behind Export. Globals cannot be indexed, so an item of the
// file is found by a tree of br_tables, one function to a node. A node is small
// and shallow enough for an interpreter on a microcontroller.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/build"
	"wasm-outline/ir/validate"
)

const (
	fanOutBits = 6
	fanOut     = 1 << fanOutBits

	// An item has two words, so the lowest bit of a word's index picks its half.
	halfBits    = 1
	wordBitsLog = 5
)

// A readout builds functions that each take the index of a word.
type readout struct {
	*build.Builder
	m *ir.Module
}

// addReadout appends a function that gives any word of a file, and 0 beyond its
// end, and returns its index. Each of the items pushes one i64 of the file.
func addReadout(m *ir.Module, items []ir.Instr) (uint32, error) {
	env, err := validate.Declarations(m)
	if err != nil {
		return 0, err
	}
	r := readout{build.New(env), m}
	words := uint32(len(items)) << halfBits
	nodeType := m.AddFuncType([]ir.ValType{ir.I32}, []ir.ValType{ir.I64})
	for shift := uint32(halfBits); len(items) > 1; shift += fanOutBits {
		var parents []ir.Instr
		for children := range slices.Chunk(items, fanOut) {
			node, err := r.addFunc(nodeType, func() { r.node(children, shift) })
			if err != nil {
				return 0, err
			}
			parents = append(parents, ir.New(ir.OpCall, node))
		}
		items = parents
	}
	rootType := m.AddFuncType([]ir.ValType{ir.I32}, []ir.ValType{ir.I32})
	return r.addFunc(rootType, func() { r.root(items[0], words) })
}

func (r readout) addFunc(typeIndex uint32, body func()) (uint32, error) {
	f := ir.Func{Type: typeIndex}
	r.BeginFunc(&f)
	body()
	err := r.Finish(&f)
	r.m.Funcs = append(r.m.Funcs, f)
	return uint32(len(r.m.Funcs) - 1), err
}

// node returns the item of the child that some bits of the word's index pick.
func (r readout) node(children []ir.Instr, shift uint32) {
	labels := make([]uint32, len(children))
	for i := range labels {
		labels[i] = uint32(i)
		r.Op(ir.OpBlock)
	}
	choice := apply(ir.OpI32And, apply(ir.OpI32ShrU, wordIndex, constant(shift)), constant(fanOut-1))
	r.Emit(build.E(r.Code().NewWide(ir.OpBrTable, labels...), choice))
	for _, child := range children {
		r.End()
		r.Emit(apply(ir.OpReturn, item(child)))
	}
}

func (r readout) root(tree ir.Instr, words uint32) {
	// A shift counts modulo 64, so an odd word gets the upper half.
	shift := apply(ir.OpI64ExtendI32U, apply(ir.OpI32Shl, wordIndex, constant(wordBitsLog)))
	word := apply(ir.OpI32WrapI64, apply(ir.OpI64ShrU, item(tree), shift))
	r.Emit(apply(ir.OpSelect, word, constant(0), apply(ir.OpI32LtU, wordIndex, constant(words))))
}

// item returns the expression for a constant, a counter or the call of a node.
func item(in ir.Instr) build.Expr {
	if in.Op == ir.OpCall {
		return build.E(in, wordIndex)
	}
	return build.E(in)
}

var wordIndex = build.E(ir.New(ir.OpLocalGet, 0))

func constant(v uint32) build.Expr { return build.E(build.I32(int32(v))) }

func apply(op ir.Opcode, operands ...build.Expr) build.Expr {
	return build.E(ir.Instr{Op: op}, operands...)
}
