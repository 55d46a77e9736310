package callgraph

// The reference graph of a module. Its nodes are the entries of the index
// spaces, and an edge says that one names another. An indirect call refers to
// its table and its type, and a table to the active segments that fill it.

import (
	"fmt"
	"slices"

	"wasm-outline/ir"
)

// A Space is a kind of node. Functions come first, so their nodes are their indices.
type Space uint8

// The spaces.
const (
	Funcs Space = iota
	Tables
	Globals
	Elems
	Datas
	Types // only as what an indirect call calls
	spaces
)

func (s Space) String() string {
	return [...]string{"function", "table", "global", "element segment", "data segment", "type"}[s]
}

// An Edge leads to a node. It is called, or named, or both.
type Edge struct {
	To    int32
	Calls int32 // how many calls of the function there are, or indirect calls of the type
	Named bool  // in any other way
}

// References is the reference graph of a well-formed module, which need not be valid.
type References struct {
	// Edges has each node's targets, each once, in the order of their first use.
	Edges [][]Edge
	first [spaces + 1]int32 // the node of each space's entry 0
}

// NewReferences links all of m but its functions' bodies, which a [Linker] adds.
// So m may be skimmed. It is an error if m names something that it lacks.
func NewReferences(m *ir.Module) (*References, error) {
	r := new(References)
	counts := [spaces]int{len(m.Funcs), len(m.Tables), len(m.Globals), len(m.Elems), len(m.Datas), len(m.Types)}
	for s, n := range counts {
		r.first[s+1] = r.first[s] + int32(n)
	}
	r.Edges = make([][]Edge, r.first[spaces])
	l := r.NewLinker()
	for i := range m.Tables {
		l.link(r.Node(Tables, uint32(i)), nil, m.Tables[i].Init)
	}
	for i := range m.Globals {
		l.link(r.Node(Globals, uint32(i)), nil, m.Globals[i].Init)
	}
	for i := range m.Elems {
		e, node := &m.Elems[i], r.Node(Elems, uint32(i))
		l.link(node, e.Funcs, e.Exprs...)
		if e.Mode != ir.Active {
			continue
		}
		if err := r.Check(r.Describe(node), Tables, e.Table); err != nil {
			return nil, err
		}
		table := r.Node(Tables, e.Table)
		r.Edges[table] = append(r.Edges[table], Edge{To: node, Named: true})
	}
	return r, l.err
}

// Node returns the node of an entry. That of the entry after a space's last
// is the first of the next space.
func (r *References) Node(s Space, index uint32) int32 { return r.first[s] + int32(index) }

// Entry returns the space and the index of a node.
func (r *References) Entry(node int32) (Space, uint32) {
	s := Funcs
	for node >= r.first[s+1] {
		s++
	}
	return s, uint32(node - r.first[s])
}

// Describe names a node, as in "table 0".
func (r *References) Describe(node int32) string {
	s, index := r.Entry(node)
	return fmt.Sprint(s, " ", index)
}

// Of returns the edges of a space's entries, by index.
func (r *References) Of(s Space) [][]Edge { return r.Edges[r.first[s]:r.first[s+1]] }

func (r *References) has(s Space, index uint32) bool { return int64(index) < int64(len(r.Of(s))) }

// Check returns an error if the entry that something refers to does not exist.
func (r *References) Check(from string, s Space, index uint32) error {
	if r.has(s, index) {
		return nil
	}
	return fmt.Errorf("%s refers to %s %d, which does not exist", from, s, index)
}

// A Linker gathers the edges of one node after another. Several may work on
// one graph at once.
type Linker struct {
	graph *References
	from  int32
	edges []Edge
	place []int32 // by node: 1 + the place of the edge to it, or 0
	err   error
}

// NewLinker returns a linker for one goroutine.
func (r *References) NewLinker() *Linker {
	return &Linker{graph: r, place: make([]int32, len(r.Edges))}
}

// Link makes the edges of the function at an index, which has the code instrs.
func (l *Linker) Link(index uint32, instrs []ir.Instr) error {
	l.err = nil
	l.link(int32(index), nil, ir.Code{Instrs: instrs})
	return l.err
}

// link gives a node edges to some functions, and to what some code names.
func (l *Linker) link(node int32, funcs []uint32, codes ...ir.Code) {
	l.from, l.edges = node, l.edges[:0]
	for _, index := range funcs {
		l.name(Funcs, index)
	}
	for _, code := range codes {
		l.code(code.Instrs)
	}
	for _, e := range l.edges {
		l.place[e.To] = 0
	}
	l.graph.Edges[node] = slices.Clone(l.edges)
}

func (l *Linker) add(s Space, index uint32, called bool) {
	if !l.graph.has(s, index) {
		if l.err == nil {
			l.err = l.graph.Check(l.graph.Describe(l.from), s, index)
		}
		return
	}
	to := l.graph.Node(s, index)
	if l.place[to] == 0 {
		l.edges = append(l.edges, Edge{To: to})
		l.place[to] = int32(len(l.edges))
	}
	if e := &l.edges[l.place[to]-1]; called {
		e.Calls++
	} else {
		e.Named = true
	}
}

func (l *Linker) name(s Space, index uint32) { l.add(s, index, false) }

func (l *Linker) code(instrs []ir.Instr) {
	for _, in := range instrs {
		switch info := in.Op.Info(); info.Imm {
		case ir.ImmFunc:
			l.add(Funcs, in.Index(), in.Op != ir.OpRefFunc)
		case ir.ImmGlobal:
			l.name(Globals, in.Index())
		case ir.ImmTable:
			l.name(Tables, in.Index())
		case ir.ImmType:
			if info.Effects&ir.EffectCall != 0 {
				l.add(Types, in.Index(), true)
			}
		case ir.ImmTypeTable:
			l.add(Types, in.Index(), true)
			l.name(Tables, in.Index2())
		case ir.ImmTableTable:
			l.name(Tables, in.Index())
			l.name(Tables, in.Index2())
		case ir.ImmElemTable:
			l.name(Elems, in.Index())
			l.name(Tables, in.Index2())
		case ir.ImmTypeElem:
			l.name(Elems, in.Index2())
		case ir.ImmDataMemory:
			l.name(Datas, in.Index())
		case ir.ImmTypeData:
			l.name(Datas, in.Index2())
		}
	}
}
