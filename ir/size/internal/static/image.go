package static

// The data segments as they lie in memory.

import (
	"encoding/binary"
	"slices"
	"sort"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

const (
	// Optimisers split a segment to leave out zeros. Segments with no more than
	// maxGap between them are joined again.
	maxGap = 256
	// An object that begins with zeros may begin up to maxLead before its segment.
	maxLead = 16
	// A segment with no known place in memory is given addresses of its own, with
	// its number above privateShift bits of offset.
	privateShift = 40
	wordBytes    = 4
)

// An image is the regions of one module.
type image struct {
	regions   []*region // in file order
	byAddress []*region
	// The regions in memory lie from low up to high, relative to the global base.
	low, high uint64
	base      uint32
	// pointerBytes is the width of an address.
	pointerBytes uint64
}

// A region is segments that follow each other both in the file and in memory,
// with the zeros between them.
type region struct {
	start    uint64
	bytes    []byte
	segments []segment
}

type segment struct {
	index      int
	start, end uint64
	span       ir.Span
}

func privateAddress(segment uint32, offset uint64) uint64 {
	return uint64(segment+1)<<privateShift | offset&(1<<privateShift-1)
}

func isPrivate(address uint64) bool { return address>>privateShift != 0 }

func newImage(m *ir.Module, start []ir.Instr, labels []string) *image {
	im := &image{base: noBase, pointerBytes: wordBytes}
	if len(m.Memories) > 0 && m.Memories[0].Is64 {
		im.pointerBytes = 2 * wordBytes
	}
	var last *region
	for i, s := range im.place(m, start) {
		data := m.Datas[i].Bytes
		if last != nil && labels[i] == labels[i-1] && last.end() <= s.start && s.start <= last.end()+maxGap {
			last.bytes = append(last.bytes, make([]byte, s.start-last.end())...)
			last.bytes = append(last.bytes, data...)
		} else {
			// Clipped, so that appending leaves the file alone.
			last = &region{start: s.start, bytes: slices.Clip(data)}
			im.regions = append(im.regions, last)
		}
		last.segments = append(last.segments, s)
	}
	im.byAddress = slice.SortBy(slices.Clone(im.regions), func(r *region) uint64 { return r.start })
	for i, r := range im.byAddress {
		if i == 0 {
			im.low = r.start - min(r.start, maxLead)
		}
		if !isPrivate(r.start) {
			im.high = r.end()
		}
	}
	return im
}

// place gives each segment its addresses. Of two that overlap, one is made private.
func (im *image) place(m *ir.Module, start []ir.Instr) []segment {
	copied := copiedAtStart(start)
	segments := make([]segment, len(m.Datas))
	var inMemory []*segment
	for i := range m.Datas {
		d := &m.Datas[i]
		address, base, ok := offsetOf(&d.Offset)
		if d.Mode != ir.Active {
			address, ok = copied[uint32(i)]
		}
		ok = ok && d.Memory == 0 && !isPrivate(address)
		if ok && len(inMemory) == 0 {
			im.base = base
		}
		if ok && base == im.base {
			inMemory = append(inMemory, &segments[i])
		} else {
			address = privateAddress(uint32(i), 0)
		}
		segments[i] = segment{index: i, start: address, end: address + uint64(len(d.Bytes)), span: d.Span}
	}
	slice.SortBy(inMemory, func(s *segment) uint64 { return s.start })
	end := uint64(0)
	for _, s := range inMemory {
		if s.start >= end {
			end = s.end
			continue
		}
		private := privateAddress(uint32(s.index), 0)
		s.start, s.end = private, private+s.end-s.start
	}
	return segments
}

// copiedAtStart returns where the start function puts whole passive segments.
// That is how a module with threads fills its memory.
func copiedAtStart(start []ir.Instr) map[uint32]uint64 {
	const operands = 3 // the address, the offset in the segment, and the length
	places := map[uint32]uint64{}
	for i := operands; i < len(start); i++ {
		in, args := start[i], start[i-operands:i]
		areConstant := isInteger(args[0]) && isInteger(args[1]) && isInteger(args[2])
		if in.Op == ir.OpMemoryInit && in.Index2() == 0 && areConstant && args[1].Imm == 0 {
			places[in.Index()] = args[0].Imm
		}
	}
	return places
}

// mayHold is a quick test for an address in memory, which find then settles.
func (im *image) mayHold(address uint64) bool { return im.low <= address && address < im.high }

// find returns the region that an address is in or just before, or nil.
func (im *image) find(address uint64) *region {
	i := sort.Search(len(im.byAddress), func(i int) bool { return im.byAddress[i].end() > address })
	if i == len(im.byAddress) || im.byAddress[i].start > address+maxLead {
		return nil
	}
	return im.byAddress[i]
}

func (r *region) end() uint64 { return r.start + uint64(len(r.bytes)) }

// from returns the bytes from an address on.
func (r *region) from(address uint64) []byte { return r.bytes[max(address, r.start)-r.start:] }

// word reads four bytes, of which those outside the region are zero.
func (r *region) word(address uint64) uint64 {
	if r.start <= address && address < r.end() && r.end()-address >= wordBytes {
		return uint64(binary.LittleEndian.Uint32(r.bytes[address-r.start:]))
	}
	var value uint64
	for i := range uint64(wordBytes) {
		if at := address + i; r.start <= at && at < r.end() {
			value |= uint64(r.bytes[at-r.start]) << (8 * i)
		}
	}
	return value
}

// pointerAt reads as many bytes as an address has.
func (im *image) pointerAt(r *region, address uint64) uint64 {
	if im.pointerBytes == wordBytes {
		return r.word(address)
	}
	return r.word(address) | r.word(address+wordBytes)<<32
}

// inFile returns the first segment that ends after an address, and where in the
// file the data from that address on begins.
func (r *region) inFile(address uint64) (index int, offset uint32) {
	i := sort.Search(len(r.segments)-1, func(i int) bool { return r.segments[i].end > address })
	s := r.segments[i]
	if address <= s.start {
		return s.index, s.span.Start
	}
	return s.index, s.span.End - uint32(s.end-address)
}

// A table is the slots that active segments fill in the table of function pointers.
type table struct {
	index uint32
	first uint64
	funcs []uint32 // by slot - first; noFunc where it is empty
	base  uint32   // the global that slots are relative to
	// shift is how far up in a function pointer its slot lies.
	shift uint
}

const (
	noFunc = ^uint32(0)
	// Go's table begins at goFirstSlot, and its pointers have a block number below the slot.
	goFirstSlot, goShift = 0x1000, 16
	// maxEmptySlots bounds the gap before a segment that is taken into the table.
	maxEmptySlots = 64
)

// newTable reads the first table that has an active segment. Without a memory,
// a module has references for its function pointers, and no use for slots.
func newTable(m *ir.Module) table {
	t := table{base: noBase}
	for i := range m.Elems {
		e := &m.Elems[i]
		offset, base, ok := offsetOf(&e.Offset)
		if len(m.Memories) == 0 || !ok || e.Mode != ir.Active {
			continue
		}
		if t.funcs == nil {
			t.index, t.first, t.base = e.Table, offset, base
		}
		gap := offset - t.first - uint64(len(t.funcs))
		if e.Table != t.index || base != t.base || gap > maxEmptySlots {
			continue
		}
		t.funcs = append(t.funcs, slices.Repeat([]uint32{noFunc}, int(gap))...)
		t.funcs = append(t.funcs, e.Funcs...)
		for _, item := range e.Exprs {
			f := noFunc
			if item.Instrs[0].Op == ir.OpRefFunc {
				f = item.Instrs[0].Index()
			}
			t.funcs = append(t.funcs, f)
		}
	}
	if t.first == goFirstSlot {
		t.shift = goShift
	}
	return t
}

// slot returns the place in funcs that a function pointer stands for.
func (t *table) slot(pointer uint64) (int32, bool) {
	i := pointer>>t.shift - t.first
	if i >= uint64(len(t.funcs)) || t.funcs[i] == noFunc || pointer&(1<<t.shift-1) != 0 {
		return 0, false
	}
	return int32(i), true
}
