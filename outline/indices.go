package outline

// Function indices. One below 128 takes a byte, one below 16,384 two. The
// functions that may move, which are the helpers or, on request, all that are
// defined, compete for the short indices by how often they are named.

import (
	"cmp"
	"container/heap"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// widthLimits are the indices at which the encoding grows by a byte.
var widthLimits = [...]int{1 << 7, 1 << 14}

// eachFuncIndex visits every place in m that names a function.
func eachFuncIndex(m *ir.Module, visit func(index uint32) uint32) {
	inCode := func(code *ir.Code) {
		for i := range code.Instrs {
			if in := &code.Instrs[i]; in.Op.Info().Imm == ir.ImmFunc {
				in.Imm = uint64(visit(in.Index()))
			}
		}
	}
	for i := range m.Funcs {
		inCode(&m.Funcs[i].Code)
	}
	for code := range m.Initializers() {
		inCode(code)
	}
	for _, e := range m.Elems {
		for i, f := range e.Funcs {
			e.Funcs[i] = visit(f)
		}
	}
	for i, e := range m.Exports {
		if e.Kind == ir.ExternFunc {
			m.Exports[i].Index = visit(e.Index)
		}
	}
	if m.Start != nil {
		*m.Start = visit(*m.Start)
	}
}

func (p *program) countUses() []int {
	uses := make([]int, len(p.funcs))
	eachFuncIndex(p.m, func(index uint32) uint32 {
		uses[index]++
		return index
	})
	return uses
}

func (p *program) firstMovable() int {
	if p.renumber {
		return p.m.NumImported(ir.ExternFunc)
	}
	return int(p.firstHelper)
}

// rank returns the functions in an order that gives the shortest indices to the
// most used. Those whose indices are of one width are sorted by within.
func (p *program) rank(uses []int, within func(a, b uint32) int) []uint32 {
	order := make([]uint32, len(uses))
	for i := range order {
		order[i] = uint32(i)
	}
	from := p.firstMovable()
	slices.SortStableFunc(order[from:], func(a, b uint32) int { return cmp.Compare(uses[b], uses[a]) })
	for _, limit := range append(widthLimits[:], len(order)) {
		to := max(from, min(limit, len(order)))
		slices.SortFunc(order[from:to], within)
		from = to
	}
	return order
}

// An indexModel foresees the size of calls.
type indexModel struct {
	callSizes []uint8 // of calls to the functions that there are
	// short has, for each of widthLimits, the uses of the movable functions below
	// it; room says how many fit there.
	short [len(widthLimits)]minHeap[int]
	room  [len(widthLimits)]int
}

func (p *program) newIndexModel() *indexModel {
	uses := p.countUses()
	x := &indexModel{callSizes: make([]uint8, len(uses))}
	for i, limit := range widthLimits {
		x.room[i] = limit - p.firstMovable()
	}
	for position, index := range p.rank(uses, cmp.Compare) {
		if x.callSizes[index] = uint8(1 + binary.UintSize(position)); position >= p.firstMovable() {
			x.add(uses[index])
		}
	}
	return x
}

// call returns the size of a call to a new helper with so many sites, and the
// bytes that others lose where it takes a short index from them.
func (x *indexModel) call(sites int) (size, toll int) {
	size = 2
	for i := range widthLimits {
		switch h := x.short[i]; {
		case len(h) < x.room[i]:
		case len(h) > 0 && h[0] < sites:
			toll += h[0]
		default:
			size++
		}
	}
	return size, toll
}

func (x *indexModel) add(uses int) {
	for i := range widthLimits {
		if h := &x.short[i]; len(*h) < x.room[i] {
			heap.Push(h, uses)
		} else if len(*h) > 0 && (*h)[0] < uses {
			(*h)[0] = uses
			heap.Fix(h, 0)
		}
	}
}

// compressible orders functions so that they compress well: the input's in their
// order, which keeps related code together, and then helpers beside their likes.
func (p *program) compressible(a, b uint32) int {
	if f, g := &p.m.Funcs[a], &p.m.Funcs[b]; p.isHelper(a) && p.isHelper(b) {
		if f.Type != g.Type {
			return cmp.Compare(f.Type, g.Type)
		}
		order := func(x, y ir.Instr) int { return cmp.Or(cmp.Compare(x.Op, y.Op), cmp.Compare(x.Imm, y.Imm)) }
		return cmp.Or(slices.CompareFunc(f.Instrs, g.Instrs, order), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

// arrange gives the functions, and the types that were added for helpers, their
// final indices. It returns the new index of each function, and the reverse.
func (p *program) arrange() (newIndex []uint32, order []uint32) {
	order = p.rank(p.countUses(), p.compressible)
	newIndex = make([]uint32, len(p.funcs))
	funcs := make([]ir.Func, len(order))
	inputTypes := uint32(len(p.input.Types))
	typeUses := make([]int, len(p.m.Types))
	for position, index := range order {
		newIndex[index], funcs[position] = uint32(position), p.m.Funcs[index]
		typeUses[funcs[position].Type]++
	}
	p.m.Funcs = funcs
	eachFuncIndex(p.m, func(index uint32) uint32 { return newIndex[index] })

	var added []uint32
	for t := inputTypes; int(t) < len(typeUses); t++ {
		added = append(added, t)
	}
	slices.SortStableFunc(added, func(a, b uint32) int { return cmp.Compare(typeUses[b], typeUses[a]) })
	types, newType := slices.Clone(p.m.Types[:inputTypes]), make([]uint32, len(typeUses))
	for _, t := range added {
		newType[t], types = uint32(len(types)), append(types, p.m.Types[t])
	}
	p.m.Types = types
	for i := range funcs {
		if funcs[i].Type >= inputTypes {
			funcs[i].Type = newType[funcs[i].Type]
		}
	}
	return newIndex, order
}
