package size

// A diff's changes by group and by source file.

import (
	"cmp"
	"iter"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/size/internal/schema"

	"github.com/hashicorp/go-set/v3"
)

// Groups returns the change in each group that has a function among the changes.
// Unlike the functions' changes, a group's includes its part of Other, unless the diff is Outlined.
func (d *Diff) Groups(by Grouping) []Change {
	if len(d.Functions) == 0 {
		return nil
	}
	hasRow, changed := d.changedFunctions(), set.New[string](0)
	var sums changeSums
	for f, shares := range d.Shares(by) {
		for _, c := range shares {
			sums.add(inOld, Change{Kind: c.Kind, Name: c.Name}, weight{c.Old, c.OldGzip})
			sums.add(inNew, Change{Kind: c.Kind, Name: c.Name}, weight{c.New, c.NewGzip})
			if hasRow.Contains(f) {
				changed.Insert(c.Name)
			}
		}
	}
	return slice.Filter(sums.changes(), func(c Change) bool { return changed.Contains(c.Name) })
}

// Shares yields each function that either build has, as it is now or was last, with its
// part of each group. It leaves out imports, and helpers if the diff is Outlined.
func (d *Diff) Shares(by Grouping) iter.Seq2[*Function, []Change] {
	return func(yield func(*Function, []Change) bool) {
		oldFiles := d.movedFiles()
		for before, after := range d.pairs {
			var sums changeSums
			for side, shares := range d.divide(before, after, by, oldFiles) {
				for _, g := range shares {
					sums.add(side, Change{Kind: schema.GroupRow, Name: g.Name}, weight{g.Bytes, g.Gzip})
				}
			}
			if !yield(cmp.Or(after, before), sums.all()) {
				return
			}
		}
	}
}

// divide returns a function's shares in the old build and in the new. It counts where it is now, since
// names may differ. But if only one build knows its source files, it counts in those in both.
func (d *Diff) divide(before, after *Function, by Grouping, oldFiles []string) [2][]Group {
	if before == nil {
		return [2][]Group{inNew: after.shares(by, d.New.Files)}
	}
	if after == nil {
		return [2][]Group{inOld: before.shares(by, oldFiles)}
	}
	now, hadFiles := after.shares(by, d.New.Files), by >= ByFile && len(before.Files) > 0
	switch {
	case hadFiles && len(after.Files) == 0:
		now = scaledTo(after.weight(), before, before.shares(by, oldFiles))
	case hadFiles && !d.Outlined():
		return [2][]Group{before.shares(by, oldFiles), now}
	}
	return [2][]Group{scaledTo(d.weightBefore(before, after), after, now), now}
}

// scaledTo divides a size as a function is divided into shares.
func scaledTo(size weight, f *Function, shares []Group) []Group {
	shares, rest := slices.Clone(shares), size
	for i := range shares {
		g := &shares[i]
		g.Bytes, g.Gzip = prorate(size.bytes, g.Bytes, f.Bytes), prorate(size.gzip, g.Bytes, f.Bytes)
		rest = weight{rest.bytes - g.Bytes, rest.gzip - g.Gzip}
	}
	shares[0].Bytes += rest.bytes
	shares[0].Gzip += rest.gzip
	return shares
}
