package outline

// The inputs of the one cost model. Levels, targets, profiles and limits only
// set these; the rounds read nothing else of the options.
//
// A site is taken when
//
//	bytes saved - siteCharge  >  heat x weight x (callCost + arguments + results)
//
// and a helper when what its sites gain exceeds its own bytes and helperCharge.

import (
	"math"

	"wasm-outline/ir"
	"wasm-outline/outline/profile"
)

// A score is a number of bytes, in sixteenths so that prices can be small.
type score int64

const oneByte score = 16

// A price is what running one more instruction at some place is worth, as a score.
type price uint16

const (
	maxParams = 16
	// maxMultiResults is where further results stop paying for their types.
	maxMultiResults = 6
)

type model struct {
	// weight is the price at a place of average heat. With 0, speed is free.
	weight int64
	// callCost is the time of a call and its return, in plain instructions.
	callCost int

	siteCharge, helperCharge, globalCharge int // in bytes
	// rounds has, for each round, the bytes that a site must save. Long repeats
	// go first, since a short one taken early would cut them to pieces.
	rounds []int

	maxResults, maxSpills int
	maxHelpers            int
	maxDepth              int // 0 is no bound
	recursion             recursion

	constants  bool // long constants may become globals
	renumber   bool
	exhaustive bool
}

// recursion says which calls may not move, because a helper around them would
// cost a frame at every level of a recursion.
type recursion uint8

const (
	moveAnyCall recursion = iota
	keepDirectCycles
	keepAllCycles // and every indirect call
)

func newModel(opts *Options, m *ir.Module) model {
	c := model{
		callCost: tune("CALL", 4), maxResults: 1, maxSpills: tSpills, constants: true, renumber: opts.Renumber,
		maxHelpers: ir.MaxFuncs - len(m.Funcs),
		rounds:     tuneList("ROUNDS", 16, 6, 1, 1, 1),
	}
	switch opts.Level {
	case Small:
		c.weight, c.recursion = int64(tune("WEIGHT", 32)), keepDirectCycles
		c.siteCharge = tune("SITE", 0)
		c.rounds = tuneList("ROUNDS", 12, 3, 1)
	case Exhaustive:
		c.exhaustive, c.rounds = true, []int{math.MinInt32, math.MinInt32, math.MinInt32}
	}
	if opts.MultiValue == Enabled || opts.MultiValue == IfUsed && opts.Target != Embedded && usesMultiValue(m) {
		c.maxResults = maxMultiResults
	}
	if opts.Target == Embedded {
		c.callCost, c.helperCharge, c.maxDepth, c.recursion = 8, HelperRAM, 2, keepAllCycles
	}
	if opts.HelperCost != nil {
		c.helperCharge = *opts.HelperCost
	}
	if opts.MaxHelpers != nil {
		c.maxHelpers = min(c.maxHelpers, *opts.MaxHelpers)
	}
	if opts.MaxRAM != nil {
		c.maxHelpers = min(c.maxHelpers, *opts.MaxRAM/HelperRAM)
	}
	if opts.MaxDepth != nil {
		if c.maxDepth = *opts.MaxDepth; c.maxDepth == 0 {
			c.maxHelpers = 0
		}
	}
	return c
}

// usesMultiValue reports whether an engine needs multi-value to load m: such an
// engine refuses a type with several results even where nothing uses it.
func usesMultiValue(m *ir.Module) bool {
	for i := range m.Types {
		if len(m.Types[i].Results) > 1 {
			return true
		}
	}
	return false
}

func (c *model) price(heat profile.Heat) price {
	return price(min((int64(heat)*c.weight+int64(profile.Mean)/2)/int64(profile.Mean), math.MaxUint16))
}

func (p price) plus(q price) price { return price(min(int(p)+int(q), math.MaxUint16)) }

// minSites is the fewest sites that a helper can have.
func (c *model) minSites() int {
	if c.exhaustive {
		return 1
	}
	return 2
}
