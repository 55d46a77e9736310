package pack

// Joining segments for a compressor.
//
// Linkers and optimisers cut the data at each run of zeros that is longer than a
// segment's header. But a header holds an address and a length, which do not compress,
// and a run of zeros is next to free.

import (
	"cmp"
	"slices"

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
	byMemory := make([]*image, len(m.Memories))
	for i := range images {
		byMemory[images[i].memory] = &images[i]
	}
	type gap struct{ before, bytes int } // the index of the segment before it
	var gaps []gap
	for i := lastPinned(m) + 1; i+1 < len(m.Datas); i++ {
		a, b := &m.Datas[i], &m.Datas[i+1]
		if a.Mode != ir.Active || b.Mode != ir.Active || a.Memory != b.Memory || byMemory[a.Memory] == nil {
			continue
		}
		between := span{spanOf(a).end, spanOf(b).start}
		if between.start <= between.end && between.size() <= longestGap && byMemory[a.Memory].mayCover(between) {
			gaps = append(gaps, gap{i, int(between.size())})
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(a.bytes, b.bytes) })

	joinsNext := make([]bool, len(m.Datas))
	for _, g := range gaps {
		budget -= max(g.bytes-minHeaderBytes, 0)
		if budget < 0 {
			break
		}
		joinsNext[g.before] = true
	}
	if !slices.Contains(joinsNext, true) {
		return nil
	}

	l := *cmp.Or(current, new(Layout))
	l.datas, l.present = nil, m.Present&dataSections
	for i := 0; i < len(m.Datas); i++ {
		d := m.Datas[i]
		if last := i + slices.Index(joinsNext[i:], false); last > i {
			d.Bytes = byMemory[d.Memory].read(span{spanOf(&d).start, spanOf(&m.Datas[last]).end})
			i = last
		}
		l.datas = append(l.datas, d)
	}
	l.Saved += dataSize(m.Datas, m.Present) - dataSize(l.datas, l.present)
	undone := min(len(m.Datas)-len(l.datas), l.newSegments)
	l.newSegments -= undone
	l.Needs = l.Needs.Minus(cost.Segments(undone))
	return &l
}

// spanOf returns the addresses of a segment that is part of an image.
func spanOf(d *ir.Data) span {
	start, _ := constant(&d.Offset)
	return span{start, start + uint64(len(d.Bytes))}
}
