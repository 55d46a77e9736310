package pass

import (
	"context"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// OrderOperands puts two locals that are operands of an integer operator in an order
// that does not depend on their indices, as the one that compilers choose does.
// A comparison becomes "less", and otherwise the local that was used last comes last.
//
//	local.get $a  local.get $b  i32.gt_u    becomes    local.get $b  local.get $a  i32.lt_u
func OrderOperands(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		var lastUse []int // by local
		return func(index uint32) {
			f := &u.Module.Funcs[index]
			lastUse = append(lastUse[:0], make([]int, u.Module.NumLocals(f))...)
			for i := range f.Instrs {
				first := &f.Instrs[i]
				if first.Op == ir.OpLocalGet && f.Instrs[i+1].Op == ir.OpLocalGet {
					second, operator := &f.Instrs[i+1], &f.Instrs[i+2]
					if op, swap := swapped(operator.Op, lastUse[first.Imm] > lastUse[second.Imm]); swap {
						first.Imm, second.Imm, operator.Op = second.Imm, first.Imm, op
						u.Witness.Respelt[index].Swaps = append(u.Witness.Respelt[index].Swaps, operator.Pos)
					}
				}
				if first.Op.IsLocal() {
					lastUse[first.Imm] = i + 1
				}
			}
		}
	})
}

// swapped returns the operator for the other order of operands, and whether that
// order is the one to take.
func swapped(op ir.Opcode, firstIsRecent bool) (ir.Opcode, bool) {
	switch op {
	case ir.OpI32Add, ir.OpI32Mul, ir.OpI32And, ir.OpI32Or, ir.OpI32Xor, ir.OpI32Eq, ir.OpI32Ne,
		ir.OpI64Add, ir.OpI64Mul, ir.OpI64And, ir.OpI64Or, ir.OpI64Xor, ir.OpI64Eq, ir.OpI64Ne:
		return op, firstIsRecent
	case ir.OpI32GtS, ir.OpI32GtU, ir.OpI32GeS, ir.OpI32GeU, ir.OpI64GtS, ir.OpI64GtU, ir.OpI64GeS, ir.OpI64GeU:
		return op - (ir.OpI32GtS - ir.OpI32LtS), true // they are listed alike
	}
	return op, false
}
