package outline

// The choice: greedily, the best repeat first. A repeat's score only falls as
// others take its sites, so it is planned again only when it reaches the top.

import (
	"context"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A chosenSite is a place where a helper will be called.
type chosenSite struct {
	place  int32
	helper int32 // index into the round's helpers
	live   slots
}

type chooser struct {
	planner
	repeats []repeat
	queue   queue
	taken   bitset // by place
	free    []int32
}

// choose fills in the round's helpers and sites.
func (r *round) choose(ctx context.Context, repeats []repeat) error {
	c := chooser{planner: r.newPlanner(), repeats: repeats, taken: make(bitset, len(r.code.Symbols)/64+1)}
	c.queue.first = make([]entry, len(repeats))
	for i := range repeats {
		c.queue.first[i] = newEntry(repeats[i].score, i)
	}
	slices.Sort(c.queue.first)
	for n := 0; c.queue.top() != 0 && r.numHelpers() < r.maxHelpers && len(r.m.Types) < ir.MaxTypes; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c.consider(c.queue.pop().repeat())
	}
	return nil
}

func (c *chooser) consider(index int) {
	rep := &c.repeats[index]
	c.free = c.free[:0]
	for _, s := range rep.sites {
		if !c.taken.any(s, s+rep.length) {
			c.free = append(c.free, s)
		}
	}
	if len(c.free) < c.minSites() {
		return
	}
	if _, _, ok := c.leads(index); !ok {
		return
	}
	// Sorting is left until a repeat leads. It can change the plan even where no site
	// goes, since the order breaks ties between sets of outputs.
	c.free = dropOverlaps(c.free, rep.length)
	w, pl, ok := c.leads(index)
	if !ok {
		return
	}
	if c.take(&w, &pl) && len(c.free)-pl.sites >= c.minSites() {
		c.queue.push(newEntry(pl.score.rank(), index)) // another plan may serve the rest
	}
}

// leads plans a repeat for the free sites, and reports whether it is still the
// best. If it is not, but pays, it goes back into the queue.
func (c *chooser) leads(index int) (window, plan, bool) {
	w, refused := c.replay(c.free, c.repeats[index].length)
	if refused != 0 || c.bound(&w, len(c.free)) <= 0 {
		return w, plan{}, false
	}
	pl := c.plan(&w, c.free)
	e := newEntry(pl.score.rank(), index)
	if pl.score > 0 && e < c.queue.top() {
		c.queue.push(e)
		return w, pl, false
	}
	return w, pl, pl.score > 0
}

// dropOverlaps is the dedupe filter's second half. It sorts sites, and drops each
// that overlaps an earlier one.
func dropOverlaps(sites []int32, length int32) []int32 {
	slices.Sort(sites)
	kept := sites[:1]
	for _, s := range sites[1:] {
		if s >= kept[len(kept)-1]+length {
			kept = append(kept, s)
		}
	}
	return kept
}

// take makes a helper, unless its type tips the balance or needs a feature that the module lacks.
func (c *chooser) take(w *window, pl *plan) bool {
	served := make([]int32, 0, pl.sites)
	mark := len(c.sites)
	for i, s := range c.free {
		if _, net := c.site(pl, w, s, c.live[i]); net > 0 {
			served, c.sites = append(served, s), append(c.sites, chosenSite{s, int32(len(c.helpers)), c.live[i]})
		}
	}
	h := c.design(w, pl, served)
	typeIndex, typeBytes := c.signature(h.paramTypes, h.resultTypes)
	typeBytes += binary.UintSize(typeIndex) - 1
	newFeature := !c.typedRefs && slices.ContainsFunc(slices.Concat(h.paramTypes, h.resultTypes), isTypedRef)
	if newFeature || pl.score <= score(typeBytes)*oneByte && !c.exhaustive {
		c.sites = c.sites[:mark]
		return false
	}
	for _, s := range served {
		c.taken.set(s, s+w.length)
	}
	h.bytes -= typeBytes
	c.add(h)
	return true
}
