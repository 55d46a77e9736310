package unit

// The ways in which a pass changes a function's code.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/heat"
)

// An Editor rewrites one function after another. It is for one goroutine.
type Editor struct {
	unit *Unit
	// Scratch space.
	prices []cost.Price
	marks  []Mark
	runs   []heat.Heat
	locals []uint32
}

// NewEditor returns an editor for u's functions.
func (u *Unit) NewEditor() *Editor { return &Editor{unit: u} }

// Replace makes a copy of instrs the code of a function. Each stands for the old
// instruction at origins[i], and takes over what is known of that. The origins may
// not decrease. Wide immediates must be in the function's Words.
func (e *Editor) Replace(index uint32, instrs []ir.Instr, origins []int32) {
	code, f := &e.unit.Module.Funcs[index].Code, &e.unit.Funcs[index]
	for i, origin := range origins {
		instrs[i].Pos = code.Instrs[origin].Pos
	}
	code.Instrs = append(code.Instrs[:0], instrs...)
	follow(&f.Prices, &e.prices, origins)
	follow(&f.Marks, &e.marks, origins)
	follow(&f.runs, &e.runs, origins)
	follow(&f.locals, &e.locals, origins)
}

// Prepend puts some instructions at the start of a function.
func (e *Editor) Prepend(index uint32, instrs []ir.Instr) {
	old := e.unit.Module.Funcs[index].Instrs
	origins := make([]int32, len(instrs), len(instrs)+len(old))
	for i := range int32(len(old)) {
		origins = append(origins, i)
	}
	e.Replace(index, slices.Concat(instrs, old), origins)
}

// follow rewrites a table by instruction, if there is one, in its own storage.
func follow[T any](table, scratch *[]T, origins []int32) {
	if *table != nil {
		*scratch = gather((*scratch)[:0], *table, origins)
		*table = append((*table)[:0], *scratch...)
	}
}

// A Stretch is some instructions of one function, from an index on.
type Stretch struct {
	Func uint32
	At   int32
}

// DescribeHelper says where the code of a new helper came from: the instructions from
// index first on are a copy of length instructions at each site. Those at some
// indices are pinned. The helper runs as often as all the sites together, so later
// rounds pay for nesting.
func (u *Unit) DescribeHelper(index uint32, sites []Stretch, first, length int, pinned []int) {
	f, instrs := &u.Funcs[index], u.Module.Funcs[index].Instrs
	for i := range instrs {
		instrs[i].Pos = 0
	}
	f.Recurs = slices.ContainsFunc(sites, func(s Stretch) bool { return u.holdsCycle(s, length) })
	if len(pinned) > 0 {
		f.Marks = make([]Mark, len(instrs))
	}
	for _, at := range pinned {
		f.Marks[at] = Pinned
	}
	f.Prices = sumOver(sites, func(f uint32) []cost.Price { return u.Funcs[f].Prices }, len(instrs), first, length)
	f.runs = sumOver(sites, func(f uint32) []heat.Heat { return u.Funcs[f].runs }, len(instrs), first, length)
}

func (u *Unit) holdsCycle(site Stretch, length int) bool {
	marks, instrs := u.Funcs[site.Func].Marks, u.Module.Funcs[site.Func].Instrs
	for at := int(site.At); marks != nil && at < int(site.At)+length; at++ {
		if marks[at] == OnCycle && instrs[at].Op.Has(ir.EffectCall) {
			return true
		}
	}
	return false
}

// sumOver returns a table for a helper of n instructions, or nil if the sites' functions have none.
// The sums saturate. An instruction that is no copy gets that of the first copy.
func sumOver[T cost.Price | heat.Heat](sites []Stretch, tableOf func(f uint32) []T, n, first, length int) []T {
	if tableOf(sites[0].Func) == nil {
		return nil
	}
	copies := make([]T, length)
	for _, s := range sites {
		for i, value := range tableOf(s.Func)[s.At:][:length] {
			room := ^copies[i]
			copies[i] += min(value, room)
		}
	}
	sums := slices.Repeat(copies[:1], n)
	copy(sums[first:], copies)
	return sums
}

// Pinned reports whether the instruction at an index of a function must stay there.
func (u *Unit) Pinned(caller uint32, at int, in ir.Instr) bool {
	f := &u.Funcs[caller]
	switch {
	case in.Op.Has(ir.EffectCall) && in.Op.Has(ir.EffectReturn):
		return true // in a helper, a tail call would be a plain one
	case in.Op.Has(ir.EffectCall) && f.Helper != nil && f.Recurs:
		return true // one more frame is all that the recursion can take
	case in.Op == ir.OpCall && u.Funcs[in.Imm].Helper != nil:
		return u.Model.MaxDepth > 0 || u.Funcs[in.Imm].Recurs
	}
	return f.Marks != nil && f.Marks[at] == Pinned
}

// SplitLocals gives each web of a function a local of its own, until RenameLocals.
func (u *Unit) SplitLocals(index uint32, webs *flow.Webs, types []ir.ValType) {
	code, f := &u.Module.Funcs[index], &u.Funcs[index]
	code.Locals = nil
	for _, old := range webs.Local[len(u.Module.Types[code.Type].Params):] {
		code.Locals = ir.AppendLocal(code.Locals, types[old])
	}
	renameAccesses(code, func(access int) uint32 { return uint32(webs.Of[access]) })
	f.split = true
	if u.Input.Debug.DescribesLocals() {
		f.splitFrom = slices.Clone(webs.Local)
	}
}

// RenameLocals declares other locals in a function, and points each access to the
// local that rename gives for it. Accesses count from 0, in the order of the code.
// No site may be rewritten afterwards.
func (u *Unit) RenameLocals(index uint32, locals []ir.Locals, rename func(access int) uint32) {
	code, f := &u.Module.Funcs[index], &u.Funcs[index]
	if f.Helper == nil && u.Input.Debug.DescribesLocals() {
		f.locals = make([]uint32, len(code.Instrs))
		for i, in := range code.Instrs {
			f.locals[i] = in.Index()
			if f.split && in.Op.IsLocal() {
				f.locals[i] = f.splitFrom[in.Imm]
			}
		}
	}
	code.Locals, f.split = locals, false
	renameAccesses(code, rename)
}

func renameAccesses(f *ir.Func, rename func(access int) uint32) {
	access := 0
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op.IsLocal() {
			in.Imm = uint64(rename(access))
			access++
		}
	}
}

// MayPrepend reports whether code may come before a function's first instruction.
// A helper's wrapper must stay first, and debug information could not tell such code from the input's.
func (u *Unit) MayPrepend(index uint32) bool {
	if f := &u.Funcs[index]; f.Helper != nil {
		return f.Marks == nil
	}
	return !u.Input.Debug.DescribesLocals()
}

// LeftSplit returns the functions of the input that no pass could pack again.
func (u *Unit) LeftSplit() (funcs []uint32) {
	for old, index := range u.Witness.Funcs {
		if u.Funcs[index].split {
			funcs = append(funcs, uint32(old))
		}
	}
	return funcs
}

// Accesses returns, for each function of the input, the input's local that each
// access now stands for. A list is nil where no local was renamed.
func (u *Unit) Accesses() [][]uint32 {
	all := make([][]uint32, len(u.Witness.Funcs))
	for old, index := range u.Witness.Funcs {
		for i, local := range u.Funcs[index].locals {
			if u.Module.Funcs[index].Instrs[i].Op.IsLocal() {
				all[old] = append(all[old], local)
			}
		}
	}
	return all
}
