package pack

// The first stage of every coder: tables are stored as package table says, and the
// unpacker ends by restoring them.

import (
	"context"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/outline/internal/pack/table"
)

const (
	// maxTableScratch is the most scratch space that columns take.
	maxTableScratch = 48 << 10
	// sumBytes is what unpackers/sums.wat reads and writes at a time.
	sumBytes = 4
	// A call of an unpacker takes about 13 bytes, which a download's compressor halves.
	callBytes, compressedCallBytes = 13, 6
)

// storedTables are those that an image holds in another form.
type storedTables struct {
	places []span
	// restore has the steps that undo that, which use no address above lastAddress.
	restore     []step
	lastAddress uint64
}

// withTables returns the image with its tables stored for a coder, or nil if none gains.
func (img *image) withTables(ctx context.Context, coder Coder) (*image, error) {
	regions := img.regions(2*img.inputBytes+maxTableScratch, longestGap)
	space := img.tableScratch(regions, coder)
	regions = img.tableRegions(regions)
	data := slice.Map(regions, img.read)
	opts := table.Options{Verbatim: coder == Quick, CallBytes: callBytes, MaxColumnBytes: space.roomBelow()}
	if coder.isForDownload() {
		opts.CallBytes = compressedCallBytes
	}
	tables, err := table.Find(ctx, data, opts)
	if len(tables) == 0 || err != nil {
		return nil, err
	}
	runs := slice.Map(tables, func(t table.Table) run {
		return run{regions[t.Region].start + uint64(t.Start), t.Stored(data[t.Region])}
	})
	stored := *img
	stored.tables = restoreTables(tables, slice.Map(runs, run.span), space)
	stored.runs = img.replace(stored.tables.places, runs)
	return &stored, nil
}

// restoreTables works out the steps for tables at some places: first all the columns, and then all the sums.
func restoreTables(tables []table.Table, places []span, space scratch) storedTables {
	stored := storedTables{places: places}
	columns, sums := step{program: "columns", turns: turns{}}, step{program: "sums", turns: turns{}}
	scratchBytes := 0
	for i, t := range tables {
		start, rows, width := int64(places[i].start), int64(t.Rows), int64(t.Width)
		stored.lastAddress = places[i].end - 1
		if t.ByColumns {
			columns.calls = append(columns.calls, []int64{start, rows, width})
			columns.turns["save"] += (rows*width + wordBytes - 1) / wordBytes
			columns.turns["column"] += width
			columns.turns["row"] += rows * width
			scratchBytes = max(scratchBytes, t.Size())
			stored.lastAddress += wordBytes - 1
		}
		for _, f := range t.Differences {
			bytesBelow := int64(sumBytes - f.Bytes)
			sums.calls = append(sums.calls, []int64{start + int64(f.Offset) - bytesBelow, rows, width, 8 * bytesBelow})
			sums.turns["row"] += rows
		}
	}
	if len(columns.calls) > 0 {
		address, clearing := space.takeBelow(scratchBytes)
		columns.values = map[string]int64{"scratch": int64(address)}
		stored.restore = []step{columns.byDistances(), clearing}
		stored.lastAddress = max(stored.lastAddress, space.below.end-1)
	}
	if len(sums.calls) > 0 {
		stored.restore = append(stored.restore, sums.byDistances())
	}
	return stored
}

// byDistances makes each call's address a distance from the one before. That is shorter,
// and stays the same when an edit moves all the later data.
func (s step) byDistances() step {
	for i := len(s.calls) - 1; i > 0; i-- {
		s.calls[i][0] -= s.calls[i-1][0]
	}
	s.calls[0] = slices.Insert(s.calls[0], 0, 0)
	return s
}

// tableRegions returns the parts of some regions in which tables may lie. Sums begin up to
// three bytes before a table, and columns are read up to a word past it.
func (img *image) tableRegions(regions []span) (inner []span) {
	limit := min(img.size-wordBytes, maxScratchAddress)
	for _, r := range regions {
		start := r.start + sumBytes - 1
		if end := min(r.end, limit); r.start < limit && start+minRegionBytes <= end {
			inner = append(inner, span{start, end})
		}
	}
	return inner
}

// tableScratch returns the largest space beside any region, as a space below. A Quick coder
// uses none above the data.
func (img *image) tableScratch(regions []span, coder Coder) (best scratch) {
	for _, r := range regions {
		around := img.scratchAround(regions, r)
		around.below.start = around.below.end - min(around.below.size(), maxTableScratch)
		around.above.end = around.above.start + min(around.above.size(), maxTableScratch)
		spaces := []span{best.below, around.below}
		if coder != Quick {
			spaces = append(spaces, around.above)
		}
		best.below = slices.MaxFunc(spaces, func(a, b span) int { return int(a.size()) - int(b.size()) })
	}
	return best
}
