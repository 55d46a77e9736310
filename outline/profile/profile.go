// Package profile says how often each instruction of a module runs: by a static
// estimate, from block counters, or from a sampling profiler's file.
package profile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"wasm-outline/ir"
	"wasm-outline/ir/callgraph"
)

// Heat is how often an instruction is expected to run, relative to the module's
// average instruction. It saturates.
type Heat uint32

// Mean is the heat of the average instruction.
const Mean Heat = 1 << 12

// ErrUnrelated is in the error of Estimate when a profile is not of the module.
var ErrUnrelated = errors.New("the profile is of another module")

// A Profile is a record of one run of a program.
type Profile struct {
	// Name, if set, begins the errors that Estimate has about this profile.
	Name string

	records []record // from counters
	scripts []script // from samples
}

// Read reads a file of block counts or a .cpuprofile.
func Read(data []byte) (*Profile, error) {
	switch {
	case hasMagic(data, binary.LittleEndian):
		records, err := readCounts(data)
		if err != nil {
			return nil, err
		}
		return &Profile{records: records}, nil
	case hasMagic(data, binary.BigEndian):
		return nil, errors.New("the profile's words are big-endian: save them little-endian")
	}
	text, err := ir.Text(data)
	if err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("the profile is empty")
	case start[0] != '{':
		return nil, errors.New("not a profile: expected the block counts of an instrumented module, or a .cpuprofile")
	}
	scripts, err := readSamples(text)
	if err != nil {
		return nil, err
	}
	return &Profile{scripts: scripts}, nil
}

// A Map gives the heat of each instruction of a module.
type Map struct {
	funcs          [][]run
	matched, total int
}

type run struct {
	end  int32
	heat Heat
}

// Func returns a new slice with the heat of each instruction of a function, as
// it was when Estimate ran. It is safe for concurrent use.
func (h *Map) Func(index uint32) []Heat {
	runs := h.funcs[index]
	if len(runs) == 0 {
		return nil
	}
	heat := make([]Heat, 0, runs[len(runs)-1].end)
	for _, r := range runs {
		for len(heat) < int(r.end) {
			heat = append(heat, r.heat)
		}
	}
	return heat
}

// Matched returns how many of the module's defined functions the profiles cover.
func (h *Map) Matched() (matched, total int) { return h.matched, h.total }

// Estimate returns the heat of m, a valid module with its offsets in file.
// Without profiles it is a static estimate. Each profile has the same weight,
// however long it ran, and is blended with enough of the estimate to hold up on
// other input.
func Estimate(ctx context.Context, file []byte, m *ir.Module, g *callgraph.Graph, profiles []*Profile) (*Map, error) {
	guess, err := static(ctx, m, g)
	if err != nil || len(profiles) == 0 {
		return guess, err
	}
	prints, err := fingerprints(ctx, m)
	if err != nil {
		return nil, err
	}
	all := make([]*evidence, len(profiles))
	for i, p := range profiles {
		if p.scripts != nil {
			all[i], err = applySamples(p.scripts, m)
		} else {
			all[i], err = applyCounts(ctx, p.records, m, prints)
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
