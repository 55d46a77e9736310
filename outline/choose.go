package outline

// The choice: greedily, the best repeat first. A repeat's score only falls as
// others take its sites, so it is planned again only when it reaches the top.

import (
	"container/heap"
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
	w, pl, ok := c.leads(index)
	if !ok {
		return
	}
	n := len(c.free)
	if c.free = dropOverlaps(c.free, rep.length); len(c.free) < n {
		if w, pl, ok = c.leads(index); !ok {
			return
		}
	} else {
		pl = c.plan(&w, c.free) // for the live sets, in the new order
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
	}
	return w, pl, pl.score > 0 && e >= c.queue.top() && e != c.queue.top()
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
	if pl.score <= 0 {
		return false
	}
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

// An entry orders repeats by score, and then by their place in the suffix array.
type entry uint64

func newEntry(rank int32, repeat int) entry { return entry(rank)<<32 | entry(^uint32(repeat)) }

func (e entry) repeat() int { return int(^uint32(e)) }

// A queue is a heap of which most, the first scores, is a sorted list.
type queue struct {
	first []entry // ascending
	again minHeap[entry]
}

// top returns the best entry, or 0.
func (q *queue) top() (e entry) {
	if len(q.first) > 0 {
		e = q.first[len(q.first)-1]
	}
	if len(q.again) > 0 {
		e = max(e, ^q.again[0])
	}
	return e
}

func (q *queue) pop() entry {
	e := q.top()
	if len(q.again) > 0 && e == ^q.again[0] {
		heap.Pop(&q.again)
	} else {
		q.first = q.first[:len(q.first)-1]
	}
	return e
}

func (q *queue) push(e entry) { heap.Push(&q.again, ^e) }

// A minHeap is for package heap.
type minHeap[T ~int | ~uint64] []T

func (h minHeap[T]) Len() int           { return len(h) }
func (h minHeap[T]) Less(i, j int) bool { return h[i] < h[j] }
func (h minHeap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *minHeap[T]) Push(x any)        { *h = append(*h, x.(T)) }
func (h *minHeap[T]) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }

type bitset []uint64

// span returns the bits of word i that lie in [from, to).
func span(i, from, to int32) uint64 {
	return ^uint64(0) << max(from-64*i, 0) & (^uint64(0) >> max(64*i+64-to, 0))
}

func (b bitset) any(from, to int32) bool {
	for i := from / 64; 64*i < to; i++ {
		if b[i]&span(i, from, to) != 0 {
			return true
		}
	}
	return false
}

func (b bitset) set(from, to int32) {
	for i := from / 64; 64*i < to; i++ {
		b[i] |= span(i, from, to)
	}
}
