package report

// A report, as records and as JSON.

import (
	"io"
	"strconv"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

func (v sizeView) records(opts Options) [][]string {
	entries := v.rows(opts)
	if opts.GroupBy != nil {
		entries = append(slice.Filter(entries, func(e entry) bool { return e.Function == nil }),
			v.groups(*opts.GroupBy)...)
	}
	largestFirst(entries, tabulator{gzip: v.showsGzip(opts)}.weight)
	if n := opts.limit(len(entries), All); n < len(entries) {
		rest := entry{Row: size.Row{Kind: moreRow, Name: more(len(entries) - n)}}
		for _, e := range entries[n:] {
			rest.add(e)
		}
		entries = append(entries[:n], rest)
	}
	header := []string{
		"kind", "name", "bytes", "retained", "functions", "group", "module", "reachable", "saving", "hint", "gzip",
	}
	records := append([][]string{header}, slice.Map(entries, v.record)...)
	dropUnless(v.HasPotential, records, "saving")
	dropUnless(v.showsGzip(opts), records, "gzip")
	return dropEmpty(records, "hint")
}

// moreRow is the kind of the record that sums those that are not listed.
const moreRow = "more"

func (v sizeView) record(e entry) []string {
	var retained, functions, group, module, reachable, hint string
	switch f := e.Function; {
	case f != nil:
		retained, reachable = itoa(f.Retained), strconv.FormatBool(f.Reachable())
		group, hint = f.Groups()[size.ByUnit], v.Hint(f)
	case e.Piece != nil:
		group, hint = string(e.Piece.Kind), noteOnPiece(v.Report, e.Piece)
	}
	if e.Kind == schema.GroupRow {
		functions = itoa(e.count)
	} else if e.Kind != moreRow {
		module = v.moduleName(e.Module)
	}
	return []string{
		string(e.Kind), cell(e.Name), itoa(e.Bytes), retained, functions, cell(group), cell(module), reachable,
		itoa(e.saving), cell(hint), itoa(e.Gzip),
	}
}

// writeJSON adds to the saved form what a script would otherwise have to work out.
func (v sizeView) writeJSON(w io.Writer, opts Options) error {
	groups := append([]size.Group{}, top(v.Groups(opts.grouping()), opts)...)
	dead := slice.Filter(v.Largest(), func(f *size.Function) bool { return !f.Reachable() })
	return writeJSON(w, struct {
		*size.Saved
		Groups      []size.Group   `json:"groups"`
		Unreachable []string       `json:"unreachable"`
		Budgets     []size.Verdict `json:"budgets,omitempty"`
	}{v.Save(opts.Top), groups, slice.Map(dead, func(f *size.Function) string { return f.Name }), opts.Verdicts})
}
