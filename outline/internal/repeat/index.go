package repeat

// The code as one round sees it: flat tables, indexed by place, that hold all
// that the search needs, so that it never follows a pointer into the module.

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
)

// An Index is the code of some functions, end to end. A place is the position of
// an instruction in it.
type Index struct {
	Code *stringify.Code
	// Unanalysed has the functions whose liveness would take more than linear time.
	// No repeat lies in them.
	Unanalysed *set.Set[uint32]

	symbols []uint32
	// back is the distance back to what an instruction refers to. Two stretches
	// of equal symbols are the same code where these agree, counting as 0 all
	// that point outside the stretch.
	//
	//	access to a local        the previous access to it, or 0
	//	branch, return           what opens the target (the outermost, if several);
	//	                         for the function, the place before its first
	//	else, catch, end         what opens the construct; 0 for a loop
	//	constant                 see constantKey
	//	access with AnyOffset    the read of its base (offsets.go), or 0
	back []uint32
	// reach is, for a write to a local, how far the value matters. Otherwise it is, for
	// a read, the distance to the next access to the local, or 0, and for an opening
	// instruction the length of the construct. For an access with AnyOffset it is the offset.
	reach  []flow.Reach
	prices []cost.Price // nil where speed is free
	// sizes are, until the seeds are found, the bytes of each symbol. The highest
	// number stands for any more too.
	sizes []uint8
	// promise is, for the search, the most that a site can be worth; see seeds.go.
	promise []promise
	// constantUses are in the order of their places.
	constantUses []cost.ConstantUse
	// costly marks the places of those uses, and of the writes that carry their constants.
	costly []bool

	// advice is nil unless unchanged code is to keep its sites. Then spans says what each place was.
	advice *previous.Advice
	spans  []previous.Span

	mu        sync.Mutex
	constants map[uint64]uint64 // numbers for those that are too wide for a key
}

// A constantKey is spread over back and reach. It has constantBit, the encoded
// size, and a number that is equal exactly where constants of one type are.
type constantKey uint64

const (
	constantBit   = 1 << 31 // of back
	constantWidth = 58      // bits of a value that the key holds as it is
	constantSize  = constantWidth + 1
)

func (k constantKey) size() int32 { return int32(k >> constantSize & 15) }

func (x *Index) isConstant(place int32) bool { return x.back[place]&constantBit != 0 }

func (x *Index) constant(place int32) constantKey {
	return constantKey(x.back[place])<<32 | constantKey(x.reach[place])
}

func (x *Index) setConstant(place int32, value uint64, size int) {
	id := value<<1 ^ uint64(int64(value)>>63)
	if id >= 1<<constantWidth {
		id = x.numberWideConstant(value)
	}
	key := constantBit<<32 | uint64(size)<<constantSize | id
	x.back[place], x.reach[place] = uint32(key>>32), flow.Reach(key)
}

func (x *Index) numberWideConstant(value uint64) uint64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	id, ok := x.constants[value]
	if !ok {
		id = 1<<constantWidth | uint64(len(x.constants))
		x.constants[value] = id
	}
	return id
}

func (x *Index) kindAt(place int32) *stringify.Kind { return x.Code.Kind(x.symbols[place]) }

// target returns the place that opens what the instruction at a place refers to.
func (x *Index) target(place int32) int32 { return place - int32(x.back[place]) }

// Len returns the number of places.
func (x *Index) Len() int { return len(x.symbols) }

// Locate returns the function that holds a place, and the instruction's index in it.
func (x *Index) Locate(place int32) unit.Stretch {
	i := x.Code.Find(place)
	return unit.Stretch{Func: x.Code.Funcs[i], At: place - x.Code.Starts[i]}
}

// newIndex analyses the functions of code, in parallel.
func newIndex(
	ctx context.Context, u *unit.Unit, code *stringify.Code, changes *Changes, callSizes []uint8,
) (*Index, error) {
	n := len(code.Symbols)
	x := &Index{
		Code: code, Unanalysed: set.New[uint32](0), symbols: code.Symbols,
		back: make([]uint32, n), reach: make([]flow.Reach, n), sizes: make([]uint8, n),
		constants: map[uint64]uint64{},
	}
	if u.Model.Weight > 0 {
		x.prices = make([]cost.Price, n)
	}
	if u.KeepsSites() {
		x.advice, x.spans = u.Advice, make([]previous.Span, n)
	}
	uses := make([][]cost.ConstantUse, len(code.Funcs))
	err := parallel.For(ctx, len(code.Funcs), func() func(int) error {
		var liveness flow.Liveness
		var constants cost.ConstantFinder
		notes := annotator{index: x, likelyGlobals: u.LikelyGlobals, callSizes: callSizes}
		earlier := carrier{changes: changes}
		return func(i int) error {
			index, start := code.Funcs[i], code.Starts[i]
			f := &u.Module.Funcs[index]
			locals, back, reach := u.Module.NumLocals(f), x.back[start:], x.reach[start:]
			if !earlier.carry(index, &f.Code, locals, back, reach) && !liveness.Analyze(&f.Code, locals, back, reach) {
				x.mu.Lock()
				x.Unanalysed.Insert(index)
				x.mu.Unlock()
			}
			keepInitialisers(f, u.Module, reach)
			notes.annotate(&f.Code, start, u.Funcs[index].Helper == nil)
			if x.advice != nil {
				copy(x.spans[start:], x.advice.Funcs[index].Spans)
			}
			if x.prices != nil {
				copy(x.prices[start:], u.Funcs[index].Prices)
				for _, use := range constants.Find(u.Model, u.Module, f, u.Funcs[index].Prices) {
					use.At, use.From, use.To = start+use.At, start+use.From, start+use.To
					uses[i] = append(uses[i], use)
				}
			}
			return nil
		}
	})
	x.constantUses = slices.Concat(uses...)
	x.costly = make([]bool, len(x.symbols))
	for _, use := range x.constantUses {
		x.costly[use.At] = true
		if x.kindAt(use.To).Op == ir.OpLocalSet {
			x.costly[use.To] = true
		}
	}
	return x, err
}

