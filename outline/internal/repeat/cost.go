package repeat

// The cost filter: how a repeat would become a helper, and what that would save.

import (
	"math"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// A layout is one way to make a window into a helper.
type layout struct {
	exit    Exit
	params  Slots
	outputs Slots
	// spilled are the outputs for which there is no room among the results. They
	// pass through scratch globals, which the site reads right after the call.
	spilled Slots

	signature previous.Signature

	siteGain int // bytes that a site saves before it writes anything back
	siteCost int // plain instructions that a site adds at run time
	sites    int
	bytes    int // saved by all sites, less the helper's own
	score    cost.Score
}

// wrapped reports whether exits branch to a block around the code, to share what follows it.
func (l *layout) wrapped() bool { return l.exit == FlagExit || l.exit == JoinExit && l.outputs != 0 }

// A Planner prices repeats. It is for one goroutine.
type Planner struct {
	code  *Index
	terms *Terms
	trace tracer

	live         []Slots         // by site: the written locals that are live after it
	lowest       [maxSlots]int32 // by displaced base: the site with the lowest offsets
	ignoresSpeed bool
}

// NewPlanner returns a planner, which follows any later change of the terms.
func NewPlanner(code *Index, terms *Terms) *Planner {
	return &Planner{code: code, terms: terms, trace: tracer{code: code, callSizes: terms.Indices.CallSizes}}
}

// A Plan is the best way to make a helper of a repeat.
type Plan struct {
	window window
	layout layout
}

// Score returns what the plan gains, after all prices and charges.
func (pl *Plan) Score() cost.Score { return pl.layout.score }

// Rank returns the score as a Candidate has it.
func (pl *Plan) Rank() int32 { return rank(pl.layout.score) }

// rank is a score in quarter bytes, so that it fits 32 bits.
func rank(s cost.Score) int32 { return int32(min(s/(cost.Bytes(1)/4), math.MaxInt32)) }

// Plan prices a candidate for some of its sites, and reports whether it pays.
func (p *Planner) Plan(sites []int32, length int32) (Plan, bool) {
	w, refused := p.trace.replay(sites, length)
	if refused != Accepted || p.bound(&w, len(sites)) <= 0 {
		return Plan{}, false
	}
	best := p.bestLayout(&w, sites)
	return Plan{w, best}, best.score > 0
}

// costFilter says why sites that do not overlap make no helper.
func (p *Planner) costFilter(w *window, sites []int32) Reason {
	if p.bestLayout(w, sites).score > 0 {
		return Accepted
	}
	p.ignoresSpeed = true
	defer func() { p.ignoresSpeed = false }()
	if p.bestLayout(w, sites).score > 0 {
		return TooHot
	}
	worst := Accepted
	for _, live := range p.live {
		worst = max(worst, p.outputsFilter(live))
	}
	if worst != Accepted {
		return worst
	}
	return CostlyOutputs
}

// bound is at least the score of any layout for w with so many sites.
func (p *Planner) bound(w *window, sites int) cost.Score {
	if p.resultsFilter(w) != Accepted {
		return 0
	}
	return p.ceiling(w, sites)
}

// ceiling is the score that w would have if it were cold, and needed no write-backs and no exit.
func (p *Planner) ceiling(w *window, sites int) cost.Score {
	call, displaced := p.terms.Indices.Call(sites)
	prologue := cost.AccessBytes*w.stackIn() + displaceBytes*w.displaced.count()
	helper := cost.EmptyFuncBytes + prologue + int(w.bytes-w.exitBytes) + displaced + p.terms.NameBytes
	return cost.Score(sites)*p.siteScore(w, w.gain()-call) + p.helperScore(w, helper)
}

// siteScore is what a site that saves so many bytes is worth, apart from its speed.
func (p *Planner) siteScore(w *window, bytes int) cost.Score {
	return cost.Bytes(bytes) - p.terms.Model.Charges.Site(w.operands()) - p.savedLater(w)
}

// helperScore is what a helper of so many bytes is worth, apart from its sites.
func (p *Planner) helperScore(w *window, bytes int) cost.Score {
	return p.savedLater(w) - cost.Bytes(bytes+p.terms.Round.HelperCharge) - p.terms.Model.Charges.Helper(int(w.bytes))
}

// savedLater is what later rounds are expected to save on one copy of a window.
func (p *Planner) savedLater(w *window) cost.Score {
	return cost.Bytes(int(w.bytes)*p.terms.Round.SavedLater) / 100
}

// bestLayout returns one whose score is not positive if none pays.
func (p *Planner) bestLayout(w *window, sites []int32) (best layout) {
	var room [maxChoices + 1]Slots
	offsetBytes := p.findLowest(w, sites)
	for _, outputs := range p.outputChoices(w, sites, room[:0]) {
		for exit := NoExit; exit <= FlagExit; exit++ {
			l, ok := p.layOut(w, exit, outputs, len(sites), offsetBytes)
			if !ok {
				continue
			}
			p.addSites(&l, w, sites)
			if l.score > best.score {
				best = l
			}
		}
	}
	return best
}

// layOut works out all of a layout that does not depend on which sites take part.
func (p *Planner) layOut(w *window, exit Exit, outputs Slots, sites, offsetBytes int) (l layout, ok bool) {
	neverReturns := exit == NoExit && w.dead
	if !w.allows(exit) || !w.mayReturn(outputs) || neverReturns && outputs != 0 {
		return l, false
	}
	model, results := p.terms.Model, w.stackResults(exit)
	l = layout{exit: exit, outputs: outputs, params: w.inputs | outputs&^(w.assigned&w.atExits)}
	l.spilled, ok = p.trace.spills(outputs, model.MaxResults-results)
	arguments := l.params.count() + w.displaced.count()
	params, spills := w.stackIn()+arguments, l.spilled.count()
	if !ok || spills > p.terms.MaxSpills || params > cost.MaxParams {
		return l, false
	}

	call, displaced := p.terms.Indices.Call(sites)
	returned := outputs.count() - spills
	site := cost.AccessBytes*arguments + call + cost.BareBytes*returned // at least a drop for each
	if neverReturns {
		site += cost.BareBytes
	} else if exit == FlagExit || w.dead {
		site += cost.BranchBytes
	}
	l.signature, l.siteGain = previous.Signature{Params: params, Results: results + returned}, int(w.bytes)-site
	l.siteCost = model.CallCost + model.LengthCost(int(w.bytes)) + params + results + returned
	l.siteCost += model.SpillCost*spills + p.displacementCost()*w.displaced.count()
	if exit == FlagExit {
		l.siteCost += model.ExitCost
	}

	epilogue := cost.AccessBytes * (returned + 2*spills) // a spill is a read and a write
	body := p.declarationBytes(w, l.params) + cost.AccessBytes*w.stackIn() + int(w.bytes) + epilogue + cost.BareBytes
	body += displaceBytes*w.displaced.count() + offsetBytes
	switch {
	case exit == FlagExit:
		body += cost.BlockBytes + 2*cost.FlagBytes + cost.BareBytes + epilogue // with a return
	case l.wrapped():
		body += cost.BlockBytes
	default:
		body -= int(w.exitBytes)
	}
	l.bytes = -(cost.TypeIndexBytes + binary.UintSize(body) + body + p.terms.NameBytes + displaced)
	return l, true
}

// declarationBytes returns the bytes that declare a helper's own locals.
func (p *Planner) declarationBytes(w *window, params Slots) int {
	const countBytes = 1
	bytes := countBytes
	types := make([]ir.ValType, 0, 8)
	for rest := (1<<w.numSlots - 1) &^ params; rest != 0; rest &= rest - 1 {
		if t := p.trace.slot[rest.first()].typ; !slices.Contains(types, t) {
			types = append(types, t)
			bytes += countBytes + binary.ValTypeSize(t)
		}
	}
	return bytes
}

// addSites adds up the sites that gain by a layout.
func (p *Planner) addSites(l *layout, w *window, sites []int32) {
	l.score = p.helperScore(w, -l.bytes)
	wasHelper := false
	for i, s := range sites {
		if bytes, score := p.site(l, w, s, p.live[i]); score > 0 {
			wasHelper = wasHelper || p.code.isOld(s) && p.code.fidelity(l, w, s) == faithful
			l.sites++
			l.bytes += bytes
			l.score += score
		}
	}
	l.score -= p.terms.Model.Charges.Leftovers(int(w.bytes), min(l.sites, len(sites)-l.sites))
	if p.code.advice != nil && !wasHelper {
		l.score -= cost.Bytes(p.terms.Round.OldHelperBonus)
	}
	if l.sites < p.terms.Model.MinSites {
		l.score = 0
	}
}

// site returns the bytes that one site saves under a layout, and what that is
// worth after its price. It is worth nothing where the layout does not serve it.
func (p *Planner) site(l *layout, w *window, site int32, live Slots) (bytes int, score cost.Score) {
	if live&^l.outputs != 0 || l.exit == JoinExit && !w.dead && !p.code.joins(w, site) {
		return 0, 0
	}
	// A live output takes a local.set in place of the drop, or a global.get and a local.set.
	returned, spilled := (live &^ l.spilled).count(), (live & l.spilled).count()
	bytes = l.siteGain - (cost.AccessBytes-cost.BareBytes)*returned - 2*cost.AccessBytes*spilled
	if w.displaced != 0 {
		bytes += p.displacementBytes(w, site)
	}
	score = p.siteScore(w, bytes)
	if p.code.prices != nil && !p.ignoresSpeed {
		price := p.code.prices[site].Times(l.siteCost)
		if w.specialises && (score > price || p.code.isOld(site)) {
			price += p.lostConstants(w, site)
		}
		score = p.code.afterPrice(site, score, price)
	}
	if p.code.advice != nil && score > 0 {
		score = score * p.code.fidelity(l, w, site) / faithful
	}
	return bytes, score
}

// lostConstants prices the constants that an engine would no longer see where a site's
// code uses them: those that become parameters, and those that stay outside.
func (p *Planner) lostConstants(w *window, site int32) (loss cost.Score) {
	x := p.code
	byPlace := func(use cost.ConstantUse, place int32) int { return int(use.At - place) }
	i, _ := slices.BinarySearchFunc(x.constantUses, site, byPlace)
	for _, use := range x.constantUses[i:] {
		if use.At >= site+w.length {
			break
		}
		lost := use.From < site || use.To > site+w.length
		for place := use.From; place < use.To && !lost; place++ {
			lost = x.isConstant(place) && p.trace.steps[place-site].slot >= 0
		}
		if lost {
			loss += use.Loss
		}
	}
	return loss
}
