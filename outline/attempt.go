package outline

// One attempt at a file: each of its modules goes through the pipeline.

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/component"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/host"
	"wasm-outline/outline/internal/input"
	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unit"
)

// attempt lets the modules share the goal's allowance.
func (f *inputFile) attempt(ctx context.Context, goal cost.Goal) (*draft, error) {
	left := goal.Allowance()
	return f.assemble(ctx, min(goal.Objective, f.reported()), func(i int) (*moduleDraft, error) {
		d, err := f.divideRAM(ctx, recipe{input: f.modules[i], goal: goal, allowance: left})
		if err != nil {
			return nil, err
		}
		same, err := f.unchangedModule(ctx, i)
		if err != nil || d == nil {
			return same, err
		}
		if !d.improvesOn(same) {
			same.NotPacked, same.kinship = d.NotPacked, d.kinship
			return same, nil
		}
		left = left.Minus(d.spent)
		return d, nil
	})
}

// divideRAM gives a bounded RAM first to the data and then first to the code, and returns the smaller draft.
func (f *inputFile) divideRAM(ctx context.Context, r recipe) (*moduleDraft, error) {
	d, err := f.attemptModule(ctx, r)
	if err != nil || d == nil || !d.dataWantsRAM || r.goal.MaxRAM == nil {
		return d, err
	}
	r.goal.DataTakesNoRAM = true
	other, err := f.attemptModule(ctx, r)
	if other != nil && other.payload < d.payload {
		return other, nil
	}
	return d, err
}

// A recipe is all that decides what the pipeline makes of a module.
type recipe struct {
	input     *input.Input
	goal      cost.Goal
	allowance cost.Resources
	// An earlier try showed that these functions must stay as they are, and these keep their locals.
	kept, keepLocals []uint32
}

func (r *recipe) newUnit(ctx context.Context) (*unit.Unit, error) {
	u, err := unit.New(ctx, r.input, r.input.Model(r.goal), r.allowance)
	if err != nil {
		return nil, err
	}
	for _, index := range r.kept {
		u.Funcs[index].Kept = true
	}
	for _, index := range r.keepLocals {
		u.Funcs[index].KeepsLocals = true
	}
	return u, nil
}

// attemptModule takes one module through the pipeline. The allowance keeps the whole
// within most limits. Where a single function outgrows one, it tries again: first without
// renumbering, which lengthens calls, and then with that function left alone. Where the
// locals or blocks add up to too many, it halves the helpers, and at last returns nil.
func (f *inputFile) attemptModule(ctx context.Context, r recipe) (*moduleDraft, error) {
	hooks := pass.Hooks{Progress: func(name string, done float64) { f.opts.progress(name, passesDone*done) }}
	for {
		u, err := r.newUnit(ctx)
		if err != nil {
			return nil, err
		}
		data, err := pass.Run(ctx, u, hooks)
		if err != nil {
			return nil, internalError(ctx, err)
		}
		if split := u.LeftSplit(); len(split) > 0 {
			r.keepLocals = append(r.keepLocals, split...)
			continue
		}
		d, written, err := encode(ctx, u, data)
		if err != nil {
			return nil, err
		}
		switch outgrown := outgrown(u, written); {
		case len(outgrown) > 0 && r.goal.Renumber:
			r.goal.Renumber = false
		case len(outgrown) > 0 && slices.Contains(r.kept, outgrown[0]):
			err := fmt.Errorf("function %d is past a limit, though it was left alone", outgrown[0])
			return nil, internalError(ctx, err)
		case len(outgrown) > 0:
			r.kept = append(r.kept, outgrown...)
		case !pastTotals(u):
			d.recipe = &r
			return d, nil
		case len(d.Helpers) > 0:
			r.allowance.Funcs = len(d.Helpers) / 2
		default:
			return nil, nil
		}
	}
}

// outgrown returns the functions of the input that were within every limit on a
// single function, and no longer are. It takes the output, skimmed.
func outgrown(u *unit.Unit, written *ir.Module) (funcs []uint32) {
	in := u.Input
	tooLong := func(f *ir.Func) bool { return f.Span.End-f.Body > ir.MaxFunctionBytes }
	pastHostLimits := func(index uint32) bool {
		return in.Host != nil && !u.Funcs[index].Kept && in.Limits.Check(host.MeasureFunc(u.Module, index)) != nil
	}
	for old, index := range u.Witness.Funcs {
		if tooLong(&written.Funcs[index]) && !tooLong(&in.Module.Funcs[old]) || pastHostLimits(index) {
			funcs = append(funcs, uint32(old))
		}
	}
	return funcs
}

// pastTotals reports whether the module is past a limit of its host on all functions together.
func pastTotals(u *unit.Unit) bool {
	totals := host.Limits{TotalLocals: u.Input.Limits.TotalLocals, TotalBlocks: u.Input.Limits.TotalBlocks}
	return totals != (host.Limits{}) && totals.Check(host.Measure(u.Module)) != nil
}

// asItIs returns the draft that changes no code.
func (f *inputFile) asItIs(ctx context.Context) (*draft, error) {
	return f.assemble(ctx, cost.Raw, func(i int) (*moduleDraft, error) { return f.unchangedModule(ctx, i) })
}

func (f *inputFile) unchangedModule(ctx context.Context, i int) (_ *moduleDraft, err error) {
	if f.unchanged[i] == nil {
		f.unchanged[i], err = encodeUnchanged(ctx, f.modules[i])
	}
	return f.unchanged[i], err
}

func (f *inputFile) assemble(
	ctx context.Context, reported cost.Metric, draftOf func(module int) (*moduleDraft, error),
) (*draft, error) {
	d := &draft{file: f, reported: reported}
	data, err := f.eachModule(func(i int, _ []byte) ([]byte, error) {
		m, err := draftOf(i)
		if err != nil {
			return nil, err
		}
		d.modules = append(d.modules, m)
		return m.Module, nil
	})
	if err != nil {
		return nil, err
	}
	d.measures = newMeasures(ctx, f.sizes.Of(ctx, data), data)
	if !component.Is(f.bytes) {
		d.Result = d.modules[0].Result
		return d, nil
	}
	d.Result = Result{Module: data, Parts: []*Result{}}
	d.Before.File, d.After.File = len(f.bytes), len(data)
	for _, m := range d.modules {
		d.add(&m.Result)
	}
	return d, nil
}
