package repeat

// The walk down the suffix tree.
//
// A node gives the places that begin with the same symbols, sorted by what follows.
// From each seed the search goes down one instruction at a time, and splits the sites
// wherever they part: by symbol, as the tree does, and in the middle of its edges by
// shape (shape.go). A split only permutes a range of the sites, so a repeat's sites
// are a slice of the seed's and cost no memory.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/stringify"
)

// The bounds that keep the search linear. Raising any gains under 0.1% of the code.
const (
	maxForks    = 3    // on one path
	shortLength = 24   // instructions; see startsARepeat
	recheck     = 16   // instructions between two such tests
	maxLength   = 1000 // instructions, unless the repeat begins a function
	maxLate     = 256  // splits on one path past maxLength; each takes a frame, and plans from the start
	// Past shortLength, at least one in this many sites must start a repeat.
	sitesPerStart = 32
)

// A finder searches from one seed after another.
type finder struct {
	code     *Index
	planner  *Planner
	listener Listener // or nil

	takesAll bool // even repeats that a longer one makes needless
	single   bool
	found    []Candidate
	stops    []window // where the repeat could end, since the last split
	split    splitter
	spare    []int32 // room for copies of sites
}

// forks are the offsets at which a path took differing constants for an operand
// while another path took them one by one.
type forks struct {
	offsets [maxForks]int32
	n       int
	late    int  // splits past maxLength
	thinned bool // see thin
}

// search returns the candidates below a seed, in a slice that it will use again.
func (f *finder) search(s seed) []Candidate {
	f.found, f.single = f.found[:0], s.single
	f.descend(s.sites, new(emptyWindow()), forks{}, false)
	return f.found
}

// descend extends a copy of from over the sites until they part, keeps the best repeat
// on the way, and goes on with each part. If differs, the next instruction is an operand.
func (f *finder) descend(sites []int32, from *window, forked forks, differs bool) {
	if from.length > maxLength {
		forked.late++
	}
	if len(sites) < f.planner.terms.Model.MinSites || forked.late > maxLate {
		return
	}
	if !f.planner.mayPay(from, sites) || f.covered(sites, &forked) {
		return
	}
	w := *from
	f.planner.trace.rewind(&w)
	f.stops = f.stops[:0]
	parted := f.extend(sites, &w, differs, forked.thinned)
	f.keepBest(sites)
	switch parted {
	case bySymbol:
		f.splitBySymbol(sites, &w, forked)
	case byShape:
		f.splitByShape(sites, &w, forked)
	case byOffset:
		f.splitByOffset(sites, &w, forked)
	case tooFewStarts:
		forked.thinned = true
		f.descend(thin(sites), &w, forked, false)
	}
}

func (f *finder) splitBySymbol(sites []int32, w *window, forked forks) {
	symbols := f.code.symbols[w.length:]
	for len(sites) > 0 {
		n, symbol := 1, symbols[sites[0]]
		if !f.continues(symbol) {
			return // these sort last
		}
		for n < len(sites) && symbols[sites[n]] == symbol {
			n++
		}
		f.descend(sites[:n], w, forked, false)
		sites = sites[n:]
	}
}

// continues reports whether a repeat can go on with a symbol at its top level.
func (f *finder) continues(symbol uint32) bool {
	return symbol != stringify.Fixed && !f.code.Code.Kind(symbol).Op.Has(ir.EffectEndsArm)
}

// A parting says why a window grew no further.
type parting uint8

const (
	together parting = iota // they have not parted
	ended
	bySymbol
	byShape  // the splitter has their keys
	byOffset // likewise
	tooFewStarts
)

// extend grows w for as long as the sites agree, and notes where it could stop.
func (f *finder) extend(sites []int32, w *window, differs, thinned bool) parting {
	fewestBytes := f.planner.fewestBytes(w, len(sites))
	for ; ; differs = false {
		if !differs {
			if parted := f.next(sites, w, thinned); parted != together {
				return parted
			}
		}
		if refused := f.planner.trace.step(w, sites, differs); refused != Accepted {
			f.refuse(sites, w, refused)
			return ended
		}
		switch {
		case w.depth > 0:
		case f.listener != nil:
			f.judge(sites, w)
		case w.bytes >= fewestBytes && f.endsWell(w) && f.planner.bound(w, len(sites)) > 0:
			f.stops = append(f.stops, *w)
		}
	}
}

