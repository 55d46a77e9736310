package compress

import (
	"bytes"
	"context"
	"math/bits"
	"sync"
	"sync/atomic"
)

// Sizes measures one file, by each compressor at most once. It is safe for concurrent use.
type Sizes struct {
	Raw int
	// Gzip and Brotli return the sizes under GzipCodec and BrotliCodec.
	Gzip, Brotli func() int

	data        []byte
	quickBrotli func() int // at level 5, which servers use as they send
	knownBrotli atomic.Int64
}

// NewSizes measures nothing until it is asked. Once the context has ended, its answers mean nothing.
func NewSizes(ctx context.Context, data []byte) *Sizes {
	once := func(c Codec) func() int {
		return sync.OnceValue(func() int {
			size, _ := c.Size(ctx, data)
			return size
		})
	}
	// A window beyond the data finds nothing more, and takes memory.
	const quickLevel, leastWindow = 5, 17
	window := min(max(bits.Len(uint(len(data))), leastWindow), brotliWindow)
	s := &Sizes{Raw: len(data), data: data, Gzip: once(GzipCodec()), quickBrotli: once(brotliCodec(quickLevel, window))}
	best := once(BrotliCodec())
	s.Brotli = func() int {
		s.knownBrotli.Store(int64(best()))
		return best()
	}
	return s
}

// Of returns the sizes of data, which are s itself if that is the same.
func (s *Sizes) Of(ctx context.Context, data []byte) *Sizes {
	if bytes.Equal(s.data, data) {
		return s
	}
	return NewSizes(ctx, data)
}

// KnownBrotli returns the brotli size if it has been measured, and otherwise 0.
func (s *Sizes) KnownBrotli() int { return int(s.knownBrotli.Load()) }

// gain measures two files at once, and returns how much smaller the second is.
func gain(before, after func() int) int {
	var other sync.WaitGroup
	other.Go(func() { before() })
	size := after()
	other.Wait()
	return before() - size
}

// A Change is a rewrite of a module's code. Its margins were read off 400 rewrites of 100 published modules.
type Change struct {
	Before, After *Sizes
	CodeBytes     int // before it
}

// ShrinksGzip reports whether the gain is large enough to hold for zlib and GNU gzip too. They end
// their blocks elsewhere than our library does. That is worth up to 1.4%, and evens out in a large file.
func (c Change) ShrinksGzip() bool {
	gained, size := gain(c.Before.Gzip, c.After.Gzip), c.Before.Gzip()
	return gained > min(size*15/1000, 2000+size*3/1000)
}

// ShrinksBrotli reports whether brotli gains at level 11. That is slow unless quicker compressors settle it.
func (c Change) ShrinksBrotli() bool {
	// Our library gives the very sizes of the C one. Another window, as the command picks, moves them a little.
	const errorBytes, errorShare = 4, 2000
	return c.SurelyShrinksBrotli() || c.BrotliGain() > errorBytes+c.Before.Brotli()/errorShare
}

// BrotliGain measures both files at level 11, side by side, and returns the bytes that the change saves.
func (c Change) BrotliGain() int { return gain(c.Before.Brotli, c.After.Brotli) }

// ShrinksAll reports whether gzip gains, and brotli at levels 5 and 11.
func (c Change) ShrinksAll() bool {
	return c.ShrinksGzip() && (c.gzipSettlesBrotli() || c.quickGain() > 0 && c.ShrinksBrotli())
}

// OnePacket is a compressed size below which a few bytes more delay no download.
const OnePacket = 1024

// MayGrowDownload is the default's guard, which does not know the server's compressor.
func (c Change) MayGrowDownload() bool { return c.After.Gzip() >= OnePacket && !c.ShrinksAll() }

// SurelyShrinksBrotli reports whether a quick compressor gains so much that level 11 need not be asked.
func (c Change) SurelyShrinksBrotli() bool {
	// Level 11 would have found more of what the change removed, and so gains less by it.
	gap := c.CodeBytes/1000 + max(c.Before.Raw-c.After.Raw, 0)/30
	return c.gzipSettlesBrotli() || c.quickGain() > gap+c.chance(c.Before.quickBrotli())
}

func (c Change) gzipSettlesBrotli() bool {
	return gain(c.Before.Gzip, c.After.Gzip) > c.CodeBytes/50+c.chance(c.Before.Gzip())
}

func (c Change) quickGain() int { return gain(c.Before.quickBrotli, c.After.quickBrotli) }

// chance returns how many bytes level 11 may lose by luck, on a file of some compressed size. It chooses
// its blocks and its model of the bytes for the whole file at once. So a small change of the code
// can cost a tenth of the data's size, though the data is the same, and no quicker level shows it.
func (c Change) chance(size int) int {
	data := int(int64(size) * int64(c.Before.Raw-c.CodeBytes) / int64(max(c.Before.Raw, 1)))
	return 200 + size/400 + data/10
}
