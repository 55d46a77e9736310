package main

// Writing a command's outputs, all together or not at all.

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
	"wasm-outline/internal/site"
	"wasm-outline/ir"
)

const stdio = fspath.Stdio

// outputName returns what messages call an output.
func outputName(path string) string {
	if path == stdio {
		return "standard output"
	}
	return path
}

// cannotWrite puts the name of an output before err.
func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", outputName(path), infile.Cause(err))
}

// checkOutputs refuses outputs that would overwrite each other or an input, or
// that plainly cannot be written. It does not read their data, so a command
// calls it before its work, to fail early.
func checkOutputs(inputs []string, outputs ...site.Output) error {
	var files []outfile.File
	for _, o := range outputs {
		files = append(files, outfile.File{Path: o.Path, Binary: o.Binary, Replaces: o.Replaces})
	}
	return writeError(outfile.Check(inputs, files...))
}

func writeOutputs(ctx context.Context, inputs []string, outputs ...site.Output) error {
	return writing(ctx, func(ctx context.Context) error {
		notes, err := site.Write(ctx, inputs, outputs...)
		if err == nil {
			printNotes(os.Stderr, notes)
		}
		return err
	})
}

// writing lets write clean up after a signal. At other times there is nothing to
// clean up, and a signal simply ends the process.
func writing(ctx context.Context, write func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return writeError(write(ctx))
}

// writeError words an error of package outfile. It keeps nil.
func writeError(err error) error {
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	if failure, ok := errors.AsType[*outfile.Error](err); ok {
		return cannotWrite(failure.Path, failure.Err)
	}
	return err
}

// printLine writes one line, in which the text of a module or of a file's name cannot drive the terminal.
func printLine(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, ir.Printable(fmt.Sprintf(format, args...)))
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		printLine(w, "note: %s", note)
	}
}
