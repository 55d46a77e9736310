package outline

import (
	"slices"

	"wasm-outline/outline/internal/cost"
)

// A Result is an outlined module, and an account of it.
type Result struct {
	// Module is the output. The other files are nil unless Options.Debug had them.
	Module, SourceMap, ExternalDWARF, SymbolMap []byte

	Before, After Sizes
	// Update is the size of a Zstandard patch from Options.Previous to Module, or 0 without a valid one.
	Update int
	// Reencoded is the part of the saving in code that shortest encodings alone gave.
	Reencoded int

	Helpers []Helper
	// Sites counts the calls to helpers, those in other helpers too.
	Sites int
	// Depth is the most frames that helpers put between two original functions.
	Depth int
	// Globals counts the globals that were added. ConstantsSaved is the bytes that
	// those which hold constants save, less their own.
	Globals, ConstantsSaved int
	// RAM is about what the added functions, globals, types and data segments take in an interpreter.
	RAM int

	// DataSaved is the bytes that data segments lost, less those of any unpacker. For a
	// download it may be negative: zeros compress better than the headers that they replace.
	DataSaved int
	// UnpackInstructions is how many instructions the start function runs to unpack the
	// data. Where that is not packed it is 0 and, if packing was asked for, NotPacked says why.
	UnpackInstructions int64
	NotPacked          string
	// UnpackLastAddress is the highest address that the unpacker reads or writes.
	UnpackLastAddress uint64

	// Host names the blockchain or console that the module was built for, if it
	// was recognised. The output is within each of its limits that the input was
	// within. HostTarget is the target that suits it.
	Host       string
	HostTarget Target

	// Funcs gives the new index of each function of the input, and Savings the
	// bytes that it lost, less its share of the helpers. In a component they
	// run through the core modules in order, as Parts does.
	Funcs   []uint32
	Savings []int
	// Parts has the result for each core module of a component.
	Parts []*Result

	// Slowdown is, with Options.Fit, the percentage by which the calls to helpers are estimated to slow the module.
	Slowdown float64

	// Profiled is the number of functions that the profiles matched, out of Profilable.
	Profiled, Profilable int
	// HeldBack says that less was done, so that the compressed size would not grow. A note says what.
	HeldBack bool
	// Notes are things that the user should know, such as a section that was dropped.
	Notes []string
}

// add counts a core module's result in a component's.
func (r *Result) add(part *Result) {
	r.Parts = append(r.Parts, part)
	r.Before.Code += part.Before.Code
	r.After.Code += part.After.Code
	r.Reencoded += part.Reencoded
	r.Helpers = append(r.Helpers, part.Helpers...)
	r.Funcs = append(r.Funcs, part.Funcs...)
	r.Savings = append(r.Savings, part.Savings...)
	r.Sites += part.Sites
	r.Depth = max(r.Depth, part.Depth)
	r.Globals += part.Globals
	r.ConstantsSaved += part.ConstantsSaved
	r.RAM += part.RAM
	r.DataSaved += part.DataSaved
	r.UnpackInstructions += part.UnpackInstructions
	r.UnpackLastAddress = max(r.UnpackLastAddress, part.UnpackLastAddress)
	if r.UnpackInstructions > 0 {
		r.NotPacked = ""
	} else if r.NotPacked == "" {
		r.NotPacked = part.NotPacked
	}
	r.Profiled += part.Profiled
	r.Profilable += part.Profilable
	for _, note := range part.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

// HelperRAM is the RAM that an interpreter is taken to need for one function.
const HelperRAM = cost.HelperRAM

// Sizes are the sizes of a module in bytes.
type Sizes struct {
	File int
	Code int // the type, function and code sections
	Gzip int
	// Brotli is 0 unless it was measured: as the objective without Previous, or to settle a close call.
	Brotli int
}

// A Helper is a function that outlining made.
type Helper struct {
	Index uint32 `json:"index"`
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	Sites []Site `json:"sites"`
}

// A Site is a call to a helper.
type Site struct {
	// Func is the caller's index in the output.
	Func uint32 `json:"function"`
	// Offset is where the code that the call replaced began in the input, or 0
	// where the caller is a helper.
	Offset uint32 `json:"offset,omitempty"`
}
