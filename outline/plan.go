package outline

// Plans: how a repeat would become a helper, and what that would save.
//
// This is the local-set filter's second half, and the cost filter. A local that
// the repeat may read first is a parameter. One that it writes is the helper's
// own unless it is live afterwards; then it is an output, which the site writes
// back, and also a parameter unless every path writes it. Sites may differ in
// what is live, so a plan picks one set of outputs and the sites that it serves.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// An exitForm says how a helper stands in for code that branches out.
type exitForm uint8

const (
	noExit exitForm = iota
	// joinExit: the code after the site goes where the exit does, so the exit is
	// a return. A repeat that runs to the end of its function is such a one.
	joinExit
	// flagExit: the helper returns whether to exit, and a br_if follows the call.
	flagExit
)

type plan struct {
	exit    exitForm
	params  slots
	outputs slots
	// spilled are the outputs for which there is no room among the results. They
	// pass through scratch globals, which the site reads right after the call.
	spilled slots

	siteGain int // bytes that a site saves before it writes anything back
	siteCost int // plain instructions that a site adds at run time
	sites    int
	bytes    int // saved by all sites, less the helper's own
	score    score
}

// A planner plans the windows of its tracer.
type planner struct {
	tracer
	*round
	live         []slots // by site: the written locals that are live after it
	ignoresSpeed bool
}

// refusedSite, as a live set, is one that no plan serves.
const refusedSite = ^slots(0)

func (r *round) newPlanner() planner {
	return planner{tracer: tracer{view: r.code, callSizes: r.indices.callSizes}, round: r}
}

// bound is at least the score of any plan for w with so many sites.
func (p *planner) bound(w *window, sites int) score {
	if !w.dead && w.stackOut() > p.maxResults {
		return 0
	}
	if p.exhaustive {
		return score(w.length) * oneByte
	}
	call, toll := p.indices.call(sites)
	site := score(w.gain()-call-p.siteCharge)*oneByte - p.forgone(w)
	helper := int(w.bytes-w.exitBytes) + 2*w.stackIn() + 4 + toll + p.helperBytes + p.helperCharge + p.stage.helperCharge
	return score(sites)*site - score(helper)*oneByte + p.forgone(w)
}

// forgone is what later rounds are expected to save on one copy of a window.
func (p *planner) forgone(w *window) score { return score(int(w.bytes)*p.stage.share) * oneByte / 100 }

// plan returns the best plan for w. Its score is not positive if none pays.
func (p *planner) plan(w *window, sites []int32) (best plan) {
	var room [6]slots
	for _, outputs := range p.outputChoices(w, sites, room[:0]) {
		for exit := noExit; exit <= flagExit; exit++ {
			if pl, ok := p.shape(w, exit, outputs, len(sites)); ok {
				if p.total(&pl, w, sites); pl.score > best.score {
					best = pl
				}
			}
		}
	}
	return best
}

// outputChoices finds what is live after each site, and returns the sets of
// outputs that are worth trying: the commonest ones, and their union.
func (p *planner) outputChoices(w *window, sites []int32, choices []slots) []slots {
	p.live = append(p.live[:0], make([]slots, len(sites))...)
	if w.numWrites == 0 {
		return append(choices, 0)
	}
	type tally struct {
		live slots
		n    int
	}
	tallies := make([]tally, 0, 16)
	for i, s := range sites {
		live := p.liveAfter(w, s)
		if p.live[i] = live; live.count() > p.maxResults+maxSpills {
			continue
		}
		if j := slices.IndexFunc(tallies, func(t tally) bool { return t.live == live }); j >= 0 {
			tallies[j].n++
		} else if len(tallies) < cap(tallies) {
			tallies = append(tallies, tally{live, 1})
		}
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.n - a.n })
	var union slots
	for i, t := range tallies {
		if union |= t.live; i < 4 {
			choices = append(choices, t.live)
		}
	}
	if len(tallies) > 1 && !slices.Contains(choices, union) {
		choices = append(choices, union)
	}
	return choices
}

func (p *planner) liveAfter(w *window, site int32) (live slots) {
	for _, at := range p.writes[:w.numWrites] {
		reach := p.reach[site+at]
		if reach.Distance() < int(w.length-at) {
			continue
		}
		// A throw out of the helper would skip the write-back.
		if reach.Caught() && (w.lastThrow > at || w.loops && w.lastThrow >= 0) {
			return refusedSite
		}
		live |= 1 << p.steps[at].slot
	}
	return live
}

// stackResults returns how many results come before the outputs.
func stackResults(w *window, exit exitForm) int {
	switch {
	case exit == flagExit:
		return 1
	case exit == joinExit:
		return int(w.exitArity)
	case w.dead:
		return 0
	}
	return w.stackOut()
}

