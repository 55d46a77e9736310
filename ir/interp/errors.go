package interp

// The ways in which a run ends without results.

import (
	"fmt"

	"wasm-outline/ir"
)

// A Trap is a failure that the specification prescribes, in the words of its scripts.
type Trap string

func (t Trap) Error() string { return string(t) }

// The traps. An indirect call through a bad index adds that index to
// "undefined element" or "uninitialized element".
const (
	TrapUnreachable   Trap = "unreachable"
	TrapDivideByZero  Trap = "integer divide by zero"
	TrapOverflow      Trap = "integer overflow"
	TrapConversion    Trap = "invalid conversion to integer"
	TrapMemoryBounds  Trap = "out of bounds memory access"
	TrapTableBounds   Trap = "out of bounds table access"
	TrapArrayBounds   Trap = "out of bounds array access"
	TrapCallType      Trap = "indirect call type mismatch"
	TrapCast          Trap = "cast failure"
	TrapNull          Trap = "null reference"
	TrapNullFunc      Trap = "null function reference"
	TrapNullStruct    Trap = "null structure reference"
	TrapNullArray     Trap = "null array reference"
	TrapNullI31       Trap = "null i31 reference"
	TrapNullException Trap = "null exception reference"
	TrapUnaligned     Trap = "unaligned atomic"
	TrapUnshared      Trap = "expected shared memory"
)

// An Exhaustion ends a run that reached a limit. It says nothing of what the
// code means: with other limits the run might have gone on.
type Exhaustion string

func (e Exhaustion) Error() string { return string(e) }

// The exhaustions.
const (
	ErrFuel     Exhaustion = "out of fuel"
	ErrStack    Exhaustion = "call stack exhausted"
	ErrMemory   Exhaustion = "out of memory"
	ErrDeadlock Exhaustion = "the only thread waits for ever"
)

// An Exception is one that nothing caught. A host function throws one by returning it.
type Exception struct {
	Tag    *Tag
	Values []Value
}

func (e *Exception) Error() string { return fmt.Sprintf("uncaught exception %v", e.Values) }

// A LinkError is an import that is missing or of the wrong type.
type LinkError struct {
	Import ir.Import
	Cause  string // "unknown import" or "incompatible import type"
}

func (e *LinkError) Error() string {
	return fmt.Sprintf("%s: %s %q %q", e.Cause, e.Import.Kind, e.Import.Module, e.Import.Name)
}

// An abort carries an error from deep inside an instruction to rescue, which
// spares each of some hundred definitions its own error path.
type abort struct{ err error }

func fail(err error) { panic(abort{err}) }

// rescue, deferred, turns an abort into an error.
func rescue(err *error) {
	switch r := recover().(type) {
	case nil:
	case abort:
		*err = r.err
	default:
		panic(r)
	}
}

// checkRange traps unless n items from start on lie within size.
func checkRange(start, n uint64, size int, trap Trap) {
	if start > uint64(size) || n > uint64(size)-start {
		fail(trap)
	}
}
