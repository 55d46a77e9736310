package unit

// The input, and all that holds for every attempt at it.

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/internal/host"
	"wasm-outline/outline/internal/pack"
	"wasm-outline/outline/profile"
)

// An Input is one valid core module.
type Input struct {
	File []byte
	// Module is skimmed: it has no code.
	Module *ir.Module
	Debug  *debuginfo.Info
	// Reencoded is the bytes that its code loses by shortest encodings alone.
	Reencoded int

	// Host is nil unless the module was built for one that has limits. Limits are
	// those of them that the input is within, and Room what can be added within all limits.
	Host   *host.Host
	Limits host.Limits
	Room   cost.Resources

	// Keep has the functions that must stay as they are.
	Keep *set.Set[uint32]
	// KeepLocals has those whose locals, once split, could not be packed again.
	KeepLocals *set.Set[uint32]

	symbols  binary.NameMap
	decoded  *ir.Module // until the first attempt takes it
	analysis sync.Once
	graph    *callgraph.Graph
	heat     *heat.Map
	profiled bool

	planning  sync.Mutex
	dataPlans map[pack.Coder]*pack.Plan
}

// Open decodes and validates a module. The symbols name functions of a stripped one.
func Open(ctx context.Context, file []byte, debug debuginfo.Options, symbols binary.NameMap) (*Input, error) {
	in := &Input{File: file, symbols: symbols, Keep: set.New[uint32](0), KeepLocals: set.New[uint32](0), dataPlans: map[pack.Coder]*pack.Plan{}}
	var err error
	if in.Module, err = binary.Skim(file); err != nil {
		return nil, err
	}
	if in.Debug, err = debuginfo.Open(file, in.Module, debug); err != nil {
		return nil, err
	}
	if in.decoded, err = binary.Decode(ctx, file); err != nil {
		return nil, err
	}
	if err := validate.Module(ctx, in.decoded); err != nil {
		return nil, err
	}
	in.findLimits()
	in.Reencoded, err = in.paddingBytes()
	return in, err
}

// Identity returns the witness of an output in which nothing has moved.
func (in *Input) Identity() equivalence.Witness {
	funcs := make([]uint32, len(in.Module.Funcs))
	for i := range funcs {
		funcs[i] = uint32(i)
	}
	return equivalence.Witness{Funcs: funcs, Respelt: make([]equivalence.Respellings, len(funcs))}
}

func (in *Input) paddingBytes() (int, error) {
	code := *in.decoded
	code.Datas, code.Customs = nil, nil
	code.Present &^= 1 << ir.DataCountSection
	shortest, err := binary.Skim(binary.Encode(&code))
	if err != nil {
		return 0, err
	}
	return in.Module.CodeSize() - shortest.CodeSize(), nil
}

// decode returns a module that an attempt may change.
func (in *Input) decode(ctx context.Context) (*ir.Module, error) {
	if m := in.decoded; m != nil {
		in.decoded = nil
		return m, nil
	}
	return binary.Decode(ctx, in.File)
}

// callGraph takes the input, decoded and not yet changed.
func (in *Input) callGraph(m *ir.Module) *callgraph.Graph {
	in.analysis.Do(func() { in.graph = callgraph.New(m) })
	return in.graph
}

// UseProfiles takes heat from profiles instead of an estimate. It must come before
// the first attempt. With profiles of another module it changes nothing, and the
// error is a profile.ErrUnrelated.
func (in *Input) UseProfiles(ctx context.Context, profiles []*profile.Profile) error {
	if in.decoded == nil {
		return errors.New("internal error: profiles came after an attempt")
	}
	measured, err := heat.Estimate(ctx, in.decoded, in.callGraph(in.decoded), profiles)
	if err == nil {
		in.heat, in.profiled = measured, true
	}
	return err
}

// Profiled reports whether heat was measured.
func (in *Input) Profiled() bool { return in.profiled }

// ProfileMatch returns how many of the defined functions the profiles cover.
func (in *Input) ProfileMatch() (matched, total int) {
	if !in.profiled {
		return 0, 0
	}
	return in.heat.Matched()
}

// heatOf takes the input, decoded and not yet changed.
func (in *Input) heatOf(ctx context.Context, m *ir.Module) (_ *heat.Map, err error) {
	if in.heat == nil {
		in.heat, err = heat.Estimate(ctx, m, in.callGraph(m), nil)
	}
	return in.heat, err
}
