// Package flow works out the liveness of locals, along branches, the back edges
// of loops and the edges from whatever may throw to its handlers.
//
// The answer is one number for each write: how far into the code its value can
// still matter. A stretch of code that holds the write must hand the value on
// exactly if that reach is not inside the stretch, so the question costs one
// comparison, however many stretches are tried.
package flow

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A Reach says how far a written value matters: up to the last instruction that
// may read it or, if it is carried around a loop, to that loop's end. During the
// analysis it holds that instruction's index, and in the result its distance.
type Reach uint32

const caught Reach = 1 << 31

// Dead reports whether nothing reads the value.
func (r Reach) Dead() bool { return r == 0 }

// Distance returns for how many instructions after the write the value matters.
func (r Reach) Distance() int { return int(r &^ caught) }

// Caught reports whether the value may be read after an exception was caught.
func (r Reach) Caught() bool { return r&caught != 0 }

func (r Reach) join(other Reach) Reach { return max(r&^caught, other&^caught) | (r|other)&caught }

// effort bounds the edges followed for each instruction. Compiled code needs
// about two; only hundreds of locals that all live through thousands of blocks
// need more than this. The equivalence check keeps a record of such edges, so a
// very long function gets only so many, and longEffort for each instruction.
const (
	effort     = 128
	manyEdges  = 1 << 23
	longEffort = 8
)

func edgeBudget(code *ir.Code) int {
	size := len(code.Instrs) + len(code.Words)
	return min(effort*size, manyEdges+longEffort*size)
}

// Liveness analyses one function after another. Its zero value is ready to use.
type Liveness struct {
	graph
	marks []mark // by node
	work  []visit
}

// A mark is what is known of the current local in one node.
type mark struct {
	local     int32 // 1 + the local that the rest is about
	lastWrite int32 // the index of the instruction, or None
	out       Reach
}

type visit struct {
	node  node
	reach Reach
}

// Analyze fills two tables, each as long as the code of a valid function with so
// many locals. For each access to a local, back gets the distance to the previous
// access to the same local, or 0. For each write, reach gets its Reach. Other
// entries are left alone. Analyze gives up, and returns false, where it would
// not finish in linear time.
func (l *Liveness) Analyze(code *ir.Code, locals int, back []uint32, reach []Reach) bool {
	l.build(code, locals)
	l.marks = scratch.Zeroed(l.marks, len(l.nodes))
	budget := edgeBudget(code)
	for local := range int32(locals) {
		if l.scan(local, back, reach) && budget >= 0 {
			budget -= l.spread(local, reach, budget)
		}
	}
	return budget >= 0
}

// scan goes backwards through the accesses to one local. It settles what each
// node can settle alone, collects the reads that see an earlier node's value,
// latest first, and reports whether there is any write for them to see.
func (l *Liveness) scan(local int32, back []uint32, reach []Reach) bool {
	l.work = l.work[:0]
	var pending Reach
	written := false
	for a := l.last[local]; a != local; {
		this := &l.accesses[a]
		a = this.previous
		previous := &l.accesses[a]
		back[this.at] = uint32(this.at - previous.at)
		if a == local {
			back[this.at] = 0
		}
		if !this.writes {
			pending = max(pending, Reach(this.at))
			if previous.node != this.node {
				l.work = append(l.work, visit{this.node, pending})
				pending = 0
			}
			continue
		}
		reach[this.at] = max(pending, Reach(this.at)) - Reach(this.at)
		pending, written = 0, true
		if m := &l.marks[this.node]; m.local != local+1 {
			*m = mark{local: local + 1, lastWrite: this.at}
		}
	}
	return written && len(l.work) > 0
}

// spread carries each read back to the writes that reach it, and returns the
// number of edges that it followed. The latest read goes first, so most nodes
// get their final value at once.
func (l *Liveness) spread(local int32, reach []Reach, budget int) (spent int) {
	work, nodes, edges, marks := l.work, l.nodes, l.edges, l.marks
	slices.Reverse(work)
	for len(work) > 0 && spent <= budget {
		v := slice.Pop(&work)
		spent += int(nodes[v.node].weight)
		for i := nodes[v.node].firstEdge; i != None; i = edges[i].next {
			e := &edges[i]
			m := &marks[e.from]
			out := v.reach.join(e.least)
			if m.local != local+1 {
				*m = mark{local: local + 1, lastWrite: None, out: out}
				work = append(work, visit{e.from, out})
				continue
			}
			out = out.join(m.out)
			switch {
			case out == m.out:
			case m.lastWrite != None:
				reach[m.lastWrite] = reach[m.lastWrite].join(out - Reach(m.lastWrite))
			default:
				work = append(work, visit{e.from, out})
			}
			m.out = out
		}
	}
	l.work = work
	return spent
}
