// Package convert writes a module again, as text or as binary, and may rewrite its
// code on the way. Custom sections that would no longer be true are left out.
package convert

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

// Options say what to write. The zero value gives back a valid module's own bytes.
type Options struct {
	Text       bool // in place of binary
	Folded     bool // nest the operands in text
	Unchecked  bool // accept an invalid module, which can only be printed
	StripDebug bool
	Rewrites
}

// An Output is a module that is ready to be written.
type Output struct {
	// Dropped names the custom sections that were left out unasked.
	Dropped []string

	binary []byte // nil for text
	module *ir.Module
	style  text.Options
}

// Module converts a binary module.
func Module(ctx context.Context, data []byte, opts Options) (*Output, error) {
	m, err := binary.Decode(ctx, data)
	if err == nil && !opts.Unchecked {
		err = validate.Module(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	if !opts.Text && !opts.StripDebug && !opts.Any() {
		return &Output{binary: data}, nil
	}
	out := &Output{module: m, style: text.Options{Folded: opts.Folded}}
	// Text holds branch hints as annotations.
	keepsHints := !opts.Any() && (opts.Text || !shortens(m))
	m.Customs = slices.DeleteFunc(m.Customs, func(c ir.Custom) bool {
		if opts.StripDebug && debuginfo.IsDebug(c.Name) {
			return true
		}
		stale := debuginfo.DescribesBytes(c.Name) && (c.Name != binary.BranchHintSection || !keepsHints)
		if stale {
			out.Dropped = append(out.Dropped, c.Name)
		}
		return stale
	})
	if err := opts.apply(m); err != nil {
		return nil, err
	}
	if !opts.Text {
		out.binary = binary.Encode(m)
	}
	return out, nil
}

// Text returns the flat text of a valid binary module, and the names of the sections that it lacks.
func Text(ctx context.Context, data []byte) (_ []byte, dropped []string, _ error) {
	out, err := Module(ctx, data, Options{Text: true})
	if err != nil {
		return nil, nil, err
	}
	data, err = out.Bytes(ctx)
	return data, out.Dropped, err
}

// shortens reports whether encoding a decoded module shortens any of its functions.
func shortens(m *ir.Module) bool {
	var body []byte
	return slices.ContainsFunc(m.Funcs, func(f ir.Func) bool {
		body = binary.AppendBody(body[:0], &f)
		return !f.Imported() && len(body) != int(f.Span.End-f.Body)
	})
}

// Write writes the output. Text, which can be thousands of times the module's size,
// is written as it is made.
func (o *Output) Write(ctx context.Context, w io.Writer) error {
	if o.binary != nil {
		_, err := w.Write(o.binary)
		return err
	}
	return text.Print(writerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return w.Write(p)
	}), o.module, o.style)
}

// Bytes returns the output. It makes text twice: first only to refuse what is too large to hold.
func (o *Output) Bytes(ctx context.Context) ([]byte, error) {
	size := 0
	err := o.Write(ctx, writerFunc(func(p []byte) (int, error) {
		size += len(p)
		if size > ir.MaxModuleBytes {
			return 0, fmt.Errorf("the text is larger than the limit of %d bytes; "+
				"convert can write any size to a new, uncompressed file", ir.MaxModuleBytes)
		}
		return len(p), nil
	}))
	if err != nil {
		return nil, err
	}
	held := bytes.NewBuffer(make([]byte, 0, size))
	err = o.Write(ctx, held)
	return held.Bytes(), err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
