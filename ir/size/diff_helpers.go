package size

// Which functions of two builds are helpers.
//
// Nothing marks a helper in a stripped module. It shows only where the two builds were
// outlined differently:
//
//	old:  f is  A  call g         g is  B C
//	new:  f is  A B  call h       h is  C
//
// The two versions of f differ, but are equal once g and h are expanded. So nobody edited
// f, and g and h are helpers. A skeleton is a sum, so to expand a call is to add to it.

import (
	"cmp"
	"math"
	"slices"

	"wasm-outline/internal/slice"
)

// A build is one side of a diff, with what is known of its helpers.
type build struct {
	*Report
	partner           []ID
	isHelper          []bool
	mayHelp           []bool // it has no name of its own, and only calls reach it
	settled           []bool // it is known to equal its partner
	sites             []int  // how many calls it has
	expanded          []*expansion
	operations, bytes int  // of all functions
	isOutlined        bool // as far as it shows by itself
	showsAllHelpers   bool // by their names, or by their place at the end
}

func newBuild(r *Report, partner []ID) *build {
	n := len(r.Functions)
	b := &build{
		Report: r, partner: slices.Clone(partner), sites: make([]int, n), expanded: make([]*expansion, n),
		isHelper: make([]bool, n), mayHelp: make([]bool, n), settled: make([]bool, n),
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		b.isHelper[i] = f.Source == fromOutlining
		b.mayHelp[i] = b.isHelper[i] || f.Source == unnamed && (f.Via == viaCall || !f.Reachable())
		b.operations += f.Skeleton.Operations
		b.bytes += f.Skeleton.Bytes + f.Skeleton.Locals
		for callee, count := range f.callees {
			b.sites[callee] += count
			b.operations += count
		}
	}
	for _, m := range r.Modules {
		for _, id := range m.Table {
			b.mayHelp[id] = false
		}
	}
	b.showsAllHelpers = slices.Contains(b.isHelper, true)
	b.isOutlined = r.seemsOutlined() && slices.Contains(b.mayHelp, true)
	return b
}

// A buildPair is the old build and the new.
type buildPair [2]*build

// findHelpers returns the two builds with their helpers unpaired, or nil if neither seems to be outlined.
func findHelpers(old, new *Report, partners [2][]ID) *buildPair {
	if !old.hasSkeletons() || !new.hasSkeletons() {
		return nil
	}
	builds := &buildPair{newBuild(old, partners[inOld]), newBuild(new, partners[inNew])}
	if builds[inOld].knowsItsHelpers() && builds[inNew].knowsItsHelpers() {
		if !builds[inOld].isOutlined && !builds[inNew].isOutlined {
			return nil
		}
		builds.unpairHelpers()
		return builds
	}
	// Large functions that are alike may be paired crosswise at first, and would then explain each other.
	found := builds.explainAll(largestGuess)
	lastInOld, lastInNew := builds[inOld].addAppendedHelpers(), builds[inNew].addAppendedHelpers()
	if !builds[inOld].isOutlined && !builds[inNew].isOutlined && !found.suggestsOutlining(lastInOld || lastInNew) {
		return nil
	}
	// A helper may have taken the place of a function that it resembles, so the rest are paired again.
	for range 2 {
		builds.unpairHelpers()
		matchRest(builds[inOld], builds[inNew])
		if builds.explainAll(math.MaxInt).edited <= fewEdited {
			builds.guessHelpers()
		} else {
			builds.guessSmallHelpers()
		}
	}
	builds.unpairHelpers()
	return builds
}

// knowsItsHelpers reports whether names say of each function what it is.
func (b *build) knowsItsHelpers() bool {
	return !slices.ContainsFunc(b.Functions, func(f Function) bool { return b.mayHelp[f.ID] && !b.isHelper[f.ID] })
}

// seemsOutlined looks for the two marks that outlining may leave: the names of helpers, and constants in globals.
func (r *Report) seemsOutlined() bool {
	return slices.ContainsFunc(r.Functions, func(f Function) bool { return f.Source == fromOutlining }) ||
		slices.ContainsFunc(r.Modules, func(m Module) bool { return m.SharesConstants })
}

