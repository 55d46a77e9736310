package compress

import (
	"math/bits"

	"github.com/klauspost/compress/zstd"
)

// leastForBest is the size of a file from which the best level is worth the 64 MiB of its tables.
// The level below takes 8 MiB, but loses track of a large dictionary.
const leastForBest = 256 << 10

// Patch returns the size of data under Zstandard, with the previous file as a raw
// dictionary. It is a little more than `zstd -19 --patch-from` makes.
func Patch(previous, data []byte) int {
	level := zstd.SpeedBestCompression
	if len(previous) < leastForBest {
		level = zstd.SpeedBetterCompression
	}
	// From the end of data, the window reaches the start of the previous file.
	window := min(1<<bits.Len(uint(len(previous)+len(data)+zstd.MinWindowSize)), zstd.MaxWindowSize)
	z, _ := zstd.NewWriter(nil, // The options are valid for any module.
		zstd.WithEncoderDictRaw(0, previous), zstd.WithEncoderLevel(level), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	return len(z.EncodeAll(data, nil))
}
