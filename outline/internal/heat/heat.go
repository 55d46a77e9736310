// Package heat says how often each instruction of a module runs: by a static
// estimate, from block counters, or from a sampling profiler's file.
package heat

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/recording"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/outline/profile"
)

// Heat is how often an instruction is expected to run, relative to the module's
// average instruction. It saturates. Instructions that only give code its shape
// take no time, and have no part in the average.
type Heat uint32

// Mean is the heat of the average instruction.
const Mean Heat = 1 << 12

// A Map gives the heat of each instruction of a module.
type Map struct {
	funcs          [][]run
	work           uint64 // of the whole module: Mean for each instruction
	matched, total int
}

// A run is one block.
type run struct {
	end  int32 // the index after its last instruction
	size int32 // its instructions that take time: not block, end and their like
	heat Heat
}

// work returns the sum of the heat of a function's instructions.
func work(runs []run) (sum uint64) {
	for _, r := range runs {
		sum = addCapped(sum, uint64(r.heat)*uint64(r.size))
	}
	return sum
}

func size(runs []run) (sum uint64) {
	for _, r := range runs {
		sum += uint64(r.size)
	}
	return sum
}

func (h *Map) clone() *Map {
	c := *h
	c.funcs = slice.Map(h.funcs, slices.Clone[[]run])
	return &c
}

// Func returns a new slice with the heat of each instruction of a function, as
// it was when Estimate ran. It is safe for concurrent use.
func (h *Map) Func(index uint32) []Heat {
	runs := h.funcs[index]
	if len(runs) == 0 {
		return nil
	}
	heat, at := make([]Heat, slice.Last(runs).end), int32(0)
	for _, r := range runs {
		for ; at < r.end; at++ {
			heat[at] = r.heat
		}
	}
	return heat
}

// Matched returns how many of the module's defined functions the profiles cover.
func (h *Map) Matched() (matched, total int) { return h.matched, h.total }

// Estimate returns the heat of m, a valid module that was decoded from a file.
// Without profiles it is a static estimate. Each profile has the same weight,
// however long it ran, and is blended with enough of the estimate to hold up on
// other input.
func Estimate(ctx context.Context, m *ir.Module, g *callgraph.Graph, profiles []*profile.Profile) (*Map, error) {
	guess, err := static(ctx, m, g)
	if err != nil || len(profiles) == 0 {
		return guess, err
	}
	prints, err := fingerprint.Profiles(ctx, m)
	if err != nil {
		return nil, err
	}
	all := make([]*evidence, len(profiles))
	for i, p := range profiles {
		if r := recording.Of(p); r.Scripts != nil {
			all[i], err = applySamples(r.Scripts, m)
		} else {
			all[i], err = applyCounts(ctx, r.Records, m, prints)
		}
		if err != nil && p.Name != "" {
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return merge(m, g, guess, all), nil
}
