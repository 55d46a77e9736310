// Package compress measures data under the compressors that web servers use.
package compress

import (
	"context"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
)

const (
	// This library's level 6 is far off gzip -6 on WebAssembly. Its level 8 is
	// at most 5% larger, and still faster than the standard library's 6.
	gzipLevel = 8
	// Level 11 and a 4 MiB window are the defaults of brotli's reference library.
	brotliLevel, brotliWindow = 11, 22
	// chunkBytes is how much is compressed between two looks at the context.
	chunkBytes = 256 << 10
)

// A Codec is a compression library and its settings.
type Codec struct {
	Library string // its module path
	Level   int
	Window  int // log2 of its bytes, or 0 if the format fixes it
	open    func(io.Writer) io.WriteCloser
}

// GzipCodec returns a codec that makes about the size of gzip's default level.
func GzipCodec() Codec { return gzipCodec(gzipLevel) }

func gzipCodec(level int) Codec {
	open := func(w io.Writer) io.WriteCloser {
		z, _ := gzip.NewWriterLevel(w, level) // The level is a valid constant.
		return z
	}
	return Codec{Library: "github.com/klauspost/compress", Level: level, open: open}
}

// BrotliCodec returns brotli at level 11, which is slow.
func BrotliCodec() Codec { return brotliCodec(brotliLevel, brotliWindow) }

func brotliCodec(level, window int) Codec {
	open := func(w io.Writer) io.WriteCloser {
		return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: level, LGWin: window})
	}
	return Codec{Library: "github.com/andybalholm/brotli", Level: level, Window: window, open: open}
}

// Encode writes data to w, compressed.
func (c Codec) Encode(ctx context.Context, w io.Writer, data []byte) error {
	z := c.open(w)
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := z.Write(chunk); err != nil {
			return err
		}
	}
	return z.Close()
}

// Size returns the compressed size of data. It fails only if ctx ends.
func (c Codec) Size(ctx context.Context, data []byte) (int, error) {
	var n counter
	err := c.Encode(ctx, &n, data)
	return int(n), err
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
