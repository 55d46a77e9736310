// Package recording defines the files that profilers write: the block counts of an
// instrumented module, with the places of its counters, and V8's samples.
package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"wasm-outline/ir"
)

// A Recording is of one run of a program. It has either counts or samples.
type Recording struct {
	Records []Record // of each defined function
	Scripts []Script
}

// Hidden holds a Recording in a public type, which embeds it and so exposes none of it.
type Hidden struct{ recording Recording }

// Hide returns r as a Hidden.
func Hide(r Recording) Hidden { return Hidden{r} }

func (h *Hidden) reveal() *Recording { return &h.recording }

// Of returns the Recording in a value that embeds a Hidden.
func Of(holder interface{ reveal() *Recording }) *Recording { return holder.reveal() }

// Read reads a file of block counts, a .cpuprofile, what Profiler.stop returns, or
// a trace from Chrome. Any of them may be gzipped.
func Read(data []byte) (r Recording, err error) {
	data, err = gunzip(data)
	if err != nil {
		return r, err
	}
	switch {
	case hasMagic(data, binary.LittleEndian):
		r.Records, err = readCounts(data)
		return r, err
	case hasMagic(data, binary.BigEndian):
		return r, errors.New("the profile's words are big-endian: save them little-endian")
	}
	text := ir.Text(data)
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return r, errors.New("the profile is empty")
	case start[0] != '{' && start[0] != '[':
		return r, errors.New("not a profile: expected the block counts of an instrumented module, or a .cpuprofile")
	}
	r.Scripts, err = readSamples(text)
	return r, err
}

// gunzip returns data itself if it is not compressed.
func gunzip(data []byte) ([]byte, error) {
	// A file of counts begins with its length, which could look like gzip's magic.
	if !bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) || hasMagic(data, binary.LittleEndian) {
		return data, nil
	}
	// It is measured first, so that refusing it takes no memory.
	size, err := inflate(io.Discard, data)
	if err != nil {
		return nil, fmt.Errorf("the profile's gzip data is damaged: %w", err)
	}
	if size > ir.MaxModuleBytes {
		return nil, fmt.Errorf("once decompressed, the profile is larger than the limit of %d bytes", ir.MaxModuleBytes)
	}
	plain := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = inflate(plain, data)
	return plain.Bytes(), err
}

func inflate(w io.Writer, data []byte) (size int64, err error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	return io.Copy(w, io.LimitReader(r, ir.MaxModuleBytes+1))
}
