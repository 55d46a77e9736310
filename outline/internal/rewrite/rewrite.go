// Package rewrite makes the helpers that were chosen, and replaces their sites by
// calls. All new code goes through the builder, which checks its types.
package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/build"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
)

// A helper is a design with its place in the module.
type helper struct {
	design  *repeat.Design
	index   uint32
	scratch []uint32 // by output: the global that a spilled one passes through
}

// A call is a site of a helper.
type call struct {
	helper *helper
	site   *repeat.Site
}

// Apply adds one round's helpers to the unit, and calls them. They were designed from code.
func Apply(
	ctx context.Context, u *unit.Unit, code *repeat.Index, designs []*repeat.Design, round, layer int,
) (*repeat.Changes, error) {
	changes := &repeat.Changes{
		Before: code, Edits: make([][]stringify.Edit, len(u.Funcs)), WriteBacks: make([][]int32, len(u.Funcs)),
	}
	helpers := declare(u, designs, round, layer)
	displaces := func(d *repeat.Design) bool { return len(d.Displacements) > 0 }
	if len(u.Witness.Adders) == 0 && slices.ContainsFunc(designs, displaces) {
		if err := addAdder(u, round); err != nil {
			return nil, err
		}
	}
	if err := u.Env.Refresh(); err != nil {
		return nil, err
	}
	// The bodies are copied from the sites, so they come first.
	err := parallel.For(ctx, len(helpers), func() func(int) error {
		b := build.New(u.Env)
		return func(i int) error { return illTyped(helpers[i].design.Sites[0].Start.Func, helpers[i].build(u, b)) }
	})
	if err != nil {
		return nil, err
	}
	calls := callsByFunc(helpers)
	return changes, parallel.For(ctx, len(calls), func() func(int) error {
		w := siteWriter{unit: u, builder: build.New(u.Env), editor: u.NewEditor(), changes: changes}
		return func(i int) error {
			index := calls[i][0].site.Start.Func
			return illTyped(index, w.rewrite(index, calls[i]))
		}
	})
}

func illTyped(function uint32, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("code made from function %d is ill-typed: %w", function, err)
}

// declare gives each helper its index, and its spilled outputs their globals. Each round
// has its own, since a later helper may come to stand between a write and its read.
func declare(u *unit.Unit, designs []*repeat.Design, round, layer int) []helper {
	helpers := make([]helper, len(designs))
	globals := map[ir.ValType][]uint32{}
	for i, d := range designs {
		h := &helpers[i]
		h.design, h.scratch = d, make([]uint32, len(d.Outputs))
		record := &unit.Helper{Round: round, Layer: layer, Sites: len(d.Sites), Saving: d.Saving}
		signature := previous.Signature{Params: len(d.Params), Results: len(d.Results)}
		for _, s := range d.Sites {
			record.AddedTime += u.Runs(s.Start) * int64(d.SiteCost)
			if u.Advice != nil {
				u.Advice.Made(s.Start.Func, s.Start.At, d.Length, signature)
			}
		}
		h.index = u.AddFunc(d.Params, d.Results, record)
		if d.Wrapped {
			u.Witness.Wrapped = append(u.Witness.Wrapped, h.index)
		}
		if d.Exit == repeat.FlagExit {
			u.Witness.Flagged = append(u.Witness.Flagged, h.index)
		}
		used := map[ir.ValType]int{}
		for j, o := range d.Outputs {
			if !o.Spilled {
				continue
			}
			if used[o.Type] == len(globals[o.Type]) {
				globals[o.Type] = append(globals[o.Type], u.AddGlobal(cost.Zero(o.Type), true))
			}
			h.scratch[j] = globals[o.Type][used[o.Type]]
			used[o.Type]++
		}
	}
	return helpers
}

// callsByFunc returns the calls in each function that has any, in the order of its code.
func callsByFunc(helpers []helper) (groups [][]call) {
	var calls []call
	for i := range helpers {
		for j := range helpers[i].design.Sites {
			calls = append(calls, call{&helpers[i], &helpers[i].design.Sites[j]})
		}
	}
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.site.Place, b.site.Place) })
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].site.Start.Func == calls[0].site.Start.Func {
			n++
		}
		groups = append(groups, calls[:n])
		calls = calls[n:]
	}
	return groups
}
