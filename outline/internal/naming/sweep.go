package naming

// Sweeps over the module, on every core.
//
// The code is cut into lanes, and a step takes the next chunk of each. Within a step,
// a chunk sees the others as they were when it began. So the result depends on the cut,
// which depends only on the code, and not on the number of goroutines.

import (
	"cmp"
	"context"
	"math/bits"
	"runtime"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

// Lanes that start at once begin different habits, so there are only as many as the time asks for.
const (
	laneBytes  = 64 << 10
	maxLanes   = 16
	chunkBytes = 8 << 10
)

// A chunk is a range of frames.
type chunk struct{ from, to int }

func (c *contexts) schedule(mostLanes int) (steps [][]chunk) {
	frames := len(c.firstByte) - 1
	total := int(c.firstByte[frames])
	lanes := min(max(total/laneBytes, 1), mostLanes)
	lane, step, from := 0, 0, 0
	for to := 1; to <= frames; to++ {
		end := int(c.firstByte[to])
		if end-int(c.firstByte[from]) < chunkBytes && to < frames {
			continue
		}
		if step == len(steps) {
			steps = append(steps, nil)
		}
		steps[step] = append(steps[step], chunk{from, to})
		from = to
		step++
		if end >= (lane+1)*total/lanes {
			lane, step = lane+1, 0
		}
	}
	// With the largest first, the goroutines finish at about the same time.
	for _, chunks := range steps {
		slices.SortFunc(chunks, func(a, b chunk) int { return cmp.Compare(c.bytesOf(b), c.bytesOf(a)) })
	}
	return steps
}

func (c *contexts) bytesOf(ch chunk) int32 {
	return c.firstByte[ch.to] - c.firstByte[ch.from]
}

// weights are what the votes of one sweep are counted with.
type weights struct {
	neighbours int32 // on each side of a context
	// worths has that of a match, by the bits that its distance takes. A context
	// has no vote for itself, nor from beyond the window.
	worths [33]int64
	// literal is what an access costs for its slot being a rare byte.
	literal votes
	noise   int32
}

// Costs are in the units of votes, in which a match of the shortest shape is worth about a thousand.
const (
	literalBitCost = 12
	copyCost       = 11000 // of copying a parameter to a local
	startNoise     = 250
	calmSweeps     = 2 // at the end, without noise

	quickNeighbours, thoroughNeighbours = 6, 10
)

func newWeights(u *unit.Unit) *weights {
	effort := &u.Model.Naming
	w := &weights{neighbours: quickNeighbours}
	for width := 1; width < bits.Len(uint(effort.Window)); width++ {
		w.worths[width] = int64(matchWorth - distanceBitCost*width)
	}
	if effort.Thorough() {
		w.neighbours = thoroughNeighbours
	}
	return w
}

// priceLiterals goes by how often each slot occurs now.
func (w *weights) priceLiterals(frames []*frame) {
	var counts [len(w.literal)]int
	total := 0
	for _, fr := range frames {
		for _, web := range fr.webOf {
			if slot := fr.slotOf[web]; isShort(slot) {
				counts[slot]++
			}
		}
		total += len(fr.webOf)
	}
	const leastShare = 100 // no slot counts as rarer than one in so many
	for slot, count := range counts {
		w.literal[slot] = int32((cost.Log2(total) - cost.Log2(count+total/leastShare)) * literalBitCost / cost.LogScale)
	}
}

type sweeper struct {
	frames   []*frame
	contexts *contexts
	weights  *weights
	idle     chan *solver // their memory serves again
}

func search(ctx context.Context, u *unit.Unit, frames []*frame) error {
	sweeps := u.Model.Naming.Sweeps
	weights := newWeights(u)
	c, err := newContexts(ctx, u.Module, frames, shapesFor(u.Model.Naming.Thorough()), weights.neighbours)
	if err != nil {
		return err
	}
	err = parallel.Each(ctx, len(frames), func(i int) { c.forget(i, frames[i]) })
	s := sweeper{frames: frames, contexts: c, weights: weights, idle: make(chan *solver, maxLanes)}
	for range min(runtime.GOMAXPROCS(0), maxLanes) {
		s.idle <- &solver{module: u.Module, contexts: c, weights: s.weights}
	}
	for sweep := 0; sweep < sweeps && err == nil; sweep++ {
		u.Progress(float64(sweep) / float64(sweeps))
		steps := c.schedule(maxLanes)
		if sweep == 0 && u.Model.Naming.Thorough() {
			steps = c.schedule(1) // so that the whole module has one set of habits
		}
		s.weights.priceLiterals(frames)
		s.weights.noise = int32(startNoise * max(sweeps-calmSweeps-sweep, 0) / sweeps)
		for i := 0; i < len(steps) && err == nil; i++ {
			err = s.step(ctx, steps[i], sweep)
		}
	}
	return err
}

func (s *sweeper) step(ctx context.Context, chunks []chunk, sweep int) error {
	if err := parallel.Each(ctx, len(chunks), func(i int) { s.solve(chunks[i], sweep) }); err != nil {
		return err
	}
	return parallel.Each(ctx, len(chunks), func(i int) {
		for frame := chunks[i].from; frame < chunks[i].to; frame++ {
			if !s.frames[frame].isSettled() {
				s.contexts.publish(frame)
			}
		}
	})
}

func (s *sweeper) solve(ch chunk, sweep int) {
	solver := <-s.idle
	defer func() { s.idle <- solver }()
	solver.ownFrom = s.contexts.firstByte[ch.from]
	solver.ownBytes = uint32(s.contexts.bytesOf(ch))
	for i := ch.from; i < ch.to; i++ {
		if s.frames[i].isSettled() {
			continue
		}
		solver.load(i, s.frames[i], sweep)
		if sweep == 0 {
			solver.construct()
		}
		solver.improve()
	}
}
