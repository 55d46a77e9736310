// Package outfile writes a command's outputs, all of them or none.
//
// A file is staged beside its destination and renamed over it, so that no
// failure, signal or crash leaves it half-written. What cannot be renamed
// (standard output, a device, a named pipe) is a stream, and is written once
// every file has been staged.
package outfile

import (
	"context"
	"io"
	"os"
	"slices"

	"wasm-outline/internal/fspath"
)

// A File is one output.
type File struct {
	Path string
	// Contents writes the file's bytes. It is called once.
	Contents func(io.Writer) error
	// Binary keeps the file from a terminal.
	Binary bool
	// Replaces is the one input that the file may overwrite, if any.
	Replaces string
	// KeepTarget says that a symbolic link at Path gives way to the file.
	// Otherwise the link stays, and its target is replaced.
	KeepTarget bool
	// MakeFolders says that the folders in Path are made where they are missing.
	MakeFolders bool
}

// Bytes returns the Contents of a file that holds data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// An Error says why the output at Path cannot be written.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// failed returns err as the file's [Error]. It keeps nil.
func (f File) failed(err error) error {
	if err == nil {
		return nil
	}
	return &Error{f.Path, err}
}

// target returns the path of what the file will replace.
func (f File) target() string {
	if f.KeepTarget {
		return fspath.Place(f.Path)
	}
	return fspath.Resolve(f.Path)
}

// Write checks the files, as [Check] does, and writes them. They take their
// names in the order given, so one that refers to others should go after them.
// The error is an [*Error], or the context's.
func Write(ctx context.Context, inputs []string, files ...File) error {
	if err := Check(inputs, files...); err != nil {
		return err
	}
	var staged batch
	defer staged.cleanUp()
	var streams []File
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if fspath.IsStream(f.Path) {
			streams = append(streams, f)
		} else if err := staged.add(f); err != nil {
			return err
		}
	}
	if err := writeStreams(ctx, streams); err != nil {
		return err
	}
	return staged.commit()
}

// HasPlain reports whether any of the files is not a stream.
func HasPlain(files []File) bool {
	return slices.ContainsFunc(files, func(f File) bool { return !fspath.IsStream(f.Path) })
}

// writeStreams gives up when ctx ends, because a pipe can block for ever.
func writeStreams(ctx context.Context, streams []File) error {
	for _, f := range streams {
		done := make(chan error, 1)
		go func() { done <- f.failed(f.writeStream()) }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-done:
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (f File) writeStream() error {
	stream := fspath.OwnStream(f.Path)
	if stream == nil {
		var err error
		stream, err = os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer stream.Close()
	}
	if err := f.checkTerminal(stream); err != nil {
		return err
	}
	return f.Contents(stream)
}
