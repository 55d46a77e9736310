package equivalence

// One side's run: its stack, its variables and its calls to helpers, all of which
// are silent. Frames are never reused, so a position can be kept and taken up later.

import (
	"cmp"
	"slices"

	"wasm-outline/ir"
)

// A position is where one side stands.
type position struct {
	frame int32 // index into frames
	pc    int32
	top   stack
}

// A frame is the function itself, or one expansion of a helper.
type frame struct {
	*body
	variables uint32   // the variable that its local 0 is
	entries   int32    // where its part of side.entries begins
	back      position // where its caller goes on, with the arguments popped
	handler   segment  // where an exception goes that leaves it
	depth     int32
}

// An entry is what is remembered of a construct from when it was entered.
type entry struct {
	top     stack   // below its parameters
	handler segment // of a try
	segment segment // in which it was entered
	entered bool
}

type write struct {
	variable uint32
	value    value
}

func byVariable(a, b write) int { return cmp.Compare(a.variable, b.variable) }

type variable struct {
	value   value
	segment segment // 1 + the segment in which it was last written
}

// These stop helpers that call themselves, or each other so often that expanding
// them would never end. True outputs stay far below both.
const (
	maxDepth      = 1 << 10
	maxExpansions = 64 // for each instruction of the old code
)

type side struct {
	*prover
	position
	module *ir.Module
	input  valueKind

	frames    []frame
	cells     []cell
	entries   []entry // by frame and instruction
	variables []variable
	written   []uint32 // variables written in the current segment
	writes    []write  // what each segment leaves in them

	scratch scratchNames
	spilled []uint32 // those of them that were set in this segment, since its last real call
	called  bool     // this segment has had a real call
}

func (s *side) begin(b *body) {
	s.frames, s.cells, s.entries, s.variables = s.frames[:0], s.cells[:0], s.entries[:0], s.variables[:0]
	s.written, s.writes, s.spilled, s.called = s.written[:0], s.writes[:0], s.spilled[:0], false
	s.position = position{}
	s.enter(frame{body: b, handler: noSegment, back: s.position})
}

func (s *side) enter(f frame) {
	f.variables, f.entries = uint32(len(s.variables)), int32(len(s.entries))
	s.variables = append(s.variables, make([]variable, len(f.locals))...)
	s.entries = append(s.entries, make([]entry, len(f.Instrs))...)
	s.frames = append(s.frames, f)
	s.frame, s.pc = int32(len(s.frames)-1), 0
}

func (s *side) code() *frame { return &s.frames[s.frame] }

func (s *side) instr() ir.Instr { return s.code().Instrs[s.pc] }

func (s *side) entry(construct int32) *entry { return &s.entries[s.code().entries+construct] }

func (s *side) read(name uint32) value {
	if v := s.variables[name]; v.segment == s.here+1 {
		return v.value
	}
	return makeValue(s.input, s.here, name)
}

func (s *side) write(name uint32, v value) {
	if s.variables[name].segment != s.here+1 {
		s.written = append(s.written, name)
	}
	s.variables[name] = variable{v, s.here + 1}
}

// seal ends the current segment, and returns its writes, sorted by variable.
func (s *side) seal() (w writeList) {
	w.from = int32(len(s.writes))
	for _, name := range s.written {
		s.writes = append(s.writes, write{name, s.variables[name].value})
		w.filter |= filterOf(name)
	}
	w.to = int32(len(s.writes))
	slices.SortFunc(s.writes[w.from:], byVariable)
	w.called = s.called
	s.written, s.spilled, s.called = s.written[:0], s.spilled[:0], false
	return w
}

// A halt is why a side stopped.
type halt uint8

const (
	running halt = iota
	atInstr      // at an instruction that the other side must have too
	atLabel      // at the loop or the end that paths meet at, with the label's values on top
	atExit       // at the function's end, with its results on top
	stuck
)

