package verify

// The course of a comparison, up to the first trial.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// The fuel for each call of start-up. It may have to unpack the module's data.
const (
	startFuel        = 200_000_000
	startFuelPerByte = 1_000
)

type run struct {
	ctx     context.Context
	opts    Options
	report  *Report
	pairs   *modulePair
	changes *changes
	lane    uint64
	*comparer

	targets []*target // the exports first
	exports int
	startup []Call // made before the checkpoint
	planner planner
	ran     []bool // by function of the second module

	events  []interp.Event   // of the latest trace
	callees map[uint64][]int // by the Imm of a call_indirect, the indices that fit

	evidence                   int // compared calls that say something of the changed code
	budget                     int64
	longCalls, longExportCalls int64 // work on calls that went on without reaching new code
}

// all returns a *Difference, an error that stopped the work, or nil.
func (r *run) all() (err error) {
	if d := compareInterfaces(r.pairs); d != nil {
		return d
	}
	if r.changes, err = findChanges(r.ctx, r.pairs); err != nil {
		return err
	}
	r.ran = make([]bool, len(r.pairs.b.Funcs))
	r.budget = budgetFor(r.pairs.a, r.opts.Effort)
	r.findTargets()
	defer r.finishReport()
	if r.isWorthSplitting() {
		return r.inTwoLanes()
	}
	return r.explore()
}

// explore instantiates both modules, and tries the targets.
func (r *run) explore() error {
	if linked, err := r.link(); !linked {
		return err
	}
	if started, err := r.start(); !started {
		return err
	}
	if err := r.construct(); err != nil || len(r.targets) == 0 {
		return err
	}
	r.a.work, r.b.work, r.work = 0, 0, 0 // start-up is not paid from the budget
	r.callees = map[uint64][]int{}
	r.planner = planner{
		module: r.pairs.a, exports: r.targets[:r.exports], globals: variableGlobals(r.pairs),
		patches: r.pairs.outlined, tests: map[uint32]test{}, palettes: palettes{},
	}
	r.planner.Seed(r.opts.Seed, r.lane)
	// An arena needs the first memories of both sides to be compared with each other.
	if slices.Contains(r.state, place{Kind: ir.ExternMemory}) {
		r.planner.arena, r.planner.scratch = r.a.findArena()
	}
	return r.schedule()
}

func (r *run) note(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

// link instantiates both modules, but for their start functions.
func (r *run) link() (linked bool, err error) {
	var sides [2]*side
	var ends [2]outcome
	for i := range sides {
		if sides[i], err = newSide(r.pairs, i); err != nil {
			return false, err
		}
		ends[i].err = sides[i].link(r.ctx, r.opts.Seed)
		ends[i].ending = endingOf(ends[i].err)
		if unlinkable, ok := errors.AsType[*interp.LinkError](ends[i].err); ok {
			r.note("no stub can be made for the import %s of %s", pairing.ImportName(unlinkable.Import), sides[i].name)
			return false, nil
		}
		if err := r.ctx.Err(); err != nil {
			return false, err
		}
	}
	r.comparer = newComparer(r.pairs, sides)
	// If one module traps on a segment, the other may trap alike in a start function that writes its data.
	for i, end := range ends {
		if other := sides[1-i]; end.ending == trapped && ends[1-i].err == nil && other.Start != nil {
			ends[1-i] = r.runStart(other)
		}
	}
	if ends[0].finished() && ends[1].finished() {
		if d := r.ending(&ends[0], &ends[1]); d != nil {
			d.What = "the outcome of instantiation"
			return false, d
		}
	}
	for i, end := range ends {
		if end.err != nil {
			r.note("%s cannot be instantiated: %v", sides[i].name, end.err)
			return false, r.ctx.Err()
		}
	}
	r.observe()
	r.b.watch(r.changes)
	return true, nil
}

func (r *run) startFuel() int64 {
	return (startFuel + startFuelPerByte*int64(max(len(r.a.File), len(r.b.File)))) * int64(r.opts.Effort)
}

func startStep(t *target) step { return step{target: t, answers: source{mix: onlyZeros}} }

func (r *run) runStart(s *side) outcome {
	if s.Start == nil {
		return outcome{}
	}
	s.store.SetDepth(attempt{final: true}.depth())
	return s.call(r.ctx, startStep(&target{funcs: funcPair{*s.Start, *s.Start}}), false, r.startFuel())
}

// start runs the start functions, and compares all the state that they leave. The
// state before them may differ: one may unpack data that the other module has in
// segments, or an optimiser may have done its work ahead of time.
func (r *run) start() (started bool, err error) {
	if r.a.Start == nil && r.b.Start == nil {
		if d := r.wholeState(); d != nil {
			return false, d
		}
		r.checkpoint()
		return true, nil
	}
	var ends [2]outcome
	for i, s := range r.sides {
		s.store.Checkpoint()
		s.baseDigest = s.wholeDigest()
		ends[i] = r.runStart(s)
		s.baseDigest = 0
		if ends[i].ending == failed {
			return false, ends[i].err
		}
	}
	if !ends[0].finished() || !ends[1].finished() {
		return r.withoutStart(ends)
	}
	if d := cmp.Or(r.importCalls(&ends[0], &ends[1], true), r.ending(&ends[0], &ends[1]), r.wholeState()); d != nil {
		d.What += " at start-up"
		return false, d
	}
	r.count(new(target), &ends[1])
	r.checkpoint()
	return true, nil
}

// withoutStart goes on from the state before the start functions, if that is alike.
func (r *run) withoutStart(ends [2]outcome) (started bool, err error) {
	if d := r.importCalls(&ends[0], &ends[1], false); d != nil {
		d.What += " at start-up"
		return false, d
	}
	for i, s := range r.sides {
		if !ends[i].finished() {
			r.note("the start function of %s did not finish at start-up: %v", s.name, ends[i].err)
		}
	}
	r.report.Unfinished++
	r.discard()
	r.forgetObjects()
	if r.wholeState() != nil {
		return false, nil
	}
	r.checkpoint()
	return true, nil
}

// construct calls the exports that the tool conventions give to static constructors.
func (r *run) construct() error {
	for _, name := range []string{"__wasm_apply_data_relocs", "_initialize", "__wasm_call_ctors"} {
		i := slices.IndexFunc(r.targets[:r.exports], func(t *target) bool { return *t.export == name })
		if i < 0 || len(r.a.FuncType(r.targets[i].funcs[0]).Params) > 0 {
			continue
		}
		t := r.targets[i]
		p := plan{steps: []step{startStep(t)}}
		end, err := r.play(p, attempt{fuel: r.startFuel(), final: true})
		if d, ok := errors.AsType[*Difference](err); ok {
			r.describe(d, p, end)
		}
		if err != nil {
			return err
		}
		if !end.complete(p) {
			r.note("%s did not finish at start-up", r.callOf(t, nil))
			r.discard()
			continue
		}
		r.startup = append(r.startup, r.callOf(t, nil))
		r.checkpoint()
	}
	return nil
}
