// Package outline makes a linked WebAssembly module smaller by moving repeated
// code into new functions, and by making like code into like bytes.
//
// A repeat is code that occurs more than once, up to its locals and constants. A
// site is one place where it occurs. A helper is the function that it becomes. A
// round finds repeats and rewrites their sites; the helpers take part in the next.
// The saving is the bytes that the file loses.
package outline

import (
	"bytes"
	"context"
	"fmt"

	"wasm-outline/outline/internal/pass"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/verify"
)

// Run outlines a core module, or each one in a component. It does not change its
// input, and may be called from several goroutines at once. It returns nothing
// that it has not proved to behave as the input does.
func Run(ctx context.Context, module []byte, opts Options) (*Result, error) {
	if IsWrapper(module) {
		return Measure(ctx, module, Options{Objective: opts.Objective, Fit: opts.Fit})
	}
	file, err := open(ctx, module, opts)
	if err != nil {
		return nil, err
	}
	best, err := file.search(ctx) // the pipeline, once or several times, and the check
	if err != nil {
		return nil, err
	}
	if opts.Verify && !bytes.Equal(module, best.Module) {
		if err := runBoth(ctx, module, &best.Result, &opts); err != nil {
			return nil, err
		}
	}
	return &best.Result, nil
}

// pipeline lists the passes. The number is each one's rough percentage of the time.
func pipeline() []namedPass {
	return []namedPass{
		{"plan data", 1, pass.PlanData},
		{"split locals", 5, pass.SplitLocals},
		{"fold constants", 1, pass.FoldConstants},
		{"order operands", 1, pass.OrderOperands},
		{"simplify branches", 1, pass.SimplifyBranches},
		{"join accesses", 0, pass.JoinAccesses},
		{"drop zero writes", 0, pass.DropZeroWrites},
		{"foresee constants", 2, pass.ForeseeConstants},
		{outlinePass, 48, pass.Outline}, // [ stringify -> suffix tree -> filters -> choose -> rewrite ] x rounds
		{"forward spills", 0, pass.ForwardSpills},
		{"keep on stack", 1, pass.KeepOnStack},
		{"tidy", 6, pass.Tidy},
		{"share constants", 2, pass.ShareConstants},
		{"add unpacker", 0, pass.AddUnpacker},
		{"order", 2, pass.Order},
		{"join segments", 0, pass.JoinSegments},
		{"name locals", 30, pass.NameLocals},
	}
}

const outlinePass = "outline"

type namedPass struct {
	name    string
	percent int
	run     func(context.Context, *unit.Unit) error
}

// An observer sees the unit after each pass.
type observer func(ctx context.Context, pass string, u *unit.Unit) error

// runPasses takes a unit through the pipeline. The observer may be nil.
func runPasses(ctx context.Context, u *unit.Unit, opts *Options, observe observer) error {
	done := 0
	for _, p := range pipeline() {
		u.Progress = func(part float64) { opts.progress(p.name, passesDone*(float64(done)+part*float64(p.percent))/100) }
		u.Progress(0)
		err := p.run(ctx, u)
		if err == nil && observe != nil {
			err = observe(ctx, p.name, u)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		done += p.percent
	}
	return nil
}

// The share of all work that is done after the passes, and after the check.
const passesDone, checkDone = 0.85, 0.9

func runBoth(ctx context.Context, input []byte, result *Result, opts *Options) error {
	opts.progress("verify", checkDone)
	report, err := verify.Compare(ctx, input, result.Module, verify.Options{Funcs: result.Funcs, Names: [2]string{"the input", "the output"}})
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return &VerifyError{err}
	}
	return nil
}
