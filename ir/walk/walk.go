// Package walk visits a module's code: each instruction of a function with its types,
// or each place that names a function. It never recurses, however deep the code nests.
package walk

import (
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// A Cursor is the place that a walk has reached. It is good for one visit.
type Cursor struct {
	Code  *ir.Code
	Instr ir.Instr
	Index int // of Instr in Code.Instrs
	// Types has just checked the instruction.
	Types *validate.Checker
	// Dead says that the instruction follows, in its own or an enclosing body, one that
	// never falls through.
	Dead bool
	// Operands is how many values it takes from the stack, if it is not dead.
	Operands int
}

// A Walker walks the functions of one module. Each goroutine needs its own.
type Walker struct {
	m       *ir.Module
	checker *validate.Checker
}

// New returns a Walker for env's module.
func New(env *validate.Env) *Walker { return &Walker{m: env.Module, checker: env.NewChecker()} }

// Func visits the instructions of f in order, up to the first that is invalid.
func (w *Walker) Func(f *ir.Func, visit func(*Cursor)) error {
	c := Cursor{Code: &f.Code, Types: w.checker}
	c.Types.BeginFunc(f)
	deadDepth := 0 // of the outermost body that has ended, if c.Dead
	for c.Index, c.Instr = range f.Instrs {
		height := len(c.Types.Stack())
		if depth := c.Types.Depth(); !c.Dead || depth <= deadDepth {
			c.Dead, deadDepth = c.Types.Dead(), depth
		}
		if err := c.Types.Step(c.Code, c.Instr); err != nil {
			return err
		}
		c.Operands = height - c.Types.Low()
		if c.Instr.Op.Has(ir.EffectEnds) {
			c.Operands = min(c.Operands, w.lastOperands(f, c.Instr))
		}
		visit(&c)
	}
	return nil
}

// lastOperands counts the operands of an instruction that never falls through,
// which the stack cannot show because the rest of it is discarded too.
func (w *Walker) lastOperands(f *ir.Func, in ir.Instr) int {
	switch in.Op {
	case ir.OpBr:
		return len(w.checker.LabelTypes(in.Index()))
	case ir.OpBrTable:
		return len(w.checker.LabelTypes(f.Wide(in)[0])) + 1
	case ir.OpReturn:
		return len(w.m.Types[f.Type].Results)
	}
	operands, _ := w.m.Arity(in)
	return operands
}
