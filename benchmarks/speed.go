package main

import (
	"context"
	"fmt"
	"log"
	"slices"
)

var (
	withCounters   = setting{name: "counters", profile: blockCounters}
	withCPUProfile = setting{name: "cpuprofile", profile: cpuProfile}

	speedSettings = []setting{defaultLevel, smallest, withCounters, withCPUProfile, gzipObjective, brotliObjective}
)

// A tradeoff is what one setting buys and costs, over all the workloads.
type tradeoff struct {
	setting
	saving   float64 // the mean
	slowdown float64 // the geometric mean of time after over time before
}

func speedCommand(ctx context.Context, b *bench) error {
	_, err := b.measureTradeoffs(ctx, speedSettings)
	return err
}

// measureTradeoffs times the workloads under each setting, and prints the tables.
func (b *bench) measureTradeoffs(ctx context.Context, settings []setting) ([]tradeoff, error) {
	settings, err := b.prepare(ctx, settings)
	if err != nil {
		return nil, err
	}
	workloads, err := b.workloads(ctx)
	if err != nil {
		return nil, err
	}
	names := each(settings, settingName)
	slowdowns := newGrid(fmt.Sprintf("Slowdown under Node (%s). Profiles are of another input than the one timed. "+
		"The last column times the input against itself.%s", b.method(), b.legend(settings)), "Workload")
	slowdowns.columns(change, names...)
	slowdowns.columns(change, "noise")
	savings := newGrid("Saving of the same modules.", "Workload")
	savings.columns(percent, names...)

	for _, w := range workloads {
		outputs := make([]outlined, len(settings))
		for i, s := range settings {
			if outputs[i], err = b.outlineWorkload(ctx, w, s); err != nil {
				return nil, err
			}
		}
		savings.countedRow(w.label, each(outputs, func(o outlined) float64 { return o.saving })...)

		paths := each(outputs, func(o outlined) string { return o.path })
		times, err := b.timeWorkload(ctx, w, slices.Concat([]string{w.input.path}, paths, []string{w.input.path}))
		if err != nil {
			return nil, err
		}
		slowdowns.countedRow(fmt.Sprintf("%s (%s)", w.label, seconds(times[0].time)),
			each(times[1:], func(t best) float64 { return t.over(times[0]) })...)
	}

	slowdowns.summarise("geometric mean", geometricMean)
	b.print(slowdowns.summarise("worst", worst))
	savings.summarise("mean", mean)
	if i := slices.Index(names, smallest.name); i >= 0 {
		savings.summarise("share of -Oz's", func(column []float64) float64 { return sum(column) / sum(savings.counted[i]) })
	}
	b.print(savings.table)

	tradeoffs := make([]tradeoff, len(settings))
	for i, s := range settings {
		tradeoffs[i] = tradeoff{s, mean(savings.counted[i]), geometricMean(slowdowns.counted[i])}
	}
	return tradeoffs, nil
}

func (b *bench) timeWorkload(ctx context.Context, w *workload, modules []string) ([]best, error) {
	log.Print("timing ", w.name)
	return b.race(each(modules, func(module string) contender {
		return func() (process, error) { return b.runChecked(ctx, w, timeInput, b.workloadArgs(w, timeInput, module)) }
	}))
}
