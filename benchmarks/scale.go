package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
)

// scaleCommand times the tool on a tenth of each generated case, and on all of it.
func (b *bench) scaleCommand(ctx context.Context) error {
	cases, err := choose(scaleCases, b.only, func(c scaleCase) string { return c.name })
	if err != nil {
		return err
	}
	settings, err := b.prepare(ctx, levels)
	if err != nil {
		return err
	}
	t := newTable("Case", "Flags", "Seconds", "Against a tenth", "MB", "Against a tenth")
	tenth, whole, output := b.temp("tenth.wasm"), b.temp("whole.wasm"), b.temp("out.wasm")
	for _, c := range cases {
		log.Print("timing ", c.name)
		err := errors.Join(os.WriteFile(tenth, c.generate(c.n/10), 0o644), os.WriteFile(whole, c.generate(c.n), 0o644))
		if err != nil {
			return err
		}
		for _, s := range settings {
			results, err := b.race(b.toolRun(ctx, tenth, output, s.flags()), b.toolRun(ctx, whole, output, s.flags()))
			if err != nil {
				return err
			}
			// wabt refuses the deepest case, whatever wrote it.
			if err := b.validateInV8(ctx, output); err != nil {
				return err
			}
			small, large := results[0], results[1]
			t.Add(fmt.Sprintf("%s: %s %s", c.name, count(c.n), c.unit), s.heading(),
				seconds(large.time), times(large.over(small)),
				megabytes(large.peak), times(float64(large.peak)/float64(small.peak)))
		}
	}
	b.print(t)
	return nil
}
