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

	"wasm-outline/outline/verify"
)

// Run outlines a core module, or each one in a component. It does not change its
// input, and may be called from several goroutines at once. It returns nothing
// that it has not proved to behave as the input does.
func Run(ctx context.Context, module []byte, opts Options) (*Result, error) {
	opts = opts.Implied()
	if IsWrapper(module) {
		return Measure(ctx, module, Options{Objective: opts.Objective, Fit: opts.Fit, Previous: opts.Previous})
	}
	file, err := open(ctx, module, opts)
	if err != nil {
		return nil, err
	}
	best, err := file.best(ctx) // the pipeline, once or several times, and the check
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

// The share of all work that is done after the passes, and after the check.
const passesDone, checkDone = 0.85, 0.9

func runBoth(ctx context.Context, input []byte, result *Result, opts *Options) error {
	opts.progress("verify", checkDone)
	pairing := verify.Options{Funcs: result.Funcs, Names: [2]string{"the input", "the output"}}
	report, err := verify.Compare(ctx, input, result.Module, pairing)
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return &VerifyError{err}
	}
	return nil
}
