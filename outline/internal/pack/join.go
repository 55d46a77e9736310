package pack

// Joining segments for a compressor.
//
// Linkers and optimisers cut the data at each run of zeros that is longer than a
// segment's header. But a header holds an address and a length, which do not compress,
// and a run of zeros is next to free.

import (
	"cmp"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
)

// longestGap is about the run of zeros that costs a compressor as much as a header.
const longestGap = 300

// Join fills the shortest gaps between m's neighbouring segments, for as long as the
// module grows by at most budget bytes. It takes the layout that m has, or nil, and returns
// that with the joined segments. It returns nil if it can fill no gap.
func Join(m *ir.Module, current *Layout, opts Options, budget int) *Layout {
	images, _ := readImages(m, opts)
	saving := minHeaderBytes
	if lastPinned(m) >= 0 {
		saving -= emptySegmentBytes // one may have to keep the index
	}
	filled := 0
	joined := replaceSegments(m, images, func(img *image) []ir.Data {
		spans := slice.Map(img.runs, run.span)
		fewer := img.joinShortest(spans, func(gap uint64, _ int) bool {
			growth := max(int(min(gap, longestGap))-saving, 0)
			if gap > longestGap || growth > budget {
				return false
			}
			budget -= growth
			return true
		})
		filled += len(spans) - len(fewer)
		return slice.Map(fewer, img.segment)
	})
	if filled == 0 {
		return nil
	}
	l := *cmp.Or(current, new(Layout))
	l.datas, l.present = joined.datas, joined.present
	l.Saved += dataSize(m.Datas, m.Present) - dataSize(l.datas, l.present)
	undone := min(len(m.Datas)-len(l.datas), l.newSegments)
	l.newSegments -= undone
	l.Needs = l.Needs.Minus(cost.Segments(undone))
	return &l
}
