// Package input reads a module to outline, and knows all that holds for every attempt at it.
package input

import (
	"context"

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

// An Input is one valid core module. Attempts take turns with it, and only read it.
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

	// Standalone says that it will most likely run outside a JavaScript engine.
	Standalone bool

	// Keep has the functions that the user wants left as they are.
	Keep *set.Set[uint32]
	// Previous is the release that was shipped last, decoded and valid, or nil.
	Previous *ir.Module
	// Profiled says that heat was measured, and not estimated.
	Profiled bool

	symbols binary.NameMap
	// These only save work: each is what the method of its name would work out again.
	decoded   *ir.Module
	callGraph *callgraph.Graph
	heat      *heat.Map
	dataPlans map[pack.Options]*pack.Plan
}

// Open decodes and validates a module. The symbols name functions of a stripped one.
func Open(ctx context.Context, file []byte, debug debuginfo.Options, symbols binary.NameMap) (*Input, error) {
	in := &Input{File: file, symbols: symbols, Keep: set.New[uint32](0), dataPlans: map[pack.Options]*pack.Plan{}}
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
	in.Standalone = host.IsStandalone(in.Module)
	in.Reencoded, err = in.paddingBytes()
	return in, err
}

func (in *Input) findLimits() {
	m := in.Module
	usage := host.Limits{Funcs: len(m.Funcs), Types: len(m.Types), Globals: len(m.Globals)}
	in.Host = host.Recognize(m)
	if in.Host != nil {
		usage = host.Measure(in.decoded)
		in.Limits = in.Host.Limits.KeptBy(usage)
	}
	in.Room = cost.Room(usage, in.Limits)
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

// UseProfiles takes heat from profiles instead of an estimate. It must come before
// the first attempt. With profiles of another module it changes nothing, and the
// error is a profile.ErrUnrelated.
func (in *Input) UseProfiles(ctx context.Context, profiles []*profile.Profile) error {
	measured, err := heat.Estimate(ctx, in.decoded, in.CallGraph(in.decoded), profiles)
	if err == nil {
		in.heat, in.Profiled = measured, true
	}
	return err
}

// ProfileMatch returns how many of the defined functions the profiles cover.
func (in *Input) ProfileMatch() (matched, total int) {
	if !in.Profiled {
		return 0, 0
	}
	return in.heat.Matched()
}

// Model returns the cost model of a goal for this module.
func (in *Input) Model(goal cost.Goal) *cost.Model {
	goal.Profiled = in.Profiled // of a component's modules, only some may be
	if goal.Target == cost.Compiler && in.Standalone {
		goal.Target = cost.Standalone
	}
	if in.Host == nil {
		return cost.New(goal, in.Module, nil)
	}
	return cost.New(goal, in.Module, &in.Limits)
}

// Identity returns the witness of an output in which nothing has moved.
func (in *Input) Identity() equivalence.Witness {
	funcs := cost.Identity(len(in.Module.Funcs))
	return equivalence.Witness{Funcs: funcs, Respelt: make([]equivalence.Respellings, len(funcs))}
}

// Decode returns a module that the caller may change. The analyses below take
// such a module before it has changed, so that the input need not hold a second one.
func (in *Input) Decode(ctx context.Context) (*ir.Module, error) {
	if m := in.decoded; m != nil {
		in.decoded = nil
		return m, nil
	}
	return binary.Decode(ctx, in.File)
}

// CallGraph returns the input's.
func (in *Input) CallGraph(m *ir.Module) *callgraph.Graph {
	if in.callGraph == nil {
		in.callGraph = callgraph.New(m)
	}
	return in.callGraph
}

// Heat returns how often each of the input's instructions runs.
func (in *Input) Heat(ctx context.Context, m *ir.Module) (_ *heat.Map, err error) {
	if in.heat == nil {
		in.heat, err = heat.Estimate(ctx, m, in.CallGraph(m), nil)
	}
	return in.heat, err
}

// DataPlan returns the best ways to store the input's data.
func (in *Input) DataPlan(ctx context.Context, m *ir.Module, opts pack.Options) (_ *pack.Plan, err error) {
	key := opts
	key.Host = nil // it is the same in every attempt, but for its address
	if in.dataPlans[key] == nil {
		in.dataPlans[key], err = pack.NewPlan(ctx, m, opts)
	}
	return in.dataPlans[key], err
}
