package pack

import (
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A flow works out how often each instruction of an unpacker runs, from its turns. Every
// branch must go back to the head of a loop, and every br_if must be last in its loop.
type flow struct {
	labels binary.NameMap
	turns  turns
	now    int64  // how often the next instruction is reached
	opened uint32 // constructs so far, which is the index of the next label
	open   []construct
}

type construct struct {
	isLoop bool
	// others is how often the end is reached by another way: for a loop, once each time
	// that it is entered, and for an if, through the other arm.
	others int64
}

// step returns how often the next instruction runs. A loop runs at each turn.
func (f *flow) step(op ir.Opcode) int64 {
	now, top := f.now, len(f.open)-1
	switch op {
	case ir.OpLoop:
		f.now = f.enter()
		f.open = append(f.open, construct{isLoop: true, others: now})
		return f.now
	case ir.OpIf:
		f.now = f.enter()
		f.open = append(f.open, construct{others: now - f.now})
	case ir.OpElse:
		f.now, f.open[top].others = f.open[top].others, now
	case ir.OpEnd:
		if f.open[top].isLoop {
			f.now = 0
		}
		f.now += f.open[top].others
		f.open = f.open[:top]
		return f.now
	case ir.OpBr:
		f.now = 0
	}
	return now
}

func (f *flow) enter() int64 {
	f.opened++
	return f.turns[f.labels[f.opened-1]]
}
