package flow

// Two webs of one type interfere if one is written where the other is live. Then they
// cannot share a local.

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// Interference is a graph on the webs of one function.
type Interference struct {
	first      []int32 // by web, with one more for the end
	neighbours []int32
}

// Of returns the webs that cannot share a local with w.
func (g *Interference) Of(w int32) []int32 { return g.neighbours[g.first[w]:g.first[w+1]] }

// Size returns the length of all those lists together.
func (g *Interference) Size() int { return len(g.neighbours) }

// Clone returns a copy that shares nothing with g.
func (g *Interference) Clone() *Interference {
	return &Interference{first: slices.Clone(g.first), neighbours: slices.Clone(g.neighbours)}
}

// pairBudget bounds the pairs of a write and a web that is live there. Compiled code
// has two or three for each instruction. Each takes memory, so a long function gets fewer.
func pairBudget(code *ir.Code) int {
	const fewPairs, pairsPerInstr, manyPairs, longPairsPerInstr = 1 << 12, 128, 1 << 19, 16
	n := len(code.Instrs)
	return min(fewPairs+pairsPerInstr*n, manyPairs+longPairsPerInstr*n)
}

// A pairFinder goes through the writes twice: to make room for each web's neighbours,
// and to list them.
type pairFinder struct {
	live   []int32 // webs
	webs   []webState
	writes int32 // that were visited so far
	result Interference
}

type webState struct {
	liveIndex int32 // 1 + its index in live
	t         ir.ValType
	// end is at first how many neighbours it may have, and then where the next one goes.
	end int32
}

// fit counts the pairs, and reports whether they are within a budget.
func (p *pairFinder) fit(f *WebFinder, budget int) bool {
	p.webs = scratch.Resize(p.webs, len(f.webs.Local))
	for w, local := range f.webs.Local {
		p.webs[w] = webState{t: f.types[local]}
	}
	p.eachWrite(f, func(w int32) {
		budget -= len(p.live)
		p.webs[w].end += int32(len(p.live))
		p.writes++
	})
	return budget >= 0
}

// interference lists the pairs that fit has counted.
func (p *pairFinder) interference(f *WebFinder) *Interference {
	g, webs := &p.result, p.webs
	g.first = scratch.Resize(g.first, len(webs)+1)
	total := int32(0)
	for w := range webs {
		g.first[w] = total
		total += webs[w].end
		webs[w].end = g.first[w]
	}
	all := scratch.Resize(g.neighbours, int(total))
	p.eachWrite(f, func(w int32) {
		t, end := webs[w].t, webs[w].end
		for _, other := range p.live {
			if o := &webs[other]; o.t == t {
				all[end], all[o.end] = other, w
				end++
				o.end++
			}
		}
		webs[w].end = end
	})

	// Close the gaps, and drop the duplicates of a web that has several writes.
	seenBy, kept := scratch.Zeroed(p.live, len(webs)), int32(0)
	for w := range int32(len(webs)) {
		own := all[g.first[w]:webs[w].end]
		g.first[w] = kept
		for _, other := range own {
			all[kept] = other
			if seenBy[other] != w+1 {
				kept++
			}
			seenBy[other] = w + 1
		}
	}
	g.first[len(webs)], g.neighbours, p.live = kept, all[:kept], seenBy[:0]
	return g
}

// eachWrite goes backwards through each node, and visits each write while p.live has
// the other webs that are live after it.
func (p *pairFinder) eachWrite(f *WebFinder, visit func(web int32)) {
	p.writes = 0
	here := node(None)
	for a := len(f.accesses) - 1; a >= len(f.types); a-- {
		this := &f.accesses[a]
		if !f.nodes[this.node].writes {
			continue
		}
		if this.node != here {
			here = this.node
			p.clearLive()
			for link := f.firstOut[here]; link != 0; link = f.liveOut[link].next {
				p.setLive(f.web[f.liveOut[link].access])
			}
		}
		if this.writes {
			p.setDead(f.web[a])
			visit(f.web[a])
		} else {
			p.setLive(f.web[a])
		}
	}

	p.clearLive()
	for _, local := range f.atEntry {
		p.setLive(f.web[local])
	}
	for param := range int32(f.params) {
		if p.webs[param].liveIndex == 0 {
			visit(param)
		}
	}
	for len(p.live) > 0 {
		w := p.live[0]
		p.setDead(w)
		visit(w)
	}
}

// setLive and setDead add to a web's end the writes that were counted while it was live.
func (p *pairFinder) setLive(w int32) {
	if s := &p.webs[w]; s.liveIndex == 0 {
		p.live = append(p.live, w)
		s.liveIndex = int32(len(p.live))
		s.end -= p.writes
	}
}

func (p *pairFinder) setDead(w int32) {
	if s := &p.webs[w]; s.liveIndex != 0 {
		last := *slice.Last(p.live)
		p.live[s.liveIndex-1], p.webs[last].liveIndex = last, s.liveIndex
		slice.Pop(&p.live)
		s.liveIndex = 0
		s.end += p.writes
	}
}

func (p *pairFinder) clearLive() {
	for _, w := range p.live {
		p.webs[w].liveIndex = 0
		p.webs[w].end += p.writes
	}
	p.live = p.live[:0]
}
