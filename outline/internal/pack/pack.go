// Package pack stores a module's active data segments in fewer bytes.
//
// Without being asked, it drops zeros that memory holds anyway, and cuts the rest
// into the segments that take least room (segments.go). When asked, it also
// compresses the data, and adds an unpacker that runs as the start function.
//
// An image is what the segments write to one memory, and what is known of its other
// bytes (image.go). A region is the part of an image that one run of an unpacker
// writes. Its bytes are parsed into LZ77 tokens, which are literals and matches
// (matches.go, parse.go). A coder turns those into a stream, which a segment puts
// in memory. There are two coders, each with its unpacker in unpackers/:
//
//	           unpacker    instructions a byte   needs
//	golomb     215 bytes   35 to 50              nothing, so it works in any memory
//	adaptive   250 bytes   100 to 900            up to 49 KiB of scratch space
//
// Scratch space is memory beside the data that is known to be zero, and is made zero
// again (scratch.go).
//
// Before either coder, tables may be stored in a form that compresses better (tables.go).
// For a download, that is all that is done (download.go).
//
// If the previous release has Golomb streams (previous.go), the new ones keep as many of
// their bytes as they can (follow.go).
package pack

import (
	"context"
	"math"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/host"
)

// A Coder says what to choose an unpacker by.
type Coder int

// The coders.
const (
	Smallest Coder = iota
	// Quick takes at most QuickInstrsPerByte, and no memory above the data. So it also runs on
	// a device that gives the module less memory than it declares.
	Quick
	// Gzip and Brotli will compress the whole file, so the unpacker only restores tables.
	Gzip
	Brotli
)

func (c Coder) isForDownload() bool { return c == Gzip || c == Brotli }

// QuickInstrsPerByte bounds the instructions that a Quick unpacker runs, for each
// byte that the input's segments write.
const QuickInstrsPerByte = 40

// Options says how data may be stored.
type Options struct {
	// Pack asks for compression.
	Pack  bool
	Coder Coder
	// SegmentCharge is the bytes that a segment is taken to cost beyond its own. To a
	// compressor, a header costs more than a short run of zeros.
	SegmentCharge int
	// EndsOnly drops zeros only from the ends of segments, which hurts no compressor.
	EndsOnly bool
	// ZeroFilledMemory says that an imported memory starts at zero. Zeros need not be
	// written there, but it is no scratch space.
	ZeroFilledMemory bool
	// ReusedMemory says that even the module's own memory may not start at zero. wasm3
	// keeps a runtime's memory from one module to the next.
	ReusedMemory bool
	// Host is the host that the module is for, or nil.
	Host *host.Host
	// HostNamed says that the user named Host, so that its Memory can be relied on.
	HostNamed bool
	// Limits are those that the module must stay within.
	Limits host.Limits
	// Previous is the release that was shipped last, valid and decoded, or nil. It is only a hint.
	Previous *ir.Module
}

// A Budget says what a layout may add to the module.
type Budget struct {
	// Room is for the unpacker and for new segments, which are those beyond the
	// input's number.
	Room cost.Resources
	// NoNewSegments allows none, whatever the room.
	NoNewSegments bool
	// NewSegmentCharge is the bytes that a new segment must save.
	NewSegmentCharge int
}

// A Plan is one module's data, read and compressed, which is the slow part of the work.
// It does not change, so any number of layouts can be chosen from it at once.
type Plan struct {
	opts   Options
	images []image
	// packings are ways to compress images[largest].
	packings []packing
	largest  int
	// notPacked says why there is no layout with an unpacker, unless Choose knows better.
	notPacked string
}

// A packing is one way to store an image compressed.
type packing struct {
	// runs are what segments must now write: the streams, and what was not packed.
	runs     []run
	unpacker *unpacker
	// lastAddress is the highest that the unpacker may read or write.
	lastAddress uint64
	// weight is that of golombPrices, where packQuickly chose one.
	weight int32
}

// A Layout is one way to store the data. Passive segments, and those that code
// names, keep their indices.
type Layout struct {
	// Saved is the bytes that the file loses, but for the sizes of its sections.
	Saved int
	// Needs is what the unpacker and the new segments add to the module.
	Needs cost.Resources
	// Instructions is how many unpacking takes, and LastAddress is the highest address
	// that it may read or write. Both are 0 if the data is not packed.
	Instructions int64
	LastAddress  uint64

	datas       []ir.Data
	newSegments int
	present     uint16    // which of dataSections are written even if empty
	unpacker    *unpacker // or nil
}

const dataSections = 1<<ir.DataSection | 1<<ir.DataCountSection

// minSaving is what packing must save to be sure of a gain: the size of the code
// section, and two counts of functions, may each take one byte more.
const minSaving = 4

