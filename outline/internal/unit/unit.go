// Package unit holds a module while passes change it.
//
// A pass says which old instruction each new one stands for, and the unit keeps all
// that hangs on an instruction in step: its offset in the input, its price, whether
// it is pinned, and which of the input's locals it means.
package unit

import (
	"context"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/previous"
)

// A Unit is the module of one attempt.
type Unit struct {
	Input *input.Input
	Model *cost.Model

	Module *ir.Module
	Env    *validate.Env
	Funcs  []Function // as Module.Funcs

	// Witness tells the equivalence check where to look. Passes add to it.
	Witness equivalence.Witness
	// Allowance is what may still be added to the module, and Spent what has been.
	Allowance, Spent cost.Resources
	// Advice is nil unless a pass has read the previous release.
	Advice *previous.Advice
	// Progress takes the share of the current pass that is done.
	Progress func(done float64)
	// LikelyGlobals are constants that a later pass will move into globals. GlobalGains has
	// the bytes that each further global would save, from the most down.
	LikelyGlobals *set.Set[cost.Constant]
	GlobalGains   []int

	signatures *Signatures
	ordered    bool
}

// A Function is what is known of one beside its code.
type Function struct {
	// Kept says that it stays as it is. Imports are kept.
	Kept bool
	// KeepsLocals says that its locals are not split into webs.
	KeepsLocals bool
	// Recurs says that a short cycle of calls goes through it, so that its frame had better not grow.
	Recurs bool
	// Helper is nil for a function of the input. InputLocals counts the locals that such a one had.
	Helper      *Helper
	InputLocals int

	// split says that it has a local for each web. splitFrom has the input's local for each, if that matters.
	split     bool
	splitFrom []uint32

	// These go by instruction, and are nil where they have nothing to say.
	Prices []cost.Price // nil where speed is free
	Marks  []Mark
	runs   []heat.Heat // only for an estimate of the time
	locals []uint32    // for an access, the input's local that it stands for
}

// A Mark says how freely an instruction may move. The zero Mark is no restriction.
type Mark uint8

// The marks.
const (
	// Pinned is on an instruction that must stay in its function.
	Pinned Mark = iota + 1
	// OnCycle is on a call that a recursion goes through. It may move, but only into one helper.
	OnCycle
)

// A Helper is the record of how one was chosen.
type Helper struct {
	Round int
	// Layer is, under a bound on depth, above that of each helper which it calls.
	Layer  int
	Sites  int
	Saving int // in bytes, as predicted
	// AddedTime is the heat of its sites times what each costs, if the goal asks for that estimate.
	AddedTime int64
}

// New returns a unit that holds the input as it is, and may add so much to it.
func New(ctx context.Context, in *input.Input, model *cost.Model, allowance cost.Resources) (*Unit, error) {
	m, err := in.Decode(ctx)
	if err != nil {
		return nil, err
	}
	u := &Unit{
		Input: in, Witness: in.Identity(), Model: model, Module: m, Funcs: make([]Function, len(m.Funcs)),
		Allowance: allowance.Min(in.Room), LikelyGlobals: set.New[cost.Constant](0), Progress: func(float64) {},
		signatures: newSignatures(m),
	}
	if u.Env, err = validate.Declarations(m); err != nil {
		return nil, err
	}
	for i := range m.Funcs {
		u.Funcs[i].Kept = m.Funcs[i].Imported() || in.Keep.Contains(uint32(i))
		u.Funcs[i].InputLocals = m.NumLocals(&m.Funcs[i])
	}
	return u, u.setPrices(ctx)
}

func (u *Unit) setPrices(ctx context.Context) error {
	model := u.Model
	if model.Weight == 0 && !model.Goal.EstimatesTime {
		return nil
	}
	heats, err := u.Input.Heat(ctx, u.Module)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, len(u.Funcs), func(i int) {
		f, runs := &u.Funcs[i], heats.Func(uint32(i))
		for at, h := range runs {
			runs[at] = model.Runs(h)
		}
		if model.Goal.EstimatesTime {
			f.runs = runs
		}
		if model.Weight > 0 {
			f.Prices = model.Prices(&u.Module.Funcs[i], u.Module.FuncType(uint32(i)), runs)
		}
	})
}

// EachFunc visits the functions that may change, in parallel. Each goroutine gets
// a worker of its own.
func (u *Unit) EachFunc(ctx context.Context, newWorker func() func(index uint32)) error {
	return parallel.For(ctx, len(u.Funcs), func() func(int) error {
		work := newWorker()
		return func(i int) error {
			if !u.Funcs[i].Kept {
				work(uint32(i))
			}
			return nil
		}
	})
}

