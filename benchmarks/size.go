package main

// The commands that measure savings. They time nothing, so they give the same figures on any machine.

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
)

func (b *bench) sizeCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.inputs, defaultLevel, smallest, "-Oz --renumber", "-Oz --target embedded")
	if err != nil {
		return err
	}
	t := newSavingsTable([]string{"Module", "Language", "Code bytes"}, slice.Map(c.settings, setting.heading))
	t.Left = []int{0, 1}
	for _, r := range c.results {
		t.add(r.Set, r.savings(), r.Name, r.Language, count(r.input.code))
	}
	b.print(t.finish())
	return nil
}

// downloadCommand shows each compressor with the two levels and its own objective,
// and then names any module that compresses worse by default.
func (b *bench) downloadCommand(ctx context.Context) error {
	gzip, err := b.compare(ctx, b.inputs, defaultLevel, smallest, webWithGzip)
	if err != nil {
		return err
	}
	brotli, err := b.compare(ctx, b.inputs, defaultLevel, smallest, webTarget)
	if err != nil {
		return err
	}
	gzipHeadings := slice.Map(gzip.settings, setting.heading)
	brotliHeadings := slice.Map(brotli.settings, setting.heading)
	gzipHeadings[0], brotliHeadings[0] = "gzip: "+gzipHeadings[0], "brotli: "+brotliHeadings[0]
	t := newSavingsTable([]string{"Module"}, slices.Concat(gzipHeadings, brotliHeadings))
	for i, r := range gzip.results {
		afterGzip, err := b.fileSavings(ctx, zlib9, r.input, r.outputs)
		if err != nil {
			return err
		}
		afterBrotli, err := b.fileSavings(ctx, brotli11, r.input, brotli.results[i].outputs)
		if err != nil {
			return err
		}
		t.add(r.Set, slices.Concat(afterGzip, afterBrotli), r.Name)
	}
	b.print(t.finish())
	return b.printGrowth(ctx, gzip)
}

// printGrowth lists each module and usual compressor for which the first setting gives a larger download.
func (b *bench) printGrowth(ctx context.Context, c comparison) error {
	var grown []string
	for _, r := range c.results {
		for _, after := range []compressor{zlib6, zlib9, gnuGzip6, gnuGzip9, brotli5, brotli11} {
			savings, err := b.fileSavings(ctx, after, r.input, r.outputs[:1])
			if err != nil {
				return err
			}
			if savings[0] < 0 {
				grown = append(grown, fmt.Sprintf("%s by %s under %s", r.Name, percent(-savings[0]), after))
			}
		}
	}
	fmt.Fprintf(b.out, "%s: %d downloads grow %q\n", c.settings[0].heading(), len(grown), grown)
	return nil
}

func (b *bench) summaryCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.inputs, defaultLevel, webTarget, smallest, "-Oz --renumber --pack-data")
	if err != nil {
		return err
	}
	t := newTable("Flags", "File", "After gzip", "After brotli")
	for _, s := range c.settings {
		t.Add(s.heading())
	}
	for _, after := range []compressor{uncompressed, zlib9, brotli11} {
		savings, err := inParallel(ctx, c.results, func(ctx context.Context, r result) ([]float64, error) {
			return b.fileSavings(ctx, after, r.input, r.outputs)
		})
		if err != nil {
			return err
		}
		for i, column := range columns(savings) {
			t.Rows[1+i] = append(t.Rows[1+i], percent(mean(column)))
		}
	}
	b.print(t)
	return nil
}

// watrCommand gives watr each module as folded text, the form that it optimises.
func (b *bench) watrCommand(ctx context.Context) error {
	modules, err := b.inputs(ctx)
	if err != nil {
		return err
	}
	t := newSavingsTable([]string{"Module"}, []string{"watr"})
	text, output := b.temp("in.wat"), b.temp("watr.wasm")
	for _, m := range modules {
		if _, err := run(ctx, "wasm-dis", "--all-features", m.input.path, "-o", text); err != nil {
			return err
		}
		if _, err := run(ctx, "node", b.script("watr.js"), b.cache, text, output); err != nil {
			return err
		}
		if err := b.validate(ctx, m.input.path, output); err != nil {
			return err
		}
		file, err := measureFile(output)
		if err != nil {
			return err
		}
		t.add(m.Set, []float64{saving(m.input, file)}, m.Name)
	}
	b.print(t.finish())
	return nil
}
