package verify

// Which function of the second module is which of the first.
//
// Imports, exports, the start function and stored functions are paired by
// their places. The rest are paired by their callers: the marks of a function
// are those of its partner once the partner's helpers are expanded. A callee
// that cannot be the partner of the one that is due is a helper.

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/ir"
)

// In pairing.forth and pairing.back, where there is no partner.
const (
	unpaired = ^uint32(0)
	isHelper = unpaired - 1
)

type funcPair [2]uint32

type pairing struct {
	a, b        *module
	outlined    bool // b extends a
	places      []place
	forth, back []uint32 // the partner of each function of a, and of b
	// visible are the pairs that the host can get hold of. An optimiser that
	// merges functions leaves one function in several of them.
	visible    []funcPair
	visibleSet *set.Set[funcPair]

	trail []funcPair // the pairs made so far; {isHelper, h} for a helper
	steps int        // left for matching, which hostile helpers could make exponential
}

func pair(a, b *module, given []uint32) (*pairing, error) {
	p := &pairing{a: a, b: b, outlined: b.extends(a), visibleSet: set.New[funcPair](0), steps: 16 * (len(a.file) + len(b.file))}
	p.forth, p.back = slices.Repeat([]uint32{unpaired}, len(a.Funcs)), slices.Repeat([]uint32{unpaired}, len(b.Funcs))
	p.places = sharedPlaces(a, b)
	p.anchor()
	if given != nil {
		if err := p.adopt(given); err != nil {
			return nil, err
		}
		for _, s := range p.places {
			if f, g := s.index[0], s.index[1]; s.kind == ir.ExternFunc && s.exported && given[f] != g {
				return nil, fmt.Errorf("%w: the export %q is function %d of %s, not %d", ErrFuncs, s.name, g, b.name, given[f])
			}
		}
		return p, nil
	}
	if p.outlined {
		p.infer()
		if p.inOrder() {
			identity := make([]uint32, len(a.Funcs))
			for i := range identity {
				identity[i] = uint32(i)
			}
			return p, p.adopt(identity)
		}
	}
	return p, nil
}

func (p *pairing) anchor() {
	add := func(f, g uint32) {
		if p.visibleSet.Insert(funcPair{f, g}) {
			p.visible = append(p.visible, funcPair{f, g})
		}
		if p.forth[f] == unpaired && p.back[g] == unpaired {
			p.join(f, g)
		}
	}
	for _, s := range p.places {
		if s.kind == ir.ExternFunc {
			add(s.index[0], s.index[1])
		}
	}
	if inA, inB := p.a.stored(), p.b.stored(); len(inA) == len(inB) {
		for i := range inA {
			add(inA[i], inB[i])
		}
	}
	if p.a.Start != nil && p.b.Start != nil && p.forth[*p.a.Start] == unpaired && p.back[*p.b.Start] == unpaired {
		p.join(*p.a.Start, *p.b.Start)
	}
}

// adopt replaces the pairs by a whole map.
func (p *pairing) adopt(funcs []uint32) error {
	p.back = slices.Repeat([]uint32{isHelper}, len(p.b.Funcs))
	for f, g := range funcs {
		if uint64(g) >= uint64(len(p.back)) || p.back[g] != isHelper || !p.outlined || !p.sameType(uint32(f), g) {
			return fmt.Errorf("%w: function %d of %s cannot be function %d of %s", ErrFuncs, f, p.a.name, g, p.b.name)
		}
		p.back[g] = uint32(f)
	}
	p.forth = funcs
	return nil
}

func (p *pairing) sameType(f, g uint32) bool { return p.a.Funcs[f].Type == p.b.Funcs[g].Type }

func (p *pairing) join(f, g uint32) {
	if p.back[g], p.trail = f, append(p.trail, funcPair{f, g}); f != isHelper {
		p.forth[f] = g
	}
}

