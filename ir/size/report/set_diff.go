package report

// A diff of sets, as tables, records and JSON.

import (
	"cmp"
	"io"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// SetDiff writes the changes between two sets. Those between single sets are
// their files', as [Diff] writes them.
func SetDiff(w io.Writer, d *size.SetDiff, opts Options) error {
	switch single := d.Single(); {
	case d.Old == nil && single != nil:
		return write(w, firstRunView{diffView{single}, sizeView{single.New}}, opts)
	case d.Old == nil:
		return write(w, firstRunView{setDiffView{d}, setView{d.New}}, opts)
	case single != nil:
		return Diff(w, single, opts)
	}
	return write(w, setDiffView{d}, opts)
}

// A firstRunView is a diff without a baseline. For people it is the new report
// alone, under a title that says so first, lest it pass for a comparison.
type firstRunView struct {
	view   // of the diff
	report view
}

const firstRunTitle = "There is no baseline, so nothing was compared. "

func (v firstRunView) document(opts Options) document {
	d := v.report.document(opts)
	d.title = firstRunTitle + d.title
	return d
}

func (v firstRunView) page(opts Options) page {
	p := v.report.page(opts)
	p.Title = firstRunTitle + p.Title
	return p
}

type setDiffView struct{ *size.SetDiff }

// whole returns a diff that has only the sets' names and totals.
func (v setDiffView) whole() diffView {
	return diffView{&size.Diff{
		Old: &size.Report{File: nameOfSet(v.Old), Totals: v.Old.Totals()},
		New: &size.Report{File: nameOfSet(v.New), Totals: v.New.Totals()},
	}}
}

// nameOfSet counts the files of a set that has no name, as that of several paths has not.
func nameOfSet(s *size.Set) string { return cmp.Or(s.Name, display.Plural(len(s.Reports), "file")) }

func (v setDiffView) document(opts Options) document {
	d := document{title: v.whole().title(), notes: append([]string{v.tally()}, v.Notes...)}
	d.add(v.whole().totalTable())
	d.add(v.fileTable(opts))
	changed := v.changedPairs()
	if len(changed) != 1 {
		c := changeLister{changed, opts}
		d.add(c.groups())
		d.add(c.changes())
		d.add(c.strings())
		d.add(c.otherPieces())
		return d
	}
	// The one pair has its own tables, but for the first, of its totals.
	for _, t := range changed[0].document(opts).tables[1:] {
		t.title += " in " + changed[0].New.File
		d.add(t)
	}
	return d
}

// changedPairs lists the diffs of the files that both sets have, and in which some row changed.
func (v setDiffView) changedPairs() []diffView {
	changed := slice.Filter(v.Files, func(c size.FileChange) bool { return c.Diff != nil && len(c.Diff.Rows()) > 0 })
	return slice.Map(changed, func(c size.FileChange) diffView { return diffView{c.Diff} })
}

func (v setDiffView) tally() string {
	n := map[size.Status]int{}
	for _, c := range v.Files {
		n[c.Status()]++
	}
	return tally("Files", n)
}

func (v setDiffView) fileTable(opts Options) table {
	t := table{title: "Files", columns: []string{"Change", "Old", "New", "Gzip change", "Status"}, heading: "File"}
	gzipDelta := func(c size.FileChange) int {
		old, new := c.Sizes()
		return new.Gzip - old.Gzip
	}
	n := t.rowsToList(len(v.Files), opts)
	for _, c := range v.Files[:n] {
		old, new := c.Sizes()
		note := ""
		if name := oldName(c); name != "" {
			note = "was " + name
		}
		t.add(c.Report().File, note, display.Signed(c.Delta()), sizeOrBlank(old.Bytes), sizeOrBlank(new.Bytes),
			display.Signed(gzipDelta(c)), string(c.Status()))
	}
	if rest := v.Files[n:]; len(rest) > 0 {
		delta, ofGzip := slice.Sum(rest, size.FileChange.Delta), slice.Sum(rest, gzipDelta)
		t.add("", more(len(rest)), display.Signed(delta), "", "", display.Signed(ofGzip))
	}
	return t
}

func sizeOrBlank(bytes int) string {
	if bytes == 0 {
		return ""
	}
	return display.Comma(bytes)
}

// oldName returns the path that a file had, if it has another now.
func oldName(c size.FileChange) string {
	if c.Diff == nil || c.Old.File == c.New.File {
		return ""
	}
	return c.Old.File
}

// records gives each pair's own records, and one for each file that came or went.
func (v setDiffView) records(opts Options) [][]string {
	header := changeHeader()
	if opts.Metric != size.GzipMetric {
		header = header[:slices.Index(header, "hint")]
	}
	var joined fileRecords
	joined.add("", [][]string{header})
	if v.Old == nil {
		return joined.records()
	}
	for _, c := range v.Files {
		file := c.Report().File
		if c.Diff != nil {
			joined.add(file, diffView{c.Diff}.records(opts))
			continue
		}
		old, new := c.Sizes()
		record := diffView{}.record(size.Change{
			Kind: "file", Name: file, Status: c.Status(),
			Old: old.Bytes, New: new.Bytes, OldGzip: old.Gzip, NewGzip: new.Gzip,
		})
		joined.add(file, [][]string{header, record[:len(header)]})
	}
	return joined.records()
}

type jsonFileChange struct {
	Name     string      `json:"name"`
	Delta    int         `json:"delta"`
	Status   size.Status `json:"status"`
	OldName  string      `json:"old_name,omitempty"`
	PairedBy string      `json:"paired_by,omitempty"`
	Old      size.Totals `json:"old,omitzero"`
	New      size.Totals `json:"new,omitzero"`
}

func (v setDiffView) writeJSON(w io.Writer, opts Options) error {
	files := []jsonFileChange{}
	if v.Old != nil {
		for _, c := range v.Files {
			old, new := c.Sizes()
			files = append(files, jsonFileChange{
				c.Report().File, c.Delta(), c.Status(), oldName(c), string(c.PairedBy), old, new,
			})
		}
	}
	head := newDiffHead(schema.SetVersion, schema.SetDiff, sideOfSet(v.Old), sideOfSet(v.New), opts, v.Notes)
	return writeNestedJSON(w, struct {
		jsonDiffHead
		Files []jsonFileChange `json:"files"`
	}{head, files}, "diffs", v.changedPairs(), opts)
}
