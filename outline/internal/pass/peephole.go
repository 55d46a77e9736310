package pass

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// A peephole collects a function's new code, and joins neighbours that move the
// same value.
type peephole struct {
	unit    *unit.Unit
	editor  *unit.Editor
	instrs  []ir.Instr
	origins []int32
}

func newPeephole(u *unit.Unit) *peephole { return &peephole{unit: u, editor: u.NewEditor()} }

// begin makes room for a function's code.
func (p *peephole) begin(f *ir.Func) {
	p.instrs, p.origins = scratch.Resize(p.instrs, len(f.Instrs))[:0], scratch.Resize(p.origins, len(f.Instrs))[:0]
}

// add takes instructions that stand for the old ones from an index on.
func (p *peephole) add(origin int, instrs ...ir.Instr) {
	for len(instrs) > 0 {
		n := 1
		if len(p.instrs) == 0 || !p.join(&p.instrs[len(p.instrs)-1], instrs[0]) {
			for n < len(instrs) && !mayJoin(&instrs[n-1], &instrs[n]) {
				n++
			}
			p.instrs = append(p.instrs, instrs[:n]...)
			for i := range n {
				p.origins = append(p.origins, int32(origin+i))
			}
		}
		origin, instrs = origin+n, instrs[n:]
	}
}

// mayJoin is a quick test for two accesses to one local, or for a drop. It combines the first
// three comparisons by arithmetic, since a processor could predict none of them alone.
func mayJoin(last, next *ir.Instr) bool {
	const lastAccess = ir.OpLocalTee - ir.OpLocalGet
	pastAccesses := max(last.Op-ir.OpLocalGet, next.Op-ir.OpLocalGet, lastAccess) - lastAccess // 0 if both are accesses
	otherLocal := last.Imm ^ next.Imm
	return uint64(pastAccesses)|otherLocal == 0 || next.Op == ir.OpDrop
}

// join makes the last instruction do the work of the next too, if it can.
func (p *peephole) join(last *ir.Instr, next ir.Instr) bool {
	sameLocal := last.Imm == next.Imm
	switch {
	case next.Op == ir.OpLocalGet && last.Op == ir.OpLocalSet && sameLocal:
		last.Op = ir.OpLocalTee
	case next.Op == ir.OpLocalTee && (last.Op == ir.OpLocalGet || last.Op == ir.OpLocalTee) && sameLocal:
	case last.Op == ir.OpLocalTee && (next.Op == ir.OpDrop || next.Op == ir.OpLocalSet && sameLocal):
		last.Op = ir.OpLocalSet
	case next.Op == ir.OpLocalSet && last.Op == ir.OpLocalGet && sameLocal,
		next.Op == ir.OpDrop && p.onlyFetches(*last):
		p.instrs = p.instrs[:len(p.instrs)-1]
		p.origins = p.origins[:len(p.instrs)]
	default:
		return false
	}
	return true
}

func (p *peephole) onlyFetches(in ir.Instr) bool {
	addedGlobal := in.Op == ir.OpGlobalGet && int(in.Index()) >= len(p.unit.Input.Module.Globals)
	return in.Op == ir.OpLocalGet || in.Op.IsNumberConst() || addedGlobal
}

// commit makes what was added the code of a function.
func (p *peephole) commit(index uint32) {
	if !slices.Equal(p.instrs, p.unit.Module.Funcs[index].Instrs) {
		p.editor.Replace(index, p.instrs, p.origins)
	}
}

// rewrite passes a whole function through.
func (p *peephole) rewrite(index uint32) {
	f := &p.unit.Module.Funcs[index]
	p.begin(f)
	p.add(0, f.Instrs...)
	p.commit(index)
}