// Spend takes from the allowance.
func (u *Unit) Spend(spent cost.Resources) {
	u.Allowance, u.Spent = u.Allowance.Minus(spent), u.Spent.Plus(spent)
}

// Previous returns the release that this attempt is to follow, or nil.
func (u *Unit) Previous() *ir.Module {
	if u.Model.Goal.Previous == cost.IgnorePrevious {
		return nil
	}
	return u.Input.Previous
}

// KeepsSites reports whether unchanged code is to get the sites that the advice says it had.
func (u *Unit) KeepsSites() bool { return u.Advice != nil && u.Model.Goal.Previous == cost.KeepSites }

// NumAdded returns how many functions the passes have added.
func (u *Unit) NumAdded() int { return len(u.Funcs) - len(u.Witness.Funcs) }

// Signatures returns a copy of the table of the module's function types.
func (u *Unit) Signatures() *Signatures { return u.signatures.clone() }

// AddFunc appends a function that has no code yet, and its type if that is new.
// The caller spends the allowance for both.
func (u *Unit) AddFunc(params, results []ir.ValType, helper *Helper) uint32 {
	index, isNew := u.signatures.Add(params, results)
	if isNew {
		u.Module.Types = append(u.Module.Types, ir.Type{Params: params, Results: results})
	}
	u.Module.Funcs = append(u.Module.Funcs, ir.Func{Type: index})
	u.Funcs = append(u.Funcs, Function{Helper: helper})
	if u.Advice != nil {
		u.Advice.Grow(len(u.Funcs))
	}
	return uint32(len(u.Funcs) - 1)
}

// AddGlobal appends a global. The caller spends the allowance for it.
func (u *Unit) AddGlobal(value cost.Constant, mutable bool) uint32 {
	if !mutable {
		u.LikelyGlobals.Remove(value) // it now is one
	}
	init := ir.Code{Instrs: []ir.Instr{value.Instr(), {Op: ir.OpEnd}}}
	global := ir.Global{Type: value.Op.Info().Out[0], Mutable: mutable, Init: init}
	u.Module.Globals = append(u.Module.Globals, global)
	return uint32(len(u.Module.Globals) - 1)
}

// NameBytes returns what a helper adds to the name section, if so many others come before it.
func (u *Unit) NameBytes(ahead int) int {
	debug := u.Input.Debug
	if !debug.KeepsNames() {
		return 0
	}
	name := debug.HelperName(u.NumAdded() + ahead)
	return binary.UintSize(len(u.Funcs)+ahead) + binary.UintSize(len(name)) + len(name)
}

// Uses returns how often each function is named.
func (u *Unit) Uses() []int {
	uses := make([]int, len(u.Funcs))
	walk.FuncIndices(u.Module, func(index uint32) uint32 {
		uses[index]++
		return index
	})
	return uses
}

// FirstMovable returns the lowest index that may go to another function.
func (u *Unit) FirstMovable() int {
	if u.Model.Goal.Renumber {
		return u.Module.NumImported(ir.ExternFunc)
	}
	return len(u.Witness.Funcs)
}

// Reorder moves the function order[i] to index i. No round may follow it.
func (u *Unit) Reorder(order []uint32) {
	newIndex := Permute(&u.Module.Funcs, order)
	Permute(&u.Funcs, order)
	if u.Advice != nil {
		u.Advice.Grow(len(order))
		Permute(&u.Advice.Funcs, order)
	}
	walk.FuncIndices(u.Module, func(index uint32) uint32 { return newIndex[index] })
	w := &u.Witness
	for _, list := range []*[]uint32{&w.Funcs, &w.Wrapped, &w.Flagged, &w.Adders, &w.Data.Unpackers} {
		*list = gather(nil, newIndex, *list)
	}
	u.ordered = true
}

// Permute moves the element order[i] of a list to index i, and returns each element's new index.
func Permute[T any](list *[]T, order []uint32) (newIndex []uint32) {
	*list, newIndex = gather(nil, *list, order), make([]uint32, len(order))
	for position, index := range order {
		newIndex[index] = uint32(position)
	}
	return newIndex
}

// gather appends to dst the elements of src at some indices.
func gather[T any, I int32 | uint32](dst, src []T, indices []I) []T {
	for _, i := range indices {
		dst = append(dst, src[i])
	}
	return dst
}
