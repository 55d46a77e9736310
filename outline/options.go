package outline

import (
	"cmp"
	"errors"
	"slices"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/recording"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/profile"
)

// Options say how to outline. The zero value is the command's default.
type Options struct {
	Level     Level
	Target    Target
	Objective Objective

	// Uncompressed says that the module is stored as it is. The default level then
	// minimises its raw size alone, and lets the compressed size grow.
	Uncompressed bool

	// Renumber gives the most-called functions the shortest indices.
	Renumber bool
	// MultiValue says whether a helper may have several results.
	MultiValue Permission

	// HelperCost is charged for each helper beyond its bytes. Nil leaves it to the target.
	HelperCost *int
	// MaxHelpers bounds the helpers' number, and MaxRAM the bytes of RAM that all
	// which is added takes in an interpreter. Nil is no bound.
	MaxHelpers, MaxRAM *int
	// MaxDepth bounds how many helpers may be on the stack in a row. Nil leaves it to the target.
	MaxDepth *int

	// PackData stores the data compressed, with a start function that unpacks it. With an
	// Objective, it only stores tables in a form that suits that compressor.
	PackData bool
	// ZeroFilledMemory says that memory starts at zero, so that runs of zeros can go.
	// An imported memory needs that, and so does any memory under the target Embedded.
	ZeroFilledMemory bool

	// Keep lists functions to leave as they are: indices, or patterns for names
	// and exports in which * and ? match any text and any one character. A
	// pattern that matches no defined function gives a *NoMatchError.
	Keep []string
	// Symbols names the functions of a stripped module, for Keep.
	Symbols binary.NameMap

	// Previous is the file that was shipped last, as this package made it. Code that has not
	// changed is then spelt as it was, so that a patch from one to the other is small.
	// It is only advice: where it is damaged or does not suit, a note says so.
	Previous []byte

	// Profiles say which code is hot. Without any, that is estimated.
	Profiles []*profile.Profile
	// Fit, if positive, is a file size to reach at the least cost in speed.
	// With an Objective, it is the compressed size. Where it is out of reach even
	// at Smallest, the error is a *FitError.
	Fit int

	// Debug says what becomes of names, source maps and DWARF.
	Debug DebugOptions
	// Verify also runs both modules in the interpreter. A difference, or an
	// inconclusive run, gives a *VerifyError.
	Verify bool
	// Exhaustive makes every change that the rules allow, even where the module grows or a
	// sequence occurs once. It is for testing the outliner, as the wast command does.
	Exhaustive bool

	// Progress, if set, is told of each stage as it starts, and of the share of
	// the work that is done, from 0 to 1. Calls do not overlap.
	Progress func(stage string, done float64)
}

// DebugOptions say what to strip (StripDebug, StripDWARF), bring the files that lie beside the module
// (SourceMap, ExternalDWARF, SymbolMap), and name the new ones (SourceMapURL, ExternalDWARFURL).
type DebugOptions = debuginfo.Options

// A Level weighs bytes against speed.
type Level uint8

// The levels.
const (
	Small    Level = iota // -Os: small, and about as fast as before
	Smallest              // -Oz: whatever it costs in speed
)

// A Target is the kind of engine that will run the module.
type Target uint8

// The targets.
const (
	Compiler Target = iota // an engine that compiles, such as V8 or Wasmtime
	Embedded               // an interpreter with little RAM and stack
	WASM4                  // the WASM-4 console, whose memory starts at zero; it packs data
	Contract               // a blockchain, which charges gas for each instruction
	Web                    // Compiler, for the least download: see [Options.Implied]
	JS                     // Compiler, in a JavaScript engine, even for a component or a module that imports only WASI
)

// An Objective is the size to minimise.
type Objective uint8

// The objectives.
const (
	Raw Objective = iota
	Gzip
	Brotli
)

// A Permission says whether the output may use a feature.
type Permission uint8

// The permissions.
const (
	IfUsed Permission = iota // only where the input does
	Enabled
	Disabled
)

// Implied returns the options with those that their target implies, as [Run] takes them.
// Web implies Renumber, and the objective Brotli unless it is Gzip. Like PackData, it lets
// a start function restore tables, but never for a blockchain or a console.
func (o Options) Implied() Options {
	if o.Target == Web {
		o.Objective, o.Renumber = cmp.Or(o.Objective, Brotli), true
	}
	return o
}

func (o *Options) goal() cost.Goal {
	target := cost.Target(o.Target)
	if o.Target == JS {
		target = cost.Compiler
	}
	goal := cost.Goal{
		Smallest: o.Level == Smallest, Exhaustive: o.Exhaustive, Target: target, Objective: cost.Metric(o.Objective),
		Profiled: len(o.Profiles) > 0, Renumber: o.Renumber, Uncompressed: o.Uncompressed,
		MultiValue: o.MultiValue == Enabled, MultiValueIfUsed: o.MultiValue == IfUsed,
		HelperCharge: o.HelperCost, MaxDepth: o.MaxDepth, MaxHelpers: o.MaxHelpers, MaxRAM: o.MaxRAM,
		ZeroFilledMemory: o.ZeroFilledMemory, RanksByRAM: o.MaxRAM != nil,
	}
	if packs := o.PackData || target.PacksData(); o.Objective == Raw {
		goal.PackData = packs
	} else {
		goal.TransformTables = packs
	}
	hasCounts := func(p *profile.Profile) bool { return recording.Of(p).Scripts == nil }
	goal.Counted = slices.ContainsFunc(o.Profiles, hasCounts)
	if o.Previous != nil {
		goal.Previous = cost.KeepSites
	}
	if target.Interpreter() && !goal.Bounded() { // where RAM has a bound, it needs no price
		goal.RAMPercent = 100
	}
	return goal
}

func (o *Options) validate() error {
	if o.Level > Smallest || o.Target > JS || o.Objective > Brotli || o.MultiValue > Disabled {
		return errors.New("the options hold a level, target, objective or permission that does not exist")
	}
	if o.Uncompressed && o.Objective != Raw {
		return errors.New("a compressed size cannot be the objective for a module that is stored uncompressed")
	}
	return nil
}

func (o *Options) progress(stage string, done float64) {
	if o.Progress != nil {
		o.Progress(stage, done)
	}
}
