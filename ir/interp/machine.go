package interp

// The outer loop: calls, returns, exceptions and fuel.
//
// A frame is a run of slots: parameters, locals, the zero, operands. A callee's
// frame begins at its arguments among the caller's operands, and it leaves its
// results in the same place.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// fuelSlice is how much runs between two looks at the context.
const fuelSlice = 1 << 18

// localsPerFuel is how many locals a call clears for one unit of fuel.
const localsPerFuel = 8

type frame struct {
	fn   *Func
	pc   int // after the instruction under way
	base int
}

// A machine runs one call from the host.
type machine struct {
	frame   // the innermost; fn is nil outside the first function
	store   *Store
	ctx     context.Context
	stack   []slot
	callers []frame
	depth   int // the most callers allowed
}

func (s *Store) run(ctx context.Context, f *Func, args []Value) (_ []Value, err error) {
	if s.active == ir.MaxReentries {
		return nil, ErrStack
	}
	if s.active == len(s.machines) {
		s.machines = append(s.machines, &machine{store: s})
	}
	m := s.machines[s.active]
	m.ctx = ctx
	m.frame = frame{}
	m.callers = m.callers[:0]
	m.depth = s.limits.Depth
	if s.active == 0 {
		s.fuel, s.granted = s.limits.Fuel, s.limits.Fuel
	} else {
		outer := s.machines[s.active-1]
		m.depth = outer.depth - len(outer.callers)
	}
	s.active++
	defer func() { s.active-- }()
	defer rescue(&err)

	m.reserve(max(len(args), len(f.typ.Results)))
	for i, v := range args {
		m.stack[i] = v.slot()
	}
	m.call(f, 0)
	for m.fn != nil {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.runSlice()
	}
	return s.exportAll(m.stack, f.typ.Results), nil
}

func (m *machine) runSlice() {
	s := m.store
	for stop := max(s.fuel-fuelSlice, 0); m.fn != nil && s.fuel >= stop; {
		code, r, fuel := m.fn.body.code, m.stack[m.base:], int(s.fuel-stop)
		next, left := loop(code, m.pc, r, m.fn.inst, fuel)
		m.pc, s.fuel = next, stop+int64(left)
		switch in := &code[next-1]; in.op {
		case ir.OpCall:
			m.call(m.fn.inst.Funcs[uint32(in.imm)], m.base+int(in.d))
		case ir.OpReturn:
			m.leave()
		default:
			m.step(in, r)
		}
	}
	if m.fn != nil {
		m.charge(0)
	}
}

// step runs an instruction that the loop did not finish.
func (m *machine) step(in *instr, r []slot) {
	x := r[in.a].lo
	switch in.op {
	case ir.OpBr, ir.OpBrIf, opBrUnless: // taken, at the end of a slice
		m.pc = int(in.d)
	case ir.OpCallIndirect, ir.OpCallRef:
		m.call(m.callee(in, x), m.base+int(in.d))
	case ir.OpReturnCall, ir.OpReturnCallIndirect, ir.OpReturnCallRef:
		f, base := m.callee(in, x), m.base
		copy(r, r[in.d:][:len(f.typ.Params)])
		m.leave()
		m.call(f, base)
	case opSee:
		m.see(in)
	case opTrace:
		m.trace(in, r)
	case opWatch:
		m.watch(in)
	case ir.OpGlobalSet:
		m.fn.inst.Globals[in.imm].modify()
		m.pc-- // the loop can do it now
	case opMoveMany:
		copy(r[in.d:], r[in.a:][:in.imm])
		m.charge(int(in.imm) * bytesPerFuel)
	case ir.OpThrow:
		m.throw(m.newException(m.fn.inst.Tags[in.imm], r[in.d:]))
	case ir.OpThrowRef:
		m.throw(nonNull(x, TrapNullException))
	case ir.OpUnreachable:
		fail(TrapUnreachable)
	case ir.OpI64Load8U, ir.OpI64Load16U, ir.OpI64Load32U, ir.OpI64Load, opTrap:
		fail(TrapMemoryBounds)
	case ir.OpI64Store8, ir.OpI64Store16, ir.OpI64Store32, ir.OpI64Store:
		m.fn.inst.Memories[in.memory].writable(effective(x, uint64(in.d)), uint64(in.op.Info().Width))
		m.pc-- // the loop can do it now
	case opRefuse:
		fail(errNotConstant)
	case opRefuseNaN:
		refuseNaN(r[in.a], ir.ValType(in.imm), uint(in.lane))
	default:
		switch info := in.op.Info(); {
		case isScalar(info):
			r[in.d].lo = number(in.op, x, r[in.b].lo+in.imm)
		case info.Features&(ir.FeatureSIMD|ir.FeatureRelaxedSIMD) != 0:
			m.vector(in, r[in.d:])
		case info.Features&ir.FeatureThreads != 0:
			m.atomic(in, r[in.d:])
		case info.Features&ir.FeatureWideArithmetic != 0:
			wideArithmetic(in.op, r[in.d:])
		default:
			m.memoryInstr(in, r[in.d:])
		}
	}
}

// isScalar reports whether an instruction computes one number from one or two.
func isScalar(info *ir.OpInfo) bool {
	const scalar = ir.FeatureSignExtension | ir.FeatureSaturatingConversions
	return info.Fixed && info.Imm == ir.ImmNone && len(info.Out) == 1 && info.Features&^scalar == 0
}

