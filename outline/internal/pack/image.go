package pack

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A span is the addresses from start up to end.
type span struct {
	start, end uint64
}

func (s span) size() uint64 { return s.end - s.start }

// A run is bytes at an address.
type run struct {
	start uint64
	bytes []byte
}

func (r run) end() uint64 { return r.start + uint64(len(r.bytes)) }

func (r run) span() span { return span{r.start, r.end()} }

// An image is what the active segments write to one memory.
type image struct {
	memory uint32
	is64   bool
	size   uint64 // of the memory, at least
	runs   []run  // in order, and never touching
	// segments are the indices of those that write it in the input.
	segments []int
	// overlaps says that some byte is written twice.
	overlaps bool
	// zeroFrom is the address from which memory starts at zero, or never.
	zeroFrom uint64
	// scratch is where bytes that no segment writes may be used for a while.
	scratch span
	// inputBytes is how many bytes the input's segments write.
	inputBytes int64
	tables     storedTables
}

const never = math.MaxUint64

// readImages returns an image for each memory whose segments may change. Where
// there is none, it says why.
func readImages(m *ir.Module, opts Options) (images []image, reason string) {
	writes, indices := make([][]run, len(m.Memories)), make([][]int, len(m.Memories))
	for i := range m.Datas {
		d := &m.Datas[i]
		if d.Mode != ir.Active {
			continue
		}
		// If one segment can trap, none may change: the host sees what those before it wrote.
		address, ok := constant(&d.Offset)
		if !ok {
			return nil, "a segment's address is not a constant"
		}
		size := leastSize(&m.Memories[d.Memory])
		if address > size || uint64(len(d.Bytes)) > size-address {
			return nil, "a segment lies past the memory's least size"
		}
		writes[d.Memory] = append(writes[d.Memory], run{address, d.Bytes})
		indices[d.Memory] = append(indices[d.Memory], i)
	}
	reason = "there are no active data segments"
	imported := m.NumImported(ir.ExternMemory)
	for i, memory := range m.Memories {
		switch {
		case len(writes[i]) == 0:
		case memory.Shared:
			reason = "the memory is shared"
		case i < imported && imported > 1:
			reason = "two imported memories may be the same one"
		default:
			img := image{memory: uint32(i), is64: memory.Is64, size: leastSize(&memory), segments: indices[i]}
			img.overlay(writes[i])
			img.inputBytes = slice.Sum(img.runs, func(r run) int64 { return int64(len(r.bytes)) })
			img.learnMemory(m, i < imported, opts)
			images = append(images, img)
		}
	}
	if len(images) == 0 {
		return nil, reason
	}
	return images, ""
}

// largestImage returns the index of the image that writes the most.
func largestImage(images []image) (largest int) {
	for i := range images {
		if images[i].inputBytes > images[largest].inputBytes {
			largest = i
		}
	}
	return largest
}

// constant returns the value of an expression that is one integer.
func constant(code *ir.Code) (uint64, bool) {
	if len(code.Instrs) != 2 || code.Instrs[0].Op != ir.OpI32Const && code.Instrs[0].Op != ir.OpI64Const {
		return 0, false
	}
	return code.Instrs[0].Imm, true
}

func leastSize(memory *ir.Memory) uint64 {
	high, size := bits.Mul64(memory.Min, memory.PageSize())
	if high != 0 {
		return math.MaxUint64
	}
	return size
}

// overlay sets the runs to what the segments leave, written in their order.
func (img *image) overlay(segments []run) {
	segments = slices.DeleteFunc(segments, func(r run) bool { return len(r.bytes) == 0 })
	sorted := slices.SortedFunc(slices.Values(segments), func(a, b run) int { return cmp.Compare(a.start, b.start) })
	var spans []span
	for _, r := range sorted {
		if last := len(spans) - 1; last >= 0 && r.start <= spans[last].end {
			img.overlaps = img.overlaps || r.start < spans[last].end
			spans[last].end = max(spans[last].end, r.end())
		} else {
			spans = append(spans, span{r.start, r.end()})
		}
	}
	img.runs = make([]run, len(spans))
	for i, s := range spans {
		img.runs[i] = run{s.start, make([]byte, s.size())}
	}
	for _, r := range segments {
		into := img.runs[img.firstAfter(r.start)]
		copy(into.bytes[r.start-into.start:], r.bytes)
	}
}

// learnMemory finds out what the bytes that no segment writes hold, and whose they are.
func (img *image) learnMemory(m *ir.Module, imported bool, opts Options) {
	registers := uint64(0)
	supplied := imported && opts.Host != nil && opts.Host.Memory != nil
	if supplied {
		registers = opts.Host.Memory.Registers
	}
	switch {
	case supplied && opts.HostNamed:
		img.zeroFrom = registers
		img.scratch = span{min(registers, img.size), img.size}
	case imported && opts.ZeroFilledMemory:
		img.zeroFrom = registers
	case imported || opts.ReusedMemory:
		img.zeroFrom = never
	default:
		img.scratch = span{0, min(img.size, heapBase(m))}
	}
}

