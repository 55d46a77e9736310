package naming

// Sweeps over the module, on every core.
//
// The code is cut into lanes, and a step takes the next chunk of each. Within a step, a chunk sees the
// others as they were when it began. So the result depends on the cuts, and not on the number of goroutines.
// Each cut depends only on the code near it, so an edit elsewhere does not move it.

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

// Lanes that start at once begin different habits, so there are only about as many as the time asks for.
// A lane or a chunk has at least so many bytes, and about twice as many on average.
const (
	leastLane  = 32 << 10
	leastChunk = 4 << 10
	maxLanes   = 16
)

// A chunk is a range of frames.
type chunk struct{ from, to int }

// isCut reports whether the i-th frame has the greatest hash within so many bytes on both sides.
func (s *sweeper) isCut(i int, bytes int32) bool {
	first, own := s.contexts.firstByte, s.frames[i].hash
	before, after := i, i
	for before > 0 && first[i]-first[before] < bytes && s.frames[before-1].hash < own {
		before--
	}
	if first[i]-first[before] < bytes {
		return false
	}
	for after+1 < len(s.frames) && first[after+1]-first[i] < bytes && s.frames[after+1].hash <= own {
		after++
	}
	return first[after+1]-first[i] >= bytes
}

func (s *sweeper) schedule(inLanes bool) (steps [][]chunk) {
	c := s.contexts
	laneBytes := int32(leastLane)
	for laneBytes*2*maxLanes < c.firstByte[len(s.frames)] {
		laneBytes *= 2
	}
	step, from := 0, 0
	for to := 1; to <= len(s.frames); to++ {
		if to < len(s.frames) && !s.isCut(to, leastChunk) {
			continue
		}
		if step == len(steps) {
			steps = append(steps, nil)
		}
		steps[step] = append(steps[step], chunk{from, to})
		from = to
		step++
		if inLanes && to < len(s.frames) && s.isCut(to, laneBytes) {
			step = 0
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
}

// Costs are in the units of votes, in which a match of the shortest shape is worth about a thousand.
const (
	literalBitCost   = 20
	firstLiteralCost = 80
	commonSlots      = 12
	copyCost         = 11000 // of copying a parameter to a local

	quickNeighbours, thoroughNeighbours = 6, 10
)

func newWeights(u *unit.Unit) *weights {
	effort := &u.Model.Naming
	w := &weights{neighbours: quickNeighbours}
	for width := 1; width < bits.Len(uint(effort.Window)); width++ {
		w.worths[width] = int64(matchWorth - distanceBitCost*width)
	}
	// The first sweep counts nothing over the whole module. It takes each of the first slots to be rarer than the last.
	for slot := range w.literal {
		w.literal[slot] = int32(cost.Log2(min(slot, commonSlots)+2) * firstLiteralCost / cost.LogScale)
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
	c, err := newContexts(ctx, u.Module, frames, u.Model.Naming.Thorough(), weights.neighbours)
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
		// A thorough search begins in one lane, so that the whole module has one set of habits.
		steps := s.schedule(sweep > 0 || !u.Model.Naming.Thorough())
		if sweep > 0 {
			s.weights.priceLiterals(frames)
		}
		for i := 0; i < len(steps) && err == nil; i++ {
			err = s.step(ctx, steps[i], movesOf(sweep, sweeps))
		}
	}
	return err
}

// A move changes the names of the frame that a solver has taken up.
type move func(*solver)

// movesOf returns what a sweep does with each frame. Moving one web at a time soon gains no more, whereas
// naming afresh can change a function's habits all at once. The last sweeps let the functions settle.
func movesOf(sweep, sweeps int) []move {
	switch {
	case sweeps == 1:
		return []move{(*solver).construct, (*solver).improve, (*solver).improve}
	case sweep < sweeps*3/4:
		return []move{(*solver).construct, (*solver).improve}
	}
	return []move{(*solver).improve}
}

func (s *sweeper) step(ctx context.Context, chunks []chunk, moves []move) error {
	if err := parallel.Each(ctx, len(chunks), func(i int) { s.solve(chunks[i], moves) }); err != nil {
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

func (s *sweeper) solve(ch chunk, moves []move) {
	solver := <-s.idle
	defer func() { s.idle <- solver }()
	solver.ownFrom = s.contexts.firstByte[ch.from]
	solver.ownBytes = uint32(s.contexts.bytesOf(ch))
	for i := ch.from; i < ch.to; i++ {
		if s.frames[i].isSettled() {
			continue
		}
		solver.load(i, s.frames[i])
		for _, move := range moves {
			move(solver)
		}
	}
}
