package build

// Expression-style building. Stack code may put anything between an operand and
// its use, so `call $nothing return` is valid in a function without results. As
// a tree, a return of that call is a mistake, and Emit says so.

import (
	"fmt"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// An Expr is an instruction with the expressions that give its operands. Those
// that it lacks come from the stack.
type Expr struct {
	Instr    ir.Instr
	Operands []Expr
}

// E returns the expression that applies in to operands.
func E(in ir.Instr, operands ...Expr) Expr { return Expr{in, operands} }

// Emit appends expressions in stack order. Beside what Add rejects, it rejects
// an operand that leaves no value, unless that never finishes. The root may be
// an if, with its condition, but no operand may open or close a block.
func (b *Builder) Emit(exprs ...Expr) {
	type visit struct {
		expr *Expr
		next int // operand
	}
	path := make([]visit, 0, 16)
	for i := range exprs {
		for path = append(path, visit{expr: &exprs[i]}); len(path) > 0; {
			top := slice.Last(path)
			if top.next < len(top.expr.Operands) {
				top.next++
				path = append(path, visit{expr: &top.expr.Operands[top.next-1]})
				continue
			}
			in := top.expr.Instr
			b.Add(in)
			slice.Pop(&path)
			if len(path) > 0 && !b.gaveValue(in.Op) {
				user := path[len(path)-1]
				b.fail(user.expr.Instr.Op, fmt.Sprintf("operand %d, %s, leaves no value", user.next, in.Op))
			}
		}
	}
}

// gaveValue reports whether op, just added, can serve as an operand.
func (b *Builder) gaveValue(op ir.Opcode) bool {
	return op.Has(ir.EffectEnds) || !op.Has(ir.EffectStructure) && len(b.check.Stack()) > b.check.Low()
}
