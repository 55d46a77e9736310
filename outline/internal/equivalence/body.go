package equivalence

import (
	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// A body is a function with its labels resolved. A construct is known by the
// index of its opening instruction, and the function's own label by outermost.
type body struct {
	ir.Func
	signature *ir.Type
	locals    []ir.ValType
	links     []int32

	// targets has the construct for each label that an instruction names, and
	// firstTarget says, by instruction, where its labels begin.
	targets, firstTarget []int32
	// guard is, by instruction, the innermost try that would see it throw, or
	// outermost. For a delegate, it is the one that it hands exceptions to.
	guard []int32
	// partner is the end for an opening instruction, and the construct for one that divides or closes.
	partner []int32

	// writesIn has, for an opening instruction, the locals that its construct writes.
	writesIn []variableFilter
	// passed says, for an opening instruction, that going to its label is silent.
	passed []bool

	flagged, adds bool
}

const outermost = -1

// load decodes and validates a function of the new module.
func (b *body) load(file []byte, m *ir.Module, index uint32, checker *validate.Checker) error {
	if err := binary.DecodeBody(file, m, index, &b.Func); err != nil {
		return err
	}
	if err := checker.Func(index, &b.Func); err != nil {
		return err
	}
	b.resolve(m)
	return nil
}

func (b *body) resolve(m *ir.Module) {
	n := len(b.Instrs)
	b.signature = &m.Types[b.Type]
	b.locals = m.LocalTypes(&b.Func, b.locals)
	b.links = b.Links(b.links)
	b.targets = b.targets[:0]
	b.firstTarget = scratch.Resize(b.firstTarget, n)
	b.guard = scratch.Resize(b.guard, n)
	b.partner = scratch.Resize(b.partner, n)
	b.passed = scratch.Zeroed(b.passed, n)
	b.writesIn = scratch.Resize(b.writesIn, n)
	b.partner[n-1] = outermost
	type construct struct {
		start, guard int32
		writes       variableFilter
	}
	open := append(make([]construct, 0, 32), construct{start: outermost, guard: outermost})
	for i, in := range b.Instrs[:n-1] {
		at, top := int32(i), len(open)-1
		b.guard[i] = open[top].guard
		effects := in.Op.Info().Effects
		switch {
		case in.Op.WritesLocal():
			open[top].writes |= filterOf(in.Index())
			continue
		case effects&(ir.EffectStructure|ir.EffectBranch|ir.EffectThrow) == 0:
			continue
		case effects&ir.EffectDivides != 0:
			b.partner[i] = open[top].start
			open[top].guard = open[top-1].guard // a try does not guard its own handlers
		case effects&ir.EffectCloses != 0:
			b.partner[i] = open[top].start
			b.partner[open[top].start] = at
			b.writesIn[open[top].start] = open[top].writes
			open[top-1].writes |= open[top].writes
			open = open[:top]
		}
		b.firstTarget[i] = int32(len(b.targets))
		for label := range b.Labels(in) {
			target := open[len(open)-1-int(label)]
			b.targets = append(b.targets, target.start)
			if in.Op == ir.OpDelegate {
				b.guard[i] = target.guard
			}
		}
		if in.Op == ir.OpTry || in.Op == ir.OpTryTable {
			open = append(open, construct{start: at, guard: at})
		} else if effects&ir.EffectOpens != 0 {
			open = append(open, construct{start: at, guard: b.guard[i]})
		}
	}
}

// pass makes the labels of the constructs at some offsets silent. A loop's never is, so every cycle has a meeting.
func (b *body) pass(offsets []uint32) {
	for i := 0; i < len(b.Instrs) && len(offsets) > 0; i++ {
		if in := b.Instrs[i]; in.Pos == offsets[0] {
			b.passed[i], offsets = in.Op == ir.OpBlock || in.Op == ir.OpIf, offsets[1:]
		}
	}
}

// target returns the construct that the n-th label of an instruction names.
func (b *body) target(instr int32, n int) int32 { return b.targets[int(b.firstTarget[instr])+n] }
