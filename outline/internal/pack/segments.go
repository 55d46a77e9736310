package pack

import (
	"bytes"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// The bytes of a segment's header.
const (
	minHeaderBytes = 5  // its kind, i32.const, the address, end and the length
	maxHeaderBytes = 10 // with an address below 128 MiB, and a length below 2 MiB
	maxLengthBytes = 5
)

// newLayout makes the images' segments anew.
func newLayout(m *ir.Module, images []image, opts Options) *Layout {
	rewritten := make([]*image, len(m.Memories))
	for i := range images {
		rewritten[images[i].memory] = &images[i]
	}
	// Any other segment stays. Code finds an active segment empty, whatever it held,
	// so any other active segment, or an empty one, can take the index of one.
	pinned, stay := lastPinned(m), 0
	old := make([][]ir.Data, len(m.Memories))
	isReplaced := func(d *ir.Data) bool { return d.Mode == ir.Active && rewritten[d.Memory] != nil }
	for i := range m.Datas {
		d := &m.Datas[i]
		if isReplaced(d) {
			old[d.Memory] = append(old[d.Memory], *d)
			continue
		}
		stay++
	}

	var fresh []ir.Data
	for i := range images {
		img := &images[i]
		most := max(len(old[img.memory]), (ir.MaxDataSegments-stay)/len(images))
		if opts.Host != nil && opts.Host.Contract {
			most = len(old[img.memory]) + 1 // a contract pays for each at every call; one is for a stream
		}
		if opts.EndsOnly {
			fresh = append(fresh, img.trimEnds(old[img.memory])...)
		} else {
			fresh = append(fresh, img.segments(most, int64(opts.SegmentCharge))...)
		}
	}

	l := &Layout{present: m.Present & (1 << ir.DataCountSection)}
	for i := range m.Datas {
		switch {
		case !isReplaced(&m.Datas[i]):
			l.datas = append(l.datas, m.Datas[i])
		case len(fresh) > 0:
			l.datas = append(l.datas, fresh[0])
			fresh = fresh[1:]
		case i <= pinned:
			l.datas = append(l.datas, ir.Data{Mode: ir.Passive})
		}
	}
	l.datas = append(l.datas, fresh...)
	if opts.Pack && lastNamed(m) < 0 {
		l.present = 0
	}
	if len(l.datas) <= ir.MaxDataSegments {
		l.Saved = dataSize(m.Datas, m.Present) - dataSize(l.datas, l.present)
	}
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

// segments returns the segments that write the image in the fewest bytes. To keep
// to a number of them, it charges more and more for each.
func (img *image) segments(most int, charge int64) []ir.Data {
	needed := slices.Collect(img.needed())
	spans := img.cut(needed, charge)
	for len(spans) > most && charge <= img.written() {
		charge = 2*charge + 1
		spans = img.cut(needed, charge)
	}
	segments := make([]ir.Data, len(spans))
	for i, s := range spans {
		offset := ir.Code{Instrs: []ir.Instr{img.address(s.start), ir.New(ir.OpEnd, 0)}}
		segments[i] = ir.Data{Mode: ir.Active, Memory: img.memory, Offset: offset, Bytes: img.read(s)}
	}
	return segments
}

func (img *image) address(address uint64) ir.Instr {
	if img.is64 {
		return ir.Instr{Op: ir.OpI64Const, Imm: address}
	}
	return ir.Instr{Op: ir.OpI32Const, Imm: address}
}

// cut groups the needed spans into segments of the least total size, by dynamic
// programming. Only a few places are ever worth keeping as the start of the last
// segment: an earlier one must be cheaper than a later one, and cannot be so by
// more than the bytes of a length, or the later one never wins.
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
		cost := best + fixed + int64(binary.InstrSize(nil, img.address(s.start)))
		open = slices.DeleteFunc(open, func(o opening) bool { return o.cost >= cost })
		if len(open) == 0 || cost < open[0].cost+maxLengthBytes {
			open = append(open, opening{i, cost})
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
