package main

// Writing a command's outputs, all of them or none. A file is staged beside its
// destination and renamed over it, so that no failure, signal or crash leaves
// it half-written. What cannot be renamed (standard output, a device, a named
// pipe) is a stream, and is written once every file has been staged.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// An output is one thing that a command writes.
type output struct {
	path     string // "-" is standard output; "" means that it was not asked for
	data     []byte
	binary   bool   // never goes to a terminal
	replaces string // the one input that it may overwrite, if any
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

// checkOutputs refuses outputs that would overwrite each other or an input, or
// that plainly cannot be written. It does not read their data, so a command
// calls it before its work, to fail early.
func checkOutputs(inputs []string, outputs ...output) error {
	for i, o := range outputs {
		if o.path == "" {
			continue
		}
		if err := o.checkPlace(); err != nil {
			return err
		}
		for _, other := range outputs[:i] {
			if ownStream(o.path) == os.Stdout && ownStream(other.path) == os.Stdout || sameFile(o.path, other.path) {
				return o.errorf("two outputs would go there")
			}
		}
		for _, input := range inputs {
			if input != o.replaces && sameFile(o.path, input) {
				return o.errorf("that would overwrite the input %s", input)
			}
		}
	}
	return nil
}

func (o output) checkPlace() error {
	if f := ownStream(o.path); f != nil {
		return o.checkTerminal(f)
	}
	info, err := os.Stat(o.path)
	if err == nil && info.IsDir() || os.IsPathSeparator(o.path[len(o.path)-1]) {
		return o.errorf("it is a folder; name a file in it")
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(resolve(o.path))); errors.Is(err, fs.ErrNotExist) {
			return o.errorf("its folder does not exist")
		}
	}
	if err != nil {
		return o.errorf("%w", cause(err))
	}
	return nil
}

func (o output) checkTerminal(f *os.File) error {
	if o.binary && isTerminal(f) {
		return o.errorf("it is a terminal, and the output is binary; redirect it or name a file")
	}
	return nil
}

// writeOutputs checks and writes the outputs. Files take their names in the
// order given, so the one that others depend on, the module, goes last.
func writeOutputs(ctx context.Context, inputs []string, outputs ...output) error {
	if err := checkOutputs(inputs, outputs...); err != nil {
		return err
	}
	// Until now there was nothing to clean up, so signals simply ended the process.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	var files []*stagedFile
	var streams []output
	for _, o := range outputs {
		switch {
		case o.path == "":
		case isStream(o.path):
			streams = append(streams, o)
		default:
			f, err := stage(o)
			if err != nil {
				return o.errorf("%w", cause(err))
			}
			defer f.discard()
			files = append(files, f)
		}
	}
	// A closed pipe ends the process in silence, as `| head` expects, unless
	// files are given up because of it. Then it is an error of the write.
	if len(files) > 0 {
		brokenPipe := make(chan os.Signal, 1)
		signal.Notify(brokenPipe, syscall.SIGPIPE)
		defer signal.Stop(brokenPipe)
	}
	if err := writeStreams(ctx, streams); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	for _, step := range []func(*stagedFile) error{(*stagedFile).seal, (*stagedFile).commit} {
		for _, f := range files {
			if err := step(f); err != nil {
				return f.output.errorf("%w", cause(err))
			}
		}
	}
	return nil
}

// writeStreams gives up when ctx ends, because a pipe can block for ever.
func writeStreams(ctx context.Context, streams []output) error {
	for _, o := range streams {
		done := make(chan error, 1)
		go func() { done <- o.writeStream() }()
		select {
		case <-ctx.Done():
			return errInterrupted
		case err := <-done:
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (o output) writeStream() error {
	f := ownStream(o.path)
	if f == nil {
		var err error
		if f, err = os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return o.errorf("%w", cause(err))
		}
		defer f.Close()
	}
	if err := o.checkTerminal(f); err != nil {
		return err
	}
	if _, err := f.Write(o.data); err != nil {
		return o.errorf("%w", cause(err))
	}
	return nil
}
