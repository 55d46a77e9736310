package equivalence

// Peephole rewrites, such as swapped operands and folded constants. The witness says
// where each was made. The check confirms that the rewrite is sound there, makes it in
// its own copy of the old code, and then proves the new code equal to that copy.

import (
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// Respellings are the claims about one function. Offsets are those of the old module, in ascending order.
type Respellings struct {
	// Passed are the constructs at whose labels the new code has none. Paths do not meet there.
	Passed []uint32
	// Negations are br_ifs that have become ifs, with the opposite condition. They apply after the swaps and folds.
	Negations []uint32
	// Swaps are operators whose two operands, both reads of locals, changed places.
	Swaps []uint32
	Folds []Fold
}

// A Fold says that so many instructions, from an offset on, compute a constant.
type Fold struct {
	Offset uint32
	Length int
	Value  ir.Code // one instruction
}

// mirrors gives, for each integer operator that has one, the operator that takes its
// operands the other way round. Floats have none: the order can show in a NaN.
var mirrors = integerPairs(map[string]string{
	"add": "add", "mul": "mul", "and": "and", "or": "or", "xor": "xor", "eq": "eq", "ne": "ne",
	"gt_s": "lt_s", "gt_u": "lt_u", "ge_s": "le_s", "ge_u": "le_u",
})

// respell makes the swaps and folds in the old body, or says which of them is unsound.
func (p *prover) respell(claims Respellings) *Error {
	code := &p.oldBody.Code
	swaps, folds := claims.Swaps, claims.Folds
	if len(swaps)+len(folds) == 0 {
		return nil
	}
	out := code.Instrs[:0]
	for i := 0; i < len(code.Instrs); i++ {
		in := code.Instrs[i]
		var err error
		switch {
		case len(swaps) > 0 && swaps[0] == in.Pos:
			in.Op, err = swap(out, in.Op)
			swaps = swaps[1:]
		case len(folds) > 0 && folds[0].Offset == in.Pos:
			err = p.checkFold(code, code.Instrs[i:], folds[0])
			if err == nil {
				in = code.Adopt(&folds[0].Value, folds[0].Value.Instrs[0])
				i += folds[0].Length - 1
			}
			folds = folds[1:]
		}
		if err != nil {
			return &Error{OldOffset: code.Instrs[i].Pos, Cause: err.Error()}
		}
		out = append(out, in)
	}
	code.Instrs = out
	return nil
}

// swap exchanges the last two instructions, and returns the operator that then does the work of op.
func swap(before []ir.Instr, op ir.Opcode) (ir.Opcode, error) {
	mirror, ok := mirrors()[op]
	n := len(before)
	if !ok || n < 2 || before[n-2].Op != ir.OpLocalGet || before[n-1].Op != ir.OpLocalGet {
		return op, fmt.Errorf("the operands of %s cannot change places", op)
	}
	before[n-2], before[n-1] = before[n-1], before[n-2]
	return mirror, nil
}

// checkFold runs the first instructions of rest, and the constant, in the interpreter.
func (p *prover) checkFold(code *ir.Code, rest []ir.Instr, fold Fold) (err error) {
	hasEffect := func(in ir.Instr) bool {
		return !in.Op.Info().Fixed || in.Op.Info().Effects&^ir.EffectConst != 0
	}
	if fold.Length < 1 || fold.Length >= len(rest) || len(fold.Value.Instrs) != 1 ||
		slices.ContainsFunc(rest[:fold.Length], hasEffect) || hasEffect(fold.Value.Instrs[0]) {
		return errors.New("what was folded is not plain arithmetic")
	}
	if p.evaluator == nil {
		if p.evaluator, err = interp.NewEvaluator(p.env); err != nil {
			return err
		}
	}
	old, oldIsConstant := p.evaluator.Eval(&ir.Code{Instrs: rest[:fold.Length], Words: code.Words})
	new, newIsConstant := p.evaluator.Eval(&fold.Value)
	if !oldIsConstant || !newIsConstant || !slices.Equal(old, new) {
		return errors.New("a constant was folded wrongly")
	}
	return nil
}
