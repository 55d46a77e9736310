package size

// Which data segments of two builds are the same. Their names do not settle that, since a tool
// that joins, splits or strips segments drops the names.

import (
	"cmp"

	"wasm-outline/internal/symbol"
	"wasm-outline/ir/size/internal/schema"

	"github.com/hashicorp/go-set/v3"
)

// unnamedData is the stem of the segments that have only a number.
const unnamedData = "data"

func (d *Diff) compareSegments() []Change {
	var sums changeSums
	for side, r := range [2]*Report{d.Old, d.New} {
		for _, s := range r.Data {
			sums.add(side, Change{Kind: schema.DataRow, Name: d.RowOfSegment(s.Name)}, weight{s.Bytes, s.Gzip})
		}
	}
	return sums.changes()
}

// RowOfSegment returns the name in Data that counts a segment of either build.
func (d *Diff) RowOfSegment(name string) string {
	return cmp.Or(d.segmentRows[symbol.Stem(name)], symbol.Stem(name))
}

// joinSegments returns one name for all the stems that stand for the same data.
func joinSegments(old, new *Report) map[string]string {
	oldStems, newStems := segmentStems(old), segmentStems(new)
	groups := map[string]*set.Set[string]{}
	join := func(a, b string) {
		if a == "" || a == b || groups[a] != nil && groups[a] == groups[b] {
			return
		}
		group := cmp.Or(groups[a], set.From([]string{a}))
		group.InsertSet(cmp.Or(groups[b], set.From([]string{b})))
		for stem := range group.Items() {
			groups[stem] = group
		}
	}
	byContents, byAddress := map[pieceKey]string{}, map[uint64]string{}
	for _, p := range old.Pieces {
		stem := symbol.Stem(old.Data[p.Segment].Name)
		byContents[p.contents()], byAddress[p.Address] = stem, stem
	}
	for _, p := range new.Pieces {
		stem := symbol.Stem(new.Data[p.Segment].Name)
		// The same bytes may stand in two segments that both builds have.
		if was := byContents[p.contents()]; !newStems.Contains(was) || !oldStems.Contains(stem) {
			join(was, stem)
		}
		// Data shifts, so an address is evidence only where there is no name. Each passive segment begins at 0.
		if was := byAddress[p.Address]; p.Address > 0 && (was == unnamedData || stem == unnamedData) {
			join(was, stem)
		}
	}
	rows := map[string]string{}
	for stem, group := range groups {
		group.Remove(unnamedData)
		rows[stem] = unnamedData
		if group.Size() == 1 {
			rows[stem] = group.Slice()[0]
		}
	}
	return rows
}

func segmentStems(r *Report) *set.Set[string] {
	return set.FromFunc(r.Data, func(s Segment) string { return symbol.Stem(s.Name) })
}
