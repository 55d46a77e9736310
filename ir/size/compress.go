package size

// Compressed sizes. The compressed bytes are counted and never kept.

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
)

const (
	// This library's level 6 is 4% off gzip -6 on WebAssembly; its level 8 is
	// within 2%, and still faster than the standard library's 6.
	gzipLevel = 8
	// Level 11 and a 4 MiB window are the defaults of brotli's reference library.
	brotliLevel, brotliWindow = 11, 22
)

// Gzip returns about the size that gzip's default level makes of data.
func Gzip(data []byte) int { return mustCompress(data, gzipWriter(gzipLevel)) }

// GzipBest returns the size of data under gzip's level 9.
func GzipBest(data []byte) int { return mustCompress(data, gzipWriter(gzip.BestCompression)) }

// Brotli returns the size of data under brotli's level 11. It is slow.
func Brotli(data []byte) int { return mustCompress(data, brotliWriter) }

type newWriter func(io.Writer) io.WriteCloser

func gzipWriter(level int) newWriter {
	return func(w io.Writer) io.WriteCloser {
		z, _ := gzip.NewWriterLevel(w, level) // The level is a valid constant.
		return z
	}
}

func brotliWriter(w io.Writer) io.WriteCloser {
	return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: brotliLevel, LGWin: brotliWindow})
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// compress fails only if ctx ends.
func compress(ctx context.Context, data []byte, open newWriter) (int, error) {
	var n counter
	w := open(&n)
	for chunk := range slices.Chunk(data, 256<<10) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if _, err := w.Write(chunk); err != nil {
			return 0, err
		}
	}
	err := w.Close()
	return int(n), err
}

func mustCompress(data []byte, open newWriter) int {
	n, _ := compress(context.Background(), data, open)
	return n
}

// Compressors say how a report's compressed sizes were measured. One is zero
// if its size was not.
type Compressors struct {
	Gzip   Compressor `json:"gzip,omitzero"`
	Brotli Compressor `json:"brotli,omitzero"`
}

// A Compressor is a library and its settings.
type Compressor struct {
	Library string `json:"library"`
	Version string `json:"version,omitempty"`
	Level   int    `json:"level"`
	Window  int    `json:"window,omitempty"` // log2 of its bytes
}

func (c Compressor) String() string {
	s := c.Library
	if c.Version != "" {
		s += " " + c.Version
	}
	if s += fmt.Sprintf(", level %d", c.Level); c.Window != 0 {
		s += fmt.Sprintf(", window %d", c.Window)
	}
	return s
}

// comparable reports whether c and other differ in no more than their version.
func (c Compressor) comparable(other Compressor) bool {
	other.Version = c.Version
	return c == other
}

func gzipCompressor() Compressor {
	return linked(Compressor{Library: "github.com/klauspost/compress", Level: gzipLevel})
}

func brotliCompressor() Compressor {
	return linked(Compressor{Library: "github.com/andybalholm/brotli", Level: brotliLevel, Window: brotliWindow})
}

// linked adds the version of the library that is in this program.
func linked(c Compressor) Compressor {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == c.Library {
				c.Version = dep.Version
			}
		}
	}
	return c
}
