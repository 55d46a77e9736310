package size

// The changes between two reports.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir/size/internal/schema"

	"github.com/hashicorp/go-set/v3"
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
	// headers, and indices and addresses that now take more bytes or fewer.
	Other int
	// OtherGzip is the change in the gzip size that no other of [Diff.Rows] has. Code
	// that keeps its size still compresses differently.
	OtherGzip int
	// Pieces are the strings and other data that came and went. They explain the
	// change in Data, and are not counted again in any sum.
	Pieces []Change
	// Matched counts the functions, imports aside, that both builds have.
	Matched int
	// Notes are things that the reader should know.
	Notes []string

	partners []ID // of the old functions
}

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
	ofOld, ofNew := match(old, new)
	d.partners = ofOld
	d.compareFunctions(ofOld, ofNew)
	d.comparePieces(d.findNeeders(ofOld, ofNew))
	d.Sections = compareSums(old, new, func(r *Report, add func(Change, weight)) {
		for _, s := range r.Sections {
			add(Change{Kind: s.kind(), Name: s.Name, split: s.split()}, weight{s.Bytes, s.Gzip})
		}
	})
	d.Data = compareSums(old, new, func(r *Report, add func(Change, weight)) {
		for _, s := range r.Data {
			add(Change{Kind: schema.DataRow, Name: symbol.Stem(s.Name)}, weight{s.Bytes, s.Gzip})
		}
	})
	d.Other, d.OtherGzip = d.Delta(), new.Gzip-old.Gzip
	for _, c := range d.causes() {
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

func (d *Diff) compareFunctions(ofOld, ofNew []ID) {
	add := func(before, after *Function) {
		c := Change{Kind: schema.FunctionRow, Name: cmp.Or(after, before).Name, Before: before, After: after}
		if before != nil && after != nil && after.Source == unnamed && before.hasSymbol() {
			c.Name = before.Name
		}
		d.Functions = append(d.Functions, c.between(before.weight(), after.weight()))
	}
	for i, partner := range ofNew {
		switch g := &d.New.Functions[i]; {
		case g.Imported():
		case partner == None:
			add(nil, g)
		default:
			d.Matched++
			if d.resized(&d.Old.Functions[partner], g) {
				add(&d.Old.Functions[partner], g)
			}
		}
	}
	for i, partner := range ofOld {
		if f := &d.Old.Functions[i]; partner == None && !f.Imported() {
			add(f, nil)
		}
	}
	sortChanges(d.Functions)
}

// resized reports whether a function's size changed for a reason of its own,
// and not just because an index or an address in it has another width.
func (d *Diff) resized(f, g *Function) bool {
	p, q := &f.Fingerprint, &g.Fingerprint
	switch {
	case f.Bytes == g.Bytes || p.Exact == q.Exact:
		return false
	case p.Shape != q.Shape:
		return true
	case p.Constants+p.Addresses == q.Constants+q.Addresses:
		return false
	}
	return p.Constants != q.Constants || sameLayout(d.Old, d.New, f, g)
}

// compareSums adds up the bytes that rows gives to each kind and name.
func compareSums(old, new *Report, rows func(r *Report, add func(Change, weight))) []Change {
	var sums ordered.Map[Change, [2]weight]
	for i, r := range []*Report{old, new} {
		rows(r, func(row Change, w weight) {
			sum := &sums.At(row)[i]
			sum.bytes += w.bytes
			sum.gzip += w.gzip
		})
	}
	var changes []Change
	for i, sum := range sums.Values {
		if c := sums.Keys[i].between(sum[0], sum[1]); c.Status != Unchanged {
			changes = append(changes, c)
		}
	}
	sortChanges(changes)
	return changes
}

// compareDeltas puts the larger change first, and growth before a loss of the same amount.
func compareDeltas(a, b int) int { return cmp.Or(max(b, -b)-max(a, -a), b-a) }

func sortChanges(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(compareDeltas(a.Delta(), b.Delta()), strings.Compare(a.Name, b.Name))
	})
}

func (d *Diff) causes() []Change {
	rows := slices.Concat(d.Functions, d.Data)
	for _, c := range d.Sections {
		if !c.split {
			rows = append(rows, c)
		}
	}
	return rows
}

// Rows lists every change once, the largest first, and last an OtherRow unless
// that is zero. They sum to Delta.
func (d *Diff) Rows() []Change {
	rows := d.causes()
	sortChanges(rows)
	if d.Other != 0 {
		rows = append(rows, Change{Kind: schema.OtherRow, Name: "other", New: d.Other, NewGzip: d.OtherGzip})
	}
	return rows
}

// Groups returns the change in each group that has a function among the
// changes. A function that both builds have counts where it is now, as one of
// them may be stripped. Unlike the functions' changes, a group's includes its
// part of Other.
func (d *Diff) Groups(by Grouping) []Change {
	if len(d.Functions) == 0 {
		return nil
	}
	oldFiles := d.movedFiles()
	sharesOf := func(r *Report, f *Function) []Group {
		if r == d.New {
			return f.shares(by, r.Files)
		}
		if d.partners[f.ID] == None {
			return f.shares(by, oldFiles)
		}
		now := &d.New.Functions[d.partners[f.ID]]
		if by >= ByFile && len(f.Files) > 0 && len(now.Files) > 0 {
			return f.shares(by, oldFiles)
		}
		return scaledTo(f, now, now.shares(by, d.New.Files))
	}
	changed := set.New[string](0)
	for _, c := range d.Functions {
		var groups []Group
		if c.Before != nil {
			groups = sharesOf(d.Old, c.Before)
		}
		if c.After != nil {
			groups = append(groups, sharesOf(d.New, c.After)...)
		}
		for _, g := range groups {
			changed.Insert(g.Name)
		}
	}
	return compareSums(d.Old, d.New, func(r *Report, add func(Change, weight)) {
		for i := range r.Functions {
			for _, g := range sharesOf(r, &r.Functions[i]) {
				if changed.Contains(g.Name) {
					add(Change{Kind: schema.GroupRow, Name: g.Name}, weight{g.Bytes, g.Gzip})
				}
			}
		}
	})
}

// scaledTo divides f as the function now is divided into shares.
func scaledTo(f, now *Function, shares []Group) []Group {
	rest := f.weight()
	for i := range shares {
		g := &shares[i]
		g.Bytes, g.Gzip = prorate(f.Bytes, g.Bytes, now.Bytes), prorate(f.Gzip, g.Bytes, now.Bytes)
		rest = weight{rest.bytes - g.Bytes, rest.gzip - g.Gzip}
	}
	shares[0].Bytes += rest.bytes
	shares[0].Gzip += rest.gzip
	return shares
}
