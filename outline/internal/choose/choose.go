// Package choose picks the candidates that become helpers. It changes nothing.
//
// The choice is greedy: the best goes first. A candidate's score only falls as
// others take its sites, so it is planned again only when it reaches the top.
//
// A bound on helpers or on RAM changes nothing but where the choice stops. So a looser
// bound gives the same helpers and then some more, and never a larger file.
package choose

import (
	"context"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
)

// A Choice is the helpers of one round, none of whose sites overlap.
type Choice struct {
	// Helpers are in the order in which they were chosen. Each Saving includes the
	// bytes of any type, adder and scratch globals that the helper is the first to need.
	Helpers []*repeat.Design
	// Spent is what they take of the unit's allowance.
	Spent cost.Resources
	// Exhausted says that the allowance has no room for the next helper. No round may follow.
	Exhausted bool
}

type chooser struct {
	unit       *unit.Unit
	code       *repeat.Index
	candidates []repeat.Candidate
	terms      *repeat.Terms // as the helpers so far have changed them
	planner    *repeat.Planner
	signatures *unit.Signatures
	scratch    map[ir.ValType]int // how many scratch globals there are of each type

	hasAdder bool

	queue queue
	taken repeat.Places
	// waiting are helpers of the previous release with a site within one that was just chosen. Only
	// the next round will see all their sites.
	waiting map[*previous.Helper]bool
	free    []int32 // the sites of one candidate that are not taken
	choice  Choice
}

// Helpers chooses among the candidates that were found in code under these terms.
func Helpers(
	ctx context.Context, u *unit.Unit, code *repeat.Index, candidates []repeat.Candidate, terms repeat.Terms,
) (Choice, error) {
	terms.Indices = terms.Indices.Clone()
	c := chooser{
		unit: u, code: code, candidates: candidates, terms: &terms, planner: repeat.NewPlanner(code, &terms),
		hasAdder: len(u.Witness.Adders) > 0, signatures: u.Signatures(), scratch: map[ir.ValType]int{},
		queue: newQueue(candidates), taken: code.NewPlaces(), waiting: map[*previous.Helper]bool{},
	}
	const stepsPerLook = 4096 // at the context
	for n := 0; c.queue.top() != 0 && !c.choice.Exhausted; n++ {
		if n%stepsPerLook == 0 && ctx.Err() != nil {
			return Choice{}, ctx.Err()
		}
		c.consider(c.queue.pop().candidate())
	}
	return c.choice, nil
}

func (c *chooser) consider(index int) {
	candidate, minSites := &c.candidates[index], c.terms.Model.MinSites
	c.free = c.free[:0]
	for _, s := range candidate.Sites {
		if !c.taken.Overlaps(s, candidate.Length) {
			c.free = append(c.free, s)
		}
	}
	if len(c.free) < minSites {
		return
	}
	if _, ok := c.leads(index); !ok {
		return
	}
	// Sorting is left until a candidate leads. It can change the plan even where no
	// site goes, since the order breaks ties between sets of outputs.
	c.free = repeat.DropOverlaps(c.free, candidate.Length)
	plan, ok := c.leads(index)
	if !ok {
		return
	}
	design := c.planner.Design(&plan, c.free)
	old := c.code.OldHelpers(design.Sites[0].Place, design.Length)
	if len(old) == 1 && c.waiting[old[0]] {
		return
	}
	extra := c.extras(design)
	if plan.Score() <= cost.Bytes(extra.shared) || c.signatures.NeedsFeature(design.Params, design.Results) {
		return
	}
	perRAM := newEntry(int32(int(plan.Rank())*cost.HelperRAM/extra.need.RAM), index)
	if c.terms.Model.Goal.RanksByRAM && perRAM < c.queue.top() {
		c.queue.push(perRAM)
		return
	}
	if !c.hasRoom(extra, plan.Score()) {
		return
	}
	c.take(design, extra)
	if len(old) == 1 && !c.terms.IsLast {
		for _, inner := range old[0].Inner {
			c.waiting[inner] = true
		}
	}
	if len(c.free)-len(design.Sites) >= minSites {
		c.queue.push(newEntry(plan.Rank(), index)) // another plan may serve the rest
	}
}

