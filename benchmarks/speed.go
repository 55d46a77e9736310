package main

import (
	"context"
	"fmt"

	"wasm-outline/internal/slice"
)

// speedCommand shows each slowdown with its interval, and in brackets the saving that it buys.
// It also times each input against itself, which shows how much noise is left.
func (b *bench) speedCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.workloads,
		defaultLevel, "--profile cpuprofile", "--profile counters", smallest, brotliObjective)
	if err != nil {
		return err
	}
	slowdowns, err := inParallel(ctx, c.results, b.timeWorkload)
	if err != nil {
		return err
	}
	t := newTable(append([]string{"Workload"}, slice.Map(c.settings, setting.heading)...)...)
	for i, r := range c.results {
		t.Add(append([]string{r.Name}, tradeoffs(slowdowns[i], r.savings())...)...)
	}
	meanSlowdowns := slice.Map(columns(slowdowns), geometricMeanOf)
	meanSavings := slice.Map(columns(slice.Map(c.results, result.savings)), mean)
	t.Add(slice.Map(append([]string{"Mean"}, tradeoffs(meanSlowdowns, meanSavings)...), bold)...)
	b.print(t)
	fmt.Fprintln(b.out, "The inputs against themselves:", meanSlowdowns[len(c.settings)])
	return nil
}

// tradeoffs returns a cell for each saving.
func tradeoffs(slowdowns []estimate, savings []float64) (cells []string) {
	for i, saving := range savings {
		cells = append(cells, fmt.Sprintf("%s (%s)", slowdowns[i], percent(saving)))
	}
	return cells
}
