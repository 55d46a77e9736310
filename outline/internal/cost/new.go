package cost

// From a goal to the model's numbers. The constants here, in target.go and in charges.go were tuned on the
// benchmarks' main set; targetRow.weight says how to try others.

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/host"
)

// New returns the model of a goal for one module, which may be skimmed. The limits are
// those of the module's host, and nil if it has none.
func New(goal Goal, module *ir.Module, limits *host.Limits) *Model {
	target, codeBytes := &targets[goal.Target], module.CodeSize()
	m := &Model{
		Goal: goal, Weight: goal.weight(), Charges: goal.charges(codeBytes), Rounds: goal.rounds(),
		CallCost: target.callCost, SpillCost: target.spillCost, ExitCost: target.exitCost,
		MinSites: 2, MaxResults: goal.maxResults(module, limits), MaxDepth: target.maxDepth,
		Recursion: goal.recursion(), Naming: goal.naming(), ZerosPercent: goal.zerosPercent(),
		AnyIndex:      goal.Renumber && goal.Objective != Raw && goal.Retreat == NoRetreat,
		FramesMayGrow: limits == nil && !target.interpreter,
	}
	if target.inlines {
		m.CallCost += min(codeBytes/codePerMiss, mostMisses)
	}
	if goal.MaxDepth != nil {
		m.MaxDepth = *goal.MaxDepth
	}
	if goal.Previous == KeepSites { // the old helpers may come in another order, and then take a round more
		m.Rounds = append(m.Rounds, Round{OldHelperBonus: 32})
	}
	if goal.Exhaustive {
		m.MinSites = 1
	}
	if limits != nil {
		m.Naming.Spare = 0 // hosts count locals
	}
	return m
}

func (g *Goal) ignoresSpeed() bool { return g.Smallest || g.Exhaustive }

// With a profile, these take the place of the target's weight.
const (
	profiledWeight = 9
	// meteredWeight is for a profile where each instruction costs its full price: no engine
	// inlines a helper, or hides a call behind other work. It keeps the added work under 1%
	// even if every site only just pays.
	meteredWeight = 640
)

func (g *Goal) weight() int64 {
	switch {
	case g.Weight != nil:
		return *g.Weight
	case g.ignoresSpeed():
		return 0
	case g.Profiled && targets[g.Target].optimises:
		return profiledWeight
	case g.Profiled:
		return meteredWeight
	}
	return targets[g.Target].weight
}

// rounds returns what each round holds back. Where prices and charges already keep the weak
// repeats out, nothing need be.
func (g *Goal) rounds() []Round {
	switch {
	case g.Exhaustive || g.Target.Interpreter():
		return make([]Round, 3)
	case g.Weight == nil && g.Objective != Raw:
		return make([]Round, 2)
	case g.weight() == 0:
		return []Round{
			{HelperCharge: 80, SavedLater: 25}, {HelperCharge: 25, SavedLater: 20},
			{HelperCharge: 6, SavedLater: 10}, {},
		}
	case g.Weight != nil || g.Profiled:
		return []Round{{HelperCharge: 10, SavedLater: 15}, {HelperCharge: 3, SavedLater: 5}, {}}
	}
	return make([]Round, 2)
}

func (g *Goal) recursion() Recursion {
	switch {
	case g.Target.Interpreter():
		return KeepAllCycles
	case g.ignoresSpeed():
		return MoveAnyCall
	}
	return KeepShortCycles
}

func (g *Goal) maxResults(module *ir.Module, limits *host.Limits) int {
	const multiResults = 6 // further results do not pay for their types
	// An engine without multi-value refuses a type with several results, even where nothing uses it.
	used := slices.ContainsFunc(module.Types, func(t ir.Type) bool { return len(t.Results) > 1 })
	switch {
	case g.MultiValue:
		return multiResults
	case !g.MultiValueIfUsed || !targets[g.Target].multiValue || !used:
		return 1
	case limits != nil && limits.Results > 0:
		return min(multiResults, limits.Results)
	}
	return multiResults
}

func (g *Goal) naming() Naming {
	// These are the distances at which the compressors find a match.
	const gzipWindow, brotliWindow = 32 << 10, 4 << 20
	// With these sweeps one attempt takes about three times as long as the brotli command at its best level.
	const gzipSweeps, brotliSweeps = 20, 12

	n := Naming{Window: brotliWindow, Spare: 5, SpareHeatPercent: 60}
	switch {
	case g.OnlyRawSize:
	case g.Objective != Raw:
		n.Sweeps, n.Spare, n.SpareHeatPercent = brotliSweeps, 8, 400
		if g.Objective == Gzip {
			n.Sweeps, n.Window = gzipSweeps, gzipWindow
		}
	case g.Exhaustive:
		n.Sweeps = 2
	case g.compressed() && !g.Smallest:
		n.Sweeps = 1
	}
	retreats := g.Retreat != NoRetreat && g.Retreat != SaveRawBytes
	if n.Sweeps == 0 || !targets[g.Target].compressed || g.Bounded() || retreats {
		n.Spare = 0
	}
	return n
}

// zerosPercent is high only where it is needed. Go's linker leaves enough gaps in the data to use it up.
func (g *Goal) zerosPercent() int {
	switch {
	case g.Retreat == FewerRepeats || g.Retreat == LongestRepeats:
		return 50
	case g.Objective != Raw:
		return 90
	case g.ForDownload():
		return 2
	}
	return 0
}
