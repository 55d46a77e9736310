package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// What the tool itself may cost, as a whole process.
const (
	timedAbove    = 100_000 // bytes; in a smaller file, starting up is most of the time
	baseMemory    = 15e6
	memoryPerByte = 40 // of code
	tenfoldTime   = 13 // times as long, on ten times the input
	tenfoldMemory = 11
)

// timeTargets are shares of the time of wasm-opt -Oz, by setting.
var timeTargets = map[string]float64{defaultLevel.name: 0.25, smallest.name: 0.5}

// toolRun is the main job as a user runs it, check and summary included.
func (b *bench) toolRun(ctx context.Context, input, output string, s setting) contender {
	return func() (process, error) { return b.runMeasured(ctx, b.tool, b.toolArgs(input, output, s.flags)...) }
}

func timeCommand(ctx context.Context, b *bench) error {
	settings, err := b.prepare(ctx, levels)
	if err != nil {
		return err
	}
	modules, err := b.inputs(ctx)
	if err != nil {
		return err
	}
	version, err := run(ctx, "wasm-opt", "--version")
	if err != nil {
		return err
	}
	times := newTable(fmt.Sprintf("The whole process beside -Oz of %s (%s). The targets hold above 100 KB.%s",
		strings.TrimSpace(version.stdout), b.method(), b.legend(settings)), "Module", "wasm-opt")
	memory := newTable("Peak resident memory. The target is 15 MB, and 40 bytes for each code byte.", "Module", "wasm-opt", "target")
	for _, s := range settings {
		times.rows[0] = append(times.rows[0], s.name, fmt.Sprintf("ratio, at most %g", timeTargets[s.name]))
		memory.rows[0] = append(memory.rows[0], s.name)
	}

	output := b.temp("out.wasm")
	for _, m := range modules {
		log.Print("timing ", m.Name)
		input, err := measureFile(b.optimised(m.Name))
		if err != nil {
			return err
		}
		contenders := []contender{func() (process, error) {
			return b.runMeasured(ctx, "wasm-opt", slices.Concat([]string{input.path, "-o", output}, ozFlags)...)
		}}
		for _, s := range settings {
			contenders = append(contenders, b.toolRun(ctx, input.path, output, s))
		}
		results, err := b.race(contenders)
		if err != nil {
			return err
		}

		peer, allowed := results[0], baseMemory+memoryPerByte*input.code
		timeCells, memoryCells := []string{seconds(peer.time)}, []string{megabytes(peer.peak), megabytes(allowed)}
		for i, r := range results[1:] {
			ratio := fmt.Sprintf("%.2f", r.over(peer))
			if input.total > timedAbove {
				ratio = against(ratio, r.over(peer), timeTargets[settings[i].name])
			}
			timeCells = append(timeCells, seconds(r.time), ratio)
			memoryCells = append(memoryCells, against(megabytes(r.peak), float64(r.peak), float64(allowed)))
		}
		times.add(m.Name, timeCells...)
		memory.add(m.Name, memoryCells...)
	}
	b.print(times)
	b.print(memory)
	return nil
}

func scaleCommand(ctx context.Context, b *bench) error {
	cases, err := choose(scaleCases, b.only, func(c scaleCase) string { return c.name })
	if err != nil {
		return err
	}
	settings, err := b.prepare(ctx, levels)
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("The whole process on a tenth of each case, and on all of it (%s).%s", b.method(), b.legend(settings)),
		"Case", "Setting", "Time", "tenfold", fmt.Sprint("ratio, at most ", tenfoldTime),
		"Memory", "tenfold", fmt.Sprint("ratio, at most ", tenfoldMemory))
	for _, c := range cases {
		log.Print("timing ", c.name)
		tenth, whole, output := b.temp("tenth.wasm"), b.temp("whole.wasm"), b.temp("out.wasm")
		if err := os.WriteFile(tenth, c.generate(c.n/10), 0o644); err != nil {
			return err
		}
		if err := os.WriteFile(whole, c.generate(c.n), 0o644); err != nil {
			return err
		}
		for _, s := range settings {
			results, err := b.race([]contender{b.toolRun(ctx, tenth, output, s), b.toolRun(ctx, whole, output, s)})
			if err != nil {
				return err
			}
			// wabt refuses the deepest case, whatever wrote it.
			if err := b.validateInV8(ctx, output); err != nil {
				return err
			}
			small, large := results[0], results[1]
			time, memory := large.over(small), float64(large.peak)/float64(small.peak)
			t.add(fmt.Sprintf("%s: %s %s", c.name, count(float64(c.n)), c.unit), s.name,
				seconds(small.time), seconds(large.time), against(fmt.Sprintf("%.1f", time), time, tenfoldTime),
				megabytes(small.peak), megabytes(large.peak), against(fmt.Sprintf("%.1f", memory), memory, tenfoldMemory))
		}
	}
	b.print(t)
	return nil
}
