// Package inner outlines the modules inside a script.
package inner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/script"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/outline"
)

// A Script is a text, and those of its literals that may change.
type Script struct {
	Text          []byte
	Literals      []script.Literal
	KeepPositions bool // as for [script.Replace]
}

// Outline returns a result whose Module is the new text. Its sizes are the text's, but for Code.
//
// A size to fit is the script's, not each module's. So there is no search for it:
// the smallest level is taken if the one that was asked for falls short.
func (s Script) Outline(ctx context.Context, opts outline.Options) (r *outline.Result, padding int, err error) {
	before, wanted := compress.NewSizes(ctx, s.Text), opts.Fit
	opts.Fit, opts.Target = 0, cmp.Or(opts.Target, outline.JS)
	for {
		if r, padding, err = s.attempt(ctx, before, opts); err != nil {
			return nil, 0, err
		}
		sizes := []int{outline.Raw: r.After.File, outline.Gzip: r.After.Gzip, outline.Brotli: r.After.Brotli}
		switch size := sizes[opts.Objective]; {
		case wanted == 0 || size <= wanted:
			return r, padding, nil
		case opts.Level == outline.Smallest:
			return nil, 0, &outline.FitError{Wanted: wanted, Smallest: size}
		}
		opts.Level = outline.Smallest
	}
}

// attempt outlines the literals, unless the script would be worse for it.
func (s Script) attempt(ctx context.Context, before *compress.Sizes, opts outline.Options) (
	_ *outline.Result, padding int, _ error,
) {
	r, changed, err := outlineLiterals(ctx, s.Literals, opts)
	if err != nil {
		return nil, 0, err
	}
	text, padding, refusal := script.Replace(s.Text, changed, s.KeepPositions)
	change := compress.Change{Before: before, After: before.Of(ctx, text), CodeBytes: s.spelt(r.Before.Code)}
	if change.After != before && mayHaveGrown(change, opts) {
		refusal = errors.New("its compressed size might have grown")
	}
	if refusal != nil {
		notes := []string{"it was left as it is, since " + refusal.Error()}
		r = &outline.Result{Before: r.Before, After: r.Before, Notes: notes}
		text, padding, change.After = s.Text, 0, before
	}
	r.Module = text
	if opts.Objective == outline.Brotli {
		change.BrotliGain() // so that both sizes are known
	}
	measure(&r.Before, change.Before)
	measure(&r.After, change.After)
	return r, padding, ctx.Err()
}

// spelt returns about how much of the text spells so many bytes of its modules.
func (s Script) spelt(moduleBytes int) int {
	text := slice.Sum(s.Literals, func(l script.Literal) int64 { return int64(l.End - l.Start) })
	modules := slice.Sum(s.Literals, func(l script.Literal) int64 { return int64(len(l.Module)) })
	return int(int64(moduleBytes) * text / max(modules, 1))
}

// mayHaveGrown guards the download. Each module's own guard has not seen how it compresses once it is spelt as text.
func mayHaveGrown(c compress.Change, opts outline.Options) bool {
	switch {
	case opts.Objective == outline.Brotli:
		return !c.ShrinksBrotli()
	case opts.Objective == outline.Gzip:
		return !c.ShrinksGzip()
	case opts.Uncompressed, opts.Level == outline.Smallest:
		return false
	}
	return c.MayGrowDownload()
}

func measure(sizes *outline.Sizes, text *compress.Sizes) {
	sizes.File, sizes.Gzip, sizes.Brotli = text.Raw, text.Gzip(), text.KnownBrotli()
}

// outlineLiterals returns the sum of their results, and those that changed.
func outlineLiterals(ctx context.Context, literals []script.Literal, opts outline.Options) (
	r *outline.Result, changed []script.Literal, _ error,
) {
	r = &outline.Result{Parts: []*outline.Result{}}
	previous := script.Modules(opts.Previous)
	for i, l := range literals {
		if opts.Previous = nil; i < len(previous) {
			opts.Previous = previous[i]
		}
		which := fmt.Sprint("the module at byte ", l.Start)
		part, err := outline.Run(ctx, l.Module, opts)
		if isMalformed(err) { // A script may hold one for an engine with features that we do not know.
			r.Notes = append(r.Notes, fmt.Sprintf("%s was left as it is: %v", which, err))
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", which, err)
		}
		addPart(r, part)
		for _, note := range part.Notes {
			r.Notes = append(r.Notes, which+": "+note)
		}
		if !bytes.Equal(l.Module, part.Module) {
			l.Module = part.Module
			changed = append(changed, l)
		}
	}
	return r, changed, nil
}

func isMalformed(err error) bool {
	return errors.As(err, new(*binary.Error)) || errors.As(err, new(*validate.Error))
}

func addPart(r, part *outline.Result) {
	r.Parts, r.Helpers = append(r.Parts, part), append(r.Helpers, part.Helpers...)
	r.Before.Code += part.Before.Code
	r.After.Code += part.After.Code
	r.Sites += part.Sites
	r.Globals += part.Globals
	r.Update += part.Update
	r.Profiled += part.Profiled
	r.Profilable += part.Profilable
}
