package main

// The main job's account of several modules: one table, or JSON.

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"wasm-outline/internal/display"
	"wasm-outline/internal/site"
	"wasm-outline/ir"
)

// maxWrapperRows is how many wrappers are listed by name. A .NET app has dozens.
const maxWrapperRows = 3

// A totalSummary is what --json writes under --in-place and --out-dir.
type totalSummary struct {
	Schema  int               `json:"schema"`
	Files   []*summary        `json:"files"`
	Before  summarySizes      `json:"before"`
	After   summarySizes      `json:"after"`
	Update  int               `json:"update,omitempty"`
	Helpers int               `json:"helpers"`
	Sites   int               `json:"sites"`
	Written []string          `json:"sideFiles"`
	Renamed map[string]string `json:"renamed"`
	Notes   []string          `json:"notes"`
	Seconds float64           `json:"seconds"`
}

func summarizeAll(plan *site.Plan, took time.Duration) *totalSummary {
	t := &totalSummary{
		Schema: summarySchema, Renamed: plan.Renamed, Seconds: seconds(took),
		Written: append([]string{}, plan.Mended...), Notes: append([]string{}, plan.Notes...),
	}
	for _, m := range plan.Modules {
		t.add(summarize(plan, m))
	}
	if slices.ContainsFunc(t.Files, func(f *summary) bool { return f.After.Brotli == 0 }) {
		t.Before.Brotli, t.After.Brotli = 0, 0 // The sum of some is no total.
	}
	if !slices.ContainsFunc(t.Files, func(f *summary) bool { return f.Update > 0 }) {
		t.Update = 0 // It is a first release.
	}
	return t
}

func (t *totalSummary) add(f *summary) {
	t.Files = append(t.Files, f)
	addSizes(&t.Before, f.Before)
	addSizes(&t.After, f.After)
	t.Update += cmp.Or(f.Update, f.After.Gzip) // A new module is sent whole.
	t.Helpers += f.Helpers
	t.Sites += f.Sites
}

func addSizes(sum *summarySizes, s summarySizes) {
	sum.File += s.File
	sum.Code += s.Code
	sum.Gzip += s.Gzip
	sum.Brotli += s.Brotli
}

// print writes the summary for people. RAM and stack matter only to firmware.
func (t *totalSummary) print(w io.Writer, firmware bool) {
	fmt.Fprint(w, t.table(firmware).Text())
	fmt.Fprintf(w, "  %s, %s, %s, %.3f s\n", display.Plural(len(t.Files), "module"),
		display.Plural(t.Helpers, "helper"), display.Plural(t.Sites, "site"), t.Seconds)
	printUpdate(w, t.Update)
	if slices.ContainsFunc(t.Files, func(f *summary) bool { return f.Verified }) {
		fmt.Fprintln(w, "  each module that changed behaved alike in the interpreter")
	}
	var notes []string
	for _, f := range t.Files {
		f.Profile.print(w)
		if !f.Wrapper {
			printWritten(w, f.Written)
		}
		for _, note := range f.notesForPeople() {
			notes = append(notes, f.Input+": "+note)
		}
	}
	printWritten(w, t.Written)
	for _, old := range slices.Sorted(maps.Keys(t.Renamed)) {
		printLine(w, "  renamed %s to %s", old, filepath.Base(t.Renamed[old]))
	}
	printNotes(w, append(notes, t.Notes...))
}

func (t *totalSummary) table(firmware bool) *display.Table {
	heading := []string{"bytes", "before", "after", "change", "gzip", "change"}
	if t.After.Brotli > 0 {
		heading = append(heading, "brotli", "change")
	}
	if firmware {
		heading = append(heading, "RAM", "frames")
	}
	table := &display.Table{Rows: [][]string{heading}, Left: []int{0}}
	var wrappers totalSummary
	for _, f := range t.Files {
		if f.Wrapper {
			wrappers.add(f)
			continue
		}
		cells := t.sizeCells(f.Output, f.Before, f.After)
		if firmware {
			cells = append(cells, display.Comma(f.RAM), display.Comma(f.Depth))
		}
		table.Add(cells...)
	}
	if len(wrappers.Files) > maxWrapperRows {
		table.Add(t.sizeCells(display.Plural(len(wrappers.Files), "wrapper"), wrappers.Before, wrappers.After)...)
	} else {
		for _, f := range wrappers.Files {
			table.Add(t.sizeCells(f.Output+" (wrapper)", f.Before, f.After)...)
		}
	}
	table.Add(t.sizeCells("total", t.Before, t.After)...)
	return table
}

func (t *totalSummary) sizeCells(name string, before, after summarySizes) []string {
	cells := []string{
		ir.Printable(name), display.Comma(before.File),
		display.Comma(after.File), percentChange(before.File, after.File),
		display.Comma(after.Gzip), percentChange(before.Gzip, after.Gzip),
	}
	if t.After.Brotli > 0 {
		cells = append(cells, display.Comma(after.Brotli), percentChange(before.Brotli, after.Brotli))
	}
	return cells
}
