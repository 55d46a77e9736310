package verify

// Which functions are called, and how many of them ran.

import (
	"bytes"
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/ir"
)

// A target is a function that trials call.
type target struct {
	funcs        funcPair
	export       *string
	clues        *clues   // nil until the first trial
	finished     bool     // some call of it was compared
	gaveEvidence bool     // and counted
	longest      int64    // the fuel of a plan that was kept
	waiting      []uint32 // it and its helpers, while they may have blocks that have not run
	kept         []plan

	due        int64 // when its next turn comes
	trials     int
	fruitless  int // the latest trials, which reached no new code
	unfinished int // trials
}

func (p *modulePair) changed(f uint32) bool {
	g := p.Forth[f]
	return f >= p.a.imported && (g == unpaired || !bytes.Equal(p.a.body(f), p.b.body(g)))
}

func (r *run) findTargets() {
	p := r.pairs
	listed := set.New[funcPair](0)
	add := func(fg funcPair, export *string) {
		if listed.Insert(fg) || export != nil {
			r.targets = append(r.targets, &target{funcs: fg, export: export, waiting: p.withHelpers(fg[1])})
		}
	}
	for _, at := range p.places {
		if at.Kind == ir.ExternFunc && at.Exported {
			add(at.Index, &at.Name)
		}
	}
	r.exports = len(r.targets)
	if !p.outlined {
		r.note("%s is no outlined form of %s, so only exports were called, "+
			"and only memories and what is imported or exported were compared", p.b.name, p.a.name)
		return
	}
	lost := 0
	for f, g := range p.Forth {
		if g == unpaired {
			lost++
		} else if p.changed(uint32(f)) {
			add(funcPair{uint32(f), g}, nil)
		}
	}
	for _, fg := range p.visible {
		if p.Forth[fg[0]] != fg[1] && p.SameType(fg[0], fg[1]) {
			add(fg, nil)
		}
	}
	if lost > 0 {
		r.note("%d functions of %s were not found in %s, and not called directly; a function map would pair them",
			lost, p.a.name, p.b.name)
	}
}

// maxWaiting bounds the helpers that one target tries to reach.
const maxWaiting = 256

// withHelpers lists a function of b, and helpers that it calls itself or through helpers.
func (p *modulePair) withHelpers(g uint32) []uint32 {
	found := []uint32{g}
	for i := 0; i < len(found); i++ {
		for _, h := range p.b.callees[found[i]] {
			if p.Back[h] == isHelper && len(found) <= maxWaiting && !slices.Contains(found, h) {
				found = append(found, h)
			}
		}
	}
	return found
}

func (r *run) finishReport() {
	p, report := r.pairs, r.report
	report.Evidence += r.evidence
	// In a component, evidence about one core module says nothing of a change in another.
	report.untested = report.untested || r.evidence == 0 && !r.changes.none
	for _, t := range r.targets[:r.exports] {
		report.Exports.count(t.finished)
	}
	if !p.outlined {
		return
	}
	for f, g := range p.Forth {
		if p.changed(uint32(f)) {
			report.Changed.count(g != unpaired && r.ran[g])
		}
	}
	added, ran := len(p.Back)-len(p.Forth), 0
	for g, f := range p.Back {
		if f == isHelper && r.ran[g] {
			ran++
		}
	}
	report.Helpers.Total += added
	report.Helpers.Ran += min(ran, added)
}
