package flow

// Webs.
//
// A web is some writes to one local, joined by the reads that they reach. It can
// move to another local as a whole. The function's entry writes every local: a
// parameter with its argument, and any other with zero.

import (
	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// Webs are those of one function. The first are the parameters' values on entry,
// and the others are numbered as they first occur.
type Webs struct {
	// Of has the web of each access to a local, in the order of the code.
	Of []int32
	// Local has the local of each web.
	Local []uint32
	// Zeroed are the webs that rely on a local starting at zero.
	Zeroed []int32
}

// A WebFinder analyses one function after another. What it returns holds until it
// takes up the next. Its zero value is ready to use.
type WebFinder struct {
	graph
	types  []ir.ValType
	params int
	webs   Webs

	parent []int32 // by access, a union-find forest
	web    []int32 // by access

	marks   []webMark // by node
	work    []visitor
	atEntry []int32 // locals whose first value is read

	// Only interference needs these. They list what is live at the end of each node that writes.
	keepsLiveOut bool
	liveOut      []liveLink
	firstOut     []int32 // by node, into liveOut

	pairs pairFinder
}

// A webMark is what is known of the current local in one node.
type webMark struct {
	local int32 // 1 + the local that the rest is about
	// last is an access to the value that it holds at the end of the node.
	last    int32
	liveOut bool
}

type liveLink struct{ access, next int32 }

// Find returns the webs of a valid function and their interference, given the types
// of its parameters and locals. A local without a default stays one web, since its
// reads validate only after certain writes. Find gives up where it would not finish
// in linear time.
func (f *WebFinder) Find(code *ir.Code, types []ir.ValType, params int) (_ *Webs, _ *Interference, ok bool) {
	f.types, f.params, f.keepsLiveOut = types, params, true
	if !f.find(code, edgeBudget(code)) || !f.pairs.fit(f, pairBudget(code)) {
		return nil, nil, false
	}
	return &f.webs, f.pairs.interference(f), true
}

// Split is Find without interference. It returns nil if it gives up, and says whether
// Find would take the function. It asks more than Find and Liveness do, so that
// they take the code even after it has changed a little.
func (f *WebFinder) Split(code *ir.Code, types []ir.ValType, params int) (_ *Webs, findable bool) {
	edges, pairs := edgeBudget(code)*splitEdgePercent/100, pairBudget(code)*splitPairPercent/100
	// No more webs are live at once than there are locals.
	few := len(types)*(len(types)+len(code.Instrs)/2) <= pairs
	f.types, f.params, f.keepsLiveOut = types, params, !few
	if !f.find(code, edges) {
		return nil, false
	}
	return &f.webs, few || f.pairs.fit(f, pairs)
}

// The shares of the budgets that Split allows.
const splitEdgePercent, splitPairPercent = 75, 50

func (f *WebFinder) find(code *ir.Code, budget int) bool {
	f.build(code, len(f.types))
	f.parent = scratch.Resize(f.parent, len(f.accesses))
	for a := range f.parent {
		f.parent[a] = int32(a)
	}
	f.marks = scratch.Zeroed(f.marks, len(f.nodes))
	f.firstOut = scratch.Zeroed(f.firstOut, len(f.nodes))
	f.liveOut = append(f.liveOut[:0], liveLink{}) // 0 ends a list
	f.atEntry = f.atEntry[:0]

	for local := range int32(len(f.types)) {
		f.joinWithinNodes(local)
		budget -= f.joinAcrossNodes(local)
		if budget < 0 {
			return false
		}
	}
	f.number(code)
	return true
}

func (f *WebFinder) root(a int32) int32 {
	for f.parent[a] != a {
		f.parent[a] = f.parent[f.parent[a]]
		a = f.parent[a]
	}
	return a
}

// union keeps the earlier access as the root.
func (f *WebFinder) union(a, b int32) {
	a, b = f.root(a), f.root(b)
	f.parent[max(a, b)] = min(a, b)
}

// joinWithinNodes goes backwards through the accesses to one local. It leaves as work
// the reads that see an earlier node's value.
func (f *WebFinder) joinWithinNodes(local int32) {
	f.work = f.work[:0]
	whole := !f.types[local].Defaultable()
	for a := f.last[local]; a != local; a = f.accesses[a].previous {
		this := &f.accesses[a]
		if m := &f.marks[this.node]; m.local != local+1 {
			*m = webMark{local: local + 1, last: a}
		}
		sameNode := f.accesses[this.previous].node == this.node
		if whole || sameNode && !this.writes {
			f.parent[a] = this.previous
		}
		if !sameNode && !this.writes {
			f.work = append(f.work, visitor{this.node, a})
		}
	}
}

// A visitor is a read on its way back from the start of a node.
type visitor struct {
	node node
	read int32
}

// joinAcrossNodes takes each read back to the writes that it sees, and returns the
// number of edges that it followed.
func (f *WebFinder) joinAcrossNodes(local int32) (spent int) {
	work, nodes, edges, marks := f.work, f.nodes, f.edges, f.marks
	for len(work) > 0 {
		v := slice.Pop(&work)
		if v.node == 0 {
			f.union(v.read, local)
			f.atEntry = append(f.atEntry, local)
		}
		spent += int(nodes[v.node].weight)
		for e := nodes[v.node].firstEdge; e != None; e = edges[e].next {
			from := edges[e].from
			m := &marks[from]
			if m.local != local+1 {
				*m = webMark{local: local + 1, last: v.read}
				work = append(work, visitor{from, v.read})
			} else if m.last != v.read {
				f.union(v.read, m.last)
			}
			if f.keepsLiveOut && !m.liveOut {
				m.liveOut = true
				f.noteLiveOut(from, v.read)
			}
		}
	}
	f.work = work
	return spent
}

func (f *WebFinder) noteLiveOut(n node, read int32) {
	if f.nodes[n].writes {
		f.liveOut = append(scratch.Room(f.liveOut, 1), liveLink{access: read, next: f.firstOut[n]})
		f.firstOut[n] = int32(len(f.liveOut) - 1)
	}
}

func (f *WebFinder) number(code *ir.Code) {
	ws, locals := &f.webs, len(f.types)
	ws.Local, ws.Zeroed = ws.Local[:0], ws.Zeroed[:0]
	f.web = scratch.Resize(f.web, len(f.accesses))
	for local := range locals {
		f.web[local] = None
		if local < f.params {
			f.web[local] = int32(local)
			ws.Local = append(ws.Local, uint32(local))
		}
	}
	for a := int32(locals); int(a) < len(f.accesses); a++ {
		first := f.parent[a] // which has its web by now, unless this access is the web's first
		if first == a || f.web[first] == None {
			f.web[first] = int32(len(ws.Local))
			ws.Local = append(ws.Local, code.Instrs[f.accesses[a].at].Index())
		}
		f.web[a] = f.web[first]
	}
	ws.Of = f.web[locals:]
	for _, local := range f.atEntry {
		if int(local) >= f.params {
			ws.Zeroed = append(ws.Zeroed, f.web[local])
		}
	}
}