// heapBase returns the address that m exports as __heap_base, or never. WAMR cuts the
// memory off there, or sets up a heap of its own, before the start function runs.
func heapBase(m *ir.Module) uint64 {
	for _, e := range m.Exports {
		if e.Kind == ir.ExternGlobal && e.Name == "__heap_base" {
			if address, ok := constant(&m.Globals[e.Index].Init); ok {
				return address
			}
		}
	}
	return never
}

// firstAfter returns the index of the first run that ends after an address.
func (img *image) firstAfter(address uint64) int {
	return sort.Search(len(img.runs), func(i int) bool { return img.runs[i].end() > address })
}

// read returns the bytes of a span, with zeros between the runs, only for reading.
func (img *image) read(s span) []byte {
	runs := img.runs[img.firstAfter(s.start):]
	if len(runs) > 0 && runs[0].start <= s.start && s.end <= runs[0].end() {
		return slices.Clip(runs[0].bytes[s.start-runs[0].start : s.end-runs[0].start])
	}
	b := make([]byte, s.size())
	for _, r := range runs {
		if r.start >= s.end {
			break
		}
		from := max(r.start, s.start)
		copy(b[from-s.start:], r.bytes[from-r.start:])
	}
	return b
}

// needed returns the spans that must be written: the runs, less the zeros that the
// memory has already. Zeros too few to pay for a segment's header stay.
func (img *image) needed() (spans []span) {
	for _, r := range img.runs {
		first := len(spans)
		for i, b := range r.bytes {
			address, last := r.start+uint64(i), len(spans)-1
			switch {
			case b == 0 && address >= img.zeroFrom:
			case last >= first && address-spans[last].end < minHeaderBytes:
				spans[last].end = address + 1
			default:
				spans = append(spans, span{address, address + 1})
			}
		}
	}
	return spans
}

// mayCover reports whether a gap between needed spans may be written with zeros.
// Outside the scratch space, the input's segments must have written the gap, or it
// must be so short that to join across it saves bytes.
func (img *image) mayCover(gap span) bool {
	if gap.start < img.zeroFrom {
		return false
	}
	if gap.size() <= maxHeaderBytes || img.scratch.start <= gap.start && gap.end <= img.scratch.end {
		return true
	}
	runs := img.runs[img.firstAfter(gap.start):]
	return len(runs) > 0 && runs[0].start <= gap.start && gap.end <= runs[0].end()
}

// joinShortest joins spans across the gaps that may be covered, from the shortest gap up,
// until accept refuses one. That is given the gap's bytes, and how many spans there are.
func (img *image) joinShortest(spans []span, accept func(gap uint64, count int) bool) (joined []span) {
	gapBefore := func(i int) span { return span{spans[i-1].end, spans[i].start} }
	var candidates []int
	for i := 1; i < len(spans); i++ {
		if img.mayCover(gapBefore(i)) {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(i, j int) int {
		return cmp.Compare(gapBefore(i).size(), gapBefore(j).size())
	})
	joinsLast := make([]bool, len(spans))
	for done, i := range candidates {
		if !accept(gapBefore(i).size(), len(spans)-done) {
			break
		}
		joinsLast[i] = true
	}
	for i, s := range spans {
		if joinsLast[i] {
			joined[len(joined)-1].end = s.end
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// regions joins the needed spans into as few as it can, across gaps of at most maxGap bytes.
// Together they may be larger than the input's segments by so many zeros.
func (img *image) regions(zeros int64, maxGap uint64) []span {
	needed, left := img.needed(), img.inputBytes+zeros
	for _, s := range needed {
		left -= int64(s.size())
	}
	return img.joinShortest(needed, func(gap uint64, _ int) bool {
		fits := gap <= min(uint64(max(left, 0)), maxGap)
		left -= int64(gap)
		return fits
	})
}

// replace returns the runs without some spans, which are in order, and with others.
func (img *image) replace(removed []span, added []run) []run {
	var runs []run
	for _, r := range img.runs {
		for len(removed) > 0 && removed[0].start < r.end() {
			cut := removed[0]
			if cut.start > r.start {
				runs = append(runs, run{r.start, r.bytes[:cut.start-r.start]})
			}
			skip := min(max(cut.end, r.start), r.end()) - r.start
			r = run{r.start + skip, r.bytes[skip:]}
			if cut.end > r.end() {
				break
			}
			removed = removed[1:]
		}
		runs = append(runs, r)
	}
	var joined image
	joined.overlay(append(runs, added...)) // a stream may lie on zeros that a run writes
	return joined.runs
}
