package size

// What keeps what alive in one module: its reference graph, with more nodes for
// the pieces of its data and for the root. The root holds the exports, the start
// function, and what the host sees through an import.
//
// In the reference graph a table keeps all that is put in it. Where code or data
// is seen to hold a function's slot, that edge takes the place of the table's.

import (
	"wasm-outline/internal/callgraph"
	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/static"
)

// An edgeKind is also how good a reason it gives, best first.
type edgeKind uint8

const (
	callEdge     edgeKind = iota
	namedEdge             // a function names the target in another way
	heldEdge              // a global, a table or a passive segment holds it
	inferredEdge          // code or data holds its address, or surely its slot
	guessedEdge           // it holds a number that may be its slot
	tableEdge             // it is in an active segment
	// A spareEdge is a tableEdge whose function is accounted for. It counts only
	// if nothing else turns out to lead there.
	spareEdge
	edgeKinds
)

type edge struct {
	to   int32
	kind edgeKind
}

type graph struct {
	m     *ir.Module
	refs  *callgraph.References
	funcs []Function // their nodes are their indices
	// The nodes of refs come first, then the pieces, and last the root.
	pieces     []Piece
	firstPiece int32
	edges      [][]edge
	// rootVia says how the root reaches each of its edges.
	rootVia []string
}

func newGraph(
	m *ir.Module, refs *callgraph.References, funcs []Function, pieces []Piece, data *static.Result,
) (*graph, error) {
	g := &graph{m: m, refs: refs, funcs: funcs, pieces: pieces, firstPiece: int32(len(refs.Edges))}
	g.edges = make([][]edge, len(refs.Edges)+len(pieces)+1)
	for node, edges := range refs.Edges {
		g.edges[node] = g.convert(int32(node), edges)
	}
	if err := g.linkRoot(); err != nil {
		return nil, err
	}
	g.linkData(data)
	return g, nil
}

func (g *graph) root() int32 { return int32(len(g.edges) - 1) }

func (g *graph) isFunction(node int32) bool { return int(node) < len(g.funcs) }

func (g *graph) isPiece(node int32) bool { return g.firstPiece <= node && node < g.root() }

func (g *graph) convert(node int32, refs []callgraph.Edge) []edge {
	kind := heldEdge
	switch space, index := g.refs.Entry(node); {
	case space == callgraph.Funcs:
		kind = namedEdge
	case space == callgraph.Elems && g.m.Elems[index].Mode == ir.Active:
		kind = tableEdge
	}
	edges := make([]edge, 0, len(refs))
	for _, e := range refs {
		switch {
		case e.To >= g.refs.Node(callgraph.Types, 0):
		case e.Calls > 0:
			edges = append(edges, edge{e.To, callEdge})
		default:
			edges = append(edges, edge{e.To, kind})
		}
	}
	return edges
}

func (g *graph) addRoot(node int32, via string) {
	g.edges[g.root()] = append(g.edges[g.root()], edge{node, namedEdge})
	g.rootVia = append(g.rootVia, via)
}

func (g *graph) linkRoot() error {
	spaces := map[ir.ExternKind]callgraph.Space{
		ir.ExternFunc: callgraph.Funcs, ir.ExternTable: callgraph.Tables, ir.ExternGlobal: callgraph.Globals,
	}
	for _, e := range g.m.Exports {
		space, ok := spaces[e.Kind]
		if !ok {
			continue
		}
		if err := g.refs.Check("an export", space, e.Index); err != nil {
			return err
		}
		switch node := g.refs.Node(space, e.Index); {
		case space != callgraph.Funcs:
			g.addRoot(node, "exported "+g.refs.Describe(node))
		case g.funcs[node].Source == fromExport || g.funcs[node].Name == e.Name:
			g.addRoot(node, viaExport)
		default:
			g.addRoot(node, viaExport+" "+e.Name)
		}
	}
	if start := g.m.Start; start != nil {
		if err := g.refs.Check("the start section", callgraph.Funcs, *start); err != nil {
			return err
		}
		g.addRoot(int32(*start), "start")
	}
	for i := range g.m.NumImported(ir.ExternTable) {
		node := g.refs.Node(callgraph.Tables, uint32(i))
		g.addRoot(node, "imported "+g.refs.Describe(node))
	}
	return nil
}

// linkData adds the edges that are inferred from constants.
func (g *graph) linkData(data *static.Result) {
	// A slot keeps nothing alive unless something can call through the table.
	_, _, place := depthFirst(g.edges, g.root())
	accounted := make([]bool, len(g.funcs))
	link := func(node int32, pieces []int32, takes []static.Taken) {
		for _, piece := range pieces {
			g.edges[node] = append(g.edges[node], edge{g.firstPiece + piece, inferredEdge})
		}
		for _, t := range takes {
			if place[t.Func] == 0 {
				continue
			}
			e := edge{int32(t.Func), guessedEdge}
			if t.Sure {
				e.kind = inferredEdge
			}
			g.edges[node] = append(g.edges[node], e)
			accounted[t.Func] = true
		}
	}
	for f := range g.funcs {
		link(int32(f), data.Uses[f], data.Takes[f])
	}
	for i, p := range data.Pieces {
		link(g.firstPiece+int32(i), p.Points, p.Takes)
	}
	for _, piece := range data.Exported {
		g.addRoot(g.firstPiece+piece, viaData)
	}
	for i := range g.m.Elems {
		edges := g.edges[g.refs.Node(callgraph.Elems, uint32(i))]
		for j, e := range edges {
			if e.kind == tableEdge && g.m.Elems[i].Table == data.Table && g.isFunction(e.to) && accounted[e.to] {
				edges[j].kind = spareEdge
			}
		}
	}
}

// functionsAmong returns the IDs of the functions that edges lead to, or nil.
func functionsAmong(funcs []Function, edges ...[]callgraph.Edge) (list []ID) {
	for _, edges := range edges {
		for _, e := range edges {
			if int(e.To) < len(funcs) {
				list = append(list, funcs[e.To].ID)
			}
		}
	}
	return list
}
