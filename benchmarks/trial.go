package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"wasm-outline/internal/slice"
)

// A trial is one Node process, in which the input and its variants do the same
// short jobs in turn. Each time is divided by the input's on the same job in the
// same pass, so whatever slows the machine for a while cancels out.
//
// Where code and memory happen to lie does not cancel out: it lasts as long as an
// instance, and is worth a percent or two. So a trial counts as one measurement,
// however long it is, and the confidence interval is over trials.

// fewestTrials is the least that gives an interval of any use.
const fewestTrials = 3

// A schedule is how many passes over the jobs a trial makes, and on which of V8's compilers.
type schedule struct {
	warmUps, passes int
	tierFlag        string
}

var (
	// V8 optimises a function the moment that it is hot, so all modules get there at the same pass.
	bothTiers = schedule{6, 11, "--wasm-sync-tier-up"}
	// One compiler alone needs little warming up.
	liftoffOnly = schedule{1, 11, "--liftoff-only"}
)

// A timeSheet is what one module did in a trial.
type timeSheet struct {
	Digest string      // of its output
	Times  [][]float64 // nanoseconds, by job and then by pass
}

// total returns the time of a usual pass.
func (s timeSheet) total() float64 { return sum(slice.Map(s.Times, median)) }

// over returns how many times as long as the base's a pass takes. The median of
// each job's ratios drops a pass that was disturbed, and jobs weigh by their length.
func (s timeSheet) over(base timeSheet) float64 {
	total := 0.0
	for job, baseTimes := range base.Times {
		ratios := make([]float64, len(baseTimes))
		for pass, baseTime := range baseTimes {
			ratios[pass] = s.Times[job][pass] / baseTime
		}
		total += median(ratios) * median(baseTimes)
	}
	return total / base.total()
}

// trial returns the sheet of each module.
func (b *bench) trial(ctx context.Context, s schedule, m subject, modules []string) ([]timeSheet, error) {
	// No module is always the first to be instantiated.
	order := rand.Perm(len(modules))
	r := b.request(m, timeInput, slice.Map(order, func(i int) string { return modules[i] })...)
	r.WarmUps, r.Passes = s.warmUps, s.passes
	// The clock is the process's, so no other thread may work for one module during another's job.
	shuffled, err := ask[[]timeSheet](ctx, b.script("trial.js"), r, s.tierFlag, "--single-threaded", "--expose-gc")
	if err != nil {
		return nil, err
	}
	sheets := make([]timeSheet, len(modules))
	for i, sheet := range shuffled {
		sheets[order[i]] = sheet
		if err := b.checkDigest(ctx, m, timeInput, sheet.Digest); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Modules[i], err)
		}
	}
	return sheets, nil
}

// timeWorkload returns the slowdown of each output, and last that of the input against itself.
func (b *bench) timeWorkload(ctx context.Context, r result) ([]estimate, error) {
	log.Print("timing ", r.Name)
	s := bothTiers
	if b.liftoff {
		s = liftoffOnly
	}
	variants := append(slice.Map(r.outputs, func(o outlined) string { return o.path }), r.input.path)
	return b.repeatTrials(len(variants), func(open []int) ([]timeSheet, error) {
		paths := slice.Map(open, func(i int) string { return variants[i] })
		return b.trial(ctx, s, r.subject, append([]string{r.input.path}, paths...))
	})
}

// repeatTrials runs trials of the variants whose intervals are still too wide,
// until there is none or the budget is spent. A trial returns the input's sheet first.
func (b *bench) repeatTrials(variants int, trial func(open []int) ([]timeSheet, error)) ([]estimate, error) {
	ratios := make([][]float64, variants)
	var open []int
	for i := range variants {
		open = append(open, i)
	}
	start := time.Now()
	isSettled := func(variant int) bool {
		if len(ratios[variant]) < fewestTrials {
			return false
		}
		return time.Since(start) >= b.budget || 100*estimateOf(ratios[variant]).halfWidth <= b.within
	}
	for len(open) > 0 {
		sheets, err := trial(open)
		if err != nil {
			return nil, err
		}
		for i, variant := range open {
			ratios[variant] = append(ratios[variant], sheets[1+i].over(sheets[0]))
		}
		open = slices.DeleteFunc(open, isSettled)
	}
	return slice.Map(ratios, estimateOf), nil
}
