package interp

// The translation of blocks, branches, calls and handlers. Wherever paths meet,
// every value is at home. Entering a try costs nothing: a table says which
// handler is in force at each step.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A label is an open construct.
type label struct {
	op              ir.Opcode // the latest that opened or divided it
	floor           int
	params, results int
	start           int      // of a loop; of an if, the jump over its first arm
	exits           []int    // jumps that wait for its end
	outer, own      *handler // in force around it; of a try
}

// A region runs from its start to that of the next.
type region struct {
	start   int
	handler *handler
}

type handler struct {
	clauses []clause
	outer   *handler
}

// A clause leaves what it caught from slot on, and goes to target.
type clause struct {
	ir.Catch
	legacy       bool // the exception goes under the payload, for rethrow
	slot, target uint32
}

func (c *compiler) label(depth uint32) *label { return &c.labels[len(c.labels)-1-int(depth)] }

func (l *label) arity() int {
	if l.op == ir.OpLoop {
		return l.params
	}
	return l.results
}

func (c *compiler) structure(code *ir.Code, in ir.Instr) {
	switch opens := in.Op.Opens(); {
	case opens && c.dead > 0:
		c.dead++
	case opens:
		c.open(code, in)
	case c.dead > 1:
		if in.Op.Closes() {
			c.dead--
		}
	case in.Op.Has(ir.EffectDivides):
		c.divide(in)
	default:
		c.close(in)
	}
}

func (c *compiler) open(code *ir.Code, in ir.Instr) {
	params, results := c.inst.module.BlockSignature(code.BlockType(in))
	l := label{op: in.Op, params: len(params), results: len(results), outer: c.handler}
	var skip instr
	if in.Op == ir.OpIf {
		skip = invert(c.condition())
	}
	c.settleFrom(0)
	l.floor = len(c.stack) - l.params
	l.start = len(c.code)
	c.fresh = false
	switch in.Op {
	case ir.OpIf:
		c.emit(skip)
	case ir.OpTry:
		l.own = &handler{outer: c.handler}
		c.setHandler(l.own)
	case ir.OpTryTable:
		// Each clause goes to a jump of its own, and the way in leaps over those.
		h := &handler{outer: c.handler}
		c.emit(instr{op: ir.OpBr})
		for k := range code.Catches(in) {
			to := c.label(k.Label)
			h.clauses = append(h.clauses, clause{Catch: k, slot: c.home(to.floor), target: uint32(len(c.code))})
			c.jump(instr{op: ir.OpBr}, to)
		}
		c.land(l.start)
		c.setHandler(h)
	}
	c.labels = append(c.labels, l)
}

func (c *compiler) divide(in ir.Instr) {
	l := c.label(0)
	if c.dead == 0 {
		c.branch(l)
	}
	l.op, c.dead = in.Op, 0
	if in.Op == ir.OpElse {
		c.land(l.start)
		c.reset(l.floor, l.params)
		return
	}
	c.setHandler(l.outer)
	k := ir.Catch{All: in.Op == ir.OpCatchAll, Tag: in.Index()}
	arm := clause{Catch: k, legacy: true, slot: c.home(l.floor), target: uint32(len(c.code))}
	l.own.clauses = append(l.own.clauses, arm)
	c.reset(l.floor, 1)
	if !k.All {
		c.reset(l.floor+1, len(c.inst.module.TagParams(k.Tag)))
	}
}

func (c *compiler) close(in ir.Instr) {
	if len(c.labels) == 1 {
		c.finish()
		return
	}
	l := c.label(0)
	if c.dead == 0 {
		c.carry(c.home(l.floor), l.results)
	}
	if l.op == ir.OpIf {
		c.land(l.start)
	}
	for _, at := range l.exits {
		c.land(at)
	}
	if in.Op == ir.OpDelegate {
		// What was in force inside the target, which is around the next label in.
		l.own.outer = c.label(in.Index()).outer
	}
	c.setHandler(l.outer)
	c.reset(l.floor, l.results)
	slice.Pop(&c.labels)
	c.dead = 0
}

// finish ends the function, both for the code that falls out and for branches to its label.
func (c *compiler) finish() {
	l := c.label(0)
	if c.dead == 0 {
		c.leave()
	}
	if len(l.exits) > 0 {
		for _, at := range l.exits {
			c.land(at)
		}
		c.reset(0, l.results)
		c.leave()
	}
}

func (c *compiler) leave() {
	n := c.labels[0].results
	if n == 1 && c.fresh {
		slice.Last(c.code).d = 0
	} else {
		if n > 1 { // the first result would overwrite a local or the zero
			c.settleFrom(len(c.stack) - n)
		}
		c.carry(0, n)
	}
	c.emit(instr{op: ir.OpReturn})
}

func (c *compiler) setHandler(h *handler) {
	if h != c.handler {
		c.handler = h
		c.regions = append(c.regions, region{len(c.code), h})
	}
}

// land points the jump at an index to the next step.
func (c *compiler) land(jump int) { c.code[jump].d, c.fresh = uint32(len(c.code)), false }