func (r *Report) hasSkeletons() bool {
	return !slices.ContainsFunc(r.Functions, func(f Function) bool { return f.Skeleton.Bytes == 0 && !f.Imported() })
}

// fewEdited is as many functions as a small change edits.
const fewEdited = 4

// An evidence counts the pairs of functions that differ only in what they call
// helpers for, those that differ only in their locals, and the others that differ.
type evidence struct{ moved, renamed, edited int }

// suggestsOutlining tells the outliner's work from a compiler's, which also inlines functions and
// allocates locals anew. But a compiler that does so in some functions changes as many in other ways.
func (e evidence) suggestsOutlining(helpersComeLast bool) bool {
	const leastExplained, explainedPerEdited = 2, 3
	explained := e.moved + e.renamed
	isClear := explained >= max(leastExplained, explainedPerEdited*e.edited-1)
	return isClear || helpersComeLast && e.edited <= fewEdited
}

// explainAll marks the helpers that explain some pair of functions. Of those that have
// a partner, it takes none of more than so many bytes.
func (builds *buildPair) explainAll(largestPaired int) (found evidence) {
	old, new := builds[inOld], builds[inNew]
	var open [][2]ID
	for id, partner := range old.partner {
		if partner != None && !old.settled[id] {
			open = append(open, [2]ID{ID(id), partner})
		}
	}
	// Each helper that is found may explain more pairs.
	for round, foundMore := 0, false; round < maxRounds && (round < 2 || foundMore); round++ {
		foundMore = false
		open = slices.DeleteFunc(open, func(pair [2]ID) bool {
			helpers, equal := builds.explain(pair, true)
			if !equal && round > 0 {
				helpers, equal = builds.explain(pair, false)
			}
			for h := range helpers {
				if builds.function(h).Bytes > largestPaired && builds[h.side].partner[h.id] != None {
					equal = false
					continue
				}
				foundMore = foundMore || !builds[h.side].isHelper[h.id]
				builds[h.side].isHelper[h.id] = true
			}
			if len(helpers) > 0 {
				found.moved++
			} else if equal && differInLocals(&old.Functions[pair[inOld]], &new.Functions[pair[inNew]]) {
				found.renamed++
			}
			old.settled[pair[inOld]], new.settled[pair[inNew]] = equal, equal
			return equal
		})
	}
	found.edited = len(open)
	return found
}

// A funcIn is a function of one side of a buildPair.
type funcIn struct {
	side int32
	id   ID
}

// A surplus says how much more often each function occurs in one version of
// some code than its partner does in the other.
type surplus map[funcIn]int

func (s surplus) add(f, partner funcIn, times int) {
	switch others := s[partner]; {
	case others == 0:
		s[f] += times
	case others > times:
		s[partner] = others - times
	default:
		delete(s, partner)
		if others < times {
			s[f] += times - others
		}
	}
}

// explain expands the calls in which two functions differ. If that makes them equal, it returns what it expanded.
// Two helpers may be partners because they are alike, so it can be told not to trust partners that differ.
func (builds *buildPair) explain(pair [2]ID, trustsPartners bool) (helpers surplus, equal bool) {
	partnerOf := func(f funcIn) funcIn {
		b := builds[f.side]
		if b.settled[f.id] || !b.mayHelp[f.id] || trustsPartners && !b.isHelper[f.id] {
			return funcIn{1 - f.side, b.partner[f.id]}
		}
		return funcIn{1 - f.side, None}
	}
	var hashes [2]uint32
	calls, helpers := surplus{}, surplus{}
	addCode := func(f funcIn, hash uint32, times int) {
		hashes[f.side] += hash * uint32(times)
		for id, count := range builds.function(f).callees {
			callee := funcIn{f.side, id}
			calls.add(callee, partnerOf(callee), count*times)
		}
	}
	for side, id := range pair {
		addCode(funcIn{int32(side), id}, builds[side].Functions[id].Skeleton.Hash, 1)
	}

	// A function that is no helper may be expanded too early, and then its partner's
	// expansion cancels it. But if the two were edited, the expanding might never end.
	const leastSteps, stepsPerCall, mostTimes = 32, 8, 1 << 16
	steps := leastSteps + stepsPerCall*len(calls)
	for len(calls) > 0 {
		for _, f := range builds.likeliestHelpers(calls) {
			times := calls[f]
			if times == 0 {
				continue
			}
			if steps--; steps < 0 || times > mostTimes || !builds[f.side].mayHelp[f.id] {
				return nil, false
			}
			delete(calls, f)
			helpers.add(f, partnerOf(f), times)
			hash, _ := builds.function(f).Skeleton.Inlined()
			addCode(f, hash, times)
		}
	}
	if hashes[inOld] != hashes[inNew] {
		return nil, false
	}
	return helpers, true
}

