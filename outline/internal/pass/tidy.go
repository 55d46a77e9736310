package pass

import (
	"context"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/unit"
)

// Tidy removes the writes that nothing reads, and joins the accesses that then meet.
func Tidy(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		t := tidier{out: newPeephole(u)}
		return func(index uint32) {
			f := &u.Module.Funcs[index]
			t.types = u.Module.LocalTypes(f, t.types)
			if !t.analyse(f) {
				u.Funcs[index].Kept = true
				return
			}
			t.markWrites(f)
			t.simplify(f)
			t.out.commit(index)
		}
	})
}

type tidier struct {
	types    []ir.ValType // of the locals
	liveness flow.Liveness
	out      *peephole
	accesses []int32

	// By instruction:
	back  []uint32
	reach []flow.Reach
	marks []mark
}

// A mark says what becomes of a dead write.
type mark uint8

const (
	needless mark = iota + 1
	dropped
)

func (t *tidier) analyse(f *ir.Func) bool {
	n := len(f.Instrs)
	t.back, t.reach, t.marks = scratch.Resize(t.back, n), scratch.Resize(t.reach, n), scratch.Zeroed(t.marks, n)
	return t.liveness.Analyze(&f.Code, len(t.types), t.back, t.reach)
}

// markWrites marks those that are dead.
func (t *tidier) markWrites(f *ir.Func) {
	t.accesses = flow.Accesses(f.Instrs, t.accesses)
	for _, i := range t.accesses {
		in := &f.Instrs[i]
		if in.Op == ir.OpLocalGet || !t.types[in.Imm].Defaultable() {
			continue
		}
		switch {
		case !t.reach[i].Dead():
		case in.Op == ir.OpLocalSet:
			t.marks[i] = dropped
		default:
			t.marks[i] = needless
		}
	}
}

func (t *tidier) simplify(f *ir.Func) {
	t.out.begin(f)
	from := 0
	for i, m := range t.marks {
		if m == 0 {
			continue
		}
		t.out.add(from, f.Instrs[from:i]...)
		from = i + 1
		if m == dropped {
			t.out.add(i, ir.Instr{Op: ir.OpDrop})
		}
	}
	t.out.add(from, f.Instrs[from:]...)
}
