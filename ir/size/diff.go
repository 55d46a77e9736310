package size

// The changes between two reports.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size/internal/schema"
)

// A Diff says what made a file grow or shrink. Functions, Data, the Sections
// other than code and data, and Other sum to the change in its size.
type Diff struct {
	// Old is nil on a first run, which has no baseline and so no changes.
	Old, New *Report
	// Each list has only what changed in size, the largest change first.
	Functions, Data []Change
	// Sections sum to the change by themselves.
	Sections []Change
	// Other is the rest of the change in the code and data sections: their
	// headers, indices and addresses that now take more bytes or fewer, and
	// what only the outliner did otherwise.
	Other int
	// OtherGzip is the change in the gzip size that no function, data or other section has. Code
	// that keeps its size still compresses differently.
	OtherGzip int
	// Pieces are the strings and other data that came and went. They explain the
	// change in Data, and are not counted again in any sum.
	Pieces []Change
	// Matched counts the functions, imports aside, that both builds have.
	Matched int
	// Notes are things that the reader should know.
	Notes []string

	partners    [2][]ID           // of each side's functions
	outlined    *buildPair        // nil unless a build is known to be outlined
	segmentRows map[string]string // by stem, where that is not the name of its row
}

// The sides of a diff.
const inOld, inNew = 0, 1

// A Change is a row of a diff.
type Change struct {
	// Kind is "function", "data", "piece", "section", "custom", "header", "group" or "other".
	Kind     schema.Kind
	Name     string
	Status   Status
	Old, New int
	// OldGzip and NewGzip mean something if [Diff.HasGzipShares].
	OldGzip, NewGzip int
	// Before and After are the function in each build that has it.
	Before, After *Function
	Piece         *Piece // of a PieceRow, in the build that has it
	// NeededBy is the function that an added function or piece is there for, or a
	// removed one was. It is the new build's if that has it, and nil if none is known.
	NeededBy *Function
	split    bool // a section whose contents have rows of their own
}

// A Status says how a row changed.
type Status string

// The ways to change.
const (
	Added   Status = "added"
	Removed Status = "removed"
	Grown   Status = "grown"
	Shrunk  Status = "shrunk"
	// Unchanged is for a file or a function that kept its size.
	Unchanged Status = "unchanged"
)

// Delta returns the bytes that were added.
func (c Change) Delta() int { return c.New - c.Old }

// GzipDelta returns the compressed bytes that were added.
func (c Change) GzipDelta() int { return c.NewGzip - c.OldGzip }

// Label returns the row's name with what it is, unless the name says so.
func (c Change) Label() string { return label(c.Kind, c.Name) }

// Function returns the row's function as it is now, or was last.
func (c Change) Function() *Function { return cmp.Or(c.After, c.Before) }

// A weight is a row's bytes, raw and compressed.
type weight struct{ bytes, gzip int }

func (f *Function) weight() weight {
	if f == nil {
		return weight{}
	}
	return weight{f.Bytes, f.Gzip}
}

// between gives a change its sizes and its status.
func (c Change) between(old, new weight) Change {
	c.Old, c.OldGzip, c.New, c.NewGzip = old.bytes, old.gzip, new.bytes, new.gzip
	c.Status = statusOf(c.Old, c.New)
	return c
}

func statusOf(old, new int) Status {
	switch {
	case old == new:
		return Unchanged
	case old == 0:
		return Added
	case new == 0:
		return Removed
	case new > old:
		return Grown
	}
	return Shrunk
}

// Compare finds the changes from old, which may be nil, to new.
func Compare(old, new *Report) *Diff {
	d := &Diff{Old: old, New: new}
	if old == nil {
		d.Notes = []string{"There is no baseline, so nothing was compared."}
		return d
	}
	d.partners[inOld], d.partners[inNew] = match(old, new)
	if d.outlined = findHelpers(old, new, d.partners); d.Outlined() {
		d.partners = [2][]ID{d.outlined[inOld].partner, d.outlined[inNew].partner}
	}
	d.compareFunctions()
	hasNewData := d.comparePieces(d.findNeeders(d.partners[inOld], d.partners[inNew]))
	var sections changeSums
	for side, r := range [2]*Report{old, new} {
		for _, s := range r.Sections {
			sections.add(side, Change{Kind: s.kind(), Name: s.Name, split: s.split()}, weight{s.Bytes, s.Gzip})
		}
	}
	d.Sections = sections.changes()
	d.segmentRows = joinSegments(old, new)
	// If every piece is the same, only the outliner has cut the segments otherwise.
	if hasNewData || !d.Outlined() {
		d.Data = d.compareSegments()
	}
	d.Other, d.OtherGzip = d.Delta(), new.Gzip-old.Gzip
	for _, c := range d.rowsBut(func(c Change) bool { return c.split }) {
		d.Other -= c.Delta()
		d.OtherGzip -= c.GzipDelta()
	}
	d.addNotes()
	return d
}

