package outline

// A window is a repeat, summed up one instruction at a time: what it does to the
// stack, which locals it needs and sets, and where it can be left. Offsets count
// from the start of a site. The search and the choice both use it, so they cannot
// disagree about a repeat.
//
// The branch filter is here: step refuses an instruction by which control leaves
// the repeat, except for br, br_if and return to one and the same label, the exit.

import (
	"math/bits"

	"wasm-outline/ir"
	"wasm-outline/stringify"
)

// slots is a set of a window's variables, numbered as they first occur: its
// locals, and the operands that differ between sites.
type slots uint64

const (
	maxSlots = 64
	// maxPassed bounds, for each instruction, the constructs that branches with several labels pass.
	maxPassed = 32
)

func (s slots) count() int { return bits.OnesCount64(uint64(s)) }

func (s slots) first() int { return bits.TrailingZeros64(uint64(s)) }

type window struct {
	length int32 // instructions
	bytes  int32 // of the code in a helper
	height int32 // of the stack at the end, and the least on the way, from 0 at the start
	low    int32

	depth int32 // of nesting
	open  int32 // offset of the innermost open construct's current arm, or -1

	exit      int32 // offset of the first exit, or -1
	exitDepth int32
	exitArity int32
	exitBytes int32 // saved where each br that exits becomes a return
	lastThrow int32 // offset of the last instruction that may throw, or -1
	loops     bool
	dead      bool // the end cannot be reached

	numSlots, numWrites, numUndos int32
	passed                        int32 // see maxPassed

	inputs   slots // may be read before they are written
	assigned slots // are written on every path to here
	atExits  slots // are written on every path to an exit
}

var emptyWindow = window{open: -1, exit: -1, lastThrow: -1, atExits: ^slots(0)}

func (w *window) stackIn() int { return int(-w.low) }

func (w *window) stackOut() int { return int(w.height - w.low) }

// gain is the bytes that a site loses before it pays for the call.
func (w *window) gain() int { return int(w.bytes) - 2*w.inputs.count() }

// A tracer extends windows. It holds what is too large to copy with each: tables
// that only grow as a window does, so that a longer window leaves a shorter one's
// part alone.
type tracer struct {
	*view
	callSizes []uint8 // by function

	steps  []traced // by offset
	writes []int32  // offsets
	undos  []undo
	slot   [maxSlots]struct {
		first int32 // offset
		typ   ir.ValType
	}
}

type traced struct {
	slot int8 // of an access or an operand that differs; else -1
	op   ir.Opcode
	// Of an opening or dividing instruction:
	head, outer int32 // offsets of the opening one, and of the enclosing arm
	// Of an opening instruction:
	entry, join slots // assigned on the way in, and on every way to the end so far
}

// An undo restores a join, the one thing that a longer window changes.
type undo struct {
	offset int32
	join   slots
}

// rewind makes the tracer ready to extend w another way.
func (t *tracer) rewind(w *window) {
	for n := len(t.undos); n > int(w.numUndos); n-- {
		u := t.undos[n-1]
		t.steps[u.offset].join, t.undos = u.join, t.undos[:n-1]
	}
}

// step extends w by one instruction, on which all sites agree; if differs, it is
// a read of a new local at some and a constant at others. It returns the reason
// why the instruction is refused, or 0.
func (t *tracer) step(w *window, sites []int32, differs bool) Reason {
	at := w.length
	place := sites[0] + at
	k := t.kindAt(place)
	t.steps = append(t.steps[:at], traced{slot: -1, op: k.Op})
	if w.depth == 0 {
		w.low = min(w.low, w.height-int32(len(k.In)))
		w.height += int32(len(k.Out) - len(k.In))
	}
	w.length++

	switch effects := k.Op.Info().Effects; {
	case k.Op.IsLocal():
		if !differs && t.isConstant(place) {
			w.bytes += t.constant(place).size()
			return 0
		}
		return t.access(w, sites, k)
	case k.Op == ir.OpCall:
		w.bytes += int32(t.callSizes[k.Index])
		w.lastThrow = at
	case effects&(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds|ir.EffectCall) != 0:
		w.bytes += k.Size
		return t.control(w, k, int32(t.back[place]))
	default:
		w.bytes += k.Size
	}
	return 0
}

