package heat

// The part of the static estimate that looks at one function: how hot each block
// is for each unit of the function's weight, and how much weight each call passes on.
//
// The factors are expectations over many programs, in which most loops never run
// and the odds of a branch are only a guess. So they are far milder than a loop's
// trip count, and a block's probability counts only to a power below 1.

import (
	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
)

const (
	// Each loop around a block, up to deepestLoop.
	perLoop     = doubling
	deepestLoop = 4
	// Each loop around a call. It counts for more, since only a root of it arrives.
	perLoopOfCall = 3 * doubling / 2
	// A loop around a wide switch is an interpreter or a parser, which turns very often.
	// So a switch with more cases than this makes each no colder than this many would.
	plainCases = 4
	// A block that calls is glue, and the work is elsewhere.
	withCall = -doubling / 2
	// One that also names an address reports, registers or initialises something.
	withCallAndAddress = -doubling
	// A function with fewer instructions than this was made small to be called often.
	smallFunction = 256
	// No probability counts as less.
	leastProbability = -10 * doubling

	// unit is the level of a plain block, which leaves room on both sides in 32 bits.
	unit = 16 * doubling
)

// A weigher holds the scratch space for one function at a time.
type weigher struct {
	nest
	graph      *callgraph.Graph
	classes    *classes
	signatures []uint32
	funcs      uint32
	isGo       bool
	hints      map[uint32]bool

	blocks []block
	calls  []call
	edges  []uint64
}

type block struct {
	probability uint64
	mix
	calls, address, deadEnd bool
	callLevel               level

	// Of the loop that it heads, without inner loops:
	exitOdds  uint64
	loopMix   mix
	cases     int32 // of its widest switch
	tripCount level // the factor that a switch adds
}

// A mix counts instructions.
type mix struct{ size, arithmetic int32 }

func (m *mix) add(n mix) {
	m.size += n.size
	m.arithmetic += n.arithmetic
}

// density is 0 without arithmetic, and 4 doublings where a quarter is arithmetic.
// A few instructions are too few to tell.
func (m mix) density() level {
	const priorSize, arithmeticWeight = 16, 64
	size := uint64(m.size) + priorSize
	return log(size+arithmeticWeight*uint64(m.arithmetic)) - log(size)
}

// A call goes to a function or, numbered after all of those, to a signature.
type call struct {
	target uint32
	block  int32
	level  level
}

// A weighed function still lacks its weight.
type weighed struct {
	runs  []run // with heat relative to unit
	calls []call
	own   level // what its own code says about all of it
}

func (w *weigher) weigh(f *ir.Func) weighed {
	w.build(f)
	if w.isGo {
		w.threadGoJumps()
	}
	w.findLoops()
	w.read()
	w.findDeadEnds()
	w.findProbabilities()
	whole := w.sumLoops()

	result := weighed{
		runs: make([]run, w.Exit()), calls: make([]call, len(w.calls)),
		own: whole.density().squareRoot() + max(0, log(smallFunction)-log(uint64(len(f.Instrs)))).fourthRoot(),
	}
	for b := range w.Exit() {
		heat, callLevel := w.levels(b)
		w.blocks[b].callLevel = callLevel
		result.runs[b] = run{end: w.Start(b + 1), size: w.blocks[b].size, heat: toHeat((unit + heat).exp())}
	}
	for i, c := range w.calls {
		c.level = w.blocks[c.block].callLevel
		result.calls[i] = c
	}
	return result
}

// read looks at the instructions of each block.
func (w *weigher) read() {
	w.blocks = scratch.Zeroed(w.blocks, int(w.Exit())+1)
	w.calls = w.calls[:0]
	for b := range w.Exit() {
		v, code := &w.blocks[b], w.Instrs(b)
		v.size = int32(len(code))
		for i := range code {
			switch in := &code[i]; w.classes[in.Op] {
			case plain:
			case structure:
				v.size--
			case arithmetic:
				v.arithmetic++
			case constant:
				v.address = v.address || looksLikeAddress(in.Imm)
			case directCall:
				v.calls = true
				v.deadEnd = v.deadEnd || w.graph.NoReturn(in.Index())
				w.calls = append(w.calls, call{target: in.Index(), block: b})
			case indirectCall:
				v.calls = true
				w.calls = append(w.calls, call{target: w.funcs + w.signatures[in.Index()], block: b})
			}
		}
	}
}

// sumLoops describes each loop, and returns the mix of the whole function.
func (w *weigher) sumLoops() (whole mix) {
	for _, b := range w.order {
		if v := &w.blocks[b]; !v.deadEnd {
			whole.add(v.mix)
			if header := w.loop(b); header != none {
				loop := &w.blocks[header]
				loop.loopMix.add(v.mix)
				loop.cases = max(loop.cases, int32(len(w.Successors(b))))
			}
		}
	}
	for _, b := range w.order {
		if loop := &w.blocks[b]; w.nodes[b].header {
			loop.tripCount = max(0, log(uint64(loop.cases))-log(plainCases))
			if outer := w.nodes[b].outer; outer != none {
				loop.tripCount = max(loop.tripCount, w.blocks[outer].tripCount.squareRoot())
			}
		}
	}
	return whole
}

// damped raises a probability, which is only a guess, to the power 3/4.
func damped(probability level) level { return max(probability, leastProbability) * 3 / 4 }

// levels returns how hot a block is, and how much weight its calls pass on.
func (w *weigher) levels(b int32) (heat, calls level) {
	if w.nodes[b].rank == 0 { // a legacy handler, or dead code
		return leastProbability, leastProbability
	}
	v := &w.blocks[b]
	probability := log(v.probability) - certain
	heat = damped(probability)
	calls = heat
	if header := w.loop(b); header != none {
		// A loop that is seldom entered makes up for it by turning.
		loop, depth := &w.blocks[header], level(min(w.nodes[b].depth, deepestLoop))
		entered := log(loop.probability) - certain
		heat = max(entered, leastProbability).squareRoot() + damped(probability-entered) +
			depth*perLoop + loop.tripCount + loop.loopMix.density().fourthRoot()
		calls += depth*perLoopOfCall + loop.tripCount.squareRoot()
	}
	if v.calls {
		heat += withCall
	}
	if v.calls && v.address {
		heat += withCallAndAddress
		calls += withCallAndAddress
	}
	return heat, calls
}
