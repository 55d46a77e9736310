package outline

// Tidying what outlining leaves behind: writes that nothing reads, values that
// could stay on the stack, and locals that are no longer needed.

import (
	"context"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/ir/validate"
)

func (p *program) tidy(ctx context.Context) error {
	return p.eachFunc(ctx, func() func(uint32) {
		t := tidier{program: p, checker: p.env.NewChecker()}
		return func(index uint32) {
			t.begin(p, index)
			if t.accesses() {
				t.packLocals(p.isHelper(index))
				t.begin(p, index)
				for i, in := range t.f.Instrs {
					t.peephole(in, i)
				}
				t.commit()
			}
		}
	})
}

type tidier struct {
	*program
	editor
	localPacker
	checker  *validate.Checker
	liveness flow.Liveness
	back     []uint32
	reach    []flow.Reach
	skip     []bool
	resting  []restingValue
}

// A restingValue is one that a local.set puts away for a single later read.
type restingValue struct {
	set, get, height, depth int
}

// accesses simplifies the accesses to locals. It returns false where it cannot.
func (t *tidier) accesses() bool {
	n := len(t.f.Instrs)
	t.back, t.reach = slices.Grow(t.back[:0], n)[:n], slices.Grow(t.reach[:0], n)[:n]
	if !t.liveness.Analyze(&t.f.Code, t.m.NumLocals(t.f), t.back, t.reach) {
		t.meta.kept = true
		return false
	}
	t.findResting()
	types := t.checker.Locals()
	for i, in := range t.f.Instrs {
		writes := (in.Op == ir.OpLocalSet || in.Op == ir.OpLocalTee) && types[in.Imm].Defaultable()
		if writes && (t.skip[i] || t.reach[i].Dead()) && t.tracksLocals && in.Pos > pinned {
			t.meta.stale = append(t.meta.stale, in.Index())
		}
		switch {
		case t.skip[i]:
		case !writes || !t.reach[i].Dead():
			t.peephole(in, i)
		case in.Op == ir.OpLocalSet:
			t.peephole(ir.Instr{Op: ir.OpDrop}, i)
		}
	}
	t.commit()
	return true
}

// findResting marks each local.set and local.get between which the value can lie
// on the stack, under all that happens meanwhile.
func (t *tidier) findResting() {
	t.skip, t.resting = append(t.skip[:0], make([]bool, len(t.f.Instrs))...), t.resting[:0]
	c := t.checker
	c.BeginFunc(t.f)
	for i, in := range t.f.Instrs {
		height, depth := len(c.Stack()), c.Depth()
		_ = c.Step(&t.f.Code, in) // the last round, or the check, reports a failure
		if in.Op == ir.OpLocalGet && t.back[i] != 0 && t.reach[i-int(t.back[i])].Distance() == int(t.back[i]) {
			// Those that were put away later would have to pass under this one.
			j, found := slices.BinarySearchFunc(t.resting, i-int(t.back[i]), func(r restingValue, set int) int { return r.set - set })
			if found && t.resting[j] == (restingValue{i - int(t.back[i]), i, height, depth}) {
				t.skip[t.resting[j].set], t.skip[i], t.resting = true, true, t.resting[:j]
			}
		}
		ends := in.Op.Has(ir.EffectDivides | ir.EffectCloses | ir.EffectEnds)
		for len(t.resting) > 0 {
			last := t.resting[len(t.resting)-1]
			if last.get > i && (last.depth < depth || !ends && last.height <= c.Low()) {
				break
			}
			t.resting = t.resting[:len(t.resting)-1]
		}
		if in.Op == ir.OpLocalSet && !c.Dead() && !t.reach[i].Caught() && c.Locals()[in.Imm].Defaultable() {
			if d := t.reach[i].Distance(); d > 0 && t.back[i+d] == uint32(d) && t.f.Instrs[i+d].Op == ir.OpLocalGet {
				t.resting = append(t.resting, restingValue{i, i + d, len(c.Stack()), depth})
			}
		}
	}
}

// peephole writes an instruction, or joins it with the one before.
func (t *tidier) peephole(in ir.Instr, at int) {
	if n := len(t.instrs); n > 0 {
		switch last := &t.instrs[n-1]; {
		case in.Op == ir.OpLocalGet && last.Op == ir.OpLocalSet && last.Imm == in.Imm:
			last.Op = ir.OpLocalTee
			return
		case in.Op == ir.OpLocalTee && last.Op == ir.OpLocalGet && last.Imm == in.Imm:
			return
		case in.Op == ir.OpLocalSet && last.Op == ir.OpLocalGet && last.Imm == in.Imm:
			t.truncate(n - 1)
			return
		case in.Op != ir.OpDrop:
		case last.Op == ir.OpLocalTee:
			last.Op = ir.OpLocalSet
			return
		case last.Op == ir.OpLocalGet, last.Op.IsNumberConst(), last.Op == ir.OpGlobalGet && last.Index() >= uint32(len(t.input.Globals)):
			t.truncate(n - 1)
			return
		}
	}
	t.add(in, at)
}