func (t *tracer) access(w *window, sites []int32, k *stringify.Kind) Reason {
	at := w.length - 1
	w.bytes += 2
	slot := int8(-1)
	if back := t.back[sites[0]+at]; back&constantBit != 0 {
		slot = t.sameOperand(w, sites)
	} else if back != 0 && back <= uint32(at) {
		slot = t.steps[at-int32(back)].slot
	}
	reads := k.Op == ir.OpLocalGet
	if slot < 0 {
		if w.numSlots == maxSlots {
			return TooManyLocals
		}
		slot = int8(w.numSlots)
		w.numSlots++
		if t.slot[slot].first = at; reads {
			t.slot[slot].typ = k.Out[0]
			w.inputs |= 1 << slot
		} else {
			t.slot[slot].typ = k.In[0]
		}
	}
	if t.steps[at].slot = slot; reads {
		w.inputs |= 1 << slot &^ w.assigned
	} else {
		w.assigned |= 1 << slot
		t.writes = append(t.writes[:w.numWrites], at)
		w.numWrites++
	}
	if w.stackIn()+w.inputs.count() > maxParams {
		return TooManyLocals
	}
	return 0
}

// sameOperand returns an earlier slot that has, at each site, the same constant
// as the last instruction, or -1.
func (t *tracer) sameOperand(w *window, sites []int32) int8 {
	at := w.length - 1
next:
	for rest := w.inputs; rest != 0; rest &= rest - 1 {
		first := t.slot[rest.first()].first
		for _, s := range sites {
			if !t.isConstant(s+at) || t.constant(s+first) != t.constant(s+at) || t.Symbols[s+first] != t.Symbols[s+at] {
				continue next
			}
		}
		return int8(rest.first())
	}
	return -1
}

func (t *tracer) control(w *window, k *stringify.Kind, back int32) Reason {
	at, effects := w.length-1, k.Op.Info().Effects
	if k.Op.MayThrow() {
		w.lastThrow = at
	}
	switch {
	case back > at:
		if !isExit(k.Op) {
			return BranchesOut
		}
		arity := int32(len(k.In))
		if k.Op == ir.OpBrIf {
			arity--
		}
		if arity > 1 {
			return BranchesOut
		}
		if w.exit < 0 {
			w.exit, w.exitDepth, w.exitArity = at, w.depth, arity
		}
		if k.Op == ir.OpBr {
			w.exitBytes++
		}
		w.atExits &= w.assigned
	case k.Op == ir.OpBr || k.Op == ir.OpBrIf:
		t.meet(w, at-back)
	case back > 0 && (effects&ir.EffectBranch != 0 || k.Op == ir.OpTryTable):
		// Only the outermost target is known, so take all on the way for targets.
		for arm := w.open; arm >= at-back; arm = t.steps[arm].outer {
			if w.passed++; w.passed/maxPassed > w.length {
				return BranchesOut
			}
			t.meet(w, t.steps[arm].head)
		}
	}

	switch {
	case effects&ir.EffectOpens != 0:
		t.steps[at] = traced{slot: -1, op: k.Op, head: at, outer: w.open, entry: w.assigned, join: ^slots(0)}
		w.open, w.loops = at, w.loops || k.Op == ir.OpLoop
		w.depth++
	case effects&ir.EffectDivides != 0:
		arm := t.steps[w.open]
		t.meet(w, arm.head)
		t.steps[at].head, t.steps[at].outer = arm.head, arm.outer
		w.open, w.assigned = at, t.steps[arm.head].entry
	case effects&ir.EffectCloses != 0:
		arm := t.steps[w.open]
		if w.assigned &= t.steps[arm.head].join; arm.op == ir.OpIf {
			w.assigned &= arm.entry
		}
		w.open = arm.outer
		w.depth--
	case effects&ir.EffectEnds != 0:
		w.assigned, w.dead = ^slots(0), w.depth == 0
	}
	return 0
}

// meet notes one more way to the end of the construct that opens at an offset.
func (t *tracer) meet(w *window, head int32) {
	if s := &t.steps[head]; s.op != ir.OpLoop && s.join&^w.assigned != 0 {
		t.undos = append(t.undos, undo{head, s.join})
		w.numUndos++
		s.join &= w.assigned
	}
}

func isExit(op ir.Opcode) bool { return op == ir.OpBr || op == ir.OpBrIf || op == ir.OpReturn }

// target returns the place that opens what the instruction at a place refers to.
func (v *view) target(place int32) int32 { return place - int32(v.back[place]) }

// replay traces the window of a known length over sites that agree in its shape.
// Constants that they share are part of it; the others are operands.
func (t *tracer) replay(sites []int32, length int32) (window, Reason) {
	w := emptyWindow
	t.rewind(&w)
	for w.length < length {
		differs := false
		if first := sites[0] + w.length; t.isConstant(first) {
			for i := 1; i < len(sites) && !differs; i++ {
				differs = t.constant(sites[i]+w.length) != t.constant(first)
			}
		}
		if refused := t.step(&w, sites, differs); refused != 0 {
			return w, refused
		}
	}
	return w, 0
}
