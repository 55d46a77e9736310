package verify

// The course of a comparison: start-up, then rounds of trials within a budget.
// Work is counted in fuel and not in time, so a report is the same on any machine.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	// The budget for both sides, at an effort of 1.
	leastBudget   = 200_000_000
	budgetPerByte = 400
	mostBudget    = 1_000_000_000

	startFuel = 200_000_000 // for each call of start-up
	firstFuel = 10_000      // for a call; raised for a function that never finishes

	// What the work around the calls is taken to cost.
	trialWork = 400
	chunkWork = 100
	arenaWork = 3_000

	// Every function gets a share of evenTrials, within these bounds. One whose
	// helpers have not all run gets up to mostRounds.
	evenTrials  = 20_000
	leastRounds = 2
	evenRounds  = 64
	mostRounds  = 512
)

// A target is a function that trials call.
type target struct {
	funcs     funcPair
	export    *string
	constants []uint64 // nil until the first trial
	fuel      int64
	finished  bool     // some call of it was compared
	waiting   []uint32 // the helpers under it that may not have run
}

type run struct {
	ctx    context.Context
	opts   Options
	report *Report
	pairs  *pairing
	sides  [2]*side
	*comparer

	targets []*target // the exports first
	exports int
	startup []Call // made before the checkpoint
	arena   uint64
	filling []byte // for the arena
	ran     []bool // by function of the second module
	budget  int64
}

// all returns a *Difference, an error that stopped the work, or nil.
func (r *run) all(modules [2]*module) error {
	if d := compareInterfaces(r.pairs); d != nil {
		return d
	}
	r.ran = make([]bool, len(modules[1].Funcs))
	r.budget = min(leastBudget+budgetPerByte*int64(len(modules[0].file)), mostBudget) * int64(r.opts.Effort)
	r.findTargets()
	defer r.countShares()
	if linked, err := r.link(); !linked {
		return err
	}
	if err := r.start(); err != nil || len(r.targets) == 0 {
		return err
	}
	var size int
	r.arena, size = r.sides[0].findArena()
	if len(r.sides[1].inst.Memories) == len(r.sides[0].inst.Memories) {
		r.filling = make([]byte, size)
	}
	if r.opts.Trial > 0 {
		return r.trial(r.opts.Trial, r.budget)
	}
	return r.rounds()
}

