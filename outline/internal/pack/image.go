package pack

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"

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

// An image is what the active segments write to one memory.
type image struct {
	memory uint32
	is64   bool
	size   uint64 // of the memory, at least
	runs   []run  // in order, and never touching
	// overlaps says that some byte is written twice.
	overlaps bool
	// zeroFrom is the address from which memory starts at zero, or never.
	zeroFrom uint64
	// scratch is where bytes that no segment writes may be used for a while.
	scratch span
	// stackTop is where the stack begins, if that is known.
	stackTop uint64
}

const never = math.MaxUint64

// readImages returns an image for each memory whose segments may change. Where
// there is none, it says why.
func readImages(m *ir.Module, opts Options) (images []image, reason string) {
	segments := make([][]run, len(m.Memories))
	for i := range m.Datas {
		d := &m.Datas[i]
		if d.Mode != ir.Active {
			continue
		}
		// Any segment that can trap keeps all in their order, as the writes before
		// a trap stay.
		address, ok := constant(&d.Offset)
		if !ok {
			return nil, "a segment's address is not a constant"
		}
		size := leastSize(&m.Memories[d.Memory])
		if address > size || uint64(len(d.Bytes)) > size-address {
			return nil, "a segment lies past the memory's least size"
		}
		segments[d.Memory] = append(segments[d.Memory], run{address, d.Bytes})
	}
	reason = "there are no active data segments"
	imported := m.NumImported(ir.ExternMemory)
	for i, memory := range m.Memories {
		switch {
		case len(segments[i]) == 0:
		case memory.Shared:
			reason = "the memory is shared"
		case i < imported && imported > 1:
			reason = "two imported memories may be the same one"
		default:
			img := image{memory: uint32(i), is64: memory.Is64, size: leastSize(&memory)}
			img.overlay(segments[i])
			img.learnMemory(m, i < imported, opts)
			images = append(images, img)
		}
	}
	if len(images) == 0 {
		return nil, reason
	}
	return images, ""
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
	case imported:
		img.zeroFrom = never
	default:
		img.scratch = span{0, img.size}
		img.learnLayout(m)
	}
}

// learnLayout reads how a linker laid the memory out. WAMR cuts a memory off at an
// exported __heap_base, or sets up a heap of its own there, before the start
// function runs. The first mutable global is by convention the stack pointer.
func (img *image) learnLayout(m *ir.Module) {
	for _, e := range m.Exports {
		if e.Kind != ir.ExternGlobal || e.Name != "__heap_base" {
			continue
		}
		if address, ok := constant(&m.Globals[e.Index].Init); ok {
			img.scratch.end = min(img.scratch.end, address)
		}
	}
	if i := slices.IndexFunc(m.Globals, func(g ir.Global) bool { return g.Mutable }); i >= 0 {
		img.stackTop, _ = constant(&m.Globals[i].Init)
	}
}

// firstAfter returns the index of the first run that ends after an address.
func (img *image) firstAfter(address uint64) int {
	return sort.Search(len(img.runs), func(i int) bool { return img.runs[i].end() > address })
}

// written returns the number of bytes in the runs.
func (img *image) written() (n int64) {
	for _, r := range img.runs {
		n += int64(len(r.bytes))
	}
	return n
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

// needed yields the spans that must be written: the runs, less the zeros that the
// memory has already. Zeros too few to pay for a segment's header stay.
func (img *image) needed() iter.Seq[span] {
	return func(yield func(span) bool) {
		for _, r := range img.runs {
			s := span{r.start, max(r.start, min(r.end(), img.zeroFrom))}
			for address := s.end; address < r.end(); address++ {
				if r.bytes[address-r.start] == 0 {
					continue
				}
				if s.size() == 0 || address-s.end >= minHeaderBytes {
					if s.size() > 0 && !yield(s) {
						return
					}
					s.start = address
				}
				s.end = address + 1
			}
			if s.size() > 0 && !yield(s) {
				return
			}
		}
	}
}

// mayCover reports whether a gap between needed spans may be written with zeros.
// In a memory that is only said to be zero, the gap must be the segments' own,
// or so short that to join across it saves bytes.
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

// regions joins the needed spans across each gap of at most maxGap bytes that may
// be covered.
func (img *image) regions(maxGap uint64) (regions []span) {
	for s := range img.needed() {
		if last := len(regions) - 1; last >= 0 {
			if gap := (span{regions[last].end, s.start}); gap.size() <= maxGap && img.mayCover(gap) {
				regions[last].end = s.end
				continue
			}
		}
		regions = append(regions, s)
	}
	return regions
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
