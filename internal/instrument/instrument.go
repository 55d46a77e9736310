// Package instrument adds block counters to a module, and runs WASI programs
// with them. The result of either is a file that package profile reads.
package instrument

// A counter is a mutable i64 global, which every engine has, which the program
// cannot see, and which does not wrap. Nothing that the module had moves: the
// globals, the functions that read them out and their types are all appended.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/recording"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/build"
	"wasm-outline/ir/validate"
)

// Export names the function that reads a profile out of an instrumented module.
// It takes an i32 i and returns the file's i-th 32-bit word. Word 0 is the
// number of words; the host saves them little-endian.
const Export = "wasm_outline_profile"

// maxCounterBytes bounds the code of one counter, of either kind.
const maxCounterBytes = 16

// itemBytes is the size of an item of a profile.
const itemBytes = 8

// A Result is an instrumented module.
type Result struct {
	Module       []byte
	Counters     int
	ProfileBytes int // the size of the file that it gives
}

// Module adds counters and Export to a core module.
func Module(ctx context.Context, module []byte) (*Result, error) {
	s, err := load(ctx, module)
	if err != nil {
		return nil, err
	}
	m := s.Module
	plan, err := recording.NewPlan(ctx, m, ir.MaxGlobals-len(m.Globals), maxCounterBytes)
	if err != nil {
		return nil, err
	}
	items := slice.Map(plan.Items, func(item uint64) ir.Instr { return build.I64(int64(item)) })
	before, zero := len(m.Globals), ir.Constant(build.I64(0))
	insert(m, plan, func(code []ir.Instr, item int32) []ir.Instr {
		global := uint32(len(m.Globals))
		m.Globals = append(m.Globals, ir.Global{Type: ir.I64, Mutable: true, Init: zero})
		items[item] = ir.New(ir.OpGlobalGet, global)
		return append(code, items[item], build.I64(1), ir.Instr{Op: ir.OpI64Add}, ir.New(ir.OpGlobalSet, global))
	})
	readout, err := addReadout(m, items)
	if err != nil {
		return nil, err
	}
	m.Exports = append(m.Exports, ir.Export{Name: Export, Kind: ir.ExternFunc, Index: readout})
	if len(m.Funcs) > ir.MaxFuncs || len(m.Types) > ir.MaxTypes || len(m.Exports) > ir.MaxExports {
		return nil, fmt.Errorf("with counters it would have more than %d functions, types or exports, "+
			"which engines refuse", ir.MaxFuncs)
	}
	out, err := s.encode(ctx)
	if err != nil {
		return nil, err
	}
	return &Result{Module: out, Counters: len(m.Globals) - before, ProfileBytes: itemBytes * len(items)}, nil
}

// A subject is a module that is being given counters.
type subject struct {
	*ir.Module
	debug *debuginfo.Info
}

func load(ctx context.Context, module []byte) (*subject, error) {
	if component.Is(module) {
		return nil, errors.New("it is a component, which would hide the counters' export; " +
			"use a .cpuprofile, or instrument its core module")
	}
	m, err := binary.Decode(ctx, module)
	if err != nil {
		return nil, err
	}
	debug, err := debuginfo.Open(module, m, debuginfo.Options{StripDWARF: true})
	if err != nil {
		return nil, err
	}
	if err := validate.Module(ctx, m); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(m.Exports, func(e ir.Export) bool { return strings.HasPrefix(e.Name, Export) }) {
		return nil, fmt.Errorf("it already exports %s: give the module from before it was instrumented", Export)
	}
	return &subject{m, debug}, nil
}

// encode keeps names and hints, and drops DWARF and the link to a source map.
func (s *subject) encode(ctx context.Context) ([]byte, error) {
	out, err := s.debug.Write(ctx, s.Module, debuginfo.Map{})
	if err != nil {
		return nil, err
	}
	return out.Module, nil
}

// insert has count append the code of each planned counter in its place.
func insert(m *ir.Module, plan *recording.Plan, count func(code []ir.Instr, item int32) []ir.Instr) {
	for i, counters := range plan.Funcs {
		old, copied := m.Funcs[i].Instrs, int32(0)
		code := make([]ir.Instr, 0, len(old)+4*len(counters))
		for _, c := range counters {
			code = append(code, old[copied:c.Before]...)
			copied = c.Before
			start := len(code)
			code = count(code, c.Item)
			// A hint goes to the first instruction with its offset.
			for j := start; j < len(code); j++ {
				code[j].Pos = old[max(0, c.Before-1)].Pos
			}
		}
		m.Funcs[i].Instrs = append(code, old[copied:]...)
	}
}
