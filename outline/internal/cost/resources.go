package cost

// What the passes add beside bytes, and how much of it they may add.

import (
	"math"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/host"
)

// The RAM that an interpreter is taken to need for each thing, in bytes.
// On 32 bits, wasm3's record of a function is 68 bytes, and WAMR's two are 40 and 28, before
// its tables and the allocator's overhead. A global is 32 bytes in wasm3. A data segment is 52
// in WAMR and 24 in wasm3; in 64-bit builds each one more was measured at 64 and 32.
const (
	HelperRAM  = 96
	GlobalRAM  = 32
	TypeRAM    = 24
	SegmentRAM = 56
)

// Resources counts the things that engines, hosts or the user limit.
type Resources struct {
	Funcs, Types, Globals int
	Params                int // summed over functions
	// RAM is in bytes, in an interpreter.
	RAM int
}

// unlimited is a count that nothing reaches.
const unlimited = math.MaxInt32

// NoLimits returns an allowance that covers anything.
func NoLimits() (r Resources) {
	for _, count := range r.counts() {
		*count = unlimited
	}
	return r
}

// Helper returns what a helper takes, without its type.
func Helper(params int) Resources { return Resources{Funcs: 1, Params: params, RAM: HelperRAM} }

// Types returns what n types take.
func Types(n int) Resources { return Resources{Types: n, RAM: n * TypeRAM} }

// Globals returns what n globals take.
func Globals(n int) Resources { return Resources{Globals: n, RAM: n * GlobalRAM} }

// Segments returns what n data segments take.
func Segments(n int) Resources { return Resources{RAM: n * SegmentRAM} }

// counts returns the fields of r, to treat them all alike.
func (r *Resources) counts() [5]*int {
	return [...]*int{&r.Funcs, &r.Types, &r.Globals, &r.Params, &r.RAM}
}

func (r Resources) combine(other Resources, op func(a, b int) int) Resources {
	others := other.counts()
	for i, count := range r.counts() {
		*count = op(*count, *others[i])
	}
	return r
}

// Plus returns the sum of two counts.
func (r Resources) Plus(other Resources) Resources {
	return r.combine(other, func(a, b int) int { return a + b })
}

// Minus returns what is left of r without other.
func (r Resources) Minus(other Resources) Resources {
	return r.combine(other, func(a, b int) int { return a - b })
}

// Min returns the lesser count of each thing.
func (r Resources) Min(other Resources) Resources {
	return r.combine(other, func(a, b int) int { return min(a, b) })
}

// Covers reports whether r has as much of everything as need.
func (r Resources) Covers(need Resources) bool { return r.Min(need) == need }

// RoomForGlobals returns how many globals r covers.
func (r Resources) RoomForGlobals() int { return min(r.Globals, r.RAM/GlobalRAM) }

// portableGlobals is the most globals that the Internet Computer loads. Every
// module that is within it stays so, whether or not it is known for a canister.
const portableGlobals = 1000

// Room returns what can be added to a module with this usage, within the limits
// of engines and those of a host that it keeps.
func Room(usage, limits host.Limits) Resources {
	left := func(used int, limits ...int) int {
		room := unlimited
		for _, limit := range limits {
			if limit > 0 && used <= limit {
				room = min(room, limit-used)
			}
		}
		return room
	}
	funcs := min(left(usage.Funcs, limits.Funcs), left(usage.DefinedFuncs, limits.DefinedFuncs))
	return Resources{
		Funcs:   min(funcs, max(ir.MaxFuncs-usage.Funcs, 0)),
		Types:   left(usage.Types, limits.Types, ir.MaxTypes),
		Globals: min(left(usage.Globals, limits.Globals, portableGlobals), max(ir.MaxGlobals-usage.Globals, 0)),
		Params:  left(usage.TotalParams, limits.TotalParams),
		RAM:     unlimited,
	}
}
