package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"wasm-outline/internal/slice"
)

// In a trial, the input and its variants each get a process, and all share one core. They make each pass
// over the jobs together, so whatever slows the machine for a while slows them all, and cancels out.
//
// Where code and memory happen to lie does not cancel out: it lasts as long as a process, and
// is worth a percent or two. So a trial counts as one measurement, and the interval is over trials.

const (
	// fewestTrials is the least that gives an interval of any use.
	fewestTrials = 3
	// trialTime is the least CPU time of the input that a trial measures.
	trialTime = 700 * time.Millisecond
)

// trial returns the time of each module for the same passes. All must give the first one's output.
func (b *bench) trial(ctx context.Context, e engine, m subject, modules []string) ([]time.Duration, error) {
	core := <-b.cores
	defer func() { b.cores <- core }()
	ctx, end := context.WithCancel(ctx)
	defer end()
	// No module is always the first to start, or to go on.
	contenders, order := make([]*contender, len(modules)), rand.Perm(len(modules))
	for _, i := range order {
		c, err := b.enter(ctx, e, core, b.request(m, timeInput, modules[i]))
		if err != nil {
			return nil, err
		}
		contenders[i] = c
	}
	var watches []func() time.Duration
	for pass := 1; ; pass++ {
		if err := awaitAll(contenders); err != nil {
			return nil, fmt.Errorf("%s on %s: %w", m.Name, e, err)
		}
		if pass == e.warmUps {
			watches = slice.Map(contenders, (*contender).stopwatch)
		}
		if pass > e.warmUps && watches[0]() >= trialTime {
			return slice.Map(watches, func(elapsed func() time.Duration) time.Duration { return elapsed() }), nil
		}
		for _, i := range order {
			contenders[i].proceed <- struct{}{}
		}
	}
}

func awaitAll(contenders []*contender) error {
	var wanted string
	for i, c := range contenders {
		digest, err := c.await()
		if i == 0 {
			wanted = digest
		}
		if err == nil && digest != wanted {
			err = errors.New("it gives other output than the input")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.request.Module, err)
		}
	}
	return nil
}

// timeWorkload returns the slowdown of each output.
func (b *bench) timeWorkload(ctx context.Context, e engine, r result) ([]estimate, error) {
	log.Printf("timing %s on %s", r.Name, e)
	return b.repeatTrials(len(r.outputs), func(open []int) ([]time.Duration, error) {
		paths := slice.Map(open, func(i int) string { return r.outputs[i].path })
		return b.trial(ctx, e, r.subject, append([]string{r.input.path}, paths...))
	})
}

// repeatTrials runs trials of the variants whose intervals are still too wide,
// until there is none or the budget is spent. A trial returns the input's time first.
func (b *bench) repeatTrials(variants int, trial func(open []int) ([]time.Duration, error)) ([]estimate, error) {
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
		times, err := trial(open)
		if err != nil {
			return nil, err
		}
		for i, variant := range open {
			ratios[variant] = append(ratios[variant], times[1+i].Seconds()/times[0].Seconds())
		}
		open = slices.DeleteFunc(open, isSettled)
	}
	return slice.Map(ratios, estimateOf), nil
}
