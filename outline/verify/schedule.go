package verify

// Which function is tried next, within a budget. Work is counted in fuel and not
// in time, so a report is the same on any machine.
//
// This is stride scheduling. A trial puts off its target's next turn in proportion
// to its work, and by more, the longer that target has gone without reaching new code.

import (
	"container/heap"
	"slices"

	"wasm-outline/internal/slice"
)

const (
	// The budget for both sides, at an effort of 1.
	leastBudget   = 120_000_000
	budgetPerByte = 230
	mostBudget    = 1_500_000_000

	// A target is given up after a run of trials that reach no new code. The run is
	// its share of allTrials, but within these bounds if all its code has run,
	// and at least leastIfWaiting otherwise.
	allTrials       = 20_000
	leastIfExplored = 2
	mostIfExplored  = 64
	leastIfWaiting  = 512

	// So many trials without new code double a target's stride.
	patience = 32
	// The stride of a target is longer by these factors once it and its helpers
	// have all run, and once all the blocks of its helpers have.
	strideIfHelpersRan      = 2
	strideIfHelpersExplored = 12
)

func budgetFor(m *module, effort int) int64 {
	return min(leastBudget+budgetPerByte*int64(len(m.File)), mostBudget) * int64(effort)
}

func (r *run) spent() int64 { return r.a.work + r.b.work + r.work }

// strideWork leaves out the long calls, which have budgets of their own.
func (r *run) strideWork() int64 { return r.spent() - r.longCalls - r.longExportCalls }

func (r *run) schedule() error {
	// Shuffled, so that a budget which ends early has sampled the whole module.
	queue := targetQueue(slices.Clone(r.targets))
	for i := r.exports + 1; i < len(queue); i++ {
		j := r.exports + r.planner.below(i+1-r.exports)
		queue[i], queue[j] = queue[j], queue[i]
	}
	for i, t := range queue {
		t.due = int64(i)
	}
	for len(queue) > 0 && r.spent() <= r.budget {
		t, before := queue[0], r.strideWork()
		if err := r.trial(t, r.planner.next(t)); err != nil {
			return err
		}
		if r.done(t) {
			r.planner.forget(t)
			heap.Pop(&queue)
		} else {
			t.due += r.stride(t, r.strideWork()-before)
			heap.Fix(&queue, 0)
		}
		r.opts.Progress(float64(r.spent()) / float64(r.budget))
	}
	return nil
}

func (r *run) stride(t *target, work int64) int64 {
	stride := work * int64(patience+t.fruitless/r.opts.Effort)
	switch {
	case slices.ContainsFunc(t.waiting, func(f uint32) bool { return !r.ran[f] }):
		return stride
	case slices.ContainsFunc(t.waiting, func(f uint32) bool { return f != t.funcs[1] }):
		return stride * strideIfHelpersRan
	}
	return stride * strideIfHelpersExplored
}

// done reports whether more trials of t are unlikely to reach anything new in it or in its helpers.
func (r *run) done(t *target) bool {
	explored := func(f uint32) bool { return r.ran[f] && r.b.inst.Funcs[f].Explored() }
	t.waiting = slices.DeleteFunc(t.waiting, explored)
	share := allTrials / len(r.targets)
	if len(t.waiting) > 0 || !t.gaveEvidence && r.changes.in[t.funcs[1]] {
		return t.fruitless >= max(share, leastIfWaiting)*r.opts.Effort
	}
	return t.fruitless >= min(max(share, leastIfExplored), mostIfExplored)*r.opts.Effort
}

// A targetQueue is a heap with the target that is due first on top. It only shrinks.
type targetQueue []*target

func (q targetQueue) Len() int           { return len(q) }
func (q targetQueue) Less(i, j int) bool { return q[i].due < q[j].due }
func (q targetQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *targetQueue) Push(any)          { panic("verify: no target is added later") }

func (q *targetQueue) Pop() any {
	return slice.Pop(q)
}
