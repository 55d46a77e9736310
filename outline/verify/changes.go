package verify

// Which calls are evidence. Two modules may trap alike in every call, for want of
// good input, without ever coming to the code in which they differ.
//
// So each changed function gets a watchpoint at its first change, and each helper
// at its entry. A call that traps counts only if it wrote to memory or called an
// import after it passed one.

import (
	"context"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

type changes struct {
	// Both are by function of the second module.
	in    []bool   // it is new, or differs
	first []uint32 // the Pos of the first change

	located bool // the modules' functions are paired
	none    bool // and all are the same
}

// isEvidence judges a finished call, which may have entered a changed function.
func (c *changes) isEvidence(o *outcome, enteredChange bool) bool {
	switch {
	case c.none:
		return true
	case !c.located:
		return o.ending != trapped || len(o.imports) > 0
	case o.ending == trapped:
		return o.effectAfterChange
	}
	return enteredChange
}

func findChanges(ctx context.Context, p *modulePair) (*changes, error) {
	n := len(p.b.Funcs)
	c := &changes{in: make([]bool, n), first: make([]uint32, n), located: p.outlined}
	if !p.outlined {
		return c, nil
	}
	err := parallel.For(ctx, n, func() func(int) error {
		var old, changed ir.Func
		return func(i int) error {
			g, f := uint32(i), p.Back[i]
			isNew := f == isHelper || f == unpaired
			if g < p.b.imported || !isNew && !p.changed(f) {
				return nil
			}
			if err := binary.DecodeBody(p.b.File, p.b.Module, g, &changed); err != nil {
				return err
			}
			at := 0
			if !isNew {
				if err := binary.DecodeBody(p.a.File, p.a.Module, f, &old); err != nil {
					return err
				}
				at = p.firstChange(&old, &changed)
			}
			if at >= 0 {
				c.in[g], c.first[g] = true, changed.Instrs[at].Pos
			}
			return nil
		}
	})
	// A function that only the second module has, such as an unpacker of data, changes no other.
	c.none = !slices.ContainsFunc(p.Forth, func(g uint32) bool { return g == unpaired || c.in[g] })
	return c, err
}

// firstChange returns the index of the first instruction of b that differs from
// a's, or -1. The index of a local counts only if nothing else differs, since
// locals may all have been renamed.
func (p *modulePair) firstChange(a, b *ir.Func) int {
	firstLocal := -1
	for i, y := range b.Instrs {
		x := a.Instrs[i] // while they are alike, a cannot end before b
		if x.Op.NamesFunc() {
			x.Imm = uint64(p.Forth[x.Index()])
		}
		switch {
		case a.Same(x, &b.Code, y):
		case x.Op != y.Op || !x.Op.IsLocal():
			return i
		case firstLocal < 0:
			firstLocal = i
		}
	}
	return firstLocal
}
