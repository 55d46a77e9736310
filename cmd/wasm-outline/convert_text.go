package main

// Writing a module's text, which can be thousands of times its size.

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

// writeText streams the text to its file. Where it has to be compressed, or may
// have compressed copies, it is held in memory first.
func writeText(ctx context.Context, in string, out output, m *ir.Module, opts text.Options) error {
	if infile.CompressionOf(out.path) != infile.Uncompressed || out.inPlace() {
		data, err := printModule(m, opts)
		if err != nil {
			return out.errorf("%w", err)
		}
		out.data = data
		return writeOutputs(ctx, []string{in}, out)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	file := asFiles([]output{out})[0]
	file.Contents = func(w io.Writer) error { return text.Print(cancellableWriter{ctx, w}, m, opts) }
	return writeError(outfile.Write(ctx, []string{in}, file))
}

// convert returns a binary module in either format, in memory, and the names of
// the sections that it dropped unasked.
func (f *convertFlags) convert(ctx context.Context, data []byte, toText bool) (_ []byte, dropped []string, _ error) {
	m, dropped, err := f.prepare(ctx, data, toText)
	if err != nil {
		return nil, nil, err
	}
	if !toText {
		return binary.Encode(m), dropped, nil
	}
	data, err = printModule(m, text.Options{Folded: f.folded})
	return data, dropped, err
}

// printModule makes the text twice: first only to refuse one that is too large to hold.
func printModule(m *ir.Module, opts text.Options) ([]byte, error) {
	var size boundedSize
	if err := text.Print(&size, m, opts); err != nil {
		return nil, err
	}
	held := bytes.NewBuffer(make([]byte, 0, size))
	err := text.Print(held, m, opts)
	return held.Bytes(), err
}

type cancellableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellableWriter) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}

// A boundedSize counts what is written to it.
type boundedSize int

func (n *boundedSize) Write(p []byte) (int, error) {
	*n += boundedSize(len(p))
	if *n > ir.MaxModuleBytes {
		return 0, fmt.Errorf("the text is larger than the limit of %d bytes; convert can write any size to a new, uncompressed file", ir.MaxModuleBytes)
	}
	return len(p), nil
}