// NewPlan reads the data of m, and compresses it if the options ask for that.
func NewPlan(ctx context.Context, m *ir.Module, opts Options) (_ *Plan, err error) {
	images, reason := readImages(m, opts)
	p := &Plan{opts: opts, images: images}
	switch {
	case !opts.Pack:
	case len(images) == 0:
		p.notPacked = reason
	case opts.Host != nil && opts.Host.RefusesStart:
		p.notPacked = opts.Host.Name + " cannot run a start function"
	default:
		err = p.pack(ctx, m)
	}
	return p, err
}

// pack finds the packings of the largest image, with its tables as they are and in other forms.
func (p *Plan) pack(ctx context.Context, m *ir.Module) error {
	p.largest = largestImage(p.images)
	p.notPacked = "the unpacker would take more bytes than it saves"
	img := &p.images[p.largest]
	if img.inputBytes < minWrittenBytes {
		return nil
	}
	stored, err := img.withTables(ctx, p.opts.Coder)
	if err != nil {
		return err
	}
	if p.opts.Coder.isForDownload() {
		return p.packForDownload(ctx, m, stored)
	}
	versions := []version{{img: img}}
	if stored != nil {
		versions = append(versions, version{img: stored})
	}
	err = parallel.For(ctx, len(versions), func() func(int) error {
		return func(i int) error { return versions[i].pack(ctx, p.opts.Coder) }
	})
	versions = slices.DeleteFunc(versions, func(v version) bool { return len(v.packings) == 0 })
	for _, v := range versions {
		p.packings = append(p.packings, v.packings...)
	}
	if err != nil || len(versions) == 0 || p.opts.Previous == nil {
		return err
	}
	return p.follow(ctx, m, versions)
}

// Choose returns the smallest layout within a budget, or nil if the segments are best
// as they are. Where packing was asked for and is not done, it also says why. It takes
// the module of the plan, valid, unchanged and with its code decoded.
func (p *Plan) Choose(m *ir.Module, budget Budget) (best *Layout, notPacked string, err error) {
	if len(p.images) == 0 {
		return nil, p.notPacked, nil
	}
	toBeat := minSaving - 1
	if plain := newLayout(m, p.images, p.opts, budget); plain != nil && plain.Saved > 0 {
		best = plain
		toBeat += plain.Saved
	}
	if p.opts.Coder.isForDownload() { // The savings in the code nearly always pay for the unpacker.
		toBeat = math.MinInt
	}
	notPacked = p.notPacked
	for _, packing := range p.packings {
		draft := *m
		bytes, needs, err := packing.unpacker.weigh(&draft)
		if err != nil {
			return nil, "", err
		}
		left := budget
		left.Room = budget.Room.Minus(needs)
		l := p.layOutPacked(m, packing, left)
		switch pastLimit := checkLimits(&draft, p.opts.Limits); {
		case l == nil:
			notPacked = "the packed data would need more segments than it may have"
		case l.Saved-bytes <= toBeat:
		case pastLimit != nil:
			notPacked = "the unpacker would make " + pastLimit.Error()
		case !budget.Room.Covers(needs):
			notPacked = "the unpacker would pass the bound on RAM or on functions"
		default:
			l.Saved, l.Needs = l.Saved-bytes, l.Needs.Plus(needs)
			best, toBeat = l, l.Saved
		}
	}
	if best != nil && best.unpacker != nil {
		notPacked = ""
	}
	return best, notPacked, nil
}

// layOutPacked is newLayout for a packing. The layout does not count the unpacker's cost yet.
func (p *Plan) layOutPacked(m *ir.Module, packing packing, budget Budget) *Layout {
	images := slices.Clone(p.images)
	images[p.largest].runs = packing.runs
	l := newLayout(m, images, Options{Pack: true}, budget)
	if l != nil {
		l.unpacker, l.Instructions = packing.unpacker, packing.unpacker.instructions
		l.LastAddress = packing.lastAddress
	}
	return l
}

func checkLimits(m *ir.Module, limits host.Limits) error {
	if limits == (host.Limits{}) {
		return nil
	}
	return limits.Check(host.Measure(m))
}

// SetData gives m the layout's segments. If it is packed, AddUnpacker must follow.
func (l *Layout) SetData(m *ir.Module) {
	m.Datas = l.datas
	m.Present = m.Present&^dataSections | l.present
}

// AddUnpacker appends the functions that unpack the data, if it is packed, and returns
// their indices. The last is now the start function, and ends by calling the old one.
// It writes to none of m's slices, so m may be a shallow copy.
func (l *Layout) AddUnpacker(m *ir.Module) (funcs []uint32, err error) {
	if l.unpacker == nil {
		return nil, nil
	}
	return l.unpacker.addTo(m)
}
