// Package outfile writes a command's outputs, all of them or none.
//
// A file is staged beside its destination and renamed over it, so that no
// failure, signal or crash leaves it half-written. What cannot be renamed
// (standard output, a device, a named pipe) is a stream, and is written once
// every file has been staged. A run that is killed between two renames leaves a
// journal, from which [Recover] undoes it.
package outfile

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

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
	// Read is that input as it was when it was read, if that is known. It is then replaced
	// only if it is still so: a build or another run may have written it meanwhile.
	Read fs.FileInfo
	// Moves is a file in the same folder that goes when this one comes, if any.
	Moves string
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
func Write(ctx context.Context, inputs []string, files ...File) (err error) {
	if err := Check(inputs, files...); err != nil {
		return err
	}
	var plain, streams []File
	for _, f := range files {
		if fspath.IsStream(f.Path) {
			streams = append(streams, f)
		} else {
			plain = append(plain, f)
		}
	}
	if plain == nil {
		return writeStreams(ctx, streams)
	}
	// A closed pipe ends the process in silence, as `| head` expects, unless
	// files are given up because of it. Then it is an error of the write.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	var staged batch
	defer func() { err = cmp.Or(staged.cleanUp(), err) }()
	if err := staged.stage(plain); err != nil {
		return err
	}
	if err := writeStreams(ctx, streams); err != nil {
		return err
	}
	return staged.commit()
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
