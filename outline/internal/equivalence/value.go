package equivalence

import (
	"math"

	"wasm-outline/ir"
)

// A segment is a stretch of code with one way in and no branch but at its end.
// Both sides pass through the same segments. They are numbered as they are first
// reached, so a dominator has a lower number than the segments that it dominates.
type segment = int32

const (
	noSegment    segment = -1
	entrySegment segment = 0
)

// A value is symbolic: a kind, the segment that it belongs to, and a number.
// One that belongs to a segment means what it was in that segment's latest run.
type value uint64

type valueKind uint8

const (
	// Constants belong to no segment. Their number is their bits.
	constI32 valueKind = iota
	constI64
	constF32
	constF64
	constWide // its number is into prover.wide
	constZero // of a vector or a reference
	flag      // the constant that a flagged helper returned

	result       // of an instruction that both sides ran, a parameter, or where paths meet
	saturatedSum // that an adder returned; its number is into proof.sums
	oldInput     // what a variable of the old side held as the segment began
	newInput
)

// Where the parts of a value begin. Its number is in the low 32 bits.
const (
	segmentShift = 32
	kindShift    = 60
)

func makeValue(kind valueKind, s segment, n uint32) value {
	return value(kind)<<kindShift | value(s+1)<<segmentShift | value(n)
}

func (v value) kind() valueKind { return valueKind(v >> kindShift) }

func (v value) segment() segment { return segment(v&(1<<kindShift-1)>>segmentShift) - 1 }

func (v value) number() uint32 { return uint32(v) }

func (v value) isInput() bool { return v.kind() >= oldInput }

type wideConstant struct {
	op   ir.Opcode
	bits uint64
}

func (p *prover) constant(in ir.Instr) value {
	if in.Imm <= math.MaxUint32 {
		return makeValue(valueKind(in.Op-ir.OpI32Const), noSegment, in.Index())
	}
	key := wideConstant{in.Op, in.Imm}
	n, ok := p.wide[key]
	if !ok {
		n = uint32(len(p.wide))
		p.wide[key] = n
	}
	return makeValue(constWide, noSegment, n)
}

func zero(t ir.ValType) value {
	if ir.F64 <= t && t <= ir.I32 { // their codes fall in the order in which the kinds rise
		return makeValue(valueKind(ir.I32-t), noSegment, 0)
	}
	return makeValue(constZero, noSegment, 0)
}

// maxResults leaves the highest numbers to the values that side.unknown makes.
const maxResults = math.MaxUint32 - 1<<16

// fresh returns the first of n consecutive values that equal no other.
func (p *prover) fresh(n int) value {
	if p.results > maxResults {
		p.fail("the function has too many values")
	}
	first := makeValue(result, p.here, p.results)
	p.results += uint32(n)
	return first
}
