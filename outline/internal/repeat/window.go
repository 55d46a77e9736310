package repeat

// A window is a repeat, summed up one instruction at a time: what it does to the
// stack, which locals it needs and sets, and where it can be left. Offsets count
// from the start of a site. The search and the choice both use it, so they cannot
// disagree about a repeat.

import (
	"math/bits"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
)

// Slots is a set of a window's variables, numbered as they first occur: its
// locals, and the operands that differ between sites.
type Slots uint64

const (
	maxSlots = 64
	allSlots = ^Slots(0)
)

func (s Slots) count() int { return bits.OnesCount64(uint64(s)) }

func (s Slots) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s Slots) has(slot int) bool { return s>>slot&1 != 0 }

type window struct {
	length int32 // instructions
	bytes  int32 // of the code in a helper
	height int32 // of the stack at the end, and the least on the way, from 0 at the start
	low    int32

	depth int32 // of nesting
	open  int32 // offset of the innermost open construct's current arm, or -1

	exit        int32 // offset of the first exit, or -1
	exitDepth   int32
	exitArity   int32
	exitBytes   int32 // saved where each br that exits becomes a return
	lastThrow   int32 // offset of the last instruction that may throw, or -1
	loops       bool
	specialises bool // it has an instruction that engines specialise on a constant
	dead        bool // the end cannot be reached

	numSlots, numWrites, numUndos, numDisplaced int32
	passed                                      int32 // see maxPassed

	inputs    Slots // may be read before they are written
	assigned  Slots // are written on every path to here
	written   Slots // somewhere
	displaced Slots // are bases, to which a parameter is added
	atExits   Slots // are written on every path to an exit
	// Of the locals without a default:
	strict      Slots // all
	initialised Slots // those that validation knows to be written
}

func emptyWindow() window { return window{open: -1, exit: -1, lastThrow: -1, atExits: allSlots} }

func (w *window) stackIn() int { return int(-w.low) }

func (w *window) stackOut() int { return int(w.height - w.low) }

// operands counts the values that a site must hand over.
func (w *window) operands() int { return w.stackIn() + w.arguments() }

// arguments counts those of them that take an instruction at the site.
func (w *window) arguments() int { return w.inputs.count() + w.displaced.count() }

// gain is the bytes that a site loses before it pays for the call.
func (w *window) gain() int { return int(w.bytes) - cost.AccessBytes*w.arguments() }

// A tracer extends windows. It holds what is too large to copy with each: tables
// that only grow as a window does, so that a longer window leaves a shorter one's
// part alone.
type tracer struct {
	code      *Index
	callSizes []uint8 // by function

	steps     []traced // by offset
	writes    []int32  // offsets
	undos     []undo
	displaced []displacedAccess
	slot      [maxSlots]variable
}

type variable struct {
	first  int32 // offset
	anchor int32 // offset of the first access for which it is a displaced base
	typ    ir.ValType
}

type traced struct {
	slot int8 // of an access or an operand that differs; else -1
	op   ir.Opcode
	// Of an opening or dividing instruction:
	head, outer int32 // offsets of the opening one, and of the enclosing arm
	// Of an opening instruction:
	entry, join Slots // assigned on the way in, and on every way to the end so far
	initialised Slots // on the way in
}

// An undo restores a join, the one thing that a longer window changes.
type undo struct {
	offset int32
	join   Slots
}

// rewind makes the tracer ready to extend w another way.
func (t *tracer) rewind(w *window) {
	for n := len(t.undos); n > int(w.numUndos); n-- {
		u := t.undos[n-1]
		t.steps[u.offset].join = u.join
		t.undos = t.undos[:n-1]
	}
}