func (builds *buildPair) function(f funcIn) *Function { return &builds[f.side].Functions[f.id] }

// doubt is least for known helpers, and then for functions that only one build has.
func (builds *buildPair) doubt(f funcIn) int {
	switch b := builds[f.side]; {
	case !b.mayHelp[f.id]:
		return 3
	case b.isHelper[f.id]:
		return 0
	case b.partner[f.id] == None:
		return 1
	}
	return 2
}

// likeliestHelpers returns the functions of the least doubt, the smallest first.
func (builds *buildPair) likeliestHelpers(calls surplus) (funcs []funcIn) {
	least := math.MaxInt
	for f := range calls {
		if doubt := builds.doubt(f); doubt < least {
			least, funcs = doubt, append(funcs[:0], f)
		} else if doubt == least {
			funcs = append(funcs, f)
		}
	}
	slices.SortFunc(funcs, builds.smallerFirst)
	return funcs
}

func (builds *buildPair) smallerFirst(f, g funcIn) int {
	bytes := builds.function(f).Bytes - builds.function(g).Bytes
	return cmp.Or(bytes, cmp.Compare(f.side, g.side), cmp.Compare(f.id, g.id))
}

// addAppendedHelpers finds the helpers that both builds use alike. They are a module's last functions unless it
// was renumbered. So where most known helpers stand among those, it takes all from the first of them on.
func (b *build) addAppendedHelpers() (found bool) {
	const lastPerStray = 5 // Renumbering also puts many helpers last, but more of them stray.
	count := func(marks []bool) int { return len(slice.Filter(marks, func(isSet bool) bool { return isSet })) }
	for funcs := range b.byModule {
		isHelper, mayHelp := b.isHelper[funcs[0].ID:][:len(funcs)], b.mayHelp[funcs[0].ID:][:len(funcs)]
		first := len(funcs)
		for i := len(funcs) - 1; i >= 0 && mayHelp[i]; i-- {
			if isHelper[i] {
				first = i
			}
		}
		if last, before := count(isHelper[first:]), count(isHelper[:first]); last > before {
			copy(isHelper[first:], mayHelp[first:])
			found = true
			b.showsAllHelpers = b.showsAllHelpers || last > lastPerStray*before
		}
	}
	return found
}

// unpairHelpers parts each helper from its partner, which is a helper too if the two are equal.
// If they are not, the functions that call them are no longer known to be equal either.
func (builds *buildPair) unpairHelpers() {
	for side, b := range builds {
		other := builds[1-side]
		for id, partner := range b.partner {
			if b.isHelper[id] && partner != None {
				other.isHelper[partner] = other.isHelper[partner] || other.mayHelp[partner] && b.settled[id]
				b.partner[id], other.partner[partner] = None, None
				b.settled[id], other.settled[partner] = false, false
			}
		}
	}
	for side, b := range builds {
		isUnknown := func(id ID) bool { return b.partner[id] == None && !b.isHelper[id] && b.mayHelp[id] }
		for id, partner := range b.partner {
			if b.settled[id] && slices.ContainsFunc(b.Functions[id].Calls, isUnknown) {
				b.settled[id], builds[1-side].settled[partner] = false, false
			}
		}
	}
}

// callees yields each function that f calls, and at how many places.
func (f *Function) callees(yield func(ID, int) bool) {
	for i, count := range f.CallCounts {
		if count > 0 && !yield(f.Calls[i], count) {
			return
		}
	}
}
