package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
)

// speedCommand shows, for each engine, each slowdown with its interval, and in brackets the saving that it buys.
// A last table has each engine's mean and worst slowdown. The objective is that of --target web, but
// leaves it to the tool to tell which modules are for a standalone runtime.
func (b *bench) speedCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.workloads,
		defaultLevel, "--objective brotli --renumber", "--profile cpuprofile", "--profile counters", smallest)
	if err != nil {
		return err
	}
	headings := slice.Map(c.settings, setting.heading)
	summary := newTable(append([]string{"Mean; worst"}, headings...)...)
	for _, e := range b.engines {
		results := slices.DeleteFunc(slices.Clone(c.results), func(r result) bool { return !e.runs(r.subject) })
		if len(results) == 0 {
			continue
		}
		slowdowns, err := inParallel(ctx, results, func(ctx context.Context, r result) ([]estimate, error) {
			return b.timeWorkload(ctx, e, r)
		})
		if err != nil {
			return err
		}
		t := newTable(append([]string{e.name}, headings...)...)
		for i, r := range results {
			t.Add(append([]string{r.Name}, tradeoffs(slowdowns[i], r.savings())...)...)
		}
		meanSlowdowns := slice.Map(columns(slowdowns), geometricMeanOf)
		meanSavings := slice.Map(columns(slice.Map(results, result.savings)), mean)
		t.Add(slice.Map(append([]string{"Mean"}, tradeoffs(meanSlowdowns, meanSavings)...), bold)...)
		b.print(t)
		summary.Add(append([]string{e.name}, slice.Map(columns(slowdowns), meanAndWorst)...)...)
	}
	b.print(summary)
	return nil
}

// tradeoffs returns a cell for each saving.
func tradeoffs(slowdowns []estimate, savings []float64) (cells []string) {
	for i, saving := range savings {
		cells = append(cells, fmt.Sprintf("%s (%s)", slowdowns[i], percent(saving)))
	}
	return cells
}

func meanAndWorst(slowdowns []estimate) string {
	worst := slices.MaxFunc(slowdowns, func(a, b estimate) int { return cmp.Compare(a.logRatio, b.logRatio) })
	return change(geometricMeanOf(slowdowns).ratio()) + "; " + change(worst.ratio())
}
