package interp

// The constant runner. It translates code as the others do, except that
// whatever depends on or changes the world becomes a step that gives up. So
// code is constant if the path that it takes is.

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// The limits of one Eval. Fuel bounds the turns of loops.
const (
	constantDepth = 17
	constantFuel  = 10_000
)

// An Evaluator runs code of one module that may be constant. The module must
// not change meanwhile. It is not safe for concurrent use.
type Evaluator struct {
	inst  *Instance
	outer bool // the code being translated is Eval's, not a callee
}

var errNotConstant = errors.New("not constant")

// NewEvaluator returns an Evaluator for env's module.
func NewEvaluator(env *validate.Env) (*Evaluator, error) {
	inst, err := NewStore(Limits{Depth: constantDepth, Fuel: constantFuel}).load(env, nil)
	if err != nil {
		return nil, err
	}
	e := &Evaluator{inst: inst}
	inst.compiler.constant = e
	inst.allocateFuncs()
	return e, nil
}

// Eval runs a balanced run of instructions, without a final end, that takes nothing from
// the stack and has no locals. It returns the values that they leave. It reports false,
// "not constant", if the run is invalid, branches out, traps, throws, passes a limit,
// reads anything but a global that is a plain constant, writes anything, calls an import,
// leaves a reference, makes a NaN or uses relaxed SIMD.
func (e *Evaluator) Eval(code *ir.Code) ([]Value, bool) {
	values, err := e.run(code)
	return values, err == nil
}

func (e *Evaluator) run(code *ir.Code) (_ []Value, err error) {
	defer rescue(&err)
	e.inst.store.Checkpoint()
	results := e.resultTypes(code)
	whole := ir.Code{Instrs: append(slices.Clip(code.Instrs), ir.Instr{Op: ir.OpEnd}), Words: code.Words}
	e.outer = true
	f := e.inst.anonymous(&whole, results...)
	e.outer = false
	return e.inst.store.run(context.Background(), f, nil) // bounded by fuel
}

func (e *Evaluator) resultTypes(code *ir.Code) []ir.ValType {
	checker := e.inst.compiler.checker
	checker.Begin(nil, nil, nil)
	for _, in := range code.Instrs {
		if checker.Step(code, in) != nil {
			fail(errNotConstant)
		}
	}
	if checker.Depth() != 1 || checker.Dead() || slices.ContainsFunc(checker.Stack(), ir.ValType.IsRef) {
		fail(errNotConstant)
	}
	return slices.Clone(checker.Stack())
}

// intercept refuses an instruction that is not constant, and reports whether it has
// translated the instruction itself.
func (e *Evaluator) intercept(c *compiler, in ir.Instr) bool {
	const worldly = ir.EffectRead | ir.EffectWrite | ir.EffectThrow
	switch op := in.Op; {
	case op == ir.OpGlobalGet:
		g := &e.inst.module.Globals[in.Index()]
		if init := g.Init.Instrs; !g.Mutable && len(init) == 2 && init[0].Op.IsNumberConst() {
			c.push(operand{c.zero, init[0].Imm})
			return true
		}
		fallthrough
	case op.Has(worldly), op.Info().Imm == ir.ImmTypeTable, op.Info().Features&ir.FeatureRelaxedSIMD != 0,
		e.outer && op.Has(ir.EffectReturn):
		c.emit(instr{op: opRefuse})
	}
	return false
}

// checkResult adds the check that goes after an instruction on floats.
func (e *Evaluator) checkResult(c *compiler, op ir.Opcode) {
	if e.outer && len(c.labels[0].exits) > 0 {
		fail(errNotConstant)
	}
	info := op.Info()
	if !strings.HasPrefix(info.Name, "f") || info.Imm != ir.ImmNone || ir.OpF32x4Eq <= op && op <= ir.OpF64x2Ge {
		return
	}
	lane, lanes := info.Out[0], uint8(1)
	if lane == ir.V128 {
		lane, lanes = ir.F64, 2
		if strings.HasPrefix(info.Name, "f32") {
			lane, lanes = ir.F32, 4
		}
	}
	c.emit(instr{op: opRefuseNaN, a: slice.Last(c.stack).slot, lane: lanes, imm: uint64(lane)})
}

// refuseNaN gives up if any of the first lanes of v, which are of type t, is a NaN.
func refuseNaN(v slot, t ir.ValType, lanes uint) {
	for i := range lanes {
		x := v.lane(uint(8*widthOf(t)), i)
		if t == ir.F32 && math.IsNaN(float64(f32(x))) || t == ir.F64 && math.IsNaN(f64(x)) {
			fail(errNotConstant)
		}
	}
}