// next compares the sites in the instruction after the window.
func (f *finder) next(sites []int32, w *window, thinned bool) parting {
	x := f.code
	place := sites[0] + w.length
	symbol := x.symbols[place]
	k := x.Code.Kind(symbol)
	op := k.Op
	if w.depth == 0 {
		switch {
		case w.dead || f.single && w.length > 0:
			return ended
		case symbol != x.symbols[sites[len(sites)-1]+w.length] || !f.continues(symbol):
			return bySymbol // the sites are sorted, so the first and the last speak for all
		}
		length := w.length + 1
		if op.Opens() {
			length = w.length + int32(x.reach[place])
		}
		if length > maxLength && slices.ContainsFunc(sites, func(s int32) bool { return x.Locate(s).At > 0 }) {
			return ended
		}
		due := length > shortLength && (w.length <= shortLength || w.length%recheck == 0)
		// One that takes from the stack could as well begin with the code that every site has for that.
		due = due || int32(len(k.In)) > w.height-w.low && op != ir.OpBrIf && !f.takesAll
		if due && !thinned && !f.startsARepeat(sites) {
			return tooFewStarts
		}
	}
	if k.AnyOffset && !f.sameOffsets(sites, w) {
		return byOffset
	}
	if !f.sameShape(sites, w, op) {
		return byShape
	}
	return together
}

// endsWell reports whether a window's last instruction can add anything. One that
// sets a local or fetches an operand would only come back at the site, unless it
// brings the window to where its exit goes. Nor does a last and only exit help.
func (f *finder) endsWell(w *window) bool {
	at, trace := w.length-1, &f.planner.trace
	if last := trace.steps[at]; w.exit < 0 && last.slot >= 0 {
		return last.op == ir.OpLocalGet && trace.slot[last.slot].first != at
	}
	return w.exit != at
}

// startsARepeat bounds the work for each symbol. Every suffix of a long repeat is a
// repeat too, so past a short length only sites that differ in what precedes them
// go on. Those start a repeat that no longer one holds.
func (f *finder) startsARepeat(sites []int32) bool {
	starts := 0
	var previous leftContext
	for i := 0; i < len(sites) && starts*sitesPerStart < len(sites); i++ {
		context := f.code.leftContext(sites[i])
		if context.symbol == stringify.Fixed || f.code.isOld(sites[i]) || i > 0 && context != previous {
			starts++
		}
		previous = context
	}
	return starts*sitesPerStart >= len(sites)
}

// A leftContext is the instruction that precedes a site, not counting reads of locals that the
// site could take from the stack. It may only be compared for equality: the numbers of symbols
// and of wide constants depend on which goroutine met them first.
type leftContext struct {
	// symbol is Fixed where no repeat could grow further to the left, or where that could cost an engine a constant.
	symbol   uint32
	distance int32
	// No repeat begins with constants that differ, so a constant's value counts.
	constant constantKey
}

func (x *Index) leftContext(site int32) leftContext {
	const farthest = 4
	const control = ir.EffectStructure | ir.EffectBranch | ir.EffectEnds
	for place := site - 1; place >= max(site-farthest, 0); place-- {
		context := leftContext{symbol: x.symbols[place], distance: site - place}
		switch op := x.kindAt(place).Op; {
		case context.symbol == stringify.Fixed || op.Has(control) || x.costly[place]:
			return leftContext{}
		case x.isConstant(place):
			context.constant = x.constant(place)
			return context
		case op != ir.OpLocalGet:
			return context
		}
	}
	return leftContext{}
}

// refuse tells the listener that a filter will not let w grow, if w had any promise.
func (f *finder) refuse(sites []int32, w *window, reason Reason) {
	if f.listener != nil && f.planner.ceiling(w, len(sites)) > 0 {
		f.tell(sites, w, reason)
	}
}

// judge puts a window that is longer than a call through the remaining filters, for the listener.
func (f *finder) judge(sites []int32, w *window) {
	if call, _ := f.planner.terms.Indices.Call(len(sites)); w.gain() > call {
		f.tell(sites, w, f.planner.verdict(w, sites))
	}
}

func (p *Planner) verdict(w *window, sites []int32) Reason {
	if p.ceiling(w, len(sites)) <= 0 {
		return TooShort
	}
	if refused := p.resultsFilter(w); refused != Accepted {
		return refused
	}
	apart, refused := p.dedupeFilter(w, sites)
	if refused != Accepted {
		return refused
	}
	if refused := p.costFilter(w, apart); refused != Accepted {
		return refused
	}
	return LeftOver
}

func (f *finder) tell(sites []int32, w *window, reason Reason) {
	f.listener.Refused(sites, w.length, f.planner.ceiling(w, len(sites)).WholeBytes(), reason)
}