// advance runs silent instructions.
func (s *side) advance() halt {
	for {
		f := s.code()
		h := running
		switch in := f.Instrs[s.pc]; in.Op {
		case ir.OpLocalGet:
			s.push(s.read(f.variables + in.Index()))
		case ir.OpLocalSet:
			s.write(f.variables+in.Index(), s.pop())
		case ir.OpLocalTee:
			s.write(f.variables+in.Index(), s.peek())
		case ir.OpI32Const, ir.OpI64Const, ir.OpF32Const, ir.OpF64Const:
			s.push(s.constant(in))
		case ir.OpDrop:
			s.pop()
		case ir.OpNop:
		case ir.OpGlobalGet, ir.OpGlobalSet:
			h = s.global(in)
		case ir.OpBlock:
			s.open()
		case ir.OpLoop:
			s.open()
			return atLabel
		case ir.OpEnd, ir.OpDelegate, ir.OpElse, ir.OpCatch, ir.OpCatchAll:
			construct := f.partner[s.pc]
			if construct == outermost || f.Instrs[construct].Op != ir.OpLoop {
				h = s.jump(construct)
			}
		case ir.OpBr:
			h = s.jump(f.target(s.pc, 0))
		case ir.OpReturn:
			h = s.jump(outermost)
		case ir.OpBrIf:
			if s.peek().kind() != flag {
				return atInstr
			}
			if s.pop().number() != 0 {
				h = s.jump(f.target(s.pc, 0))
			}
		case ir.OpCall:
			if s.input == oldInput || s.helpers[in.Index()] == nil {
				return atInstr
			}
			h = s.expand(s.helpers[in.Index()])
		default:
			return atInstr
		}
		if h != running {
			return h
		}
		s.pc++
	}
}

// open enters the construct at pc.
func (s *side) open() {
	if s.entry(s.pc).entered {
		s.fail("two parts of the code have become one")
	}
	params, _ := s.blockType(s.pc)
	*s.entry(s.pc) = entry{top: s.under(params), segment: s.here, entered: true}
}

func (s *side) blockType(construct int32) (params, results int) {
	f := s.code()
	p, r := s.module.BlockSignature(f.BlockType(f.Instrs[construct]))
	return len(p), len(r)
}

// label returns the construct at whose label the side has halted.
func (s *side) label() int32 {
	if s.instr().Op == ir.OpLoop {
		return s.pc
	}
	return s.code().links[s.pc]
}

// arity returns how many values that label carries.
func (s *side) arity() int {
	params, results := s.blockType(s.label())
	if s.instr().Op == ir.OpLoop {
		return params
	}
	return results
}

// jump goes to a construct's label. If that is silent, the side is left at the
// instruction before the one to run next.
func (s *side) jump(construct int32) halt {
	f := s.code()
	if construct == outermost {
		return s.leave(f)
	}
	s.pc = construct
	if f.Instrs[construct].Op != ir.OpLoop {
		s.pc = f.partner[construct]
	}
	if f.passed[construct] {
		s.unwind(s.arity(), s.entry(construct).top)
		return running
	}
	return atLabel
}

func (s *side) leave(f *frame) halt {
	if s.frame == 0 {
		return atExit
	}
	n := len(f.signature.Results)
	values := s.popInto(make([]value, 0, usualArity), n)
	if f.flagged && n > 0 && values[n-1].kind() == constI32 {
		values[n-1] = makeValue(flag, noSegment, values[n-1].number())
	}
	s.position = f.back
	s.pushBack(values)
	return running
}

// expand enters a helper, as a call would.
func (s *side) expand(helper *body) halt {
	if helper.adds {
		s.add()
		return running
	}
	caller, params := s.code(), len(helper.signature.Params)
	if caller.depth == maxDepth || len(s.frames) > maxExpansions*len(s.oldBody.Instrs) {
		return stuck
	}
	s.enter(frame{
		body: helper, back: position{frame: s.frame, pc: s.pc, top: s.under(params)},
		handler: s.handler(caller.guard[s.pc]), depth: caller.depth + 1,
	})
	first := s.code().variables
	for i, t := range slices.Backward(helper.locals) {
		if i < params {
			s.write(first+uint32(i), s.pop())
		} else {
			s.write(first+uint32(i), zero(t))
		}
	}
	s.pc--
	return running
}
