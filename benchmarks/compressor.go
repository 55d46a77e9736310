package main

import (
	"context"
	"strings"

	"wasm-outline/internal/slice"
)

// A compressor is a command that writes the file named after it, compressed, to
// standard output. None is the library that the tool's objectives measure with.
type compressor string

const (
	uncompressed compressor = "cat"

	// With one thread and one block of 512 MiB, pigz writes just what zlib's
	// deflate does. Node's zlib is Chromium's, which gives other sizes.
	zlib6    compressor = "pigz -6 --processes 1 --blocksize 524288 --no-name --stdout"
	zlib9    compressor = "pigz -9 --processes 1 --blocksize 524288 --no-name --stdout"
	gnuGzip6 compressor = "gzip -6 --no-name --stdout"
	gnuGzip9 compressor = "gzip -9 --no-name --stdout"
	brotli5  compressor = "brotli -q 5 -w 22 --stdout"
	brotli11 compressor = "brotli -q 11 -w 22 --stdout"
)

func (c compressor) run(ctx context.Context, path string) (process, error) {
	words := strings.Fields(string(c))
	return run(ctx, words[0], append(words[1:], path)...)
}

// fileSavings returns what each output saves, as a share of the input's size after a compressor.
func (b *bench) fileSavings(ctx context.Context, c compressor, input wasmFile, outputs []outlined) ([]float64, error) {
	files := append([]outlined{{wasmFile: input}}, outputs...)
	sizes, err := inParallel(ctx, files, func(ctx context.Context, file outlined) (float64, error) {
		return memoValue(b, []string{string(c), file.hash}, func() (float64, error) {
			p, err := c.run(ctx, file.path)
			return float64(len(p.stdout)), err
		})
	})
	return slice.Map(sizes[1:], func(size float64) float64 { return 1 - size/sizes[0] }), err
}
