package verify

// What a trial does. A plan is drawn afresh, or is a variation on one that led
// the same function into a new block: that is how trials get past nested tests.
// A variation changes an argument, or a word of memory that the calls have read.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

const (
	keptPerTarget = 6
	keptInAll     = 8_192
	// freshTrials are a target's first, which vary nothing. Later, one in freshOneIn is fresh.
	freshTrials = 3
	freshOneIn  = 2
	// maxEarlierCalls bounds the calls of other exports that come before an export's own.
	maxEarlierCalls = 3
	// maxMutations bounds the changes in one variation.
	maxMutations = 3
	// How often each of these is changed, where there are any. Otherwise it is memory.
	varyGlobalOneIn  = 8
	varyAnswersOneIn = 8
	varyArgOneIn     = 3
	// In one plan in so many, imports may throw.
	throwingOneIn = 4
	// maxPatches bounds the words outside the arena that one plan sets.
	maxPatches = 32
)

type plan struct {
	steps    []step
	arena    []byte        // written first, unless nil
	patches  []patch       // written next
	globals  []globalValue // for imported ones
	mayThrow bool          // imports may throw

	mends bool // it is meant to get past the trap of the plan that it varies

	// Of a plan that was kept, or the one that this varies:
	used  int64    // the most fuel that a call took
	fuel  int64    // for each call
	reads []access // in order
	hints []hint   // that have yet to be tried, the next last
}

// A step is a call, with a source for each argument and one for the answers of imports.
type step struct {
	target  *target
	args    []source
	answers source
}

// An access is some bytes of the first memory.
type access struct {
	address uint64
	width   int
}

// A patch gives the bytes of an access outside the arena, as a little-endian number.
type patch struct {
	access
	value uint64
}

type globalValue struct {
	index [2]uint32
	from  source
}

type planner struct {
	source  // for all choices, and with the arena's address
	*module // the first
	palettes
	exports []*target
	globals []place // the imported ones that a plan may set
	patches bool    // a plan may write outside the arena
	scratch []byte  // as long as the arena
	kept    int
	tests   map[uint32]test // by Pos in the second module
}

// draw returns a source with a seed of its own.
func (p *planner) draw(t *target, m mix) source {
	if t.clues == nil {
		t.clues = p.cluesIn(t.funcs[0])
	}
	s := source{mix: m, clues: t.clues, arena: p.arena}
	s.Seed(p.Uint64(), 0)
	return s
}

func (p *planner) oneIn(n int) bool { return p.below(n) == 0 }

func (p *planner) anyMix() mix {
	if len(p.scratch) == 0 {
		return mixes[0]
	}
	return mixes[p.below(len(mixes))]
}

func (p *planner) answers(t *target) source {
	if p.oneIn(2) {
		return p.draw(t, mostlyZeros) // success, in most interfaces
	}
	return p.draw(t, p.anyMix())
}

func (p *planner) step(t *target) step {
	s, m := step{target: t, answers: p.answers(t)}, p.anyMix()
	s.args = make([]source, len(p.FuncType(t.funcs[0]).Params))
	for i := range s.args {
		s.args[i] = p.draw(t, m)
	}
	return s
}

// next returns a plan that ends in a call of t. Its arena lasts until the next.
func (p *planner) next(t *target) plan {
	if hinted, ok := p.followHint(t); ok {
		return hinted
	}
	if n := len(t.kept); n > 0 && t.trials >= freshTrials && !p.oneIn(freshOneIn) {
		return p.vary(t, t.kept[p.late(n)])
	}
	// An export takes turns: alone in untouched memory, alone with an arena, and twice after others.
	const turns = 4
	turn := t.trials % turns
	fresh := plan{mayThrow: p.catches && p.oneIn(throwingOneIn)}
	if len(p.scratch) > 0 && (t.export == nil || turn != 0) {
		fresh.arena = p.scratch
		p.fill(fresh.arena, p.draw(t, p.anyMix()), p.Memories[0].Is64)
	}
	if t.export != nil && turn >= turns/2 {
		for range 1 + p.below(maxEarlierCalls) {
			fresh.steps = append(fresh.steps, p.step(p.exports[p.below(len(p.exports))]))
		}
	}
	fresh.steps = append(fresh.steps, p.step(t))
	if len(p.globals) > 0 && t.trials > 0 && p.oneIn(2) {
		p.varyGlobal(t, &fresh)
	}
	return fresh
}

