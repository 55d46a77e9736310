package main

// The commands that time the tool itself, as a whole process.

import (
	"context"
	"fmt"
	"log"
	"slices"

	"wasm-outline/internal/slice"
)

// toolRun is the main job as a user runs it, check and summary included.
func (b *bench) toolRun(ctx context.Context, input, output string, flags []string) runner {
	return func() (process, error) {
		return b.runMeasured(ctx, b.tool, append([]string{input, "-o", output}, flags...)...)
	}
}

func (b *bench) timeCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.inputs, levels...)
	if err != nil {
		return err
	}
	version, err := run(ctx, "wasm-opt", "--version")
	if err != nil {
		return err
	}
	log.Print(version.stdout)
	headings := slice.Map(c.settings, setting.heading)
	t := newTable(slices.Concat([]string{"Module", "Seconds: `wasm-opt`"}, headings,
		[]string{"MB: `wasm-opt`"}, headings)...)
	output := b.temp("out.wasm")
	for _, m := range c.results {
		log.Print("timing ", m.Name)
		runners := []runner{func() (process, error) {
			return b.runMeasured(ctx, "wasm-opt", append(m.ozFlags(), m.input.path, "-o", output)...)
		}}
		for _, s := range c.settings {
			flags, err := b.flagsFor(ctx, m.subject, s)
			if err != nil {
				return err
			}
			runners = append(runners, b.toolRun(ctx, m.input.path, output, flags))
		}
		results, err := b.race(runners...)
		if err != nil {
			return err
		}
		took := slice.Map(results, func(r best) string { return seconds(r.time) })
		peaks := slice.Map(results, func(r best) string { return megabytes(r.peak) })
		t.Add(slices.Concat([]string{m.Name}, took, peaks)...)
	}
	b.print(t)
	return nil
}

// The options are timed on modules of these sizes. In a smaller one, starting up is much of the time.
const leastForOptions, mostForOptions = 250_000, 1_000_000

// An option is timed beside a yardstick: another setting, or the compressor that it optimises for.
type option struct {
	name, yardstick string
	setting         setting
}

// optionsFor sets each bound part of the way from the input to what -Oz reaches.
func optionsFor(input wasmFile, oz outlined) []option {
	fit := input.total - (input.total-oz.total)*4/5
	return []option{
		{"--fit", "-Oz", setting(fmt.Sprint("--fit ", fit))},
		{"--max-helpers", "-Oz", setting(fmt.Sprint("-Oz --max-helpers ", oz.Helpers/4))},
		{"--max-ram", "-Oz", setting(fmt.Sprint("-Oz --max-ram ", oz.RAM/4))},
		{"--verify", "-Os", "--verify"},
		{"--objective gzip", "brotli -q 11", webWithGzip},
		{"--objective brotli", "brotli -q 11", webTarget},
	}
}

func (b *bench) optionsCommand(ctx context.Context) error {
	b.settings = nil // the options are the settings
	c, err := b.compare(ctx, b.inputs, smallest)
	if err != nil {
		return err
	}
	var options []option
	var ratios [][]float64 // by module, and then by option
	for _, m := range c.results {
		if len(b.only) == 0 && (m.input.total < leastForOptions || m.input.total > mostForOptions) {
			continue
		}
		log.Print("timing ", m.Name)
		options = optionsFor(m.input, m.outputs[0])
		row, err := b.timeOptions(ctx, m.input.path, options)
		if err != nil {
			return err
		}
		ratios = append(ratios, row)
	}
	t := newTable("Option", "Compared with", "Least", "Most")
	t.Left = []int{0, 1}
	for i, column := range columns(ratios) {
		o := options[i]
		t.Add("`"+o.name+"`", "`"+o.yardstick+"`", times(slices.Min(column)), times(slices.Max(column)))
	}
	b.print(t)
	return nil
}

// timeOptions returns how many times as long as its yardstick each option takes.
func (b *bench) timeOptions(ctx context.Context, input string, options []option) (ratios []float64, err error) {
	output := b.temp("out.wasm")
	yardsticks := map[string]runner{
		"-Os":          b.toolRun(ctx, input, output, defaultLevel.flags()),
		"-Oz":          b.toolRun(ctx, input, output, smallest.flags()),
		"brotli -q 11": func() (process, error) { return brotli11.run(ctx, input) },
	}
	for _, o := range options {
		results, err := b.race(yardsticks[o.yardstick], b.toolRun(ctx, input, output, o.setting.flags()))
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, results[1].over(results[0]))
	}
	return ratios, nil
}
