// Package outline makes a linked WebAssembly module smaller by moving repeated
// code into new functions.
//
// A repeat is code that occurs more than once, up to its locals and constants. A
// site is one place where it occurs. A helper is the function that it becomes. A
// round finds repeats and rewrites their sites; the helpers take part in the next.
// The saving is the bytes that the file loses.
//
//	decode, validate -> [ stringify -> suffix tree -> filters -> choose -> rewrite ] x rounds -> tidy -> encode -> check
package outline

import (
	"bytes"
	"context"
	"fmt"

	"wasm-outline/outline/verify"
)

// Run outlines a core module, or each one in a component. It does not change its
// input, and may be called from several goroutines at once. It returns nothing
// that it has not proved to behave as the input does.
func Run(ctx context.Context, module []byte, opts Options) (*Result, error) {
	opts.progress("read", 0)
	t, err := newTask(ctx, module, opts)
	if err != nil {
		return nil, err
	}
	d, err := t.search(ctx) // one attempt or several, and the check of the best
	if err != nil {
		return nil, err
	}
	if opts.Verify && !bytes.Equal(module, d.Module) {
		opts.progress("verify", 0.9)
		report, err := verify.Compare(ctx, module, d.Module, verify.Options{Funcs: d.Funcs, Names: [2]string{"the input", "the output"}})
		if err != nil {
			return nil, err
		}
		if err := report.Err(); err != nil {
			return nil, &VerifyError{err}
		}
	}
	return &d.Result, nil
}

// attempt outlines one module under one cost model.
func (j *job) attempt(ctx context.Context, c model) (*outcome, error) {
	p, err := newProgram(ctx, j, c)
	if err != nil {
		return nil, err
	}
	passes := p.passes()
	for i, pass := range passes {
		j.opts.progress(pass.name, 0.05+0.8*float64(i)/float64(len(passes)))
		if err := pass.run(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", pass.name, err)
		}
	}
	return p.encode(ctx)
}

type pass struct {
	name string
	run  func(context.Context) error
}

func (p *program) passes() []pass {
	passes := []pass{{"foresee constants", p.foreseeConstants}}
	for i := range p.stages {
		passes = append(passes, pass{fmt.Sprintf("round %d", i+1), func(ctx context.Context) error { return p.newRound(i).run(ctx) }})
	}
	if p.explainer != nil {
		passes = append(passes, pass{"survey", p.survey})
	}
	return append(passes, pass{"tidy", p.tidy}, pass{"share constants", p.shareConstants})
}

func (o *Options) progress(stage string, done float64) {
	if o.Progress != nil {
		o.Progress(stage, done)
	}
}