// wrapped reports whether exits branch to a block around the code, to share what follows it.
func (pl *plan) wrapped() bool { return pl.exit == flagExit || pl.exit == joinExit && pl.outputs != 0 }

// shape works out all of a plan that does not depend on which sites take part.
func (p *planner) shape(w *window, exit exitForm, outputs slots, sites int) (pl plan, ok bool) {
	call, toll := p.indices.call(sites)
	after := 0 // bytes of what follows the write-backs
	switch {
	case (exit == noExit) != (w.exit < 0):
		return pl, false
	case exit == flagExit:
		ok, after = !w.dead && w.exitArity == 0 && w.stackOut() == 0, 2
	case exit == joinExit && w.dead:
		ok, after = true, 2
	case exit == joinExit:
		ok = w.stackOut() == int(w.exitArity)
	case w.dead:
		ok, after = outputs == 0, 1
	default:
		ok = true
	}
	pl = plan{exit: exit, outputs: outputs, params: w.inputs | outputs&^(w.assigned&w.atExits)}
	results := stackResults(w, exit)
	room := p.maxResults - results
	// Only numbers can be spilled, so the others get the room first.
	for rest := outputs; rest != 0; rest &= rest - 1 {
		if t := p.slot[rest.first()].typ; t.IsRef() || t == ir.V128 {
			room--
		} else {
			pl.spilled |= rest & -rest
		}
	}
	for ; room > 0 && pl.spilled != 0; room-- {
		pl.spilled &= pl.spilled - 1
	}
	params, spills := w.stackIn()+pl.params.count(), pl.spilled.count()
	if !ok || room < 0 || spills > p.spillRoom || params > maxParams {
		return pl, false
	}

	direct := outputs.count() - spills
	pl.siteGain = int(w.bytes) - 2*pl.params.count() - call - after - direct // at least a drop for each
	pl.siteCost = p.callCost + params + results + direct + p.spillCost*spills

	epilogue := 2*direct + 4*spills
	body := p.declarations(w, pl.params) + 2*w.stackIn() + int(w.bytes) + epilogue + 1
	switch {
	case exit == flagExit:
		body += epilogue + 8
	case pl.wrapped():
		body += 3
	default:
		body -= int(w.exitBytes)
	}
	pl.bytes = -(binary.UintSize(body) + body + 1 + p.helperBytes + toll)
	return pl, true
}

// declarations returns the bytes that declare a helper's own locals.
func (p *planner) declarations(w *window, params slots) int {
	bytes := 1
	types := make([]ir.ValType, 0, 8)
	for rest := (1<<w.numSlots - 1) &^ params; rest != 0; rest &= rest - 1 {
		if t := p.slot[rest.first()].typ; !slices.Contains(types, t) {
			types, bytes = append(types, t), bytes+1+binary.ValTypeSize(t)
		}
	}
	return bytes
}

// total adds up the sites that gain by a plan.
func (p *planner) total(pl *plan, w *window, sites []int32) {
	pl.score = score(pl.bytes-p.helperCharge-p.stage.helperCharge)*oneByte + p.forgone(w)
	for i, s := range sites {
		if bytes, net := p.site(pl, w, s, p.live[i]); net > 0 {
			pl.sites, pl.bytes, pl.score = pl.sites+1, pl.bytes+bytes, pl.score+net
		}
	}
	switch {
	case pl.sites < p.minSites():
		pl.score = 0
	case p.exhaustive:
		pl.score = score(w.length) * oneByte
	}
}

// site returns the bytes that one site saves under a plan, and what that is
// worth after its price. It is worth nothing where the plan does not serve it.
func (p *planner) site(pl *plan, w *window, site int32, live slots) (bytes int, net score) {
	if live&^pl.outputs != 0 || pl.exit == joinExit && !w.dead && !p.joins(w, site) {
		return 0, 0
	}
	// A live output takes a local.set in place of the drop, or a global.get and a local.set.
	bytes = pl.siteGain - live.count() - 3*(live&pl.spilled).count()
	if p.exhaustive {
		return bytes, 1
	}
	net = score(bytes-p.siteCharge)*oneByte - p.forgone(w)
	if p.prices != nil && !p.ignoresSpeed {
		net -= score(p.prices[site]) * score(pl.siteCost)
	}
	return bytes, net
}

// joins reports whether the code after a site goes straight to the exit's label.
func (p *planner) joins(w *window, site int32) bool {
	next := site + w.length
	switch p.kindAt(next).Op {
	case ir.OpEnd, ir.OpElse, ir.OpCatch, ir.OpCatchAll, ir.OpBr, ir.OpReturn:
		return p.target(next) == p.target(site+w.exit)
	}
	return false
}
