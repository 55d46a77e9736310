package size

// The changes between two reports.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// Matched counts the functions, imports aside, that both builds have.
	Matched int
	// Notes are things that the reader should know.
	Notes []string

	partners []ID // of the old functions
}

// A Change is a row of a diff.
type Change struct {
	Kind     Kind
	Name     string
	Status   Status
	Old, New int
	// Before and After are the function in each build that has it.
	Before, After *Function
	split         bool // a section whose contents have rows of their own
}

// A Status says how a row changed.
type Status string

// The ways to change.
const (
	Added   Status = "added"
	Removed Status = "removed"
	Grown   Status = "grown"
	Shrunk  Status = "shrunk"
)

// Delta returns the bytes that were added.
func (c Change) Delta() int { return c.New - c.Old }

// Label returns the row's name with what it is, unless the name says so.
func (c Change) Label() string { return label(c.Kind, c.Name) }

// Function returns the row's function as it is now, or was last.
func (c Change) Function() *Function { return cmp.Or(c.After, c.Before) }

func change(kind Kind, name string, old, new int) Change {
	c := Change{Kind: kind, Name: name, Old: old, New: new, Status: Shrunk}
	switch {
	case old == 0:
		c.Status = Added
	case new == 0:
		c.Status = Removed
	case new > old:
		c.Status = Grown
	}
	return c
}

// Compare finds the changes from old, which may be nil, to new.
func Compare(old, new *Report) *Diff {
	d := &Diff{Old: old, New: new}
	if old == nil {
		d.Notes = []string{"There is no baseline, so nothing was compared."}
		return d
	}
	d.compareFunctions()
	d.Sections = compareSums(old, new, func(r *Report, add func(Change, int)) {
		for _, s := range r.Sections {
			add(Change{Kind: s.kind(), Name: s.Name, split: s.split()}, s.Bytes)
		}
	})
	d.Data = compareSums(old, new, func(r *Report, add func(Change, int)) {
		for _, s := range r.Data {
			add(Change{Kind: DataRow, Name: Row{Kind: DataRow, Name: s.Name}.Whole()}, s.Bytes)
		}
	})
	d.Other = d.Delta()
	for _, c := range d.causes() {
		d.Other -= c.Delta()
	}
	for _, m := range []Metric{GzipMetric, BrotliMetric} {
		if a, b := m.compressor(old), m.compressor(new); a != b && a.Library != "" && b.Library != "" {
			d.Notes = append(d.Notes, fmt.Sprintf("The %s sizes come from different compressors: %s before, and %s now.", m, a, b))
		}
	}
	return d
}

// Delta returns the bytes that the file gained.
func (d *Diff) Delta() int {
	if d.Old == nil {
		return 0
	}
	return d.New.Bytes - d.Old.Bytes
}

func (d *Diff) compareFunctions() {
	ofOld, ofNew := match(d.Old, d.New)
	d.partners = ofOld
	add := func(before, after *Function) {
		var sizes [2]int
		for i, f := range []*Function{before, after} {
			if f != nil {
				sizes[i] = f.Bytes
			}
		}
		name := cmp.Or(after, before).Name
		if before != nil && after != nil && after.Source == Unnamed && before.Source == FromSymbol {
			name = before.Name
		}
		c := change(FunctionRow, name, sizes[0], sizes[1])
		c.Before, c.After = before, after
		d.Functions = append(d.Functions, c)
	}
	for i, partner := range ofNew {
		switch g := &d.New.Functions[i]; {
		case g.Source == FromImport:
		case partner == None:
			add(nil, g)
		default:
			if d.Matched++; d.resized(&d.Old.Functions[partner], g) {
				add(&d.Old.Functions[partner], g)
			}
		}
	}
	for i, partner := range ofOld {
		if f := &d.Old.Functions[i]; partner == None && f.Source != FromImport {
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
	case f.Bytes == g.Bytes || p.exact == q.exact:
		return false
	case p.shape != q.shape:
		return true
	case p.constants+p.addresses == q.constants+q.addresses:
		return false
	}
	return p.constants != q.constants || sameLayout(d.Old, d.New, f, g)
}

// compareSums adds up the bytes that rows gives to each kind and name.
func compareSums(old, new *Report, rows func(r *Report, add func(row Change, bytes int))) []Change {
	var order []Change
	sums := map[Change]*[2]int{}
	for i, r := range []*Report{old, new} {
		rows(r, func(row Change, bytes int) {
			if sums[row] == nil {
				sums[row], order = &[2]int{}, append(order, row)
			}
			sums[row][i] += bytes
		})
	}
	var changes []Change
	for _, row := range order {
		if sum := sums[row]; sum[0] != sum[1] {
			c := change(row.Kind, row.Name, sum[0], sum[1])
			c.split = row.split
			changes = append(changes, c)
		}
	}
	sortChanges(changes)
	return changes
}

func sortChanges(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int {
		x, y := a.Delta(), b.Delta()
		if byAmount := max(y, -y) - max(x, -x); byAmount != 0 {
			return byAmount
		}
		return cmp.Or(y-x, strings.Compare(a.Name, b.Name))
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
	if sortChanges(rows); d.Other != 0 {
		rows = append(rows, Change{Kind: OtherRow, Name: "other", New: d.Other})
	}
	return rows
}

// Groups returns the change in each group that has a function among the
// changes. A function that both builds have counts where it is now, as one of
// them may be stripped. Unlike the functions' changes, a group's includes its
// part of Other.
func (d *Diff) Groups(by Grouping) []Change {
	changed := set.New[string](0)
	for _, c := range d.Functions {
		changed.Insert(c.Function().Groups()[by])
	}
	if changed.Empty() {
		return nil
	}
	return compareSums(d.Old, d.New, func(r *Report, add func(Change, int)) {
		for i := range r.Functions {
			now := &r.Functions[i]
			if r == d.Old && d.partners[i] != None {
				now = &d.New.Functions[d.partners[i]]
			}
			if group := now.Groups()[by]; changed.Contains(group) {
				add(Change{Kind: GroupRow, Name: group}, r.Functions[i].Bytes)
			}
		}
	})
}
