package lower

import (
	"cmp"
	"errors"
	"fmt"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

// CheckFlat returns nil if m's functions are valid and flat, and otherwise the
// first place where one is not, as a *validate.Error. In flat code:
//
//   - an instruction's operands are constants or local.gets, just before it, with
//     nothing else on the stack;
//   - its results go straight to local.set or drop, and there is no local.tee;
//   - no construct takes or falls through with a value, and no branch carries
//     one. Only an exception's payload arrives on the stack, and is treated as a result.
func CheckFlat(m *ir.Module) error {
	env, err := validate.Declarations(m)
	if err != nil {
		return err
	}
	w := walk.New(env)
	for i := range m.Funcs {
		if fault, ok := errors.AsType[*validate.Error](checkFlat(w, &m.Funcs[i])); ok {
			fault.Place = fmt.Sprintf("function %d", i)
			return fault
		}
	}
	return nil
}

func isConstant(op ir.Opcode) bool {
	return op.IsConst() || op == ir.OpRefNull || op == ir.OpRefFunc
}

func checkFlat(w *walk.Walker, f *ir.Func) (fault error) {
	var k flatCheck
	invalid := w.Func(f, func(c *walk.Cursor) {
		if cause := k.step(c); cause != "" && fault == nil {
			fault = &validate.Error{Offset: c.Instr.Pos, Cause: "not flat: " + c.Instr.Op.String() + " " + cause}
		}
	})
	return cmp.Or(invalid, fault)
}

// A flatCheck counts what is on the stack, which never has both atoms and results.
type flatCheck struct{ atoms, results int }

// step returns what is wrong with the instruction, if anything.
func (k *flatCheck) step(c *walk.Cursor) string {
	op := c.Instr.Op
	switch {
	case k.results > 0 && (op == ir.OpLocalSet || op == ir.OpDrop):
		k.results--
		return ""
	case k.results > 0:
		return "follows a result that is in no local"
	case op == ir.OpLocalGet || isConstant(op):
		k.atoms++
		return ""
	case op == ir.OpLocalTee:
		return "both sets a local and leaves a value"
	case k.atoms > c.Operands:
		return "has a value under its operands"
	case op.Opens() && len(c.Types.Stack()) > c.Types.Floor():
		return "takes inputs"
	case op.Has(ir.EffectEndsArm) && !c.Types.Done() && k.atoms > 0:
		return "passes a value on"
	}
	if op.Has(ir.EffectBranch) {
		for label := range c.Code.Labels(c.Instr) {
			if len(c.Types.LabelTypes(label)) > 0 {
				return "carries a value"
			}
		}
	}
	k.atoms = 0
	if !c.Types.Done() {
		k.results = len(c.Types.Stack()) - c.Types.Floor()
	}
	return ""
}
