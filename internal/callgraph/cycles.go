package callgraph

// Short cycles through a table.
//
// In a large program nearly every call lies on some cycle, once an indirect call is
// taken to reach every function of its signature. A recursion in which one more frame
// matters is a short one.

import (
	"slices"

	"wasm-outline/ir"
)

// Callees returns the functions that f calls directly, and the signatures that it
// calls indirectly. The slices must not be changed.
func (g *Graph) Callees(f uint32) (direct, signatures []uint32) { return g.direct[f], g.indirect[f] }

// A signatureSet may hold a few signatures too many, where a module has hundreds.
type signatureSet [4]uint64

func setOf(signature uint32) (s signatureSet) {
	s[signature/64%uint32(len(s))] = 1 << (signature % 64)
	return s
}

func (s *signatureSet) add(other signatureSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s signatureSet) meets(other signatureSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

// ShortCycles knows the cycles of at most some number of calls, of which one at least is indirect.
type ShortCycles struct {
	graph      *Graph
	signatures []uint32 // by type
	// from[n][f] has the signatures whose indirect calls lead to f within n more calls.
	// to[n][f] has those of the indirect calls that f leads to within n calls.
	from, to [][]signatureSet
}

// ShortCycles finds the cycles of at most so many calls in m, from which g was built.
func (g *Graph) ShortCycles(m *ir.Module, calls int) *ShortCycles {
	n := len(g.direct)
	c := &ShortCycles{graph: g, signatures: Signatures(m)}
	from, to := make([]signatureSet, n), make([]signatureSet, n)
	for f := range n {
		if g.taken[f] {
			from[f] = setOf(g.signature[f])
		}
		for _, s := range g.indirect[f] {
			to[f].add(setOf(s))
		}
	}
	for {
		c.from, c.to = append(c.from, from), append(c.to, to)
		if len(c.from) >= calls {
			return c
		}
		from, to = c.oneCallFurther(from, to)
	}
}

func (c *ShortCycles) oneCallFurther(from, to []signatureSet) (nextFrom, nextTo []signatureSet) {
	g := c.graph
	nextFrom, nextTo = slices.Clone(from), slices.Clone(to)
	// What the callers of each signature have, and what its functions have.
	callers, targets := make([]signatureSet, len(c.signatures)), make([]signatureSet, len(c.signatures))
	for f := range g.direct {
		for _, callee := range g.direct[f] {
			nextFrom[callee].add(from[f])
			nextTo[f].add(to[callee])
		}
		for _, s := range g.indirect[f] {
			callers[s].add(from[f])
		}
		if g.taken[f] {
			targets[g.signature[f]].add(to[f])
		}
	}
	for f := range g.direct {
		if g.taken[f] {
			nextFrom[f].add(callers[g.signature[f]])
		}
		for _, s := range g.indirect[f] {
			nextTo[f].add(targets[s])
		}
	}
	return nextFrom, nextTo
}

// Has reports whether a call lies on a short cycle. A callee that g does not know lies on none.
func (c *ShortCycles) Has(caller uint32, call ir.Instr) bool {
	longest := len(c.from)
	if !call.Op.NamesFunc() {
		return c.from[longest-1][caller].meets(setOf(c.signatures[call.Index()]))
	}
	for before := 0; before+2 <= longest && int(call.Index()) < len(c.graph.direct); before++ {
		if c.from[before][caller].meets(c.to[longest-2-before][call.Index()]) {
			return true
		}
	}
	return false
}

// Through reports whether a function lies on a short cycle, or on any cycle of direct calls.
func (c *ShortCycles) Through(f uint32) bool {
	for before := range c.from {
		if c.from[before][f].meets(c.to[len(c.from)-1-before][f]) {
			return true
		}
	}
	return slices.ContainsFunc(c.graph.direct[f], func(callee uint32) bool { return c.graph.Recursive(f, callee) })
}
