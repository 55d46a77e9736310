package verify

// A large module is explored in two lanes at once, each with instances of its own and half of the budget.
// Both call every export, and they share out the other targets. There are two on any machine, so that
// the report is the same.

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"wasm-outline/ir"
)

// isWorthSplitting reports whether there are so many targets that each lane will use its budget,
// and whether a second pair of instances is cheap.
func (r *run) isWorthSplitting() bool {
	const leastTargets, mostPages = 100, 1024
	isLarge := func(m ir.Memory) bool { return m.Min > mostPages }
	return len(r.targets)-r.exports >= leastTargets && !slices.ContainsFunc(r.pairs.a.Memories, isLarge)
}

func (r *run) inTwoLanes() error {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.budget /= 2
	second := &run{
		ctx: ctx, opts: r.opts, report: new(Report), pairs: r.pairs, changes: r.changes, lane: 1,
		exports: r.exports, ran: slices.Clone(r.ran), budget: r.budget,
	}
	second.opts.Progress = func(float64) {}
	all := r.targets
	r.targets = nil
	for i, t := range all {
		if i < r.exports || i%2 == 0 {
			r.targets = append(r.targets, t)
		}
		if i < r.exports || i%2 == 1 {
			own := &target{funcs: t.funcs, export: t.export, waiting: slices.Clone(t.waiting)}
			second.targets = append(second.targets, own)
		}
	}

	var other errgroup.Group
	other.Go(second.explore)
	if err := r.explore(); err != nil {
		cancel()
		_ = other.Wait() // how far it got depends on the machine
		return err
	}
	err := other.Wait()
	r.add(second)
	return err
}

// add counts another lane's calls as r's own.
func (r *run) add(other *run) {
	r.evidence += other.evidence
	r.report.Compared += other.report.Compared
	r.report.Trapped += other.report.Trapped
	r.report.Unfinished += other.report.Unfinished
	r.report.OneSided += other.report.OneSided
	for f, ran := range other.ran {
		r.ran[f] = r.ran[f] || ran
	}
	for i, t := range other.targets[:r.exports] {
		r.targets[i].finished = r.targets[i].finished || t.finished
	}
}