// late returns a number below n, and more often a high one.
func (p *planner) late(n int) int { return max(p.below(n), p.below(n)) }

// copyOf returns a plan whose steps and arena may be changed.
func (p *planner) copyOf(old plan) plan {
	old.steps = slices.Clone(old.steps)
	if old.arena != nil {
		old.arena = append(p.scratch[:0], old.arena...)
	}
	return old
}

// followHint takes the next hint of the newest plan that has one left.
func (p *planner) followHint(t *target) (_ plan, ok bool) {
	for i := range slices.Backward(t.kept) {
		for old := &t.kept[i]; len(old.hints) > 0; {
			h := slice.Pop(&old.hints)
			known := p.tests[h.test]
			if h.test != 0 {
				if known.settled() {
					continue
				}
				known.tries++
				p.tests[h.test] = known
			}
			varied := p.copyOf(*old)
			varied.mends = h.test == 0
			if h.width > 0 {
				p.write(&varied, patch{h.access, h.value})
			} else {
				varied.setArg(h.arg, source{isExact: true, exact: h.value})
			}
			return varied, true
		}
	}
	return plan{}, false
}

func (p *plan) setArg(i int, from source) {
	last := slice.Last(p.steps)
	last.args = slices.Clone(last.args)
	last.args[i] = from
}

func (p *planner) vary(t *target, old plan) plan {
	varied := p.copyOf(old)
	last := slice.Last(varied.steps)
	for range 1 + p.below(maxMutations) {
		switch {
		case len(p.globals) > 0 && p.oneIn(varyGlobalOneIn):
			p.varyGlobal(t, &varied)
		case p.imported > 0 && p.oneIn(varyAnswersOneIn):
			last.answers = p.answers(t)
		case len(old.reads) > 0 && (len(last.args) == 0 || !p.oneIn(varyArgOneIn)):
			at, from := old.reads[p.late(len(old.reads))], p.draw(t, p.anyMix())
			p.write(&varied, patch{at, from.word(at.width)})
		case len(last.args) > 0:
			varied.setArg(p.below(len(last.args)), p.draw(t, p.anyMix()))
		default:
			last.answers = p.answers(t)
		}
	}
	return varied
}

func (p *planner) varyGlobal(t *target, varied *plan) {
	index := p.globals[p.below(len(p.globals))].Index
	others := slice.Filter(varied.globals, func(g globalValue) bool { return g.index != index })
	varied.globals = append(others, globalValue{index: index, from: p.draw(t, p.anyMix())})
}

func (p *planner) write(varied *plan, change patch) {
	if offset, ok := varied.arenaOffset(change.access, p.arena); ok {
		change.put(varied.arena[offset:])
		return
	}
	others := slice.Filter(varied.patches, func(q patch) bool { return q.access != change.access })
	varied.patches = append(others[max(0, len(others)+1-maxPatches):], change)
}

// arenaOffset returns where an access lies in the plan's arena, if it does.
func (p *plan) arenaOffset(at access, arena uint64) (offset uint64, ok bool) {
	offset = at.address - arena
	return offset, at.address >= arena && offset+uint64(at.width) <= uint64(len(p.arena))
}

// put writes the patch's bytes to the start of b, and returns them.
func (p patch) put(b []byte) []byte {
	for i := range p.width {
		b[i] = byte(p.value >> (8 * i))
	}
	return b[:p.width]
}

// keep remembers a plan for t, in place of the oldest if need be.
func (p *planner) keep(t *target, good plan) {
	if len(t.kept) == keptPerTarget || len(t.kept) > 0 && p.kept >= keptInAll {
		t.kept = slices.Delete(t.kept, 0, 1)
		p.kept--
	}
	if p.kept < keptInAll {
		good.arena = slices.Clone(good.arena)
		t.kept = append(t.kept, good)
		p.kept++
	}
}

func (p *planner) forget(t *target) {
	p.kept -= len(t.kept)
	t.kept = nil
}

// variableGlobals lists the imported numbers that a plan may set. An immutable
// one must not have gone into an initialiser or a segment's offset.
func variableGlobals(p *modulePair) (globals []place) {
	fixed := [2][]bool{p.a.initializingGlobals(), p.b.initializingGlobals()}
	for _, at := range p.places {
		if at.Kind == ir.ExternGlobal && !at.Exported && !p.a.Globals[at.Index[0]].Type.IsRef() &&
			!fixed[0][at.Index[0]] && !fixed[1][at.Index[1]] {
			globals = append(globals, at)
		}
	}
	return globals
}
