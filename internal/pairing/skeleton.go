package pairing

// A function's skeleton is the opcodes of what it computes. It leaves out all that outlining adds, moves or
// respells, and all that shifts between releases. So with the helpers expanded, it is the same in an input and
// in its output.
//
//	local.get 0  i32.const 1024  i32.add  local.tee 1  br_if 0  call 7      is      i32.add  call

import (
	"slices"

	"wasm-outline/ir"
)

// InSkeleton reports whether an instruction belongs to the skeleton. Sites and helpers
// add some of the others, and a constant may become a global.
func InSkeleton(op ir.Opcode) bool {
	switch op {
	case ir.OpBlock, ir.OpEnd, ir.OpBr, ir.OpBrIf, ir.OpReturn, ir.OpUnreachable,
		ir.OpDrop, ir.OpGlobalGet, ir.OpGlobalSet:
		return false
	}
	return !op.IsLocal() && !op.IsNumberConst()
}

// Operation is for code that may not have been normalised yet. It returns OpNop for a call, and for an
// opcode that a pass may add or drop. All comparisons are one opcode, since a pass may mirror or negate them.
func Operation(op ir.Opcode) ir.Opcode {
	switch {
	case !InSkeleton(op), op == ir.OpCall, op == ir.OpI32Eqz,
		op.Has(ir.EffectStructure | ir.EffectBranch | ir.EffectEnds):
		return ir.OpNop
	case ir.OpI32Eqz <= op && op <= ir.OpF64Ge:
		return ir.OpI32Eq
	}
	return op
}

// IsAdder recognises the one helper that stands for no code of the input. It adds a
// displacement to an address, where the input had an offset.
func IsAdder(code []ir.Instr) bool {
	return slices.EqualFunc(code, []ir.Opcode{
		ir.OpLocalGet, ir.OpLocalGet, ir.OpI32Add, ir.OpLocalTee,
		ir.OpI32Const, ir.OpLocalGet, ir.OpLocalGet, ir.OpI32GeU, ir.OpSelect, ir.OpEnd,
	}, func(in ir.Instr, op ir.Opcode) bool { return in.Op == op })
}