// keepInitialisers makes each write to a local without a default reach to the local's last access.
// A read that the value never gets to may still need that write to validate.
func keepInitialisers(f *ir.Func, m *ir.Module, reach []flow.Reach) {
	if !slices.ContainsFunc(f.Locals, func(l ir.Locals) bool { return !l.Type.Defaultable() }) {
		return
	}
	types := m.LocalTypes(f, nil)
	last := make([]int, len(types))
	for i, in := range slices.Backward(f.Instrs) {
		if !in.Op.IsLocal() || types[in.Imm].Defaultable() {
			continue
		}
		last[in.Imm] = max(last[in.Imm], i)
		if in.Op != ir.OpLocalGet {
			reach[i] = join(reach[i], flow.Reach(last[in.Imm]-i))
		}
	}
}

// An annotator fills in all that liveness does not, for one function after another.
type annotator struct {
	index         *Index
	likelyGlobals *set.Set[cost.Constant]
	callSizes     []uint8
	open          []opening
	bases         baseFinder
}

// An opening is the place where a construct begins, and its function's bytes before that.
type opening struct{ place, bytes int32 }

// annotate finds bases only in a function of the input. In a helper they could be sums already.
func (a *annotator) annotate(code *ir.Code, start int32, ofInput bool) {
	x, bytes := a.index, int32(0)
	a.open = append(a.open[:0], opening{place: start - 1})
	findsBases := ofInput && x.Code.Options().AnyOffsets
	for i, in := range code.Instrs {
		place := start + int32(i)
		k := x.kindAt(place)
		size, base := k.Size, uint32(0)
		if findsBases {
			base = a.bases.step(x, code.Instrs, start, int32(i))
		}
		switch {
		case k.AnyOffset:
			x.back[place], x.reach[place] = base, flow.Reach(in.Imm)
			size += int32(x.offsetBytes(place))
		case in.Op.IsLocal():
			if back := int(x.back[place]); back != 0 && code.Instrs[i-back].Op == ir.OpLocalGet {
				x.reach[int(place)-back] = flow.Reach(back)
			}
		case in.Op.IsNumberConst():
			size = int32(binary.InstrSize(code, in))
			if size > cost.AccessBytes && a.likelyGlobals.Contains(cost.ConstantOf(in)) {
				size = cost.AccessBytes
			}
			x.setConstant(place, in.Imm, int(size))
		case in.Op == ir.OpCall:
			size = int32(a.callSizes[in.Imm])
		case in.Op == ir.OpReturn:
			x.back[place] = uint32(i + 1)
		case in.Op.Opens():
			x.back[place] = a.outermost(code, in, place)
			a.open = append(a.open, opening{place, bytes})
		case in.Op.Has(ir.EffectStructure):
			a.divide(code, start, place, bytes+size)
		case in.Op.Has(ir.EffectBranch | ir.EffectEnds):
			x.back[place] = a.outermost(code, in, place)
		}
		x.sizes[place] = uint8(min(size, math.MaxUint8))
		bytes += size
	}
}

// divide takes an instruction that divides or closes a construct, and the bytes up to its end.
func (a *annotator) divide(code *ir.Code, start, place, bytes int32) {
	x, in, first := a.index, code.Instrs[place-start], a.open[len(a.open)-1]
	if first.place < start || code.Instrs[first.place-start].Op != ir.OpLoop {
		x.back[place] = uint32(place - first.place)
	}
	if in.Op.Closes() && first.place >= start {
		x.reach[first.place] = flow.Reach(place - first.place + 1)
		x.sizes[first.place] = uint8(min(bytes-first.bytes, math.MaxUint8))
		a.open = a.open[:len(a.open)-1]
	}
	if in.Op == ir.OpDelegate {
		x.back[place] = a.outermost(code, in, place)
	}
}

// outermost returns the distance back to what opens the outermost of an instruction's targets.
func (a *annotator) outermost(code *ir.Code, in ir.Instr, place int32) (back uint32) {
	for label := range code.Labels(in) {
		back = max(back, uint32(place-a.open[len(a.open)-1-int(label)].place))
	}
	return back
}
