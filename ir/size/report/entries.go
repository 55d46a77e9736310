package report

// The lines of a report's tables and of its CSV.

import (
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// An entry is a row of a report, a group, or a sum of rows.
type entry struct {
	size.Row
	report        *size.Report
	count, saving int
}

func (e *entry) add(other entry) {
	e.Bytes += other.Bytes
	e.Gzip += other.Gzip
	e.count += other.count
	e.saving += other.saving
}

func (v sizeView) entry(row size.Row) entry {
	e := entry{Row: row, report: v.Report, count: 1}
	if row.Function != nil {
		e.saving = row.Function.Saving
	}
	return e
}

// rows returns all that sum to the file: with pieces in place of segments, if the options say so.
func (v sizeView) rows(opts Options) []entry {
	if opts.Data {
		return slice.Map(v.PieceRows(), v.entry)
	}
	return slice.Map(v.Rows(), v.entry)
}

func (v sizeView) groups(by size.Grouping) []entry {
	return slice.Map(v.Groups(by), func(g size.Group) entry {
		row := size.Row{Kind: schema.GroupRow, Name: g.Name, Bytes: g.Bytes, Gzip: g.Gzip}
		return entry{row, v.Report, g.Functions, g.Saving}
	})
}

// sums adds up rows by name.
type sums struct{ ordered.Map[string, entry] }

func (s *sums) add(name string, bytes, gzip int) {
	s.At(name).add(entry{Row: size.Row{Bytes: bytes, Gzip: gzip}, count: 1})
	s.At(name).Name = name
}

// describe returns an entry's name for a table, and a remark on it.
func (e entry) describe() (name, note string) {
	switch {
	case e.Function != nil:
		return e.Name, noteOn(e.report, e.Function)
	case e.Piece != nil:
		return shorten(e.Name, longestText), noteOnPiece(e.report, e.Piece)
	}
	return e.Label(), ""
}

// A tabulator makes the tables of a report, or of a set of them.
type tabulator struct {
	size.Totals
	opts    Options
	gzip    bool // rows go by their compressed size
	savings bool // functions and groups have a column for theirs
	ofSet   bool // each row names its file
}

func (t tabulator) weight(e entry) int {
	if t.gzip {
		return e.Gzip
	}
	return e.Bytes
}

// The columns that a table may have after its sizes.
const retainedColumn, savingColumn = "Retained", "Saving"

// figure returns what an entry has in a column. Any other than those two is a count.
func (e entry) figure(column string) string {
	switch {
	case column == savingColumn:
		return display.Comma(e.saving)
	case column != retainedColumn:
		return display.Comma(e.count)
	case e.Function != nil:
		return display.Comma(e.Function.Retained)
	}
	return ""
}

// list fills a table with the largest entries, and sums the rest.
func (t tabulator) list(out table, entries []entry, columns ...string) table {
	columns = slice.Filter(columns, func(column string) bool { return column != savingColumn || t.savings })
	out.columns = append([]string{"Bytes", "Share"}, columns...)
	if t.gzip {
		out.columns = append([]string{"Gzip", "Share", "Bytes"}, columns...)
	}
	add := func(name, note string, e entry) {
		sizes := []string{display.Comma(e.Bytes), share(e.Bytes, t.Bytes)}
		if t.gzip {
			sizes = []string{display.Comma(e.Gzip), share(e.Gzip, t.Gzip), display.Comma(e.Bytes)}
		}
		out.add(name, note, append(sizes, slice.Map(columns, e.figure)...)...)
	}
	n, others := out.rowsToList(len(entries), t.opts), 0
	var rest entry
	for i, e := range largestFirst(slices.Clone(entries), t.weight) {
		// What outlining made is worth seeing, however small.
		if isHelpers := e.Kind == schema.GroupRow && e.Name == schema.HelperGroup; i >= n && (!isHelpers || t.ofSet) {
			rest.add(e)
			others++
			continue
		}
		name, note := e.describe()
		if t.ofSet {
			note = joinNotes(e.report.File, note)
		}
		add(name, note, e)
	}
	if others > 0 {
		add("", more(others), rest)
	}
	return out
}
