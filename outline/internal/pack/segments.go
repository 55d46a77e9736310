package pack

import (
	"bytes"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
)

// The bytes of a segment's header.
const (
	minHeaderBytes = 5  // its kind, i32.const, the address, end and the length
	maxHeaderBytes = 10 // with an address below 128 MiB, and a length below 2 MiB
	maxLengthBytes = 5
	// emptySegmentBytes is all of an empty passive one.
	emptySegmentBytes = 2
)

// newLayout makes the images' segments anew. It returns nil if they need more segments
// than the budget allows, which only a packed image can.
func newLayout(m *ir.Module, images []image, opts Options, budget Budget) *Layout {
	spare := max(min(budget.Room.RAM/cost.SegmentRAM, ir.MaxDataSegments-len(m.Datas)), 0)
	if budget.NoNewSegments {
		spare = 0
	}
	added := 0
	l := replaceSegments(m, images, func(img *image) (made []ir.Data) {
		if opts.EndsOnly {
			made = img.trimEnds(slice.Map(img.segments, func(index int) ir.Data { return m.Datas[index] }))
		} else {
			made = img.cutSegments(opts.SegmentCharge, spare-added, budget.NewSegmentCharge)
		}
		added += len(made) - len(img.segments)
		return made
	})
	if added > spare {
		return nil
	}
	if opts.Pack && lastNamed(m) < 0 {
		l.present = 0
	}
	l.Saved = dataSize(m.Datas, m.Present) - dataSize(l.datas, l.present)
	l.newSegments = max(len(l.datas)-len(m.Datas), 0)
	l.Needs = cost.Segments(l.newSegments)
	return l
}

// replaceSegments returns a layout in which each image has the segments that a function makes for it.
func replaceSegments(m *ir.Module, images []image, segmentsFor func(*image) []ir.Data) *Layout {
	var fresh []ir.Data
	isReplaced := make([]bool, len(m.Datas))
	for i := range images {
		fresh = append(fresh, segmentsFor(&images[i])...)
		for _, index := range images[i].segments {
			isReplaced[index] = true
		}
	}
	// Code finds an active segment empty, whatever it held. So any other active
	// segment, or an empty passive one, can take its index.
	l := &Layout{present: m.Present & (1 << ir.DataCountSection)}
	pinned := lastPinned(m)
	for i, d := range m.Datas {
		switch {
		case !isReplaced[i]:
			l.datas = append(l.datas, d)
		case len(fresh) > 0:
			l.datas = append(l.datas, fresh[0])
			fresh = fresh[1:]
		case i <= pinned:
			l.datas = append(l.datas, ir.Data{Mode: ir.Passive})
		}
	}
	l.datas = append(l.datas, fresh...)
	return l
}

// lastPinned returns the index of the last segment that must keep its index, or -1.
// Those are the passive segments, and those that code names.
func lastPinned(m *ir.Module) int {
	last := lastNamed(m)
	for i := range m.Datas {
		if m.Datas[i].Mode != ir.Active {
			last = max(last, i)
		}
	}
	return last
}

// lastNamed returns the highest index of a segment that code names, or -1.
func lastNamed(m *ir.Module) int {
	last := -1
	if m.Present&(1<<ir.DataCountSection) == 0 {
		return last
	}
	for i := range m.Funcs {
		for _, in := range m.Funcs[i].Instrs {
			switch in.Op.Info().Imm {
			case ir.ImmData, ir.ImmDataMemory:
				last = max(last, int(in.Index()))
			case ir.ImmTypeData:
				last = max(last, int(in.Index2()))
			}
		}
	}
	return last
}

// dataSize returns the bytes of a module that has only a data section and a data count.
func dataSize(datas []ir.Data, present uint16) int {
	return len(binary.Encode(&ir.Module{Datas: datas, Present: present & dataSections}))
}

// trimEnds drops the zeros that end each segment, and so those that hold no more.
func (img *image) trimEnds(segments []ir.Data) (trimmed []ir.Data) {
	for _, d := range segments {
		if address, _ := constant(&d.Offset); address >= img.zeroFrom && !img.overlaps {
			d.Bytes = bytes.TrimRight(d.Bytes, "\x00")
		}
		if len(d.Bytes) > 0 {
			trimmed = append(trimmed, d)
		}
	}
	return trimmed
}

// cutSegments returns the segments that write the image in the fewest bytes, where each
// costs charge bytes more than its own. It may make spare more than the input had, but
// each of those must save newCharge bytes.
func (img *image) cutSegments(charge, spare, newCharge int) []ir.Data {
	spans := img.joinShortest(img.cut(img.needed(), int64(charge)), func(gap uint64, count int) bool {
		added := count - len(img.segments)
		return added > spare || added > 0 && gap < uint64(newCharge)+minHeaderBytes
	})
	return slice.Map(spans, img.segment)
}

// segment returns the one that writes a span.
func (img *image) segment(s span) ir.Data {
	offset := ir.Code{Instrs: []ir.Instr{img.address(s.start), ir.New(ir.OpEnd, 0)}}
	return ir.Data{Mode: ir.Active, Memory: img.memory, Offset: offset, Bytes: img.read(s)}
}

func (img *image) address(address uint64) ir.Instr {
	if img.is64 {
		return ir.Instr{Op: ir.OpI64Const, Imm: address}
	}
	return ir.Instr{Op: ir.OpI32Const, Imm: address}
}

// cut groups the needed spans into segments of the least total size, by dynamic
// programming. An opening is a span at which the last segment so far may begin. Only a
// few are open at a time. An opening is dropped once a later one costs no more, and a
// new one is not made if an older one is ahead by all that a longer length could cost.
func (img *image) cut(needed []span, charge int64) []span {
	type opening struct {
		first int
		cost  int64 // of all up to here, but for the length of the last segment
	}
	fixed := charge + 2 // the kind, and the end of the address
	if img.memory != 0 {
		fixed += int64(binary.UintSize(img.memory))
	}
	var open []opening
	first := make([]int, len(needed)) // of the best last segment that ends with each span
	best := int64(0)
	for i, s := range needed {
		if i > 0 {
			gap := span{needed[i-1].end, s.start}
			if gap.size() > ir.MaxModuleBytes || !img.mayCover(gap) {
				open = open[:0]
			}
			for j := range open {
				open[j].cost += int64(gap.size())
			}
		}
		here := opening{i, best + fixed + int64(binary.InstrSize(nil, img.address(s.start)))}
		open = slices.DeleteFunc(open, func(o opening) bool { return o.cost >= here.cost })
		if len(open) == 0 || here.cost < open[0].cost+maxLengthBytes {
			open = append(open, here)
		}
		for j := range open {
			open[j].cost += int64(s.size())
			total := open[j].cost + int64(binary.UintSize(s.end-needed[open[j].first].start))
			if j == 0 || total < best {
				best, first[i] = total, open[j].first
			}
		}
	}
	var spans []span
	for i := len(needed) - 1; i >= 0; i = first[i] - 1 {
		spans = append(spans, span{needed[first[i]].start, needed[i].end})
	}
	slices.Reverse(spans)
	return spans
}
