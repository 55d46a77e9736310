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
// most used, without the helpers that nothing calls. Among those whose indices
// are of one width the order stays, which compresses better.
func (p *program) rank(uses []int) []uint32 {
	order := make([]uint32, 0, len(uses))
	for index := range uint32(len(uses)) {
		if !p.isHelper(index) || uses[index] > 0 {
			order = append(order, index)
		}
	}
	from := p.firstMovable()
	slices.SortStableFunc(order[from:], func(a, b uint32) int { return cmp.Compare(uses[b], uses[a]) })
	for _, limit := range append(widthLimits[:], len(order)) {
		to := max(from, min(limit, len(order)))
		slices.Sort(order[from:to])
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
	for position, index := range p.rank(uses) {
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

// arrange gives the functions their final indices, and returns the new index for
// each old one. Helpers that nothing calls go, with the types that only they had.
func (p *program) arrange() (newIndex []uint32, order []uint32) {
	order = p.rank(p.countUses())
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
		if typeUses[t] > 0 {
			added = append(added, t)
		}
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
