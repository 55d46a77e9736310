package main

// A command's outputs: compressed where their names say so, and then written
// all together or not at all.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
	"wasm-outline/ir"
)

const stdio = fspath.Stdio

// An output is one thing that a command writes.
type output struct {
	path     string // "-" is standard output; "" means that it was not asked for
	data     []byte
	binary   bool   // never goes to a terminal
	replaces string // the one input that it may overwrite, if any

	// succeeds is a file elsewhere that this one stands for, as in a mirror of
	// its folder. It is compressed like that one, and has the same copies.
	succeeds    string
	keepTarget  bool // a symbolic link at path gives way to the file
	makeFolders bool
	encoded     bool // data is what the file will hold: see encode
}

func (o output) errorf(format string, args ...any) error {
	return fmt.Errorf("cannot write %s: %w", outputName(o.path), fmt.Errorf(format, args...))
}

// outputName returns what messages call an output.
func outputName(path string) string {
	if path == stdio {
		return "standard output"
	}
	return path
}

func (o output) inPlace() bool { return fspath.Same(o.path, o.replaces) }

// predecessor returns the file that the output replaces or stands for, or "".
func (o output) predecessor() string {
	if o.inPlace() {
		return o.path
	}
	return o.succeeds
}

func asFiles(outputs []output) (files []outfile.File) {
	for _, o := range outputs {
		if o.path != "" {
			files = append(files, outfile.File{
				Path: o.path, Contents: outfile.Bytes(o.data), Binary: o.binary,
				Replaces: o.replaces, KeepTarget: o.keepTarget, MakeFolders: o.makeFolders,
			})
		}
	}
	return files
}

// checkOutputs refuses outputs that would overwrite each other or an input, or
// that plainly cannot be written. It does not read their data, so a command
// calls it before its work, to fail early.
func checkOutputs(inputs []string, outputs ...output) error {
	return writeError(outfile.Check(inputs, asFiles(outputs)...))
}

// writeOutputs encodes, checks and writes the outputs. Files take their names in
// the order given, so the one that depends on the others, the module, goes last.
func writeOutputs(ctx context.Context, inputs []string, outputs ...output) error {
	outputs, notes, err := encode(ctx, outputs)
	if err != nil {
		return err
	}
	files := asFiles(outputs)
	// Until now there was nothing to clean up, so signals simply ended the process.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A closed pipe ends the process in silence, as `| head` expects, unless
	// files are given up because of it. Then it is an error of the write.
	if outfile.HasPlain(files) {
		brokenPipe := make(chan os.Signal, 1)
		signal.Notify(brokenPipe, syscall.SIGPIPE)
		defer signal.Stop(brokenPipe)
	}
	if err := outfile.Write(ctx, inputs, files...); err != nil {
		return writeError(err)
	}
	printNotes(os.Stderr, notes)
	return nil
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "note:", ir.Printable(note))
	}
}

// writeError words an error of package outfile. It keeps nil.
func writeError(err error) error {
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	if failure, ok := errors.AsType[*outfile.Error](err); ok {
		return output{path: failure.Path}.errorf("%w", infile.Cause(failure.Err))
	}
	return err
}
