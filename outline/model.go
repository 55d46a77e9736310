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
	stages                                 []stage

	maxResults, maxSpills int
	maxHelpers            int
	maxDepth              int // 0 is no bound
	recursion             recursion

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

// A stage is what one round holds back for later ones. Greedy choice takes a
// repeat that barely pays even where, a round later, its code would have gone into
// a better one. So early rounds ask for more, and the last for nothing.
type stage struct {
	helperCharge int // bytes, beyond the model's
	// share is the percentage of a site's code that is taken to be saved anyway,
	// by shorter repeats, if this one is passed over.
	share int
}

func stages(hc, rho []int) (s []stage) {
	for i := range hc {
		s = append(s, stage{hc[i], append(rho, make([]int, 20)...)[i]})
	}
	return s
}

var (
	quick    = stages(tuneList("QHC", 30, 8, 0), tuneList("QRHO", 30, 10))
	thorough = stages(tuneList("HC", 60, 25, 10, 3, 0), tuneList("RHO", 35, 25, 15, 5))
)

// smallest makes c the model of -Oz.
func (c *model) smallest() { c.weight, c.recursion, c.stages = 0, moveAnyCall, thorough
 c.siteCharge, c.helperCharge, c.globalCharge = 0,0,0
 }

func newModel(opts *Options, m *ir.Module) model {
	c := model{
		weight: int64(tune("WEIGHT", 64)), callCost: tune("CALL", 4), siteCharge: tune("SITE", 0), helperCharge: tune("HELPER", 0), globalCharge: tune("GLOBAL", 0), stages: quick,
		maxResults: 1, maxSpills: tSpills, maxHelpers: ir.MaxFuncs - len(m.Funcs), recursion: keepDirectCycles,
		renumber: opts.Renumber,
	}
	if opts.Level != Small {
		c.smallest()
	}
	if opts.Level == Exhaustive {
		c.exhaustive, c.stages = true, make([]stage, 3)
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
	if opts.MaxDepth != nil {
		c.maxDepth = *opts.MaxDepth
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
	return price(min(((int64(heat)+1)*c.weight+int64(profile.Mean)/2)/int64(profile.Mean), math.MaxUint16))
}

func (p price) plus(q price) price { return price(min(int(p)+int(q), math.MaxUint16)) }

// minSites is the fewest sites that a helper can have.
func (c *model) minSites() int {
	if c.exhaustive {
		return 1
	}
	return 2
}
