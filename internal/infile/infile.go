// Package infile finds and reads inputs: plain or compressed, binary or text,
// in a file or on a pipe, and within the limit on size. Every error names its file.
package infile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/ir"
)

// headSize is how much of a file tells its format.
const headSize = 4096

// Of a stream whose length is not known, at most this fraction of the limit is held in memory.
const heldFraction = 16

// Name returns what messages call an input.
func Name(path string) string {
	if path == fspath.Stdio {
		return "standard input"
	}
	return path
}

// Error puts the name of a file before err. It keeps nil.
func Error(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", Name(path), Cause(err))
}

// Cause drops the system call and the path from an error of package os: the
// path may be that of a staged file, which the user never named.
func Cause(err error) error {
	switch e := err.(type) { //nolint:errorlint // A wrapped one is part of a longer message.
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}

// A File reads an input from its start, decompressed.
type File struct {
	io.Reader
	Head        []byte // the first bytes that it will give
	Compression Compression
	stored      *os.File
}

// Open opens the file at a path, or standard input for "-". After an error in
// the compressed data, the File still has its Compression.
func Open(path string) (f File, err error) {
	f.stored = os.Stdin
	if path != fspath.Stdio {
		if f.stored, err = os.Open(path); err != nil {
			return f, Error(path, err)
		}
	}
	err = f.readHead(f.stored)
	f.Compression = compressionIn(path, f.Head)
	if err == nil && f.Compression != Uncompressed {
		err = f.readHead(&decompressor{compression: f.Compression, stored: f.Reader})
	}
	if err != nil {
		f.Close()
	}
	return f, Error(path, err)
}

func (f *File) readHead(r io.Reader) (err error) {
	f.Head, err = io.ReadAll(io.LimitReader(r, headSize))
	f.Reader = bytes.NewReader(f.Head)
	if len(f.Head) == headSize { // A terminal that has ended once would wait for more.
		f.Reader = io.MultiReader(f.Reader, r)
	}
	return err
}

// Close closes the file, unless it is standard input.
func (f File) Close() {
	if f.stored != os.Stdin {
		f.stored.Close()
	}
}

// Read returns the bytes at a path, or on standard input for "-". A compressed
// file is decompressed.
func Read(path string) ([]byte, error) { return ReadChecked(path, nil) }

// ReadChecked is [Read], but gives up on a stream, which may never end, as soon
// as check refuses its head.
func ReadChecked(path string, check func(path string, head []byte) error) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, known := f.size(); !known && check != nil && len(f.Head) == headSize {
		if err := check(path, f.Head); err != nil {
			return nil, Error(path, err)
		}
	}
	data, err := f.ReadAll(f.limit())
	return data, Error(path, err)
}

// Holds reports whether a plain file has just these contents, once decompressed.
func Holds(path string, contents []byte) bool {
	f, err := Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(len(contents))+1))
	return err == nil && bytes.Equal(data, contents)
}

// limit keeps a tiny compressed file from holding a module that takes gigabytes to read.
func (f File) limit() int64 {
	if info, err := f.stored.Stat(); err == nil && info.Mode().IsRegular() {
		return min(ir.MaxModuleBytes, ir.MaxFreeExpansion+ir.MaxExpansion*info.Size())
	}
	return ir.MaxModuleBytes
}

func (f File) size() (size int64, known bool) {
	info, err := f.stored.Stat()
	if err != nil || !info.Mode().IsRegular() || f.Compression != Uncompressed {
		return 0, false
	}
	return info.Size(), true
}

// ReadAll reads all of f, unless it holds more than limit bytes. Refusing it
// takes little memory: a plain file is refused by its size, unread, and a long
// stream becomes a plain file first.
func (f File) ReadAll(limit int64) ([]byte, error) {
	if size, known := f.size(); known {
		return f.readSized(f, size, limit)
	}
	held, err := io.ReadAll(io.LimitReader(f, limit/heldFraction))
	if err != nil || int64(len(held)) < limit/heldFraction {
		return held, err
	}
	spool, err := os.CreateTemp("", "wasm-outline-")
	if err != nil {
		return nil, fmt.Errorf("cannot hold so long a stream in a temporary file: %w", err)
	}
	if os.Remove(spool.Name()) != nil { // Windows removes no open file
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	whole := io.MultiReader(bytes.NewReader(held), f)
	size, err := io.Copy(io.NewOffsetWriter(spool, 0), io.LimitReader(whole, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%w", err) // Wrapped, it keeps the name of the temporary file.
	}
	return f.readSized(spool, size, limit)
}

func (f File) readSized(r io.Reader, size, limit int64) (_ []byte, err error) {
	var buf bytes.Buffer
	if size <= limit {
		buf.Grow(int(size) + bytes.MinRead)
		_, err = buf.ReadFrom(io.LimitReader(r, limit+1)) // it may be growing
	}
	if max(size, int64(buf.Len())) <= limit {
		return buf.Bytes(), err
	}
	err = fmt.Errorf("larger than the limit of %s bytes", display.Comma(limit))
	if f.Compression != Uncompressed {
		err = fmt.Errorf("once decompressed, it is %w for a compressed file of its size", err)
	}
	return nil, err
}
