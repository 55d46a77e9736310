package table

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/slice"
)

// Options describe the compressor, and what it takes to restore a table.
type Options struct {
	// Verbatim says that it writes each literal in 8 bits, and not by how often that comes.
	Verbatim bool
	// CallBytes is charged for each field that is stored as differences, and for columns.
	CallBytes int
	// MaxColumnBytes is the largest table that may be stored by columns.
	MaxColumnBytes int
}

const (
	minRows, maxFieldBytes = 6, 4
	// maxOrder is how often the differences of one field may be taken.
	maxOrder = 2
)

// A region is some of the data, and what that costs as it is.
type region struct {
	index  int
	data   []byte
	prices []int32
	// copiedTo has, for each byte, the distance to its last long copy in any region, or 0.
	copiedTo []int32
}

// A candidate is a table, and the price that it is estimated to save.
type candidate struct {
	Table
	gain int
}

// Find returns the tables that are worth storing in another form, in order. They do not overlap.
// The regions may have 2 GiB together.
func Find(ctx context.Context, data [][]byte, opts Options) ([]Table, error) {
	regions := priceRegions(data, opts.Verbatim)
	stretches, err := allStretches(ctx, regions, opts.MaxColumnBytes)
	if err != nil {
		return nil, err
	}
	candidates := make([][]candidate, len(stretches))
	err = parallel.For(ctx, len(stretches), func() func(int) error {
		d := designer{Options: opts, estimator: estimator{verbatim: opts.Verbatim}}
		return func(i int) error {
			d.region = &regions[stretches[i].region]
			candidates[i] = d.candidates(stretches[i])
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	tables := slices.DeleteFunc(bestDisjoint(slices.Concat(candidates...)), func(t Table) bool {
		return gzipGain(ctx, &t, data[t.Region]) <= opts.CallBytes
	})
	return tables, ctx.Err()
}

// priceRegions prices them as one, since a compressor finds matches from each to the others.
func priceRegions(data [][]byte, verbatim bool) []region {
	const longCopy = 8
	all := slices.Concat(data...)
	copiedTo := make([]int32, len(all))
	e := estimator{verbatim: verbatim, onMatch: func(at int, m match) {
		if m.length < longCopy || m.distance < m.length {
			return
		}
		for i := range m.length {
			copiedTo[at-m.distance+i] = int32(m.distance)
		}
	}}
	e.price(all)
	regions, at := make([]region, len(data)), 0
	for i, bytes := range data {
		regions[i] = region{i, bytes, e.prices[at:][:len(bytes)], copiedTo[at:][:len(bytes)]}
		at += len(bytes)
	}
	return regions
}

// allStretches looks at three scales. It adds the variants of each stretch that are worth a try.
func allStretches(ctx context.Context, regions []region, maxColumnBytes int) (all []stretch, _ error) {
	cutCharges := []int{100 * bit, 400 * bit, 3000 * bit}
	found := make([][]stretch, len(regions)*len(cutCharges))
	err := parallel.Each(ctx, len(found), func(i int) {
		found[i] = regions[i/len(cutCharges)].stretches(ctx, cutCharges[i%len(cutCharges)])
	})
	seen := map[stretch]bool{}
	for _, s := range slices.Concat(found...) {
		if seen[s] {
			continue
		}
		seen[s] = true
		for _, width := range widthsLike(s.width) {
			s.width = width
			all = append(append(all, s), s.blocks(maxColumnBytes)...)
		}
	}
	return all, err
}

// widthsLike returns a width, and the usual ones that can pass for it.
func widthsLike(width int) []int {
	widths := slice.Filter([]int{1, 2, 4, 8}, func(w int) bool { return w < width && width%w == 0 || w == 2*width })
	return append(widths, width)
}

// blocks cuts a stretch that is too large for columns into parts that are not.
func (s stretch) blocks(maxBytes int) (blocks []stretch) {
	size := maxBytes / s.width * s.width
	if s.end-s.start <= size || s.width == 1 || size < minRows*s.width {
		return nil
	}
	for start := s.start; start < s.end; start += size {
		blocks = append(blocks, stretch{s.region, start, min(start+size, s.end), s.width})
	}
	return blocks
}

// bestDisjoint returns the candidates that gain most without overlapping, by weighted interval scheduling.
func bestDisjoint(candidates []candidate) (tables []Table) {
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.end(), b.end()))
	})
	countBefore := func(c *candidate) int {
		return sort.Search(len(candidates), func(i int) bool {
			return cmp.Or(cmp.Compare(candidates[i].Region, c.Region), cmp.Compare(candidates[i].end(), c.Start)) > 0
		})
	}
	best := make([]int, len(candidates)+1) // the gain from the first so many
	for i := range candidates {
		best[i+1] = max(best[i], best[countBefore(&candidates[i])]+candidates[i].gain)
	}
	for n := len(candidates); n > 0; {
		if best[n] == best[n-1] {
			n--
			continue
		}
		tables = append(tables, candidates[n-1].Table)
		n = countBefore(&candidates[n-1])
	}
	slices.Reverse(tables)
	return tables
}

// gzipGain is a second opinion. The estimate is too hopeful of some tables that are full of short matches.
func gzipGain(ctx context.Context, t *Table, region []byte) int {
	before, _ := compress.GzipCodec().Size(ctx, region[t.Start:t.end()])
	after, _ := compress.GzipCodec().Size(ctx, t.Stored(region))
	return before - after
}