func (p *pairing) part(fg funcPair) {
	if p.back[fg[1]] = unpaired; fg[0] != isHelper {
		p.forth[fg[0]] = unpaired
	}
}

func (p *pairing) undo(to int) {
	for _, fg := range p.trail[to:] {
		p.part(fg)
	}
	p.trail = p.trail[:to]
}

// infer matches each pair, which yields more pairs.
func (p *pairing) infer() {
	anchors := len(p.trail)
	var failed []funcPair
	for i := 0; i < len(p.trail); i++ {
		fg, before := p.trail[i], len(p.trail)
		if fg[0] != isHelper && !p.match(fg, guessDepth) {
			p.undo(before)
			failed = append(failed, fg)
		}
		// A pair may have failed on a guess that later knowledge makes needless.
		if i == len(p.trail)-1 {
			failed = slices.DeleteFunc(failed, func(fg funcPair) bool {
				before := len(p.trail)
				ok := p.match(fg, guessDepth)
				if !ok {
					p.undo(before)
				}
				return ok
			})
		}
	}
	// A wrong pair would show a difference that is none, so doubt is enough to part one.
	doubted := set.New[uint32](0)
	for _, fg := range failed {
		doubted.Insert(fg[0])
		for _, k := range p.a.marks[fg[0]] {
			if f, ok := k.function(); ok && len(p.a.marks[f]) < telling {
				doubted.Insert(f)
			}
		}
	}
	for _, fg := range p.trail[anchors:] {
		if doubted.Contains(fg[0]) {
			p.part(fg)
		}
	}
}

const (
	maxNesting = 256 // of helpers; beyond it, one was a recursive function
	guessDepth = 2   // how many calls deep a guess is tested
	telling    = 4   // so many marks do not match by chance
)

// match walks the marks of a pair side by side, and joins the callees.
func (p *pairing) match(fg funcPair, depth int) bool {
	due := p.a.marks[fg[0]]
	for open := [][]mark{p.b.marks[fg[1]]}; len(open) > 0; {
		top := &open[len(open)-1]
		if len(*top) == 0 {
			open = open[:len(open)-1]
			continue
		}
		k := (*top)[0]
		*top = (*top)[1:]
		if p.steps--; p.steps < 0 || len(open) > maxNesting {
			return false
		}
		if g, ok := k.function(); ok {
			if p.back[g] == unpaired {
				p.guess(due, g, depth)
			}
			if p.back[g] == isHelper {
				open = append(open, p.b.marks[g])
				continue
			}
			k = namesFunc | mark(p.back[g])
		}
		if len(due) == 0 || due[0] != k {
			return false
		}
		due = due[1:]
	}
	return len(due) == 0
}

// guess decides whether g is the function that is due next, or a helper.
func (p *pairing) guess(due []mark, g uint32, depth int) {
	if len(due) > 0 {
		if f, ok := due[0].function(); ok && p.forth[f] == unpaired && p.sameType(f, g) {
			before := len(p.trail)
			p.join(f, g)
			plausible := depth == 0 || p.match(funcPair{f, g}, depth-1)
			if p.undo(before); plausible {
				p.join(f, g)
				return
			}
		}
	}
	p.join(isHelper, g)
}

// inOrder reports whether nothing suggests that functions were renumbered.
func (p *pairing) inOrder() bool {
	changed := set.New[string](0)
	for f, g := range p.forth {
		f := uint32(f)
		if g != unpaired && g != f || !p.sameType(f, f) {
			return false
		}
		if g == unpaired && !bytes.Equal(p.a.body(f), p.b.body(f)) {
			changed.Insert(string(p.a.body(f)))
		}
	}
	for g := range uint32(len(p.b.Funcs)) {
		moved := int(g) >= len(p.forth) || !bytes.Equal(p.a.body(g), p.b.body(g))
		if moved && p.back[g] == unpaired && changed.Contains(string(p.b.body(g))) {
			return false
		}
	}
	return true
}
