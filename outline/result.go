package outline

import "fmt"

// A Result is an outlined module, and an account of it.
type Result struct {
	// Module is the output. The other files are nil unless Options.Debug had them.
	Module, SourceMap, ExternalDWARF, SymbolMap []byte

	Before, After Sizes
	// Reencoded is the part of the saving in code that shortest encodings alone gave.
	Reencoded int

	Helpers []Helper
	// Sites counts the calls to helpers, those in other helpers too.
	Sites int
	// Depth is the most frames that helpers put between two original functions.
	Depth int
	// RAM is what the helpers take in an interpreter, at HelperRAM bytes each.
	RAM int

	// Funcs gives the new index of each function of the input, and Savings the
	// bytes that it lost, less its share of the helpers. In a component they
	// run through the core modules in order, as Parts does.
	Funcs   []uint32
	Savings []int
	// Parts has the result for each core module of a component.
	Parts []*Result

	// Profiled is the number of functions that the profiles matched, out of Profilable.
	Profiled, Profilable int
	// Notes are things that the user should know, such as a section that was dropped.
	Notes []string
}

// HelperRAM is the RAM that an interpreter is taken to need for one function.
const HelperRAM = 96

// Sizes are the sizes of a module in bytes.
type Sizes struct {
	File int
	Code int // the type, function and code sections
	Gzip int
	// Brotli is known only where it is the objective.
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

// A FitError says that Options.Fit is out of reach.
type FitError struct {
	Wanted, Smallest int
}

func (e *FitError) Error() string {
	return fmt.Sprintf("cannot fit %d bytes: the smallest size reached is %d", e.Wanted, e.Smallest)
}

// A VerifyError says that Options.Verify found a difference, or could not tell.
type VerifyError struct {
	Cause error
}

func (e *VerifyError) Error() string { return "verify: " + e.Cause.Error() }

func (e *VerifyError) Unwrap() error { return e.Cause }