// step extends w by one instruction, and runs the filters that can refuse it. All sites have
// the same instruction unless differs is set. Then it is an operand, such as a new local at
// some sites and a constant at others, or else an access whose offsets differ.
func (t *tracer) step(w *window, sites []int32, differs bool) Reason {
	at := w.length
	place := sites[0] + at
	k := t.code.kindAt(place)
	t.steps = append(t.steps[:at], traced{slot: -1, op: k.Op})
	if w.depth == 0 {
		w.low = min(w.low, w.height-int32(len(k.In)))
		w.height += int32(len(k.Out) - len(k.In))
	}
	w.length++

	const control = ir.EffectStructure | ir.EffectBranch | ir.EffectEnds | ir.EffectCall
	switch {
	case k.Op.IsLocal() && !differs && t.code.isConstant(place):
		w.bytes += t.code.constant(place).size()
	case k.Op.IsLocal():
		// A read right after the write will be part of a local.tee.
		joined := at > 0 && k.Op == ir.OpLocalGet && t.code.back[place] == 1 && t.steps[at-1].op == ir.OpLocalSet
		if !joined {
			w.bytes += cost.AccessBytes
		}
		return t.localSetFilter(w, sites, k)
	case k.AnyOffset:
		w.bytes += k.Size
		return t.access(w, sites[0], differs)
	case k.Op == ir.OpCall:
		w.bytes += int32(t.callSizes[k.Index])
		w.lastThrow = at
	case k.Op.Has(control):
		w.bytes += k.Size
		if k.Op.MayThrow() {
			w.lastThrow = at
		}
		if refused := t.branchFilter(w, k, int32(t.code.back[place])); refused != Accepted {
			return refused
		}
		t.nest(w, k.Op)
	default:
		w.bytes += k.Size
		w.specialises = w.specialises || cost.Specialises(k.Op)
	}
	return Accepted
}

// nest follows the window's last instruction into, through or out of a construct,
// and works out what is assigned there.
func (t *tracer) nest(w *window, op ir.Opcode) {
	switch at, effects := w.length-1, op.Info().Effects; {
	case effects&ir.EffectOpens != 0:
		t.steps[at] = traced{
			slot: -1, op: op, head: at, outer: w.open,
			entry: w.assigned, join: allSlots, initialised: w.initialised,
		}
		w.open = at
		w.loops = w.loops || op == ir.OpLoop
		w.depth++
	case effects&ir.EffectDivides != 0:
		arm := t.steps[w.open]
		t.meet(w, arm.head)
		t.steps[at].head, t.steps[at].outer = arm.head, arm.outer
		w.open = at
		w.assigned, w.initialised = t.steps[arm.head].entry, t.steps[arm.head].initialised
	case effects&ir.EffectCloses != 0:
		arm := t.steps[w.open]
		w.assigned &= t.steps[arm.head].join
		if arm.op == ir.OpIf {
			w.assigned &= arm.entry
		}
		w.open, w.initialised = arm.outer, t.steps[arm.head].initialised
		w.depth--
	case effects&ir.EffectEnds != 0:
		w.assigned = allSlots
		w.dead = w.depth == 0
	}
}

// meet notes one more way to the end of the construct that opens at an offset.
func (t *tracer) meet(w *window, head int32) {
	if s := &t.steps[head]; s.op != ir.OpLoop && s.join&^w.assigned != 0 {
		t.undos = append(t.undos, undo{head, s.join})
		w.numUndos++
		s.join &= w.assigned
	}
}

// replay traces the window of a known length over sites that agree in its shape.
// Constants that they share are part of it; the others are operands.
func (t *tracer) replay(sites []int32, length int32) (window, Reason) {
	w := emptyWindow()
	t.rewind(&w)
	for w.length < length {
		if refused := t.step(&w, sites, t.code.differs(sites, w.length)); refused != Accepted {
			return w, refused
		}
	}
	return w, Accepted
}

// differs reports whether the first site has a constant or an offset that not all have.
func (x *Index) differs(sites []int32, at int32) bool {
	if x.isConstant(sites[0] + at) {
		return !x.sameConstant(sites, at)
	}
	return x.kindAt(sites[0]+at).AnyOffset && !x.sameOffset(sites, at)
}

// sameConstant reports whether all sites have, at an offset, the constant that the first has.
func (x *Index) sameConstant(sites []int32, offset int32) bool {
	first := x.constant(sites[0] + offset)
	for _, s := range sites[1:] {
		if x.constant(s+offset) != first {
			return false
		}
	}
	return true
}
