package interp

// Tracing. While a store traces, its functions run in a second translation, which
// reports the operands that decide where a run goes.

import "wasm-outline/ir"

// An Event is an instruction that is about to run, with its operands:
//
//	a load from memory 0                X is the address, Y the offset
//	an integer comparison, or an and    X and Y
//	br_table                            X is the index, Y that of the default
//	call_indirect                       X is the index, Y the instruction's Imm
type Event struct {
	Op   ir.Opcode
	Pos  uint32
	X, Y uint64
}

// Trace has report called with each Event up to the next Checkpoint or Rollback,
// and must directly follow one. Blocks and watchpoints are not noted meanwhile.
func (s *Store) Trace(report func(Event)) { s.coverage.report = report }

// swapBodies puts a function's other translation to use, or nil if it has yet to be made.
func (f *Func) swapBodies() { f.body, f.otherBody = f.otherBody, f.body }

func (s *Store) endTrace() {
	if s.coverage.report != nil {
		for _, f := range s.journal.entered {
			f.swapBodies()
		}
		s.coverage.report = nil
	}
}

func (c *compiler) traces() bool { return c.inst.store.coverage.report != nil }

// trace emits the step that reports in, if it is an Event.
func (c *compiler) trace(in ir.Instr) {
	x, y := len(c.stack)-1, operand{slot: c.zero}
	switch info := in.Op.Info(); {
	case info.Imm == ir.ImmMem && info.Effects&ir.EffectWrite == 0 && len(info.In) == 1 && in.MemArg().Memory == 0,
		info.Imm == ir.ImmTypeTable:
		y.imm = in.Imm
	case in.Op == ir.OpBrTable:
		y.imm = uint64(in.Index2() - 1)
	case ir.OpI32Eq <= in.Op && in.Op <= ir.OpI32GeU, ir.OpI64Eq <= in.Op && in.Op <= ir.OpI64GeU,
		in.Op == ir.OpI32And, in.Op == ir.OpI64And:
		y = c.stack[x]
		x--
	default:
		return
	}
	if c.stack[x].imm != 0 {
		c.settle(x)
	}
	step := instr{op: opTrace, a: c.stack[x].slot, b: y.slot, imm: y.imm, d: in.Pos}
	step.memory, step.lane = uint8(in.Op>>8), uint8(in.Op) // the only room that is left for the opcode
	c.emit(step)
}

func (m *machine) trace(in *instr, r []slot) {
	op := ir.Opcode(in.memory)<<8 | ir.Opcode(in.lane)
	m.store.coverage.report(Event{Op: op, Pos: in.d, X: r[in.a].lo, Y: r[in.b].lo + in.imm})
}
