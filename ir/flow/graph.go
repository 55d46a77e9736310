package flow

// The control-flow graph of one body.
//
// A block is a run of instructions that ends with one that chooses or joins
// paths: any structure instruction but `block`, any branch, and any that never
// reaches the next. Blocks are numbered in the order of the code, so only an edge
// to a loop leads to a lower number. After the last comes an empty one, the exit.
//
// Saved profiles depend on this division, and on the order of successors.

import (
	"iter"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A Block is the index of a basic block. The entry is 0.
type Block = int32

// A Try is the index of a try or a try_table, in the order of the code.
type Try = int32

// None stands for no Block or no Try.
const None = -1

// A Graph holds the blocks of one body at a time, and reuses its memory for the
// next. Its zero value is ready to Build.
//
// Exceptions take no edges. An instruction that throws in a block b goes to the
// Handlers of Guard(b), and then to those of each Outer try.
type Graph struct {
	// SplitAtThrows also ends a block at each call inside a try, so that only a
	// block's last instruction can throw to a handler.
	SplitAtThrows bool

	code     *ir.Code
	blocks   []block // with the exit, and one more that says where the exit ends
	edges    []Block // the successors of each block in turn
	labels   []label // the function's own, then one for each construct in the order of the code
	tries    []try
	handlers []handler
	open     []construct
}

type block struct {
	start, firstEdge int32
	guard            Try
}

type label struct {
	block Block // where it leads
	from  Block // 1 + the latest block with an edge to it
	end   int32 // the index of the construct's last instruction
}

type try struct {
	outer       Try
	lastHandler int32 // index into handlers, or None
}

type handler struct {
	target   Block
	previous int32 // of the same try, or None
}

// A construct is an open block, loop, if or try.
type construct struct {
	label    int32
	elseEdge int32 // of an if in its first arm, the index of the edge past that arm; or None
	own      Try   // or None
	guard    Try   // of the current arm
}

// Exit returns the index of the exit, which is also the number of other blocks.
func (g *Graph) Exit() Block { return Block(len(g.blocks) - 2) }

// Start returns the index of b's first instruction. The block ends at Start(b+1).
func (g *Graph) Start(b Block) int32 { return g.blocks[b].start }

// Instrs returns the instructions of b.
func (g *Graph) Instrs(b Block) []ir.Instr {
	return g.code.Instrs[g.blocks[b].start:g.blocks[b+1].start]
}

// Last returns the last instruction of b, which is not the exit.
func (g *Graph) Last(b Block) ir.Instr { return g.code.Instrs[g.blocks[b+1].start-1] }

// Successors returns the distinct successors of b. Where its last instruction can
// fall through, the next block comes first. A try_table has edges to its handlers
// too. A caller that knows better may redirect an edge by writing to the slice.
func (g *Graph) Successors(b Block) []Block {
	return g.edges[g.blocks[b].firstEdge:g.blocks[b+1].firstEdge]
}

// Label returns where the label of the n-th construct leads. The function's own is number 0.
func (g *Graph) Label(n int) Block { return g.labels[n].block }

// Loops yields the header of each loop, and the index of its end.
func (g *Graph) Loops() iter.Seq2[Block, int32] {
	return func(yield func(Block, int32) bool) {
		for _, l := range g.labels {
			if isLoop := g.Start(l.block) <= l.end; isLoop && !yield(l.block, l.end) {
				return
			}
		}
	}
}

// Tries returns the number of tries.
func (g *Graph) Tries() int { return len(g.tries) }

// Guard returns the innermost try that sees what b throws, or None.
func (g *Graph) Guard(b Block) Try { return g.blocks[b].guard }

// Outer returns the try that gets what t does not catch, or None. It is None for
// a legacy try with a catch_all.
func (g *Graph) Outer(t Try) Try { return g.tries[t].outer }

// Handlers yields the block at which each clause of t goes on, the last clause first.
func (g *Graph) Handlers(t Try) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for h := g.tries[t].lastHandler; h != None && yield(g.handlers[h].target); {
			h = g.handlers[h].previous
		}
	}
}

