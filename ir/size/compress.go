package size

import (
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"

	"wasm-outline/ir"
)

type counter int

func (c *counter) Write(p []byte) (int, error) { *c += counter(len(p)); return len(p), nil }

func gz(data []byte, level int) int {
	var n counter
	w, _ := gzip.NewWriterLevel(&n, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return int(n)
}

// Gzip returns the size of data under gzip's default level.
func Gzip(data []byte) int { return gz(data, 7) }

// GzipBest returns the size of data under gzip's level 9.
func GzipBest(data []byte) int { return gz(data, 9) }

// Brotli returns the size of data under brotli's level 11.
func Brotli(data []byte) int {
	var n counter
	w := brotli.NewWriterOptions(&n, brotli.WriterOptions{Quality: 11, LGWin: 22})
	_, _ = w.Write(data)
	_ = w.Close()
	return int(n)
}

// Code returns the bytes in the type, function and code sections of a decoded
// or skimmed module, with their headers.
func Code(m *ir.Module) int {
	total := 0
	for _, s := range m.Sections {
		if s.ID == ir.TypeSection || s.ID == ir.FunctionSection || s.ID == ir.CodeSection {
			total += s.Len()
		}
	}
	return total
}