func (r *run) note(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

func (r *run) link() (linked bool, err error) {
	var ends [2]outcome
	for i := range r.sides {
		if r.sides[i], err = newSide(r.pairs, i); err != nil {
			return false, err
		}
		ends[i].err = r.sides[i].link(r.ctx, r.opts.Seed)
		if unlinkable, ok := errors.AsType[*interp.LinkError](ends[i].err); ok {
			r.note("no stub can be made for the import %s of %s", importName(unlinkable.Import), r.sides[i].name)
			return false, nil
		}
		if err := r.ctx.Err(); err != nil {
			return false, err
		}
	}
	r.comparer = newComparer(r.pairs, r.sides)
	if ends[0].finished() && ends[1].finished() {
		if d := r.ending(&ends[0], &ends[1]); d != nil {
			d.What = "the outcome of instantiation"
			return false, d
		}
	}
	for i, end := range ends {
		if end.err != nil {
			r.note("%s cannot be instantiated: %v", r.sides[i].name, end.err)
			return false, nil
		}
	}
	// An optimiser may have done the work of the start function ahead of time.
	if (r.a.Start == nil) != (r.b.Start == nil) {
		return r.startOne()
	}
	if d := r.initial(); d != nil {
		return false, d
	}
	r.checkpoint()
	return true, nil
}

// startOne runs the start function that only one module has.
func (r *run) startOne() (started bool, err error) {
	var ends [2]outcome
	for i, s := range r.sides {
		if s.Start != nil {
			ends[i] = s.call(r.ctx, *s.Start, source{}, false, startFuel*int64(r.opts.Effort))
			if err := r.ctx.Err(); err != nil {
				return false, err
			}
			if !ends[i].finished() {
				r.note("the start function of %s did not finish: %v", s.name, ends[i].err)
				return false, nil
			}
		}
	}
	for _, compare := range []func() *Difference{
		func() *Difference { return r.importCalls(&ends[0], &ends[1], true) },
		func() *Difference { return r.ending(&ends[0], &ends[1]) },
		r.initial,
	} {
		if d := compare(); d != nil {
			d.What += " at start-up"
			return false, d
		}
	}
	r.report.Compared++
	r.checkpoint()
	return true, nil
}

// start runs what a host runs before any other call: the start function, and
// the exports that the tool conventions give to static constructors.
func (r *run) start() error {
	var first []*target
	if r.a.Start != nil && r.b.Start != nil {
		first = append(first, &target{funcs: funcPair{*r.a.Start, *r.b.Start}})
	}
	for _, t := range r.targets[:r.exports] {
		if *t.export == "_initialize" || *t.export == "__wasm_call_ctors" {
			first = append(first, t)
		}
	}
	for _, t := range first {
		p := plan{steps: []step{{target: t, source: source{mix: mix{zeros: 16}}}}}
		end, err := r.play(p, startFuel*int64(r.opts.Effort), true)
		if d, ok := errors.AsType[*Difference](err); ok {
			r.describe(d, p, end)
		}
		if err != nil {
			return err
		}
		if end.compared == 0 {
			r.note("%s did not finish at start-up", r.callOf(t, nil))
			r.rollback()
			continue
		}
		r.startup = append(r.startup, r.callOf(t, end.args[0]))
		r.checkpoint()
	}
	r.a.work, r.b.work, r.work = 0, 0, 0
	return nil
}

func (r *run) rollback() {
	r.a.store.Rollback()
	r.b.store.Rollback()
}

func (r *run) spent() int64 { return r.a.work + r.b.work + r.work }

func (r *run) rounds() error {
	n, effort := len(r.targets), r.opts.Effort
	even := min(max(evenTrials/n, leastRounds), evenRounds) * effort
	share := max(r.budget/int64(8*n), firstFuel)
	for round := range mostRounds * effort {
		tried := false
		for k := range n {
			// A stride, so that a budget which ends within a round has sampled the whole module.
			i := int(int64(k) * 1_000_003 % int64(n))
			if n%1_000_003 == 0 {
				i = k
			}
			t := r.targets[i]
			if t.waiting = slices.DeleteFunc(t.waiting, func(h uint32) bool { return r.ran[h] }); round >= even && len(t.waiting) == 0 {
				continue
			}
			if r.spent() > r.budget {
				return nil
			}
			if err := r.trial(1+round*n+i, t.fuel); err != nil {
				return err
			}
			if tried = true; !t.finished && round < even {
				t.fuel = min(8*t.fuel, share)
			} else {
				t.fuel = min(t.fuel, max(share/evenRounds, firstFuel))
			}
			r.opts.Progress(float64(r.spent()) / float64(r.budget))
		}
		if !tried {
			break
		}
	}
	return nil
}

func (p *pairing) changed(f uint32) bool {
	g := p.forth[f]
	return f >= p.a.imported && (g == unpaired || !bytes.Equal(p.a.body(f), p.b.body(g)))
}

func (r *run) findTargets() {
	p := r.pairs
	listed := map[funcPair]bool{}
	add := func(fg funcPair, export *string) {
		if !listed[fg] || export != nil {
			listed[fg] = true
			r.targets = append(r.targets, &target{funcs: fg, export: export, fuel: firstFuel, waiting: p.helpersUnder(fg[1])})
		}
	}
	for _, at := range p.places {
		if at.kind == ir.ExternFunc && at.exported {
			add(at.index, &at.name)
		}
	}
	r.exports = len(r.targets)
	if !p.outlined {
		r.note("%s is no outlined form of %s, so only exports were called, and only memories and what is imported or exported were compared", p.b.name, p.a.name)
		return
	}
	lost := 0
	for f, g := range p.forth {
		if g == unpaired {
			lost++
		} else if p.changed(uint32(f)) {
			add(funcPair{uint32(f), g}, nil)
		}
	}
	for _, fg := range p.visible {
		if p.forth[fg[0]] != fg[1] && p.sameType(fg[0], fg[1]) {
			add(fg, nil)
		}
	}
	if lost > 0 {
		r.note("%d functions of %s were not found in %s, and not called directly; a function map would pair them", lost, p.a.name, p.b.name)
	}
}

// maxWaiting bounds the helpers that one target tries to reach.
const maxWaiting = 256

// helpersUnder lists helpers that a function of b calls, itself or through helpers.
func (p *pairing) helpersUnder(g uint32) []uint32 {
	found := []uint32{g}
	for i := 0; i < len(found); i++ {
		for _, k := range p.b.marks[found[i]] {
			if h, ok := k.function(); ok && p.back[h] == isHelper && len(found) <= maxWaiting && !slices.Contains(found, h) {
				found = append(found, h)
			}
		}
	}
	return found[1:]
}

func (r *run) countShares() {
	p, report := r.pairs, r.report
	for _, t := range r.targets[:r.exports] {
		report.Exports.count(t.finished)
	}
	if !p.outlined {
		return
	}
	for f, g := range p.forth {
		if p.changed(uint32(f)) {
			report.Changed.count(g != unpaired && r.ran[g])
		}
	}
	added, ran := len(p.back)-len(p.forth), 0
	for g, f := range p.back {
		if f == isHelper && r.ran[g] {
			ran++
		}
	}
	report.Helpers.Total += added
	report.Helpers.Ran += min(ran, added)
}
