// Package gen makes test programs: seeded, valid, terminating modules that are
// full of near-repeats.
//
// A program is built around a few motifs. A motif is a stretch of random code
// with holes for its locals and for the labels that it leaves by. It is planted
// several times, each time with other locals, labels, constants and
// surroundings, and what it did is then partly observed and partly overwritten.
//
// A program imports only functions from "env" that take and return an i32. Its
// exports are its memories, the global "hash", and functions that take and
// return i32s, to be called in order with any arguments. Whatever it observes
// goes into the hash or to an import. No NaN that arithmetic made is ever seen,
// so engines agree on a program unless it has relaxed SIMD.
//
// It terminates because each loop counts down a local that nothing else writes,
// and each function that calls another first spends from a global allowance.
package gen

import (
	"math/rand/v2"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// Features is a set of [ir.Features], and of two that no instruction stands for.
type Features uint64

// The further features, and the sets that engines run.
const (
	Memory64 Features = 1 << (32 + iota)
	MultiMemory

	// Wazero is what wazero runs, with its threads and tail calls enabled.
	Wazero = Features(ir.FeatureMultiValue | ir.FeatureSignExtension | ir.FeatureSaturatingConversions |
		ir.FeatureBulkMemory | ir.FeatureReferenceTypes | ir.FeatureSIMD | ir.FeatureThreads | ir.FeatureTailCalls)
	// V8 is what Node.js 24 runs.
	V8 = Wazero | Memory64 | MultiMemory | Features(ir.FeatureRelaxedSIMD|ir.FeatureTypedReferences|
		ir.FeatureGC|ir.FeatureTags|ir.FeatureLegacyExceptions|ir.FeatureExnRef)
	// All is every feature.
	All = V8 | Features(ir.FeatureWideArithmetic)
)

// FrameCounter names an import that some programs have, and that in Emscripten
// counts the frames on the stack.
const FrameCounter = "emscripten_return_address"

// Module returns the program of a seed. It uses a random part of the allowed
// features, and never both kinds of exception handling, which V8 refuses.
func Module(seed uint64, allowed Features) *ir.Module {
	g := &generator{rng: rand.New(rand.NewPCG(seed, uint64(allowed))), m: new(ir.Module), env: new(validate.Env)}
	g.chooseFeatures(allowed)
	g.declareTypes()
	g.declareRuntime()
	g.declareFuncs()
	g.declareTables()
	g.listOperations()
	for range g.between(2, 4) {
		g.motifs = append(g.motifs, g.newMotif())
	}
	g.scale = 1
	if g.oneIn(16) {
		g.scale = 4
	}
	g.defineFuncs()
	g.defineEntries()
	return g.m
}

type generator struct {
	rng      *rand.Rand
	features Features
	m        *ir.Module
	env      *validate.Env // knows the types that references can name
	*body                  // the code being written

	palette    []ir.ValType // the program's value types, the likelier ones several times
	signatures [][]ir.ValType
	long       [3]uint64 // constants that recur
	runtime
	funcs []function

	operations []operation
	addr       ir.ValType // of the memory or table whose operations are being listed
	producers  map[ir.ValType][]*operation
	motifs     []*motif
	planted    int
	scale      int // multiplies the sites in a function, since some rewrites pay only at many
}

func (g *generator) chooseFeatures(allowed Features) {
	g.features = allowed & Features(g.rng.Uint64()|g.rng.Uint64())
	if g.oneIn(8) {
		g.features &= Features(g.rng.Uint64() & g.rng.Uint64())
	}
	drop := func(f ir.Features, when bool) {
		if when {
			g.features &^= Features(f)
		}
	}
	// Tags and typed references come with the features that need them.
	g.features |= allowed & Features(ir.FeatureTags)
	if g.has(ir.FeatureGC) {
		g.features |= allowed & Features(ir.FeatureTypedReferences|ir.FeatureReferenceTypes|ir.FeatureBulkMemory)
	}
	drop(ir.FeatureMultiValue, g.oneIn(3))
	drop(ir.FeatureRelaxedSIMD, !g.has(ir.FeatureSIMD))
	drop(ir.FeatureReferenceTypes, !g.has(ir.FeatureBulkMemory))
	drop(ir.FeatureTypedReferences|ir.FeatureExnRef, !g.has(ir.FeatureReferenceTypes))
	drop(ir.FeatureGC, !g.has(ir.FeatureTypedReferences))
	drop(ir.FeatureWideArithmetic, !g.has(ir.FeatureMultiValue))
	drop(ir.FeatureExnRef|ir.FeatureLegacyExceptions, !g.has(ir.FeatureTags))
	drop(pick(g, ir.FeatureExnRef, ir.FeatureLegacyExceptions), g.has(ir.FeatureExnRef|ir.FeatureLegacyExceptions))
	drop(ir.FeatureTags, !g.has(ir.FeatureExnRef) && !g.has(ir.FeatureLegacyExceptions))
}

// has reports whether the program may use all of f.
func (g *generator) has(f ir.Features) bool { return Features(f)&^g.features == 0 }

func (g *generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

func (g *generator) between(low, high int) int { return low + g.rng.IntN(high-low+1) }

func pick[T any](g *generator, from ...T) T { return from[g.rng.IntN(len(from))] }

// pickIndex returns a random index below n that fits, if there is one.
func (g *generator) pickIndex(n int, fits func(int) bool) (index int, ok bool) {
	found := 0
	for i := range n {
		if fits(i) {
			found++
			if g.oneIn(found) {
				index = i
			}
		}
	}
	return index, found > 0
}

// pickWhere is pickIndex for the elements of a list.
func pickWhere[T any](g *generator, list []T, fits func(T) bool) (index int, ok bool) {
	return g.pickIndex(len(list), func(i int) bool { return fits(list[i]) })
}

// someTypes returns from low to high value types.
func (g *generator) someTypes(low, high int) []ir.ValType {
	types := make([]ir.ValType, g.between(low, high))
	for i := range types {
		types[i] = g.someType()
	}
	return types
}

// someResults returns types that a block or a function may leave.
func (g *generator) someResults() []ir.ValType {
	if g.has(ir.FeatureMultiValue) && g.oneIn(3) {
		return g.someTypes(2, 3)
	}
	return g.someTypes(0, 1)
}

func (g *generator) someType() ir.ValType { return pick(g, g.palette...) }