func (c *compiler) jump(in instr, to *label) {
	in.d = uint32(to.start)
	if to.op != ir.OpLoop {
		to.exits = append(to.exits, len(c.code))
	}
	c.emit(in)
}

// carry copies the top n values to the slots from to on, and leaves the stack as it is.
func (c *compiler) carry(to uint32, n int) {
	first, atHome := len(c.stack)-n, max(0, n-window)
	if atHome > 0 {
		c.emit(instr{op: opMoveMany, d: to, a: c.home(first), imm: uint64(atHome)})
	}
	for i := atHome; i < n; i++ {
		c.move(to+uint32(i), c.stack[first+i])
	}
}

func (c *compiler) branch(to *label) {
	c.carry(c.home(to.floor), to.arity())
	c.jump(instr{op: ir.OpBr}, to)
}

// condition pops a value and returns a jump that is taken if it is not zero.
func (c *compiler) condition() instr {
	if last := len(c.code) - 1; c.fresh && (c.code[last].op == ir.OpI32Eqz || c.code[last].op == ir.OpI64Eqz) {
		jump := instr{op: opBrUnless, a: c.code[last].a}
		c.code = c.code[:last]
		c.pop()
		return jump
	}
	return instr{op: ir.OpBrIf, a: c.popSlot()}
}

func invert(jump instr) instr {
	if jump.op == ir.OpBrIf {
		jump.op = opBrUnless
	} else {
		jump.op = ir.OpBrIf
	}
	return jump
}

func (c *compiler) branchIf(jump instr, to *label) {
	if to.arity() == 0 {
		c.jump(jump, to)
		return
	}
	skip := len(c.code)
	c.emit(invert(jump))
	c.branch(to)
	c.land(skip)
}

func (c *compiler) control(code *ir.Code, in ir.Instr, pushes int) {
	switch index := in.Index(); in.Op {
	case ir.OpUnreachable:
		c.emit(instr{op: in.Op})
	case ir.OpReturn:
		c.leave()
	case ir.OpBr:
		c.branch(c.label(index))
	case ir.OpBrIf:
		c.branchIf(c.condition(), c.label(index))
	case ir.OpBrTable:
		c.branchTable(code.Wide(in))
	case ir.OpBrOnNull:
		ref := c.popSlot()
		c.branchIf(instr{op: opBrUnless, a: ref}, c.label(index))
		c.push(operand{slot: ref})
	case ir.OpBrOnNonNull:
		c.branchIf(instr{op: ir.OpBrIf, a: slice.Last(c.stack).slot}, c.label(index))
		c.pop()
	case ir.OpBrOnCast, ir.OpBrOnCastFail:
		c.branchOnCast(code.Cast(in), in.Op == ir.OpBrOnCastFail)
	case ir.OpThrow:
		c.inPlace(instr{op: in.Op, imm: in.Imm}, len(c.inst.module.TagParams(index)), 0)
	case ir.OpThrowRef:
		c.emit(instr{op: in.Op, a: c.popSlot()})
	case ir.OpRethrow:
		c.emit(instr{op: ir.OpThrowRef, a: c.home(c.label(index).floor)})
	default:
		c.call(in, pushes)
	}
	if in.Op.Has(ir.EffectEnds) {
		c.dead = 1
	}
}

func (c *compiler) call(in ir.Instr, pushes int) {
	m, out, typeIndex := c.inst.module, instr{op: in.Op, imm: in.Imm}, in.Index()
	switch in.Op {
	case ir.OpCall, ir.OpReturnCall:
		typeIndex = m.Funcs[in.Index()].Type
	case ir.OpCallIndirect, ir.OpReturnCallIndirect, ir.OpCallRef, ir.OpReturnCallRef:
		out.a = c.popSlot()
	default:
		undefined(in.Op)
	}
	c.inPlace(out, len(m.Types[typeIndex].Params), pushes)
}

func (c *compiler) branchTable(depths []uint32) {
	c.emit(instr{op: ir.OpBrTable, a: c.popSlot(), b: c.zero, imm: uint64(len(depths) - 1)})
	if c.label(depths[0]).arity() == 0 {
		for _, depth := range depths {
			c.jump(instr{op: ir.OpBr}, c.label(depth))
		}
		return
	}
	// The values are carried after the table, once for each label.
	table, stubs := len(c.code), map[uint32]uint32{}
	c.code = append(c.code, slices.Repeat([]instr{{op: ir.OpBr}}, len(depths))...)
	for i, depth := range depths {
		if _, ok := stubs[depth]; !ok {
			stubs[depth] = uint32(len(c.code))
			c.branch(c.label(depth))
		}
		c.code[table+i].d = stubs[depth]
	}
}

func (c *compiler) branchOnCast(cast ir.Cast, onFailure bool) {
	test := instr{op: ir.OpRefTest, imm: uint64(cast.To.Heap())}
	if cast.To.Nullable() {
		test.op = ir.OpRefTestNull
	}
	c.push(*slice.Last(c.stack))
	c.inPlace(test, 1, 1)
	jump := c.condition()
	if onFailure {
		jump = invert(jump)
	}
	c.branchIf(jump, c.label(cast.Label))
}
