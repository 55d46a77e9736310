// Package ir is a WebAssembly module in memory: its types, its sections, its
// instructions and the one table that describes them.
//
// A function body is a flat slice of 16-byte, pointer-free instructions in
// stack order, closed by its own end. That keeps ten million instructions cheap
// for the garbage collector, keeps block parameters as they are, and lets an
// untouched module round-trip to the byte.
//
// Each index space (functions, tables, memories, globals, tags) is one slice in
// which the imported entries come first, so an index is a subscript.
package ir

//go:generate go run ./internal/opgen
