// Package fold replaces code that computes a constant by that constant, where
// that is shorter:
//
//	i32.const 1024  i32.const 8  i32.add    becomes    i32.const 1032
//
// The constant runner, interp.Evaluator, computes each value. Floats are their
// bits. Nothing is folded that traps, gives a NaN or uses relaxed SIMD.
package fold

import (
	"math"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/validate"
)

// A Folder folds one body after another. Each goroutine needs its own.
//
// The zero Folder knows no module. It folds only an instruction that has a fixed
// type, one result and no effect but a possible trap, and whose operands all come
// from the constants and foldable instructions directly before it.
type Folder struct {
	// Env, if set, also lets it read immutable globals and run calls of functions
	// that turn out to be pure. A call sees the callee's code as it was at the first
	// call, which folding does not change the meaning of.
	Env *validate.Env
	// KeepsTraps leaves each instruction that could trap on other operands, since
	// those are the landmarks by which a stack trace is mapped back.
	KeepsTraps bool

	evaluator *interp.Evaluator // nil until something can be folded
	known     []expression      // the values on top of the stack, as far down as they are constant
	folds     []expression      // disjoint and in order
	trial     ir.Code           // what the evaluator is given
}

// An expression is a run of instructions that leaves one constant.
type expression struct {
	start, end int
	value      interp.Value
	bytes      int // of the run, with the folds inside it
}

// Code folds a valid body, which only ever gets shorter. If it changes, it gets
// new slices, and origins gives the old index of each new instruction. A constant
// stands for the first instruction of what it replaces, and has its Pos. If there
// is nothing to fold, origins is nil.
func (f *Folder) Code(code *ir.Code) (origins []int32) {
	f.folds = f.folds[:0]
	for i := 0; i < len(code.Instrs)-1; i++ {
		// Most constants are followed by neither a constant nor an operation on them alone.
		in, next := &code.Instrs[i], &code.Instrs[i+1]
		if in.Op.IsConst() && (next.Op.IsConst() || isUnary(next.Op)) || f.Env != nil {
			i = f.scan(code, i)
		}
	}
	if len(f.folds) == 0 {
		return nil
	}
	return f.rewrite(code)
}

func isUnary(op ir.Opcode) bool { return len(op.Info().In) == 1 }

// scan finds the folds from an index on, and returns the index of the first
// instruction that is not constant.
func (f *Folder) scan(code *ir.Code, i int) int {
	f.known = f.known[:0]
	for ; ; i++ {
		in := code.Instrs[i]
		e := expression{start: i, end: i + 1}
		if in.Op.IsConst() {
			e.value = valueOf(code, in)
			e.bytes = binary.InstrSize(code, in)
			f.known = append(f.known, e)
			continue
		}
		arity, ok := f.arity(in)
		if !ok || arity > len(f.known) {
			return i
		}
		rest, operands := f.known[:len(f.known)-arity], f.known[len(f.known)-arity:]
		e.value, ok = f.evaluate(code, in, operands)
		if !ok {
			return i
		}
		e.bytes = binary.InstrSize(code, in)
		for _, operand := range operands {
			e.start = min(e.start, operand.start)
			e.bytes += operand.bytes
		}
		f.known = append(rest, f.shorten(e))
	}
}

// arity returns the number of operands of an instruction that may be worth evaluating.
func (f *Folder) arity(in ir.Instr) (operands int, ok bool) {
	switch info := in.Op.Info(); {
	case f.KeepsTraps && in.Op.Has(ir.EffectTrap):
		return 0, false
	case info.Fixed:
		isPure := info.Effects&^(ir.EffectTrap|ir.EffectConst) == 0
		return len(info.In), isPure && len(info.Out) == 1
	case f.Env == nil:
		return 0, false
	case in.Op == ir.OpGlobalGet:
		return 0, !f.Env.Module.Globals[in.Index()].Mutable
	case in.Op == ir.OpCall, in.Op == ir.OpSelect:
		operands, results := f.Env.Module.Arity(in)
		return operands, results == 1
	}
	return 0, false
}

// evaluate runs an instruction of code on constant operands.
func (f *Folder) evaluate(code *ir.Code, in ir.Instr, operands []expression) (interp.Value, bool) {
	if f.evaluator == nil && !f.makeEvaluator() {
		return interp.Value{}, false
	}
	f.trial.Instrs, f.trial.Words = f.trial.Instrs[:0], f.trial.Words[:0]
	for _, operand := range operands {
		f.trial.Instrs = append(f.trial.Instrs, constantFor(&f.trial, operand.value))
	}
	f.trial.Instrs = append(f.trial.Instrs, f.trial.Adopt(code, in))
	values, ok := f.evaluator.Eval(&f.trial)
	if !ok || isNaN(values[0]) {
		return interp.Value{}, false
	}
	return values[0], true
}

func (f *Folder) makeEvaluator() (ok bool) {
	env, err := f.Env, error(nil)
	if env == nil {
		env, err = validate.Declarations(new(ir.Module))
	}
	if err == nil {
		f.evaluator, err = interp.NewEvaluator(env)
	}
	return err == nil
}

// shorten notes a fold of e, in place of those inside it, if that saves bytes.
// One that does not is still constant, and may be part of one that does.
func (f *Folder) shorten(e expression) expression {
	bytes := binary.InstrSize(&f.trial, constantFor(&f.trial, e.value))
	if bytes >= e.bytes {
		return e
	}
	e.bytes = bytes
	for len(f.folds) > 0 && slice.Last(f.folds).start >= e.start {
		slice.Pop(&f.folds)
	}
	f.folds = append(f.folds, e)
	return e
}

// rewrite makes the folds.
func (f *Folder) rewrite(code *ir.Code) (origins []int32) {
	old, folds := code.Instrs, f.folds
	code.Instrs = make([]ir.Instr, 0, len(old))
	code.Words = slices.Clip(code.Words)
	origins = make([]int32, 0, len(old))
	for i := 0; i < len(old); {
		in, next := old[i], i+1
		if len(folds) > 0 && folds[0].start == i {
			in, next = constantFor(code, folds[0].value), folds[0].end
			in.Pos = old[i].Pos
			folds = folds[1:]
		}
		code.Instrs = append(code.Instrs, in)
		origins = append(origins, int32(i))
		i = next
	}
	return origins
}

func valueOf(code *ir.Code, constant ir.Instr) interp.Value {
	if constant.Op == ir.OpV128Const {
		return interp.V128(code.V128(constant))
	}
	return interp.Value{Type: constant.Op.Info().Out[0], Bits: constant.Imm}
}

// constantFor returns the instruction that pushes v, as one of code.
func constantFor(code *ir.Code, v interp.Value) ir.Instr {
	switch v.Type {
	case ir.I32:
		return ir.Instr{Op: ir.OpI32Const, Imm: v.Bits}
	case ir.I64:
		return ir.Instr{Op: ir.OpI64Const, Imm: v.Bits}
	case ir.F32:
		return ir.Instr{Op: ir.OpF32Const, Imm: v.Bits}
	case ir.F64:
		return ir.Instr{Op: ir.OpF64Const, Imm: v.Bits}
	}
	return code.NewV128(ir.OpV128Const, v.Bytes())
}

func isNaN(v interp.Value) bool {
	return v.Type == ir.F32 && math.IsNaN(float64(math.Float32frombits(uint32(v.Bits)))) ||
		v.Type == ir.F64 && math.IsNaN(math.Float64frombits(v.Bits))
}
