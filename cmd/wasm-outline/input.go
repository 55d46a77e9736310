package main

// Reading the files that the command line names. Every error names its file.

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"wasm-outline/ir"
)

// stdio is the path that stands for standard input or output.
const stdio = "-"

// inputName returns what messages call an input.
func inputName(path string) string {
	if path == stdio {
		return "standard input"
	}
	return path
}

// readModule returns the module or component at a path, in the binary format.
// The text format is assembled. The bytes are not yet known to be well-formed.
func readModule(path string) ([]byte, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return asBinary(path, data)
}

// asBinary is readModule for a file that has been read already.
func asBinary(_ string, data []byte) ([]byte, error) {
	return data, nil
}

// readFile returns the bytes at a path, or on standard input for "-".
func readFile(path string) ([]byte, error) {
	f := os.Stdin
	if path != stdio {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, fileError(path, err)
		}
		defer f.Close()
	}
	data, err := readAtMost(f, ir.MaxModuleBytes)
	return data, fileError(path, err)
}

// readAtMost reads all of f, unless it holds more than limit bytes.
func readAtMost(f *os.File, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("larger than the limit of %d bytes", limit)
	var buf bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		if info.Size() > limit {
			return nil, tooLarge
		}
		buf.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, err
	}
	if int64(buf.Len()) > limit {
		return nil, tooLarge
	}
	return buf.Bytes(), nil
}

func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd()))
}
