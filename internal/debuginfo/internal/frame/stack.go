package frame

// The operand stack. Outside sites it differs from the old one by values that now
// wait on it instead of in a local, and by reads and constants that have changed
// places with another operand. Both show in a hash of where those lie on it.

import (
	"slices"
	"sync"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// declarations returns a function that validates m's declarations once. That gives
// nil if they are invalid, and the stacks are then unknown.
func declarations(m *ir.Module) func() *validate.Env {
	return sync.OnceValue(func() *validate.Env {
		env, err := validate.Declarations(m)
		if err != nil {
			return nil
		}
		return env
	})
}

type stackComparer struct {
	ready    bool
	same     Stays // with no slots
	old, new stackHasher
}

// SameStack returns the marks at which the operand stack is as it was.
func (c *Comparer) SameStack() Stays {
	s := &c.stacks
	if s.ready {
		return s.same
	}
	s.ready, s.same = true, append(s.same[:0], Stay{To: markOf(0)})
	before := s.old.hashes(c.rewrite.oldEnv(), &c.old, func(at int) uint32 { return c.old.Instrs[at].Index() })
	after := s.new.hashes(c.rewrite.newEnv(), c.new, func(i int) uint32 { return c.local[i] })
	for i, hash := range after {
		// A later round may have taken a site's call and left its write-back.
		made := c.continues(i) || i > 0 && c.callsHelper(c.new.Instrs[i-1]) && c.new.Instrs[i].Op.WritesLocal()
		if at := int(c.origin[i]); made || at >= len(before) || before[at] != hash {
			continue
		}
		if last := slice.Last(s.same); last.To == markOf(i) {
			last.To++
		} else {
			s.same = append(s.same, Stay{From: markOf(i), To: markOf(i + 1)})
		}
	}
	return s.same
}

type stackHasher struct {
	checker  *validate.Checker
	prefixes []uint64 // by height, the hash of the stack up to there
	list     []uint64
}

// hashes returns the stack's hash before each instruction, as far as f is valid.
func (h *stackHasher) hashes(env *validate.Env, f *ir.Func, local func(i int) uint32) []uint64 {
	if env == nil {
		return nil
	}
	if h.checker == nil {
		h.checker = env.NewChecker()
	}
	const multiplier = 0x9e3779b97f4a7c15 // odd, with its bits well mixed
	h.list, h.prefixes = slices.Grow(h.list[:0], len(f.Instrs)), append(h.prefixes[:0], 0)
	h.checker.BeginFunc(f)
	for i, in := range f.Instrs {
		h.list = append(h.list, *slice.Last(h.prefixes))
		if h.checker.Step(&f.Code, in) != nil {
			break
		}
		tag := uint64(1) // for a value that was computed
		switch {
		case in.Op.IsLocal():
			tag = 2 + uint64(local(i))
		case in.Op.IsNumberConst():
			tag = ^in.Imm * multiplier
		}
		height := len(h.checker.Stack())
		h.prefixes = h.prefixes[:min(h.checker.Low(), height, len(h.prefixes)-1)+1]
		for len(h.prefixes) <= height {
			h.prefixes = append(h.prefixes, (*slice.Last(h.prefixes)+tag)*multiplier)
		}
	}
	return h.list
}
