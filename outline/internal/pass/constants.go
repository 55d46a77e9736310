package pass

// Long constants that occur often become immutable globals. A global.get takes
// two bytes, or three from index 128 on, and costs no call.

import (
	"cmp"
	"context"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

// ForeseeConstants lets the rounds count the constants that are sure to become
// globals at their final size, and so not make helpers for their sake.
func ForeseeConstants(ctx context.Context, u *unit.Unit) error {
	places, err := findSharable(ctx, u)
	if err != nil {
		return err
	}
	// A bound on RAM must not change which helpers come first; see package choose.
	for i, c := range pickConstants(u, places, u.Allowance.Globals) {
		u.GlobalGains = append(u.GlobalGains, c.short)
		if i < shortGlobals(u) {
			u.LikelyGlobals.Insert(c.Constant)
		}
	}
	slices.Sort(u.GlobalGains)
	slices.Reverse(u.GlobalGains)
	return nil
}

// ShareConstants moves the constants that pay into globals.
func ShareConstants(ctx context.Context, u *unit.Unit) error {
	places, err := findSharable(ctx, u)
	if err != nil {
		return err
	}
	picked := pickConstants(u, places, u.Allowance.RoomForGlobals())
	if len(picked) == 0 {
		return nil
	}
	// In the order of their values, the globals' own bytes compress better.
	short := min(shortGlobals(u), len(picked))
	slices.SortFunc(picked[:short], byValue)
	slices.SortFunc(picked[short:], byValue)
	globals := make(map[cost.Constant]uint32, len(picked))
	for _, c := range picked {
		globals[c.Constant] = u.AddGlobal(c.Constant, false)
	}
	u.Spend(cost.Globals(len(picked)))
	return u.EachFunc(ctx, func() func(uint32) {
		return func(index uint32) {
			for _, at := range places[index] {
				in := &u.Module.Funcs[index].Instrs[at]
				if global, ok := globals[cost.ConstantOf(*in)]; ok {
					in.Op, in.Imm = ir.OpGlobalGet, uint64(global)
				}
			}
		}
	})
}

// shortGlobals returns how many more globals get an index of one byte.
func shortGlobals(u *unit.Unit) int { return max(cost.OneByteIndices-len(u.Module.Globals), 0) }

// isLong reports whether an instruction is a constant of three bytes or more.
func isLong(in ir.Instr) bool {
	const half = cost.OneByteIndices / 2 // one byte holds from -half up to half
	switch in.Op {
	case ir.OpI32Const:
		return in.Index()+half >= 2*half
	case ir.OpI64Const:
		return in.Imm+half >= 2*half
	}
	return in.Op.IsNumberConst()
}

// findSharable returns, by function, the indices of the constants that gain by a global.get.
func findSharable(ctx context.Context, u *unit.Unit) ([][]int32, error) {
	places := make([][]int32, len(u.Funcs))
	if u.Allowance.Globals == 0 {
		return places, nil
	}
	return places, u.EachFunc(ctx, func() func(uint32) {
		finder := sharableFinder{unit: u}
		return func(index uint32) {
			places[index] = slices.Clone(finder.find(index))
		}
	})
}

type sharableFinder struct {
	unit      *unit.Unit
	constants cost.ConstantFinder
	places    []int32
	losses    []cost.Score // by instruction
}

// find returns a slice that it will use again.
func (s *sharableFinder) find(index uint32) []int32 {
	f, prices := &s.unit.Module.Funcs[index], s.unit.Funcs[index].Prices
	s.places = s.places[:0]
	for i := range f.Instrs {
		if isLong(f.Instrs[i]) {
			s.places = append(s.places, int32(i))
		}
	}
	if len(s.places) == 0 {
		return nil
	}
	// An engine does not see through a global, not even an immutable one.
	s.losses = scratch.Zeroed(s.losses, len(prices))
	for _, use := range s.constants.Find(s.unit.Model, s.unit.Module, f, prices) {
		for i := use.From; i < use.To; i++ {
			s.losses[i] += use.Loss
		}
	}
	return slices.DeleteFunc(s.places, func(i int32) bool {
		if old, found := s.unit.Advice.OldInstr(index, int(i)); found && s.unit.KeepsSites() {
			return old.Op != ir.OpGlobalGet
		}
		gain := cost.Bytes(cost.ConstantOf(f.Instrs[i]).Bytes() - cost.AccessBytes)
		return prices != nil && gain <= s.unit.Model.GlobalRead(prices[i])+s.losses[i]
	})
}

type sharedConstant struct {
	cost.Constant
	// What it saves with an index of one byte, and of two.
	short, long int
}

func byValue(a, b sharedConstant) int {
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Bits, b.Bits))
}

// countConstants returns each constant at some places that could pay, in ascending order.
func countConstants(u *unit.Unit, places [][]int32) (counted []sharedConstant) {
	var byOp [ir.OpF64Const - ir.OpI32Const + 1][]uint64
	for index, own := range places {
		for _, at := range own {
			in := &u.Module.Funcs[index].Instrs[at]
			values := &byOp[in.Op-ir.OpI32Const]
			*values = append(scratch.Room(*values, 1), in.Imm)
		}
	}
	for i, values := range byOp {
		slices.Sort(values)
		for len(values) > 0 {
			uses := 1
			for uses < len(values) && values[uses] == values[0] {
				uses++
			}
			c := priceConstant(u.Model, cost.Constant{Op: ir.OpI32Const + ir.Opcode(i), Bits: values[0]}, uses)
			if c.short > 0 {
				counted = append(counted, c)
			}
			values = values[uses:]
		}
	}
	return counted
}

func priceConstant(model *cost.Model, c cost.Constant, uses int) sharedConstant {
	saving := uses*(c.Bytes()-cost.AccessBytes) - c.GlobalBytes() - model.Charges.Global
	return sharedConstant{Constant: c, short: max(saving, 0), long: max(saving-uses, 0)}
}

// pickConstants returns up to so many constants that pay as globals, in the order of their indices.
func pickConstants(u *unit.Unit, places [][]int32, room int) []sharedConstant {
	picked := countConstants(u, places)
	sortBy := func(list []sharedConstant, key func(sharedConstant) int) {
		slices.SortFunc(list, func(a, b sharedConstant) int {
			return cmp.Or(cmp.Compare(key(b), key(a)), byValue(a, b))
		})
	}
	short := min(shortGlobals(u), len(picked))
	if room <= short {
		sortBy(picked, func(c sharedConstant) int { return c.short })
		return picked[:room]
	}
	sortBy(picked, func(c sharedConstant) int { return c.short - c.long })
	sortBy(picked[short:], func(c sharedConstant) int { return c.long })
	n := short
	for n < min(len(picked), room) && picked[n].long > 0 {
		n++
	}
	return picked[:n]
}