func (d *Diff) addNotes() {
	old, new := d.Old, d.New
	for _, note := range old.Notes {
		d.Notes = append(d.Notes, "Of the old build: "+note)
	}
	d.Notes = append(d.Notes, new.Notes...)
	if len(d.Data) > 0 && old.HasPieces != new.HasPieces {
		d.Notes = append(d.Notes, "One report was saved without the pieces of its data, so strings were not compared.")
	}
	if new.seemsOutlined() && !old.hasSkeletons() {
		d.Notes = append(d.Notes, "The baseline was saved by an older release, so helpers are compared "+
			"as other functions are. Save it again.")
	}
	for _, m := range []Metric{GzipMetric, BrotliMetric} {
		if a, b := m.compressor(old), m.compressor(new); a != b && a.Library != "" && b.Library != "" {
			note := fmt.Sprintf("The %s sizes come from different compressors: %s before, and %s now.", m, a, b)
			d.Notes = append(d.Notes, note)
		}
	}
}

// HasGzipShares reports whether the changes have compressed sizes.
func (d *Diff) HasGzipShares() bool {
	return d.Old != nil && d.Old.HasGzipShares && d.New.HasGzipShares
}

// Delta returns the bytes that the file gained.
func (d *Diff) Delta() int {
	if d.Old == nil {
		return 0
	}
	return d.New.Bytes - d.Old.Bytes
}

func (f *Function) hasSymbol() bool { return f.Source == fromSymbol || f.Source == fromDebug }

// pairs yields each function of the new build after its partner, and then each that was
// removed. One of the two may be nil. It leaves out imports and the helpers that it knows.
func (d *Diff) pairs(yield func(before, after *Function) bool) {
	for i, partner := range d.partners[inNew] {
		var before *Function
		if partner != None {
			before = &d.Old.Functions[partner]
		}
		if f := &d.New.Functions[i]; !f.Imported() && !d.isHelper(inNew, f) && !yield(before, f) {
			return
		}
	}
	for i, partner := range d.partners[inOld] {
		if f := &d.Old.Functions[i]; partner == None && !f.Imported() && !d.isHelper(inOld, f) && !yield(f, nil) {
			return
		}
	}
}

func (d *Diff) compareFunctions() {
	for before, after := range d.pairs {
		c := Change{Kind: schema.FunctionRow, Name: cmp.Or(after, before).Name, Before: before, After: after}
		if before != nil && after != nil {
			d.Matched++
			if !d.resized(before, after) {
				continue
			}
			if after.Source == unnamed && before.hasSymbol() {
				c.Name = before.Name
			}
		}
		d.Functions = append(d.Functions, c.between(d.weightBefore(before, after), after.weight()))
	}
	sortChanges(d.Functions)
}

// resized reports whether a function's size changed for a reason of its own,
// and not just because an index or an address in it has another width.
func (d *Diff) resized(f, g *Function) bool {
	p, q := &f.Fingerprint, &g.Fingerprint
	switch {
	case d.Outlined():
		return d.weightBefore(f, g).bytes != g.Bytes
	case f.Bytes == g.Bytes || p.Exact == q.Exact:
		return false
	case p.Shape != q.Shape:
		return true
	case p.Constants+p.Addresses == q.Constants+q.Addresses:
		return false
	}
	return p.Constants != q.Constants || sameLayout(d.Old, d.New, f, g)
}

// changeSums adds up each side's sizes for the rows of one kind and name.
type changeSums struct{ ordered.Map[Change, [2]weight] }

func (s *changeSums) add(side int, row Change, w weight) {
	sum := &s.At(row)[side]
	sum.bytes += w.bytes
	sum.gzip += w.gzip
}

func (s *changeSums) all() []Change {
	changes := make([]Change, len(s.Keys))
	for i, sum := range s.Values {
		changes[i] = s.Keys[i].between(sum[inOld], sum[inNew])
	}
	return changes
}

// changes returns those that changed in size, the largest change first.
func (s *changeSums) changes() []Change {
	changes := slice.Filter(s.all(), func(c Change) bool { return c.Status != Unchanged })
	sortChanges(changes)
	return changes
}

// compareDeltas puts the larger change first, and growth before a loss of the same amount.
func compareDeltas(a, b int) int { return cmp.Or(abs(b)-abs(a), b-a) }

func sortChanges(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(compareDeltas(a.Delta(), b.Delta()), strings.Compare(a.Name, b.Name))
	})
}

// rowsBut lists the changes in functions, data and all but some sections.
func (d *Diff) rowsBut(isLeftOut func(section Change) bool) []Change {
	return slices.Concat(d.Functions, d.Data, slices.DeleteFunc(slices.Clone(d.Sections), isLeftOut))
}

// Rows lists every change once, the largest first. Last comes an OtherRow unless that
// is zero, named "outlining" if the diff is [Diff.Outlined]. They sum to Delta.
func (d *Diff) Rows() []Change {
	rows := d.rowsBut(func(c Change) bool { return c.split || d.isOutliners(c) })
	sortChanges(rows)
	if rest := d.Rest(rows); rest.New != 0 {
		rows = append(rows, rest)
	}
	return rows
}

// Rest returns the OtherRow that makes some changes sum to Delta.
func (d *Diff) Rest(changes []Change) Change {
	rest := Change{Kind: schema.OtherRow, Name: "other", New: d.Delta() - slice.Sum(changes, Change.Delta)}
	if d.HasGzipShares() {
		rest.NewGzip = d.New.Gzip - d.Old.Gzip - slice.Sum(changes, Change.GzipDelta)
	}
	if d.Outlined() {
		rest.Name = "outlining"
	}
	return rest
}
