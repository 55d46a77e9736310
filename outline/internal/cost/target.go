package cost

import "wasm-outline/outline/internal/heat"

// A Target is the kind of engine that will run the module: a row of the table below.
type Target uint8

// The targets.
const (
	Compiler Target = iota
	Embedded
	WASM4
	Contract
	Web
	// Standalone takes the place of Compiler for a module that a runtime outside the browser will compile.
	Standalone
)

type targetRow struct {
	// weight is the Price at a place of average heat, where that heat is only estimated. To set it, run
	// `go run ./benchmarks speed -flags ''` and `size -flags ''` on the main set, for each value to try. Take
	// the least weight at which each engine is at most 1.5% slower in the mean, and 5% on any workload.
	weight int64
	// What a call and its return, an output through a global, and the test of an
	// exit's flag cost, in plain instructions.
	callCost, spillCost, exitCost int
	// globalPercent is how much longer a global takes than a constant, against a plain instruction.
	globalPercent int
	maxDepth      int
	// coldPercent is the least heat, as a percentage of the mean, for a target whose
	// programs run most of their code about once. Above it, heat counts half.
	coldPercent heat.Heat

	compressed  bool // the module is served compressed
	optimises   bool // the engine has an optimising compiler
	inlines     bool // which inlines short helpers again
	interpreter bool // RAM and stack are short
	multiValue  bool // several results are safe where the input has any
	packsData   bool
}

// Compiled code keeps locals in registers. A spill puts a store and a load on the path of a value.
// A global is a load, and takes a register where the constant was part of an instruction or an address.
var compilerRow = targetRow{
	weight: 26, callCost: 2, spillCost: 40, globalPercent: 180,
	compressed: true, optimises: true, inlines: true, multiValue: true,
}

var targets = [...]targetRow{
	Compiler: compilerRow,
	Web:      compilerRow,
	// Wasmtime and wazero inline nothing, so each call saves registers, checks the stack and makes a frame. Nor do
	// they mend a wrong estimate of heat, and even a call that never runs can cost the loop beside it its registers.
	// Globals, spills, the adder and spare locals add no time there that could be measured.
	Standalone: {
		weight: 400, callCost: 24, spillCost: 40, globalPercent: 12,
		compressed: true, optimises: true, multiValue: true,
	},
	Embedded: {weight: 50, callCost: 8, spillCost: 3, globalPercent: 12, maxDepth: 2, interpreter: true},
	// A cartridge runs in a browser or in wasm3, on a machine with RAM to spare.
	WASM4: {
		weight: 50, callCost: 8, spillCost: 3, globalPercent: 100, optimises: true, multiValue: true, packsData: true,
	},
	// These are CosmWasm's gas prices; package host has those of the others.
	Contract: {weight: 50, callCost: 28, spillCost: 3, exitCost: 28, globalPercent: 12, coldPercent: 6},
}

// Interpreter reports whether RAM and stack are short on t.
func (t Target) Interpreter() bool { return targets[t].interpreter }

// PacksData reports whether t asks for packed data.
func (t Target) PacksData() bool { return targets[t].packsData }
