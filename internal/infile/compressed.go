package infile

// Files that are kept compressed, as in app.wasm.gz.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"wasm-outline/internal/compress"
)

// A Compression is the format in which a file is stored.
type Compression string

// The formats.
const (
	Uncompressed Compression = ""
	Gzip         Compression = "gzip"
	Brotli       Compression = "brotli"
	Zstd         Compression = "Zstandard"
)

// CompressionOf returns what a file's name promises.
func CompressionOf(path string) Compression {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		return Gzip
	case ".br":
		return Brotli
	case ".zst":
		return Zstd
	}
	return Uncompressed
}

// PlainName returns a path without its .gz, .br or .zst.
func PlainName(path string) string {
	if CompressionOf(path) == Uncompressed {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// Forms returns the paths at which a server looks for a file: the plain one, and then the compressed ones.
func Forms(path string) []string {
	plain := PlainName(path)
	return []string{plain, plain + ".gz", plain + ".br", plain + ".zst"}
}

// compressionIn returns how a file that begins with head is compressed. Brotli
// has no magic number, so it is known by the name. A name can be wrong: a
// browser saves app.wasm.br decompressed.
func compressionIn(path string, head []byte) Compression {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case CompressionOf(path) == Brotli && !IsBinary(head):
		return Brotli
	}
	return Uncompressed
}

// zstdWindow is the most that a browser has to accept (RFC 9659).
const zstdWindow = 8 << 20

// Encode returns data compressed, to no more than the summary and the objectives measure.
func (c Compression) Encode(ctx context.Context, data []byte) ([]byte, error) {
	var measured, best bytes.Buffer
	switch c {
	case Uncompressed:
		return data, nil
	case Brotli:
		err := compress.BrotliCodec().Encode(ctx, &measured, data)
		return measured.Bytes(), err
	case Zstd:
		z, _ := zstd.NewWriter(nil, // The options are valid constants.
			zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(zstdWindow),
			zstd.WithEncoderConcurrency(1))
		return z.EncodeAll(data, nil), nil
	}
	// A file is compressed once and served often, so gzip's best level is worth
	// a try. It is nearly always the smaller.
	z, _ := gzip.NewWriterLevel(&best, gzip.BestCompression)
	_, err := z.Write(data)
	err = errors.Join(err, z.Close(), compress.GzipCodec().Encode(ctx, &measured, data))
	if measured.Len() < best.Len() {
		return measured.Bytes(), err
	}
	return best.Bytes(), err
}

// ErrDamaged is in the error for compressed data that cannot be decompressed.
var ErrDamaged = errors.New("damaged")

// A decompressor says which format its errors are about.
type decompressor struct {
	compression   Compression
	stored, plain io.Reader
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	switch {
	case d.plain != nil:
	case d.compression == Gzip:
		d.plain, err = gzip.NewReader(d.stored)
	case d.compression == Zstd:
		d.plain, err = zstd.NewReader(d.stored, zstd.WithDecoderConcurrency(1))
	default:
		d.plain = brotli.NewReader(d.stored)
	}
	if err == nil {
		n, err = d.plain.Read(p)
	}
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("it is %w: its %s data is cut short", ErrDamaged, d.compression)
	}
	return n, fmt.Errorf("it is %w, or is not %s data: %w", ErrDamaged, d.compression, err)
}