// Build divides a valid body, in linear time.
func (g *Graph) Build(code *ir.Code) {
	g.code = code
	g.edges, g.labels, g.open = g.edges[:0], g.labels[:0], g.open[:0]
	g.tries, g.handlers = g.tries[:0], g.handlers[:0]
	g.blocks = append(g.blocks[:0], block{guard: None})
	g.enter(None)
	const control = ir.EffectStructure | ir.EffectBranch | ir.EffectEnds
	guard, ends := Try(None), control
	for i := range code.Instrs {
		in := &code.Instrs[i]
		switch effects := in.Op.Info().Effects; {
		case effects&ends == 0:
		case in.Op == ir.OpBlock:
			g.enter(guard)
		default:
			g.link(int32(i), effects)
			guard, ends = None, control
			if len(g.open) > 0 {
				guard = g.enclosing(0).guard
			}
			if guard != None && g.SplitAtThrows {
				ends |= ir.EffectCall
			}
			g.blocks = append(g.blocks, block{start: int32(i + 1), firstEdge: int32(len(g.edges)), guard: guard})
		}
	}
	g.blocks = append(g.blocks, *slice.Last(g.blocks))

	// Until now, an edge to a label has held the complement of the label's index.
	for i, to := range g.edges {
		if to < 0 {
			g.edges[i] = g.labels[^to].block
		}
	}
	for i, h := range g.handlers {
		if h.target < 0 {
			g.handlers[i].target = g.labels[^h.target].block
		}
	}
}

// next returns the block after the current one.
func (g *Graph) next() Block { return Block(len(g.blocks)) }

func (g *Graph) enclosing(depth uint32) *construct { return &g.open[len(g.open)-1-int(depth)] }

// link adds the edges of the current block, which ends at the instruction i.
func (g *Graph) link(i int32, effects ir.Effect) {
	in := g.code.Instrs[i]
	if effects&(ir.EffectEnds|ir.EffectDivides) == 0 {
		g.edges = append(g.edges, g.next())
	}
	switch {
	case effects&ir.EffectReturn != 0:
		g.jump(0)
	case effects&ir.EffectBranch != 0:
		for depth := range g.code.Labels(in) {
			g.jump(g.enclosing(depth).label)
		}
	case effects&ir.EffectOpens != 0:
		g.openConstruct(in)
	case effects&ir.EffectDivides != 0:
		g.divide(in)
	case effects&ir.EffectCloses != 0:
		g.close(i, in)
	}
}

// jump adds an edge to a label, unless the current block has one.
func (g *Graph) jump(index int32) {
	if l := &g.labels[index]; l.from != g.next() {
		l.from = g.next()
		g.edges = append(g.edges, ^index)
	}
}

func (g *Graph) enter(guard Try) *construct {
	g.open = append(g.open, construct{label: int32(len(g.labels)), elseEdge: None, own: None, guard: guard})
	g.labels = append(g.labels, label{block: None})
	return slice.Last(g.open)
}

func (g *Graph) openConstruct(in ir.Instr) {
	c := g.enter(g.enclosing(0).guard)
	switch in.Op {
	case ir.OpLoop:
		g.labels[c.label].block = g.next()
	case ir.OpIf:
		c.elseEdge = int32(len(g.edges))
		g.edges = append(g.edges, 0) // filled in by endArm
	default:
		c.own = Try(len(g.tries))
		g.tries = append(g.tries, try{outer: c.guard, lastHandler: None})
		c.guard = c.own
		for depth := range g.code.Labels(in) { // which count from outside the try_table
			target := g.enclosing(depth + 1).label
			g.jump(target)
			g.addHandler(c.own, ^target)
		}
	}
}

func (g *Graph) addHandler(t Try, target Block) {
	g.handlers = append(g.handlers, handler{target: target, previous: g.tries[t].lastHandler})
	g.tries[t].lastHandler = int32(len(g.handlers) - 1)
}

func (g *Graph) endArm(c *construct) {
	if c.elseEdge != None {
		g.edges[c.elseEdge] = g.next()
		c.elseEdge = None
	}
}

func (g *Graph) divide(in ir.Instr) {
	c := g.enclosing(0)
	g.endArm(c)
	g.jump(c.label)
	if in.Op == ir.OpElse {
		return
	}
	c.guard = g.enclosing(1).guard // a try does not guard its own handlers
	g.addHandler(c.own, g.next())
	if in.Op == ir.OpCatchAll {
		g.tries[c.own].outer = None
	}
}

func (g *Graph) close(i int32, in ir.Instr) {
	c := g.enclosing(0)
	g.endArm(c)
	if in.Op == ir.OpDelegate {
		g.tries[c.own].outer = g.enclosing(in.Index() + 1).guard
	}
	l := &g.labels[c.label]
	l.end = i
	if l.block == None {
		l.block = g.next()
	}
	slice.Pop(&g.open)
}
