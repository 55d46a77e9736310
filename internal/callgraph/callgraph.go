// Package callgraph says what refers to what in a module, which calls can recur
// and which functions never return.
package callgraph

import (
	"context"
	"slices"
	"sync"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

// A Graph describes a valid module as it was when New ran, and keeps no
// reference to it. Functions that were appended since then have no place in it.
// It is safe for concurrent use.
type Graph struct {
	direct    [][]uint32 // by function: its callees, each once
	indirect  [][]uint32 // by function: the signatures that it calls
	signature []uint32   // by function
	taken     []bool     // by function: a reference to it exists
	noReturn  []bool
	order     []uint32        // callees first
	cycle     []uint32        // by function: its component among direct calls
	wideCycle func() []uint32 // the same, with indirect calls
}

// New builds the call graph of a valid module, in time linear in its size.
func New(m *ir.Module) *Graph {
	n := len(m.Funcs)
	g := &Graph{
		direct: make([][]uint32, n), indirect: make([][]uint32, n),
		signature: make([]uint32, n), taken: make([]bool, n), noReturn: make([]bool, n),
	}
	signatures := Signatures(m)
	// A valid module names nothing that it lacks, and the context never ends.
	refs, _ := NewReferences(m)
	_ = parallel.For(context.Background(), n, func() func(int) error {
		var reach reachability
		linker := refs.NewLinker()
		return func(i int) error {
			f := &m.Funcs[i]
			err := linker.Link(uint32(i), f.Instrs)
			g.signature[i] = signatures[f.Type]
			g.direct[i], g.indirect[i] = callsAmong(refs, refs.Edges[i], signatures)
			g.noReturn[i] = slices.ContainsFunc(f.Instrs, mayStop) && !reach.returns(f, nil)
			return err
		}
	})
	g.markTaken(refs)
	g.cycle, g.order = components(g.direct)
	g.spreadNoReturn(m)
	types := len(m.Types)
	g.wideCycle = sync.OnceValue(func() []uint32 { return g.wideComponents(types) })
	return g
}

// callsAmong returns the functions and the signatures that edges call.
func callsAmong(refs *References, edges []Edge, signatures []uint32) (direct, indirect []uint32) {
	direct = make([]uint32, 0, len(edges))
	for _, e := range edges {
		if e.Calls == 0 {
			continue
		}
		if space, index := refs.Entry(e.To); space == Funcs {
			direct = append(direct, index)
		} else {
			indirect = append(indirect, signatures[index])
		}
	}
	return slices.Clip(direct), indirect
}

// mayStop reports whether in can keep a function from returning, calls aside.
func mayStop(in ir.Instr) bool {
	switch in.Op {
	case ir.OpUnreachable, ir.OpThrow, ir.OpThrowRef, ir.OpRethrow, ir.OpLoop:
		return true
	}
	return false
}

// Signatures numbers a module's types so that an indirect call can reach only
// functions whose type has the same number. Each number is a type's index.
//
// Subtyping lets references differ between a call and its target, so all
// references count as alike: the answer errs towards more targets.
func Signatures(m *ir.Module) []uint32 {
	numbers := make([]uint32, len(m.Types))
	first := make(map[string]uint32, len(m.Types))
	var key []byte
	for i := range m.Types {
		key = key[:0]
		for _, list := range [...][]ir.ValType{m.Types[i].Params, m.Types[i].Results} {
			for _, t := range list {
				if t.IsRef() {
					t = 1
				}
				key = append(key, byte(t))
			}
			key = append(key, 0)
		}
		number, ok := first[string(key)]
		if !ok {
			number, first[string(key)] = uint32(i), uint32(i)
		}
		numbers[i] = number
	}
	return numbers
}

// markTaken finds the functions to which a reference is made. An export is none:
// the host could put it in a table, but the host could also just call it.
func (g *Graph) markTaken(refs *References) {
	for _, edges := range refs.Edges {
		for _, e := range edges {
			if e.Named && int(e.To) < len(g.taken) {
				g.taken[e.To] = true
			}
		}
	}
}

// wideComponents routes indirect calls through one more node for each
// signature, which keeps the number of edges linear.
func (g *Graph) wideComponents(types int) []uint32 {
	n := uint32(len(g.direct))
	edges := append(slices.Clone(g.direct), make([][]uint32, types)...)
	for f := range n {
		for _, s := range g.indirect[f] {
			edges[f] = append(edges[f], n+s)
		}
		if g.taken[f] {
			edges[n+g.signature[f]] = append(edges[n+g.signature[f]], f)
		}
	}
	component, _ := components(edges)
	return component
}

// Recursive reports whether a direct call lies on a cycle of direct calls.
func (g *Graph) Recursive(caller, callee uint32) bool { return together(g.cycle, caller, callee) }

// MayRecur reports whether a direct call lies on a cycle, once each indirect
// call is taken to reach every address-taken function of its signature.
func (g *Graph) MayRecur(caller, callee uint32) bool {
	n := len(g.cycle)
	return together(g.wideCycle()[:n], caller, callee)
}

func together(component []uint32, a, b uint32) bool {
	return int(max(a, b)) < len(component) && component[a] == component[b]
}

// NoReturn reports whether every call of f is sure to trap, throw or run forever.
func (g *Graph) NoReturn(f uint32) bool { return int(f) < len(g.noReturn) && g.noReturn[f] }

// AddressTaken reports whether the module makes a reference to f.
func (g *Graph) AddressTaken(f uint32) bool { return g.taken[f] }

// BottomUp returns all functions, each after those that it calls directly,
// recursive calls aside. The slice must not be changed.
func (g *Graph) BottomUp() []uint32 { return g.order }
