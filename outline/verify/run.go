package verify

// The course of a comparison, up to the first trial.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// startFuel is for each call of start-up.
const startFuel = 200_000_000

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
	planner planner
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
	r.planner = planner{module: modules[0], exports: r.targets[:r.exports]}
	r.planner.Seed(r.opts.Seed, 0)
	if r.sharesMemory() {
		r.planner.arena, r.planner.scratch = r.a.findArena()
	}
	return r.rounds()
}

// sharesMemory reports whether the first memories of both sides are compared with each other.
func (r *run) sharesMemory() bool {
	return slices.Contains(r.state, place{kind: ir.ExternMemory})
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
			ends[i] = s.call(r.ctx, *s.Start, step{answers: source{mix: mix{zeros: 16}}}, false, startFuel*int64(r.opts.Effort))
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
		if (*t.export == "_initialize" || *t.export == "__wasm_call_ctors") && len(r.a.FuncType(t.funcs[0]).Params) == 0 {
			first = append(first, t)
		}
	}
	for _, t := range first {
		p := plan{steps: []step{{target: t, answers: source{mix: mix{zeros: 16}}}}}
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
		if t.export != nil {
			r.startup = append(r.startup, r.callOf(t, nil))
		}
		r.checkpoint()
	}
	r.a.work, r.b.work, r.work = 0, 0, 0
	return nil
}