// charge takes the fuel for work on so many bytes.
func (m *machine) charge(bytes int) {
	m.store.fuel -= int64(bytes / bytesPerFuel)
	if m.store.fuel < 0 {
		fail(ErrFuel)
	}
}

// top returns the end of the slots in use.
func (m *machine) top() int {
	if m.fn == nil {
		return 0
	}
	return m.base + m.fn.body.size
}

func (m *machine) reserve(slots int) {
	if slots <= len(m.stack) {
		return
	}
	if slots > ir.MaxStackValues {
		fail(ErrStack)
	}
	m.stack = append(m.stack, make([]slot, min(max(slots, 2*len(m.stack)), ir.MaxStackValues)-len(m.stack))...)
}

func (m *machine) callee(in *instr, operand uint64) *Func {
	s, inst := m.store, m.fn.inst
	index, table := in.indices()
	switch in.op {
	case ir.OpReturnCall:
		return inst.Funcs[index]
	case ir.OpCallRef, ir.OpReturnCallRef:
		return s.funcs[uint32(nonNull(operand, TrapNullFunc))]
	}
	refs := inst.Tables[table].refs
	if operand >= uint64(len(refs)) {
		fail(Trap(fmt.Sprint("undefined element ", operand)))
	}
	if refs[operand] == 0 {
		fail(Trap(fmt.Sprint("uninitialized element ", operand)))
	}
	f := s.funcs[uint32(refs[operand])]
	if !s.isSubtype(f.typ.id, inst.ids[index]) {
		fail(TrapCallType)
	}
	return f
}

func (m *machine) call(f *Func, base int) {
	if j := &m.store.journal; f.epoch != j.epoch {
		if f.host != nil {
			m.callHost(f, base)
			return
		}
		if m.store.coverage.report != nil {
			f.swapBodies()
		}
		f.epoch = j.epoch
		j.entered = append(j.entered, f)
	}
	if f.body == nil {
		f.translate()
	}
	if len(m.callers) >= m.depth {
		fail(ErrStack)
	}
	b := f.body
	if base+b.size > len(m.stack) {
		m.reserve(base + b.size)
	}
	locals := m.stack[base+len(f.typ.Params) : base+b.zero+1]
	clear(locals)
	m.store.fuel -= int64(len(locals) / localsPerFuel)
	m.callers = append(m.callers, m.frame)
	m.frame = frame{fn: f, base: base}
}

// translate makes f's body. A failure is remembered, since it can take as long as a success.
func (f *Func) translate() {
	if f.failure == nil {
		func() {
			defer rescue(&f.failure)
			f.body = f.inst.compiler.function(f.index)
		}()
	}
	if f.failure != nil {
		fail(f.failure)
	}
}

func (m *machine) leave() {
	m.frame = slice.Pop(&m.callers)
}

func (m *machine) callHost(f *Func, base int) {
	s := m.store
	m.charge((len(f.typ.Params) + len(f.typ.Results)) * bytesPerFuel)
	values, err := f.host(m.ctx, s.exportAll(m.stack[base:], f.typ.Params))
	types := f.typ.Results
	thrown, throws := errors.AsType[*Exception](err)
	if throws {
		values, types = thrown.Values, thrown.Tag.typ.Params
	} else if err != nil {
		fail(err)
	}
	if err := s.checkValues(values, types); err != nil {
		fail(fmt.Errorf("the answer of a host function: %w", err))
	}
	m.reserve(base + len(values))
	for i, v := range values {
		m.stack[base+i] = v.slot()
	}
	if throws {
		m.throw(m.newException(thrown.Tag, m.stack[base:]))
	}
}

func (m *machine) newException(tag *Tag, payload []slot) uint64 {
	ref, o := m.allocate(tag.typ, uint64(len(tag.typ.Params)))
	o.tag = tag
	o.setFields(payload)
	return ref
}

// throw unwinds to the handler of an exception, or ends the run with it.
func (m *machine) throw(ref uint64) {
	o := m.store.heap.at(ref)
	for ; m.fn != nil; m.leave() {
		if k := m.findClause(o.tag); k != nil {
			to := m.stack[m.base+int(k.slot):][:0] // so that append writes to the frame
			if k.legacy {
				to = append(to, slot{lo: ref})
			}
			for i := 0; !k.All && i < o.len(); i++ {
				to = append(to, readSlot(o.field(i)))
			}
			if k.Ref {
				m.stack[m.base+int(k.slot)+len(to)].lo = ref
			}
			m.pc = int(k.target)
			return
		}
	}
	e := &Exception{Tag: o.tag}
	for i := range o.len() {
		e.Values = append(e.Values, m.store.Field(o.value(ref), i))
	}
	fail(e)
}

func (m *machine) findClause(tag *Tag) *clause {
	b := m.fn.body
	// The last region that starts at or before the instruction under way.
	after, _ := slices.BinarySearchFunc(b.regions, m.pc, func(r region, pc int) int { return r.start - pc })
	if after == 0 {
		return nil
	}
	for h := b.regions[after-1].handler; h != nil; h = h.outer {
		m.store.fuel -= int64(1 + len(h.clauses))
		for i := range h.clauses {
			if k := &h.clauses[i]; k.All || m.fn.inst.Tags[k.Tag] == tag {
				return k
			}
		}
	}
	return nil
}
