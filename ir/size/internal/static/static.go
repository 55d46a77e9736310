// Package static finds what is in a module's static data, and what uses it.
//
// A linked module no longer says which of its numbers are addresses or slots of
// the function table, so both are inferred. The steps are:
//
//  1. lay the segments out as they lie in memory (image.go);
//  2. find the constants in code that may be addresses or slots (code.go);
//  3. find the words in data that are addresses (pointers.go);
//  4. cut the data into pieces at those addresses (pieces.go), and by what it
//     holds (contents.go);
//  5. decide which of the would-be slots to believe (slots.go).
//
// wasm-ld pads each constant that it relocates to five bytes. Until an optimiser
// has shortened them, step 2 is therefore exact.
package static

import "wasm-outline/ir"

// A Kind says what a piece holds.
type Kind string

// The kinds of piece.
const (
	String     Kind = "string"
	Functions  Kind = "functions" // slots of the table, as in a vtable
	Pointers   Kind = "pointers"
	Zeros      Kind = "zeros"
	Compressed Kind = "compressed" // or as good as random
	Numbers    Kind = "numbers"    // all else
)

// A Piece is a run of static data that is used as one thing.
type Piece struct {
	// Span is where it lies in the file. It includes the header of each segment
	// that begins in it, so the pieces tile the segments.
	Span    ir.Span
	Segment int // the first
	// Address is in memory if the piece is Placed, and else in its segment.
	Address uint64
	Placed  bool
	Kind    Kind
	Text    string // of a string; of compressed data, its format if that is known
	// Hash covers its bytes but for addresses and slots, which shift between builds.
	Hash    uint32
	Nonzero int // how many of its bytes are not zero
	// Points lists the pieces that it holds the address of, or runs on into.
	Points []int32
	Takes  []Taken
}

// Taken is a function whose slot in the table some code or data holds.
type Taken struct {
	Func uint32
	// Sure says that the number is used as only a slot would be. Otherwise it is
	// just too rare to be likely to mean something else.
	Sure bool
}

// A Result is what was found in a module.
type Result struct {
	Pieces []Piece // by address
	// Uses and Takes list, by function, the pieces and the slots that its code names.
	Uses  [][]int32
	Takes [][]Taken
	// Exported lists the pieces whose addresses the host can read from globals.
	Exported []int32
	// Table is the index of the table that slots are in.
	Table uint32
}

// An Analysis gathers what the functions of one module say of its data.
type Analysis struct {
	m      *ir.Module
	image  *image
	table  table
	bodies []body // by function
}

// New begins to analyse a skimmed module. start is the code of its start function.
// Segments with equal labels may share a piece.
func New(m *ir.Module, start []ir.Instr, labels []string) *Analysis {
	return &Analysis{m: m, image: newImage(m, start, labels), table: newTable(m), bodies: make([]body, len(m.Funcs))}
}

// Finish returns the result, once a [Scanner] has seen each function.
func (a *Analysis) Finish() *Result {
	a.dropUnrelocated()
	exported := a.exportedAddresses()
	c := newCutter(a.image, a.table.shift != 0)
	c.findTargets(a.bodies, exported)
	c.cutPieces()

	r := &Result{Uses: make([][]int32, len(a.bodies)), Exported: c.piecesAt(exported), Table: a.table.index}
	for f := range a.bodies {
		r.Uses[f] = c.piecesAt(a.bodies[f].addresses)
	}
	r.Takes = a.believeSlots(c)
	r.Pieces = c.finish(&a.table)
	return r
}

func (a *Analysis) exportedAddresses() (list []mention) {
	for _, e := range a.m.Exports {
		if e.Kind != ir.ExternGlobal {
			continue
		}
		if address, ok := constantGlobal(a.m, e.Index); ok && a.image.find(address) != nil {
			list = append(list, mention{address: address, relocated: true})
		}
	}
	return list
}

// constantGlobal returns the value of a global that is an integer and never changes.
func constantGlobal(m *ir.Module, index uint32) (uint64, bool) {
	if int(index) >= len(m.Globals) || m.Globals[index].Mutable {
		return 0, false
	}
	value, base, ok := offsetOf(&m.Globals[index].Init)
	return value, ok && base == noBase
}

// noBase stands for the global that an absolute offset is relative to.
const noBase = ^uint32(0)

// offsetOf reads a constant expression that is a number, a global or their sum.
// Position-independent code has its data and its slots at such a global.
func offsetOf(c *ir.Code) (offset uint64, base uint32, ok bool) {
	base = noBase
	for _, in := range c.Instrs {
		switch {
		case isInteger(in):
			offset += in.Imm
		case in.Op == ir.OpGlobalGet && base == noBase:
			base = in.Index()
		case !isAdd(in) && in.Op != ir.OpEnd:
			return 0, noBase, false
		}
	}
	return offset, base, len(c.Instrs) > 1
}

func isInteger(in ir.Instr) bool { return in.Op == ir.OpI32Const || in.Op == ir.OpI64Const }

func isAdd(in ir.Instr) bool { return in.Op == ir.OpI32Add || in.Op == ir.OpI64Add }
