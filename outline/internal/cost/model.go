// Package cost is the one model of what a change is worth: in bytes, in compressed
// bits, in run time and in RAM. Levels, targets, profiles and limits only set its
// numbers.
//
// A site is taken when
//
//	bytes saved - charge  >  heat x Weight x (CallCost + LengthCost + arguments + results) + lost constants
//
// and a helper when what its sites gain exceeds its own bytes and its charge.
package cost

import (
	"math"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/heat"
)

// A Score is a number of bytes, in sixteenths so that prices can be small.
type Score int64

// Bytes returns the score of n bytes.
func Bytes(n int) Score { return Score(n) * 16 }

// WholeBytes returns s in bytes, rounded towards zero.
func (s Score) WholeBytes() int { return int(s / Bytes(1)) }

// A Price is what running one more instruction at some place is worth, as a Score.
type Price uint16

const maxPrice Price = math.MaxUint16

// Times returns what running so many more instructions is worth.
func (p Price) Times(instructions int) Score { return Score(p) * Score(instructions) }

// Bounds on one helper.
const (
	MaxParams = 16
	// MaxSpills bounds the outputs that pass through globals.
	MaxSpills = 4
)

// A Model holds the numbers for one attempt at a module. New makes it, and nothing changes it.
type Model struct {
	Goal Goal

	// Weight is the Price at a place of average heat. With 0, speed is free.
	Weight int64
	// CallCost is the time of a call and its return, SpillCost that of passing an
	// output through a global, and ExitCost that of a flag, in plain instructions.
	CallCost, SpillCost, ExitCost int
	Charges                       Charges

	Rounds []Round

	// These bound each helper.
	MinSites, MaxResults int
	MaxDepth             int // of helpers in helpers; 0 is no bound
	Recursion            Recursion
	// FramesMayGrow says that a function may get more locals where that saves bytes.
	FramesMayGrow bool

	Naming Naming
	// ZerosPercent is how much of the raw saving may go to zeros that make the data compress better.
	ZerosPercent int
	// AnyIndex orders functions by likeness alone. A long index compresses as well as a short one.
	AnyIndex bool
}

// Naming says how hard to look for locals that compress well.
type Naming struct {
	// Sweeps is the number of passes over the code. With 0, locals are only packed.
	Sweeps int
	// Spare is how many more locals than it needs a function may declare.
	Spare int
	// SpareHeatPercent is the most heat that such a function may have on average, against the module's.
	SpareHeatPercent int
	// Window is how many bytes away the compressor finds a match.
	Window int
}

// Thorough reports whether the compressed size is what counts, more than the time taken.
func (n Naming) Thorough() bool { return n.Sweeps > 1 }

// Recursion says which calls may not move, because a helper around them would
// cost a frame at every level of a recursion.
type Recursion uint8

// The rules for recursion.
const (
	MoveAnyCall Recursion = iota
	// KeepShortCycles keeps the calls on any cycle of direct calls. Of those on a short
	// cycle through a table, it keeps the ones whose callers have small frames.
	KeepShortCycles
	// KeepAllCycles keeps the calls on any cycle, and every indirect call.
	KeepAllCycles
)

// A Round says what one round holds back for later ones. Greedy choice takes a
// repeat that barely pays even where, a round later, its code would have gone into
// a better one. So early rounds ask for more, and the last for nothing.
type Round struct {
	HelperCharge int // bytes, beyond the model's
	// SavedLater is the percentage of a site's code that shorter repeats are
	// expected to save anyway, if this one is passed over.
	SavedLater int
	// OldHelperBonus, in bytes, keeps a helper of the previous release that no longer quite pays.
	OldHelperBonus int
}

// Runs returns the heat that the target counts for a place, which has this heat by the estimate or the profile.
func (m *Model) Runs(h heat.Heat) heat.Heat {
	if cold := targets[m.Goal.Target].coldPercent; cold > 0 && !m.Goal.Profiled {
		return h/2 + heat.Mean*cold/100
	}
	return h
}

// Prices returns that of each instruction of a function, from how often each runs. Even code
// that never runs has a little, so that a weight can be high enough to take nothing.
func (m *Model) Prices(f *ir.Func, signature *ir.Type, runs []heat.Heat) []Price {
	const mean = int64(heat.Mean)
	prices := make([]Price, len(runs))
	for i, h := range runs {
		prices[i] = Price(min(((int64(h)+1)*m.Weight+mean/2)/mean, int64(maxPrice)))
	}
	if targets[m.Goal.Target].optimises {
		priceLiveFloats(f, signature, prices)
	}
	return prices
}

// GlobalRead returns the price of reading a global in place of a constant.
func (m *Model) GlobalRead(p Price) Score {
	return p.Times(targets[m.Goal.Target].globalPercent) / 100
}

// IsColdEnoughForSpares reports whether a function with these prices may have spare locals.
// A baseline compiler knows no liveness, so a dead value in a local of its own keeps a
// register, and is spilled at the next call.
func (m *Model) IsColdEnoughForSpares(prices []Price) bool {
	var sum int64
	for _, p := range prices {
		sum += int64(p)
	}
	return 100*sum <= int64(m.Naming.SpareHeatPercent)*m.Weight*int64(len(prices))
}

// FrameSlots returns the size of a frame with so many locals, in slots of four bytes, as
// V8's baseline compiler lays it out.
func FrameSlots(locals int) int {
	const header = 12
	return header + locals
}
