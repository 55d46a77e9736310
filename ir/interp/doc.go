// Package interp runs WebAssembly, within limits and alike on every machine.
//
// Three runners share one definition of each instruction. A Store runs
// instances, with fuel. It runs the initialisers of globals, tables and segments
// while it instantiates. An Evaluator runs code that may be constant.
//
// Where the specification leaves a choice, this package takes the deterministic
// profile: arithmetic gives the positive canonical NaN, and a relaxed SIMD
// instruction gives its first allowed result. Atomics assume one thread.
//
// A function is translated on its first call (compile.go) into instructions
// that name their operands' slots in the frame. The common ones run in one
// tight loop (loop.go), which hands the others to the machine (machine.go).
// Frames are data, so nothing recurses on the Go stack.
package interp
