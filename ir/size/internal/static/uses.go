package static

// What becomes of a value on the stack.

import "wasm-outline/ir"

// A use is what the instruction that takes a value does with it.
type use uint8

const (
	computed use = iota // does arithmetic on it, compares it or drops it
	kept                // stores it, passes it or returns it
	indexed             // adds to it
	accessed            // loads or stores at that address
	called              // calls the function in that slot
)

// maxLookahead bounds the search for the instruction that takes a value.
const maxLookahead = 32

// useOf finds what takes the value that the instruction at i gives, and as which
// operand. Where the value outlives straight-line code, it counts as kept.
func (s *Scanner) useOf(i int) (_ use, user ir.Instr, operand int) {
	above := 0 // the values on top of it
	for _, in := range s.instrs[i+1 : min(i+maxLookahead, len(s.instrs))] {
		operands, results, known := s.arity(in)
		if !known {
			break
		}
		if operands > above {
			operand = operands - above - 1
			return useBy(in, operand, above == 0), in, operand
		}
		above += results - operands
	}
	return kept, ir.Instr{}, 0
}

// arity is the module's, for the instructions whose types are sure to exist.
func (s *Scanner) arity(in ir.Instr) (operands, results int, known bool) {
	info := in.Op.Info()
	switch {
	case info.Fixed, info.Effects&ir.EffectCall != 0:
	case info.Effects&(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds) != 0, info.Prefix == gcPrefix:
		return 0, 0, false
	}
	operands, results = s.m.Arity(in)
	return operands, results, true
}

// gcPrefix begins the instructions on structs and arrays.
const gcPrefix = 0xfb

func useBy(in ir.Instr, operand int, last bool) use {
	switch in.Op {
	case ir.OpI32Add, ir.OpI64Add:
		return indexed
	case ir.OpCallIndirect, ir.OpReturnCallIndirect:
		if last {
			return called
		}
		return kept
	case ir.OpSelect, ir.OpSelectTyped, ir.OpMemoryCopy, ir.OpMemoryFill:
		if last { // a condition or a length
			return computed
		}
		return kept
	case ir.OpI32Store, ir.OpI64Store, ir.OpI64Store32, ir.OpI32AtomicStore:
		if last {
			return kept
		}
	case ir.OpCall, ir.OpReturnCall, ir.OpCallRef, ir.OpLocalSet, ir.OpLocalTee, ir.OpGlobalSet,
		ir.OpI64ExtendI32U, ir.OpI32WrapI64, ir.OpI32x4Splat, ir.OpI32x4ReplaceLane:
		return kept
	}
	if operand == 0 && isAccess(in) {
		return accessed
	}
	return computed
}