// leads plans a candidate for the free sites, and reports whether it is still the
// best. If it is not, but pays, it goes back into the queue.
func (c *chooser) leads(index int) (repeat.Plan, bool) {
	plan, pays := c.planner.Plan(c.free, c.candidates[index].Length)
	if e := newEntry(plan.Rank(), index); pays && e < c.queue.top() {
		c.queue.push(e)
		return plan, false
	}
	return plan, pays
}

// extras are what a helper adds to the module beside its code.
type extras struct {
	// These are the bytes of any type and adder, and of any scratch globals, that it is the first to need.
	shared, scratch int
	// need counts those things and the helper itself.
	need  cost.Resources
	adder bool
}

func (c *chooser) extras(d *repeat.Design) (e extras) {
	addFunc := func(params, results []ir.ValType) (typeIndex uint32) {
		e.need = e.need.Plus(cost.Helper(len(params)))
		typeIndex, known := c.signatures.Find(params, results)
		if !known {
			e.shared += cost.TypeBytes(params, results)
			e.need = e.need.Plus(cost.Types(1))
		}
		return typeIndex
	}
	typeIndex := addFunc(d.Params, d.Results)
	e.shared += binary.UintSize(typeIndex) - cost.TypeIndexBytes
	if e.adder = len(d.Displacements) > 0 && !c.hasAdder; e.adder {
		addFunc(repeat.AdderType())
		e.shared += repeat.AdderBytes + c.terms.NameBytes
	}
	for typ, n := range d.Spills() {
		added := max(n-c.scratch[typ], 0)
		e.scratch += added * cost.Zero(typ).GlobalBytes()
		e.need = e.need.Plus(cost.Globals(added))
	}
	return e
}

// hasRoom reports whether the allowance covers a helper. If it lacks functions or RAM, the choice
// ends. If it lacks types, parameters or globals, another helper may need fewer.
func (c *chooser) hasRoom(e extras, score cost.Score) bool {
	left := c.unit.Allowance.Minus(c.choice.Spent)
	gain := max(score.WholeBytes()+c.terms.Round.HelperCharge-e.shared-e.scratch, 0)
	globalsGainMore := c.lostGlobals(left.RAM, e.need.RAM) > gain
	c.choice.Exhausted = e.need.Funcs > left.Funcs || e.need.RAM > left.RAM || globalsGainMore
	return !c.choice.Exhausted && left.Covers(e.need)
}

func (c *chooser) take(d *repeat.Design, e extras) {
	c.signatures.Add(d.Params, d.Results)
	if e.adder {
		c.signatures.Add(repeat.AdderType())
		c.hasAdder = true
	}
	for typ, n := range d.Spills() {
		c.scratch[typ] = max(c.scratch[typ], n)
	}
	for _, s := range d.Sites {
		c.taken.Add(s.Place, d.Length)
	}
	d.Saving -= e.shared + e.scratch
	c.choice.Helpers = append(c.choice.Helpers, d)
	c.choice.Spent = c.choice.Spent.Plus(e.need)
	c.terms.Indices.Add(len(d.Sites))
	c.terms.NameBytes = c.unit.NameBytes(len(c.choice.Helpers))
}

// lostGlobals returns the bytes that constants would have saved as globals, in the RAM that a helper takes.
func (c *chooser) lostGlobals(left, taken int) (bytes int) {
	gains := c.unit.GlobalGains
	for i := max(left-taken, 0) / cost.GlobalRAM; i < min(left/cost.GlobalRAM, len(gains)); i++ {
		bytes += gains[i]
	}
	return bytes
}
