package ir

// The limits on input. Those on a module are the JS API's, or above them.
// https://webassembly.github.io/spec/js-api/#limits
const (
	MaxModuleBytes   = 1 << 30
	MaxTypes         = 1_000_000
	MaxFuncs         = 1_000_000 // defined ones
	MaxImports       = 1_000_000
	MaxExports       = 1_000_000
	MaxGlobals       = 1_000_000
	MaxTags          = 1_000_000
	MaxTables        = 100_000
	MaxMemories      = 100
	MaxDataSegments  = 100_000
	MaxElemSegments  = 10_000_000
	MaxElemItems     = 10_000_000
	MaxLocals        = 50_000 // in one function, with its parameters
	MaxParams        = 1_000  // also of results
	MaxFields        = 10_000 // also of the operands of array.new_fixed
	MaxSubtypeDepth  = 63
	MaxFunctionBytes = 7_654_321 // what engines load; larger bodies are still read
)

// The JS API leaves these open. Each thing takes up to a hundred times its bytes in
// memory, so without them a file that compresses to nothing could take gigabytes.
const (
	// MaxSections bounds those of a module, or of a component and the components in it.
	MaxSections = 100_000
	// MaxEntries bounds the sum of all the counts in a module's declarations, in its
	// names, in its branch hints, or in one function.
	MaxEntries = 20_000_000
	// MaxTextGrowth bounds the text that a file writes once and uses many times, as a
	// multiple of the file's size: the module of compact imports, the folders of source
	// files, and the names in DWARF.
	MaxTextGrowth = 64
	// A compressed file may hold MaxFreeExpansion bytes, and MaxExpansion more for each of
	// its own. That is more than gzip can reach, and compiled code reaches about 5.
	MaxFreeExpansion, MaxExpansion = 4 << 20, 1_100
	// MaxReportRows bounds the sections, functions and data segments in a size report
	// of a component. One module's own limits keep it below this.
	MaxReportRows = 2_500_000
)

// MaxOperands bounds the values on one function's stack. Only calls and blocks
// with many results can reach it in a function that engines load.
const MaxOperands = 1 << 24

// MaxLoweringGrowth bounds the instructions of a lowered module, beyond the first
// MaxFunctionBytes, as a multiple of those that it had. Only code that passes
// dozens of values at every step reaches it.
const MaxLoweringGrowth = 16

// The limits on components and on debug information.
const (
	MaxComponentDepth  = 100    // components inside components
	MaxCoreModules     = 10_000 // in a component, with the components in it
	MaxDWARFAttributes = 1_000  // of one entry
	// MaxDWARFListGrowth bounds the ranges that are read and written, as a
	// multiple of the bytes of DWARF and code. Only lists that overlap reach it.
	MaxDWARFListGrowth = 4
)

// MaxScriptFuel bounds one call in a script, in instructions, so that an endless loop is a failure.
const MaxScriptFuel = 1 << 32

// The limits on names in a size report. A longer symbol is not demangled, and a
// longer result is cut.
const (
	MaxMangledName       = 16 << 10
	MaxDemangledNameLog2 = 14
	// MaxSubstitutedBytes bounds what a C++ symbol's substitutions could stand
	// for. Past it, the parameters are left out.
	MaxSubstitutedBytes = 1 << 22
)

// The limits of the interpreter. The first three are defaults.
const (
	MaxCallDepth   = 20_000
	MaxStoreBytes  = 1 << 30   // in all memories and tables
	MaxHeapBytes   = 256 << 20 // in structs, arrays and exceptions
	MaxStackValues = 4 << 20   // locals and operands of all frames, at 16 bytes each
	MaxReentries   = 200       // nested calls from host functions, which use the Go stack
)

// MaxTextBytes bounds a module in the text format, whose offsets must fit an Instr.
const MaxTextBytes = 1<<32 - 1
