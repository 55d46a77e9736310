package main

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

var sizeSettings = []setting{
	defaultLevel,
	smallest,
	{name: "renumber", flags: []string{"-Oz", "--renumber"}},
	{name: "multivalue", flags: []string{"-Oz", "--renumber", "--enable-multivalue"}},
	{name: "embedded", flags: []string{"-Oz", "--target", "embedded"}},
	gzipObjective,
	brotliObjective,
}

// A sizeRow is one module under each chosen setting.
type sizeRow struct {
	module
	input   wasmFile
	outputs []outlined
	peers   []float64
}

// addTo adds the row to a grid. Means are over the main set alone.
func (r sizeRow) addTo(g *grid, figures ...float64) {
	if r.Set == "main" {
		g.countedRow(r.Name, figures...)
	} else {
		g.row(r.Name+" (not in the last row)", figures...)
	}
}

func sizeCommand(ctx context.Context, b *bench) error {
	settings, err := b.prepare(ctx, sizeSettings)
	if err != nil {
		return err
	}
	modules, err := b.inputs(ctx)
	if err != nil {
		return err
	}
	rows := make([]sizeRow, len(modules))
	for i, m := range modules {
		if rows[i], err = b.measureSizes(ctx, m, settings); err != nil {
			return err
		}
	}
	names := each(settings, settingName)
	b.print(b.savingTable(rows, settings))
	b.print(helperTable(rows, names))
	if err := b.printCompressed(ctx, rows, names, "gzip -9", gzipSize); err != nil {
		return err
	}
	if !slices.Contains(names, brotliObjective.name) {
		return nil // it takes seconds a megabyte, so only on request
	}
	return b.printCompressed(ctx, rows, names, "brotli 11", b.brotliSize)
}

func (b *bench) measureSizes(ctx context.Context, m module, settings []setting) (row sizeRow, err error) {
	row.module, row.outputs = m, make([]outlined, len(settings))
	if row.input, err = measureFile(b.optimised(m.Name)); err != nil {
		return row, err
	}
	for i, s := range settings {
		if row.outputs[i], err = b.outline(ctx, row.input, s.flags...); err != nil {
			return row, err
		}
	}
	row.peers, err = b.peerSavings(ctx, m, row.input)
	return row, err
}

func (b *bench) savingTable(rows []sizeRow, settings []setting) *table {
	quoted := "The last four columns are quoted."
	if b.watr {
		quoted = "Binaryen and the experiment are quoted."
	}
	g := newGrid("Saving after wasm-opt -Oz, as a share of the code bytes. "+quoted+b.legend(settings), "Module")
	g.columns(count, "Code bytes")
	g.columns(percent, slices.Concat(each(settings, settingName), peerNames)...)
	for _, r := range rows {
		savings := each(r.outputs, func(o outlined) float64 { return o.saving })
		r.addTo(g, slices.Concat([]float64{float64(r.input.code)}, savings, r.peers)...)
	}
	return g.summarise("mean", mean)
}

func helperTable(rows []sizeRow, settings []string) *table {
	g := newGrid("Helpers, and the sites that call them.", "Module")
	for _, name := range settings {
		g.columns(count, name, "sites")
	}
	for _, r := range rows {
		var figures []float64
		for _, o := range r.outputs {
			figures = append(figures, float64(o.Helpers), float64(o.Sites))
		}
		r.addTo(g, figures...)
	}
	return g.summarise("total", sum)
}

// A compressor returns the compressed size of a file. Neither is the library
// that the tool's objectives measure with.
type compressor func(ctx context.Context, path string) (int, error)

func gzipSize(ctx context.Context, path string) (int, error) {
	p, err := run(ctx, "gzip", "-9", "--no-name", "--stdout", path)
	return len(p.stdout), err
}

func (b *bench) brotliSize(ctx context.Context, path string) (int, error) {
	p, err := run(ctx, "node", b.script("brotli.js"), path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(p.stdout))
}

func (b *bench) printCompressed(ctx context.Context, rows []sizeRow, settings []string, name string, size compressor) error {
	g := newGrid("Change in the whole file after "+name+".", "Module")
	g.columns(change, settings...)
	for _, r := range rows {
		before, err := size(ctx, r.input.path)
		if err != nil {
			return err
		}
		var ratios []float64
		for _, o := range r.outputs {
			after, err := size(ctx, o.path)
			if err != nil {
				return err
			}
			ratios = append(ratios, float64(after)/float64(before))
		}
		r.addTo(g, ratios...)
	}
	b.print(g.summarise("mean", mean))
	return nil
}
