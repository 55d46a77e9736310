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
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"wasm-outline/ir/component"
	"wasm-outline/ir/size"
	"wasm-outline/outline/verify"
	"wasm-outline/outline/verify/equivalence"
)

// Run outlines a core module, or each one in a component. It does not change its
// input, and may be called from several goroutines at once. It returns nothing
// that it has not proved to behave as the input does.
func Run(ctx context.Context, module []byte, opts Options) (*Result, error) {
	if component.Is(module) {
		return runComponent(ctx, module, opts)
	}
	j, err := newJob(ctx, module, opts)
	if err != nil {
		return nil, err
	}
	if err := j.unmatched(); err != nil {
		return nil, err
	}
	return j.run(ctx)
}

func (j *job) run(ctx context.Context) (*Result, error) {
	result, err := j.search(ctx)
	if err != nil {
		return nil, err
	}
	if j.opts.Verify {
		j.progress("verify", 0.9)
		report, err := verify.Compare(ctx, j.file, result.Module, verify.Options{Funcs: result.Funcs, Names: [2]string{"the input", "the output"}})
		if err != nil {
			return nil, err
		}
		if err := report.Err(); err != nil {
			return nil, &VerifyError{err}
		}
	}
	return result, nil
}

// attempt outlines under one cost model. The outcome is not checked yet.
func (j *job) attempt(ctx context.Context, c model) (*outcome, error) {
	p, err := newProgram(ctx, j, c)
	if err != nil {
		return nil, err
	}
	logf("ready %v", now().Sub(j.t0))
	for number := range p.rounds {
		j.progress(fmt.Sprintf("round %d", number+1), 0.1+0.7*float64(number)/float64(len(p.rounds)))
		if err := p.newRound(number).run(ctx); err != nil {
			return nil, err
		}
		if tTidy > 1 {
			_ = p.tidy(ctx)
		}
	}
	logf("rounds %v", now().Sub(j.t0))
	for _, pass := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"inline", p.inline},
		{"tidy", p.tidy},
		{"constants", p.shareConstants},
	} {
		j.progress(pass.name, 0.8)
		if err := pass.run(ctx); err != nil {
			return nil, err
		}
		logf("%s %v", pass.name, now().Sub(j.t0))
	}
	defer func() { logf("encoded %v", now().Sub(j.t0)) }()
	return p.encode(ctx)
}

// check proves an outcome, from its very bytes, while its gzip size is worked out.
func (j *job) check(ctx context.Context, o *outcome) error {
	j.progress("check", 0.85)
	defer func() { logf("checked %v", now().Sub(j.t0)) }()
	var g errgroup.Group
	g.Go(func() error {
		if o.After.Gzip == 0 {
			o.After.Gzip = size.Gzip(o.Module)
		}
		return nil
	})
	err := equivalence.Check(ctx, j.file, o.Module, o.claim)
	_ = g.Wait() // it cannot fail
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("internal error: the output failed the equivalence check, so nothing was written: %w%s", err, j.nameIn(err))
	}
	return err
}
