package main

import (
	"context"

	"wasm-outline/internal/slice"
)

// A comparison is some modules, each outlined under some settings.
type comparison struct {
	settings []setting
	results  []result
}

// A result is a module and its output under each setting.
type result struct {
	subject
	outputs []outlined
}

// A source puts the chosen modules in the cache, and returns them.
type source func(context.Context) ([]subject, error)

// compare runs the tool on some modules, under the settings of -flags or else the usual ones.
func (b *bench) compare(ctx context.Context, from source, usual ...setting) (c comparison, err error) {
	c.settings, err = b.prepare(ctx, usual)
	if err != nil {
		return c, err
	}
	modules, err := from(ctx)
	if err != nil {
		return c, err
	}
	c.results, err = inParallel(ctx, modules, func(ctx context.Context, m subject) (result, error) {
		r := result{subject: m}
		for _, s := range c.settings {
			flags, err := b.flagsFor(ctx, m, s)
			if err != nil {
				return r, err
			}
			output, err := b.outline(ctx, m.input, flags...)
			if err != nil {
				return r, err
			}
			r.outputs = append(r.outputs, output)
		}
		return r, nil
	})
	return c, err
}

// savings returns what each output saves, as a share of the input's code.
func (r result) savings() []float64 {
	return slice.Map(r.outputs, func(o outlined) float64 { return saving(r.input, o.wasmFile) })
}
