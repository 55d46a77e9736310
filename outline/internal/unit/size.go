package unit

import (
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
)

// FinalSize returns the size of the module as the cost model sees it now: with its
// helpers' names, and with what later passes are sure to do. It is slow.
func (u *Unit) FinalSize() int {
	size := len(binary.Encode(u.Module))
	for n := range u.NumAdded() {
		size += u.NameBytes(n - u.NumAdded())
	}
	for index := range u.Funcs {
		size -= u.bytesToGo(uint32(index))
	}
	if u.ordered {
		return size
	}
	return size - u.rankingGain()
}

// rankingGain returns the bytes that would go if the most used functions got the shortest indices.
func (u *Unit) rankingGain() (bytes int) {
	uses := u.Uses()
	order, _ := cost.Rank(uses, u.FirstMovable())
	for position, index := range order {
		bytes += uses[index] * (binary.UintSize(index) - binary.UintSize(position))
	}
	return bytes
}

// Saving returns about what helpers and constants save, once the functions are ordered.
func (u *Unit) Saving() int {
	bytes := u.ConstantsSaved()
	for _, f := range u.Funcs {
		if f.Helper != nil {
			bytes += f.Helper.Saving
		}
	}
	if u.Model.AnyIndex {
		bytes -= u.rankingGain() // which the helpers were priced with
	}
	return bytes
}

// bytesToGo returns what a function will lose by its locals being packed again, and by
// its likely constants becoming globals.
func (u *Unit) bytesToGo(index uint32) (bytes int) {
	f, split := &u.Module.Funcs[index], u.Funcs[index].split
	for _, in := range f.Instrs {
		if in.Op.IsLocal() && split || in.Op.IsNumberConst() && u.LikelyGlobals.Contains(cost.ConstantOf(in)) {
			bytes += binary.InstrSize(&f.Code, in) - cost.AccessBytes
		}
	}
	return bytes
}

// ConstantsSaved returns the bytes that the added immutable globals save, less their own.
func (u *Unit) ConstantsSaved() (bytes int) {
	first := len(u.Input.Module.Globals)
	gains := make([]int, len(u.Module.Globals)-first) // of each use
	for i, g := range u.Module.Globals[first:] {
		if c := cost.ConstantOf(g.Init.Instrs[0]); !g.Mutable {
			gains[i] = c.Bytes() - binary.InstrSize(nil, ir.New(ir.OpGlobalGet, uint32(first+i)))
			bytes -= c.GlobalBytes()
		}
	}
	for f := 0; f < len(u.Funcs) && len(gains) > 0; f++ {
		for _, in := range u.Module.Funcs[f].Instrs {
			if in.Op == ir.OpGlobalGet && int(in.Index()) >= first {
				bytes += gains[int(in.Index())-first]
			}
		}
	}
	return bytes
}

// Runs returns how often some code runs. It is 0 unless the goal asks for an estimate of the time.
func (u *Unit) Runs(code Stretch) int64 {
	if runs := u.Funcs[code.Func].runs; runs != nil {
		return int64(runs[code.At])
	}
	return 0
}

// AddedTime returns the time that the helpers are expected to add, in thousandths of that of the code.
func (u *Unit) AddedTime() int {
	var added, all int64
	for index, f := range u.Funcs {
		if f.Helper != nil {
			added += f.Helper.AddedTime
		}
		for i, runs := range f.runs {
			if !u.Module.Funcs[index].Instrs[i].Op.Has(ir.EffectStructure) {
				all += int64(runs)
			}
		}
	}
	return int(1000 * added / max(all, 1))
}
