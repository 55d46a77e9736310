// Package likeness orders functions so that each follows those that it resembles.
//
// A function is known by its n-grams (grams.go). The order is greedy: next comes the
// function that has the greatest share of its n-grams in the code just placed,
// where a compressor will look for them. Rare n-grams count for more.
package likeness

import (
	"container/heap"
	"context"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
)

const (
	// windowInstrs is how much code counts as just placed: about half of gzip's window.
	windowInstrs = 7000
	// A function counts as having this many more n-grams, so that a chance
	// likeness does not put a tiny one first.
	extraGrams = 30
	// The function that came next in the old order goes first unless another is better by this percentage.
	neighbourBonus = 30
)

// Arrange permutes each class of functions in place. The classes follow one another,
// after the functions that are fixed. Without thorough, it looks at half of the n-grams.
func Arrange(ctx context.Context, m *ir.Module, fixed []uint32, classes [][]uint32, thorough bool) error {
	start := len(fixed)
	for size := 0; start > 0 && size < windowInstrs; start-- {
		size += len(m.Funcs[fixed[start-1]].Instrs)
	}
	funcs := slices.Concat(fixed[start:], slices.Concat(classes...))
	table, err := newGramTable(ctx, m, funcs, thorough)
	if err != nil {
		return err
	}
	o := &orderer{table: table, funcs: make([]function, len(funcs)), inWindow: make([]int32, table.len())}
	for f, index := range funcs {
		o.funcs[f].size = len(m.Funcs[index].Instrs)
	}
	for f := range int32(len(fixed) - start) {
		o.place(f)
	}
	for _, class := range classes {
		o.open(len(class))
		for i := range class {
			f := o.best()
			o.place(f)
			class[i] = funcs[f]
		}
	}
	return ctx.Err()
}

// An orderer knows functions by their position in the old order.
type orderer struct {
	table    *gramTable
	funcs    []function
	inWindow []int32 // by n-gram: the functions there that hold it

	placed     []int32
	oldest     int // of placed, the first in the window
	windowSize int

	classEnd int32
	changed  []int32
	queue    cost.MinHeap[uint64] // of keys, some of them out of date
}

type function struct {
	size            int
	shared          int32 // the worth of its n-grams that are in the window
	placed, changed bool
}

func (o *orderer) place(f int32) {
	o.funcs[f].placed = true
	o.placed = append(o.placed, f)
	o.slide(f, 1)
	for o.windowSize-o.funcs[o.placed[o.oldest]].size >= windowInstrs {
		o.slide(o.placed[o.oldest], -1)
		o.oldest++
	}
}

// slide adds a function to the window with 1, and takes it out with -1.
func (o *orderer) slide(f, delta int32) {
	o.windowSize += int(delta) * o.funcs[f].size
	for _, gram := range o.table.gramsOf[f] {
		was := o.inWindow[gram] > 0
		o.inWindow[gram] += delta
		if was == (o.inWindow[gram] > 0) {
			continue
		}
		holders := o.table.holdersOf(gram)
		worth := delta * gramWorth(len(holders))
		for _, holder := range holders {
			h := &o.funcs[holder]
			h.shared += worth
			if !h.changed && !h.placed {
				h.changed = true
				o.changed = append(o.changed, holder)
			}
		}
	}
}

func gramWorth(holders int) int32 {
	const common, rare = 4, 32
	return int32(common + rare/holders)
}

func (o *orderer) score(f int32) uint64 {
	const precision = 1024
	return uint64(o.funcs[f].shared) * precision / uint64(len(o.table.gramsOf[f])+extraGrams)
}

// key is least for the best function, and of equals for the first.
func (o *orderer) key(f int32) uint64 { return ^o.score(f)<<32 | uint64(f) }

// open makes the next so many functions the candidates.
func (o *orderer) open(n int) {
	o.classEnd = int32(len(o.placed) + n)
	o.queue = o.queue[:0]
	for f := int32(len(o.placed)); f < o.classEnd; f++ {
		o.queue = append(o.queue, o.key(f))
	}
	heap.Init(&o.queue)
}

func (o *orderer) isCandidate(f int32) bool { return f < o.classEnd && !o.funcs[f].placed }

func (o *orderer) isCurrent(key uint64) bool {
	f := int32(uint32(key))
	return o.isCandidate(f) && o.key(f) == key
}

func (o *orderer) best() int32 {
	for _, f := range o.changed {
		o.funcs[f].changed = false
		if o.isCandidate(f) {
			o.queue.Add(o.key(f))
		}
	}
	o.changed = o.changed[:0]
	const staleShare = 8 // of keys to functions, at which the stale ones go
	if len(o.queue) > staleShare*len(o.funcs) {
		slices.Sort(o.queue) // which is a heap too
		o.queue = slices.DeleteFunc(slices.Compact(o.queue), func(key uint64) bool { return !o.isCurrent(key) })
	}
	for !o.isCurrent(o.queue[0]) {
		heap.Pop(&o.queue)
	}
	best := int32(uint32(o.queue[0]))
	if len(o.placed) > 0 {
		next := o.placed[len(o.placed)-1] + 1
		if o.isCandidate(next) && o.score(next)*(100+neighbourBonus) >= o.score(best)*100 {
			return next
		}
	}
	return best
}
