package size

// The changes between two sets of files.

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"wasm-outline/internal/parallel"
)

// A SetDiff says which files of a set came, went or changed, and how.
type SetDiff struct {
	// Old is nil on a first run, which has no baseline and so no changes.
	Old, New *Set
	// Files has every file of either set once, the largest change first.
	Files []FileChange
	// Notes are things that the reader should know.
	Notes []string
}

// A FileChange is a file that one set has, or both.
type FileChange struct {
	Old, New *Report // nil in a set that lacks the file
	// Diff and PairedBy are set if both have it.
	Diff     *Diff
	PairedBy pairing // "path", "name" or "content"
}

// Report returns the file's report as it is now, or was last.
func (c FileChange) Report() *Report { return cmp.Or(c.New, c.Old) }

// Sizes returns the totals before and after, which are zero where the file is absent.
func (c FileChange) Sizes() (old, new Totals) {
	if c.Old != nil {
		old = c.Old.Totals
	}
	if c.New != nil {
		new = c.New.Totals
	}
	return old, new
}

// Delta returns the bytes that the set gained by this file.
func (c FileChange) Delta() int {
	old, new := c.Sizes()
	return new.Bytes - old.Bytes
}

// Status says how the file's size changed.
func (c FileChange) Status() Status {
	old, new := c.Sizes()
	return statusOf(old.Bytes, new.Bytes)
}

// CompareSets pairs the files of old, which may be nil, with those of new, and
// compares each pair. It fails only if ctx ends.
func CompareSets(ctx context.Context, old, new *Set) (*SetDiff, error) {
	d := &SetDiff{Old: old, New: new}
	switch {
	case old == nil:
		d.Files, d.Notes = pairFiles(nil, new.Reports), Compare(nil, nil).Notes
		return d, nil
	case old.Single && new.Single:
		d.Files = []FileChange{{Old: old.Reports[0], New: new.Reports[0], PairedBy: samePath}}
	default:
		d.Files = pairFiles(old.Reports, new.Reports)
	}
	err := parallel.Each(ctx, len(d.Files), func(i int) {
		if c := &d.Files[i]; c.Old != nil && c.New != nil {
			c.Diff = Compare(c.Old, c.New)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(d.Files, func(a, b FileChange) int {
		return cmp.Or(compareDeltas(a.Delta(), b.Delta()), strings.Compare(a.Report().File, b.Report().File))
	})
	for _, c := range d.Files {
		if c.Diff == nil {
			continue
		}
		for _, note := range c.Diff.Notes {
			if !slices.Contains(d.Notes, note) {
				d.Notes = append(d.Notes, note)
			}
		}
	}
	return d, nil
}

// Single returns the diff of the one file, if the sets are single, or else nil.
func (d *SetDiff) Single() *Diff {
	switch {
	case !d.New.Single:
		return nil
	case d.Old == nil:
		return &Diff{New: d.New.Reports[0], Notes: d.Notes}
	case d.Old.Single:
		return d.Files[0].Diff
	}
	return nil
}
