package interp

// Translation from stack code to instructions on slots.
//
// The value at height h of the stack has a home, the slot zero+1+h. A constant
// or a local is not copied there until it must be, so that
//
//	local.get 1  i32.const 4  i32.add  local.set 2
//
// becomes the one step r2 = r1 + 4. The validator runs alongside and says how
// many values each instruction takes and leaves.

import (
	"fmt"
	"math/bits"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// A body is a translated function.
type body struct {
	code    []instr
	regions []region // in order
	zero    int      // the slot after the locals
	size    int      // of the frame
	unseen  int      // tracked blocks
}

// An operand is the value of a slot plus a constant. One of the two is zero.
type operand struct {
	slot uint32
	imm  uint64
}

// window is how many values at the top of the stack may be away from home. It
// bounds the search for those that a write to a local would spoil.
const window = 8

type compiler struct {
	inst     *Instance
	checker  *validate.Checker
	constant *Evaluator // nil but in the constant runner
	scratch  ir.Func

	code    []instr
	regions []region
	handler *handler // in force at the next step
	stack   []operand
	labels  []label
	zero    uint32
	height  int  // the greatest so far
	fresh   bool // the last step computed the top value, and no jump lands after it
	dead    int  // in unreachable code: 1, plus the constructs opened there

	blockBegins bool
	blocks      int
	watch       uint32 // the Pos of the watchpoint, or 0
}

func (c *compiler) function(index uint32) *body {
	m := c.inst.module
	f := &m.Funcs[index]
	if f.Imported() {
		fail(errNotConstant) // only the constant runner leaves imports unbound
	}
	if len(f.Instrs) == 0 {
		f = &c.scratch
		if c.inst.file == nil {
			fail(fmt.Errorf("function %d was skimmed, and Load was given no file", index))
		}
		if err := binary.DecodeBody(c.inst.file, m, index, f); err != nil {
			fail(err)
		}
	}
	c.watch = c.inst.Funcs[index].watch
	defer func() { c.watch = 0 }()
	t := &m.Types[f.Type]
	return c.compile(t.Params, f.Locals, t.Results, &f.Code)
}

func (c *compiler) compile(params []ir.ValType, locals []ir.Locals, results []ir.ValType, code *ir.Code) *body {
	c.checker.Begin(params, locals, results)
	c.code = c.code[:0]
	c.regions = nil
	c.handler = nil
	c.stack = c.stack[:0]
	c.zero = uint32(len(c.checker.Locals()))
	c.height = len(results)
	c.fresh = false
	c.dead = 0
	c.blockBegins, c.blocks = false, 0
	c.labels = append(c.labels[:0], label{op: ir.OpBlock, results: len(results)})
	for _, in := range code.Instrs {
		before := len(c.checker.Stack())
		if err := c.checker.Step(code, in); err != nil {
			fail(err)
		}
		if c.watch != 0 && in.Pos == c.watch && c.dead == 0 && !c.traces() {
			c.emit(instr{op: opWatch})
		}
		switch low := c.checker.Low(); {
		case in.Op.Has(ir.EffectStructure):
			c.structure(code, in)
		case c.dead == 0:
			c.beginBlock()
			c.instr(code, in, before-low, len(c.checker.Stack())-low)
		}
		if in.Op.Has(ir.EffectBranch|ir.EffectEndsArm) || in.Op == ir.OpIf {
			c.blockBegins = true
		}
	}
	if !c.checker.Done() {
		fail(&validate.Error{Cause: "the code has no end"})
	}
	// One more, since an instruction without results may still name the next home.
	size := int(c.home(c.height)) + 1
	return &body{code: slices.Clone(c.code), regions: c.regions, zero: int(c.zero), size: size, unseen: c.blocks}
}

func (c *compiler) instr(code *ir.Code, in ir.Instr, pops, pushes int) {
	if c.constant != nil && c.constant.intercept(c, in) {
		return
	}
	if c.traces() {
		c.trace(in)
	}
	switch info := in.Op.Info(); {
	case in.Op == ir.OpLocalGet:
		c.push(operand{slot: in.Index()})
	case in.Op.IsLocal():
		c.setLocal(in.Index(), in.Op == ir.OpLocalTee)
	case in.Op.IsNumberConst():
		c.push(operand{c.zero, in.Imm})
	case isScalar(info) || in.Op == ir.OpRefEq || in.Op == ir.OpRefIsNull:
		y := operand{slot: c.zero}
		if pops == 2 {
			y = c.pop()
		}
		c.compute(instr{op: in.Op, a: c.popSlot(), b: y.slot, imm: y.imm})
	case info.Imm == ir.ImmMem || info.Imm == ir.ImmMemLane:
		c.access(in, pops, pushes)
	case in.Op.Has(ir.EffectCall | ir.EffectBranch | ir.EffectEnds):
		c.control(code, in, pushes)
	default:
		c.other(code, in, pops, pushes)
	}
	if c.constant != nil {
		c.constant.checkResult(c, in.Op)
	}
}

func (c *compiler) other(code *ir.Code, in ir.Instr, pops, pushes int) {
	switch in.Op {
	case ir.OpNop, ir.OpAtomicFence, ir.OpAnyConvertExtern, ir.OpExternConvertAny:
	case ir.OpDrop:
		c.pop()
	case ir.OpRefNull:
		c.push(operand{slot: c.zero})
	case ir.OpSelect, ir.OpSelectTyped:
		condition, second := c.popSlot(), c.popSlot()
		c.compute(instr{op: ir.OpSelect, a: c.popSlot(), b: second, imm: uint64(condition)})
	case ir.OpGlobalGet:
		c.compute(instr{op: in.Op, b: c.zero, imm: in.Imm})
	case ir.OpGlobalSet:
		c.emit(instr{op: in.Op, a: c.popSlot(), b: c.zero, imm: in.Imm})
	case ir.OpV128Const:
		c.pushVector(code, in)
	case ir.OpI8x16Shuffle: // the lanes become a third operand
		c.pushVector(code, in)
		c.inPlace(instr{op: in.Op}, pops+1, pushes)
	default:
		c.inPlace(instr{op: in.Op, imm: in.Imm, lane: uint8(in.Imm)}, pops, pushes)
	}
}

// pushVector pushes the 16 bytes of an instruction's immediate.
func (c *compiler) pushVector(code *ir.Code, in ir.Instr) {
	v := V128(code.V128(in))
	c.push(operand{c.zero, v.Bits})
	c.inPlace(instr{op: ir.OpV128Const, imm: v.High}, 1, 1)
}

// access translates a load or a store. Plain ones are known by their width alone.
func (c *compiler) access(in ir.Instr, pops, pushes int) {
	info, arg := in.Op.Info(), in.MemArg()
	out := instr{op: in.Op, memory: uint8(arg.Memory), lane: uint8(arg.Lane), imm: arg.Offset}
	switch size := bits.TrailingZeros8(info.Width); {
	case arg.Offset >= maxMemoryBytes:
		c.inPlace(instr{op: opTrap}, pops, pushes)
	case info.Features != 0:
		c.inPlace(out, pops, pushes)
	case pushes == 0:
		value := c.pop()
		out.op = [...]ir.Opcode{ir.OpI64Store8, ir.OpI64Store16, ir.OpI64Store32, ir.OpI64Store}[size]
		out.a = c.popSlot()
		out.b = value.slot
		out.imm = value.imm
		out.d = uint32(arg.Offset)
		c.emit(out)
	default:
		out.op = [...]ir.Opcode{ir.OpI64Load8U, ir.OpI64Load16U, ir.OpI64Load32U, ir.OpI64Load}[size]
		out.a, out.b = c.popSlot(), c.zero
		c.compute(out)
		if extend := extensionOf(in.Op); extend != ir.OpInvalid {
			c.compute(instr{op: extend, a: c.popSlot()})
		}
	}
}

func extensionOf(load ir.Opcode) ir.Opcode {
	switch load {
	case ir.OpI32Load8S:
		return ir.OpI32Extend8S
	case ir.OpI32Load16S:
		return ir.OpI32Extend16S
	case ir.OpI64Load8S:
		return ir.OpI64Extend8S
	case ir.OpI64Load16S:
		return ir.OpI64Extend16S
	case ir.OpI64Load32S:
		return ir.OpI64Extend32S
	}
	return ir.OpInvalid
}

func (c *compiler) setLocal(local uint32, keep bool) {
	fresh, steps := c.fresh, len(c.code)
	v := c.pop()
	for h := max(0, len(c.stack)-window); h < len(c.stack); h++ {
		if c.stack[h].slot == local {
			c.settle(h)
		}
	}
	if fresh && steps == len(c.code) {
		c.code[steps-1].d = local
	} else {
		c.move(local, v)
	}
	if keep {
		c.push(operand{slot: local})
	}
}

func (c *compiler) home(height int) uint32 { return c.zero + 1 + uint32(height) }

func (c *compiler) emit(in instr) {
	c.code = append(c.code, in)
	c.fresh = false
}

// compute emits a step whose result is the new top of the stack.
func (c *compiler) compute(in instr) {
	in.d = c.home(len(c.stack))
	c.push(operand{slot: in.d})
	c.emit(in)
	c.fresh = true
}

// inPlace emits a step that replaces its operands, in their homes, by its results.
func (c *compiler) inPlace(in instr, pops, pushes int) {
	floor := len(c.stack) - pops
	c.settleFrom(floor)
	in.d = c.home(floor)
	c.emit(in)
	c.reset(floor, pushes)
}

// reset cuts the stack to a height and pushes n values that are at home.
func (c *compiler) reset(height, n int) {
	c.stack = c.stack[:height]
	c.fresh = false
	for range n {
		c.push(operand{slot: c.home(len(c.stack))})
	}
}

func (c *compiler) push(v operand) {
	if len(c.stack) >= window {
		c.settle(len(c.stack) - window)
	}
	c.stack = append(c.stack, v)
	c.fresh = false
	c.height = max(c.height, len(c.stack))
	if c.height > ir.MaxStackValues {
		fail(ErrStack)
	}
}

func (c *compiler) pop() operand {
	c.fresh = false
	return slice.Pop(&c.stack)
}

// popSlot pops a value and returns a slot that holds it.
func (c *compiler) popSlot() uint32 {
	if top := len(c.stack) - 1; c.stack[top].imm != 0 {
		c.settle(top)
	}
	return c.pop().slot
}

// settle brings the value at a height home.
func (c *compiler) settle(height int) {
	c.move(c.home(height), c.stack[height])
	c.stack[height] = operand{slot: c.home(height)}
}

func (c *compiler) settleFrom(height int) {
	for h := max(height, len(c.stack)-window); h < len(c.stack); h++ {
		c.settle(h)
	}
}

func (c *compiler) move(to uint32, v operand) {
	if v.slot == c.zero {
		c.emit(instr{op: opSet, d: to, b: v.slot, imm: v.imm})
	} else if v.slot != to {
		c.emit(instr{op: opMove, d: to, a: v.slot})
	}
}
