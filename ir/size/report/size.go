package report

// A report, as tables.

import (
	"cmp"
	"fmt"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

type sizeView struct{ *size.Report }

const (
	noSharesNote = "The report was saved without each row's share of the gzip size, so its rows are in raw bytes."
	noPiecesNote = "The report was saved without the pieces of its data."
	noFilesNote  = "No source files are known. " +
		"Build with DWARF or a source map, and keep it in the module, beside it or in its twin."
)

func (v sizeView) document(opts Options) document {
	d := document{title: cmp.Or(v.File, "Size") + ": " + display.Plural(v.Bytes, "byte"), notes: v.notes(opts)}
	totals := table{columns: []string{"Bytes", "Share"}, heading: "Total"}
	for _, m := range measured(v.Totals) {
		totals.add(m.String(), "", display.Comma(m.Of(v.Totals)), share(m.Of(v.Totals), v.Bytes))
	}
	d.add(totals)
	t := tabulator{Totals: v.Totals, opts: opts, gzip: v.showsGzip(opts), savings: v.HasPotential}
	v.addSections(&d, t)
	if opts.Data {
		v.addData(&d, t, "Data")
	}
	v.addCode(&d, t)
	segments := slice.Map(v.Data, func(s size.Segment) entry {
		return v.entry(size.Row{Name: s.Name, Bytes: s.Bytes, Gzip: s.Gzip})
	})
	d.add(t.list(table{title: "Data segments", heading: "Segment", aside: true}, segments))
	if !opts.Data {
		v.addData(&d, t, "Largest pieces of data")
	}
	return d
}

func (v sizeView) showsGzip(opts Options) bool {
	return opts.Metric == size.GzipMetric && v.HasGzipShares
}

// addSections adds up the sections by core module, and by name, as a component has many of each.
func (v sizeView) addSections(d *document, t tabulator) {
	var modules, sections sums
	for _, s := range v.Sections {
		if name := v.moduleName(s.Module); name != "" {
			modules.add(name, s.Bytes, s.Gzip)
		}
		sections.add(s.Label(), s.Bytes, s.Gzip)
	}
	d.add(t.list(table{title: "Core modules", heading: "Module", aside: true}, modules.Values))
	// A short list of the largest functions should still account for the file.
	if t.opts.Top > 0 {
		t.opts.Top = max(t.opts.Top, mainRows)
	}
	d.add(t.list(table{title: "Sections", heading: "Section"}, sections.Values))
}

// moduleName is empty unless the module is one of a component's.
func (v sizeView) moduleName(module int) string {
	if module == size.OwnSection {
		return ""
	}
	return v.Modules[module].Name
}

func (v sizeView) addData(d *document, t tabulator, title string) {
	var kinds sums
	pieces := slice.Map(v.Pieces, func(p size.Piece) entry {
		kinds.add(string(p.Kind), p.Bytes, p.Gzip)
		return v.entry(p.Row())
	})
	d.add(t.list(table{title: "Data by kind", heading: "Kind", aside: !t.opts.Data}, kinds.Values, "Pieces"))
	d.add(t.list(table{title: title, heading: "Piece", aside: !t.opts.Data}, pieces))
}

func (v sizeView) addCode(d *document, t tabulator) {
	addGroups := func(title string, aside bool, groups []entry) {
		d.add(t.list(table{title: title, heading: "Group", aside: aside}, groups, "Functions", savingColumn))
	}
	addFunctions := func(title string, aside bool, funcs []entry) {
		d.add(t.list(table{title: title, heading: "Function", aside: aside}, funcs, retainedColumn, savingColumn))
	}
	by, grouped := t.opts.grouping(), t.opts.GroupBy != nil
	groups := v.groups(by)
	isTelling := func(g entry) bool { return saysSomething(g.Name) }
	if first := grouped || v.HasPotential; first || slices.ContainsFunc(groups, isTelling) {
		addGroups("Groups", !first, groups)
	}
	if by < size.ByFile && len(v.Files) > 0 {
		addGroups("Source files", true, v.groups(size.ByFile))
	}
	funcs := slice.Map(v.Largest(), func(f *size.Function) entry { return v.entry(f.Row()) })
	addFunctions("Functions", grouped || t.opts.Data, funcs)
	if by != size.ByGeneric {
		isGeneric := func(g entry) bool {
			return g.count > 1 && g.Name != schema.UnnamedGroup && g.Name != schema.HelperGroup
		}
		addGroups("Generic functions and overloads", true, slice.Filter(v.groups(size.ByGeneric), isGeneric))
	}
	d.add(v.retainers(t.opts))
	dead := slice.Filter(funcs, func(e entry) bool { return !e.Function.Reachable() })
	bytes := display.Plural(slice.Sum(dead, func(e entry) int { return e.Bytes }), "byte")
	addFunctions("Unreachable: "+display.Plural(len(dead), "function")+", "+bytes, true, dead)
}

func (v sizeView) notes(opts Options) (notes []string) {
	if v.HasPotential {
		notes = append(notes, savingNote(slice.Sum(v.Functions, func(f size.Function) int { return f.Saving }), v.Code))
	}
	notes = append(notes, v.Notes...)
	if opts.Metric == size.GzipMetric && !v.HasGzipShares {
		notes = append(notes, noSharesNote)
	}
	if opts.Data && !v.HasPieces {
		notes = append(notes, noPiecesNote)
	}
	if opts.grouping() >= size.ByFile && len(v.Files) == 0 && len(v.Notes) == 0 {
		notes = append(notes, noFilesNote)
	}
	return notes
}

func savingNote(saving, code int) string {
	return fmt.Sprintf("Outlining would save %s, %s of the code.", display.Plural(saving, "byte"), share(saving, code))
}

// measured lists the metrics that the totals have.
func measured(t size.Totals) []size.Metric {
	all := []size.Metric{size.RawMetric, size.GzipMetric, size.BrotliMetric, size.CodeMetric}
	return slice.Filter(all, func(m size.Metric) bool { return m.Of(t) > 0 })
}

// saysSomething reports whether a group's name tells the reader anything.
func saysSomething(group string) bool {
	return group != schema.GlobalGroup && group != schema.UnnamedGroup
}

func (v sizeView) retainers(opts Options) table {
	t := table{title: "What keeps the most alive", heading: "Function", aside: true}
	t.columns = []string{"Retained", "Share", "Bytes"}
	funcs := slice.Filter(v.Largest(), func(f *size.Function) bool { return f.Retained != f.Bytes })
	largestFirst(funcs, func(f *size.Function) int { return f.Retained })
	for _, f := range funcs[:t.rowsToList(len(funcs), opts)] {
		t.add(f.Name, noteOn(v.Report, f),
			display.Comma(f.Retained), share(f.Retained, v.Bytes), display.Comma(f.Bytes))
	}
	return t
}
