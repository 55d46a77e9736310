package main

// Reading the files that the command line names. Every error names its file.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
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
func asBinary(path string, data []byte) ([]byte, error) {
	if !isText(path, data) {
		return data, nil
	}
	m, err := text.Parse(data)
	if err != nil {
		return nil, fileError(path, err)
	}
	return binary.Encode(m), nil
}

func isBinary(data []byte) bool { return bytes.HasPrefix(data, []byte(binary.Magic)) }

func hasTextName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".wat") }

// isText goes by the contents too, because a pipe has no name. What is in
// neither format is left to the binary decoder, which says what it is instead.
func isText(path string, data []byte) bool {
	head, err := ir.Text(data[:min(len(data), 4096)])
	head = bytes.TrimSpace(head)
	if err != nil || len(head) == 0 || isBinary(data) {
		return false
	}
	// Zstandard's magic number begins with a parenthesis too, but is no UTF-8.
	second, _ := utf8.DecodeRune(head[min(1, len(head)-1):])
	return second != utf8.RuneError && (hasTextName(path) || head[0] == '(' || head[0] == ';')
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

// readAtMost reads all of f, unless it holds more than limit bytes. A plain
// file is refused by its size, unread. A pipe is read in pieces, which are
// joined only if it ends in time, so refusing it takes no more than the limit.
func readAtMost(f *os.File, limit int64) ([]byte, error) {
	var pieces [][]byte
	next := int64(64 << 10)
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		if info.Size() > limit {
			return nil, tooLarge(limit)
		}
		next = info.Size() + 1
	}
	for total := int64(0); total <= limit; next = min(max(total, 64<<10), 16<<20) {
		piece := make([]byte, min(next, limit+1-total))
		n, err := io.ReadFull(f, piece)
		pieces, total = append(pieces, piece[:n]), total+int64(n)
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return bytes.Join(pieces, nil), nil
		}
	}
	return nil, tooLarge(limit)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("larger than the limit of %s bytes", humanize.Comma(limit))
}

func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd()))
}
