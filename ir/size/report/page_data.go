package report

// The data of the page, as page/rows.js reads it.

import (
	"net/url"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// A page is what the scripts read.
type page struct {
	Title     string       `json:"title"`
	Tally     string       `json:"tally"`
	New       size.Totals  `json:"new"`
	Old       *size.Totals `json:"old,omitempty"`
	Savings   bool         `json:"savings"`
	Saving    int          `json:"saving"`  // of all rows
	Gzip      bool         `json:"gzip"`    // every row has its share of that size
	Sources   bool         `json:"sources"` // functions have portions
	ByGeneric bool         `json:"byGeneric"`
	Top       int          `json:"top"`
	// Start is the state to open in, as the page's address has it after "#".
	Start    string     `json:"start"`
	Selected size.ID    `json:"selected"`
	Notes    []pageNote `json:"notes"`
	// Files has those of a set, and Charges those of a diff, the largest of each file first.
	Files   []pageFile   `json:"files"`
	Charges []pageCharge `json:"charges"`
	// Strings holds the text that many rows share. The first is empty.
	Strings []string `json:"strings"`
	// The rows of each file begin with its functions, by ID.
	Rows []pageRow `json:"rows"`

	texts    ordered.Map[string, struct{}] // Strings, as they are before they are escaped
	grouping size.Grouping                 // one of those that go by name
}

// A pageCharge is a function's change, together with all that it needs.
type pageCharge struct {
	Row rowLink `json:"row"`
	pageSizes
}

type pageNote struct {
	Text   string `json:"text"`
	Passed *bool  `json:"passed,omitempty"`
}

// A pageRow has short keys, as there may be a hundred thousand. rows.js names them again.
type pageRow struct {
	Name string `json:"n"`
	pageSizes
	Retained int           `json:"r,omitempty"`
	Portions []pagePortion `json:"x,omitempty"`
	// OnlyInSources marks a row that the other views count under another name.
	OnlyInSources bool `json:"q,omitempty"`

	// These are places in Strings.
	Kind   int   `json:"k"`
	Area   int   `json:"a"`
	File   int   `json:"p,omitempty"`
	Module int   `json:"m,omitempty"`
	Groups []int `json:"g,omitempty"`
	Reason int   `json:"w,omitempty"`
	Hint   int   `json:"h,omitempty"`
	Status int   `json:"t,omitempty"`

	From      rowLink   `json:"f,omitempty"`
	Dominator rowLink   `json:"o,omitempty"`
	NeededBy  rowLink   `json:"e,omitempty"`
	Calls     []rowLink `json:"c,omitempty"` // or what a table of functions holds
	Users     []rowLink `json:"u,omitempty"`
}

// A rowLink is 1 + a place in Rows, or 0 for none.
type rowLink int

type pageSizes struct {
	Bytes     int `json:"b,omitempty"`
	Gzip      int `json:"z,omitempty"`
	Delta     int `json:"d,omitempty"`
	GzipDelta int `json:"y,omitempty"`
	Saving    int `json:"s,omitempty"`
}

func sizesOf(c size.Change) pageSizes {
	return pageSizes{Bytes: c.New, Gzip: c.NewGzip, Delta: c.Delta(), GzipDelta: c.GzipDelta()}
}

// A pagePortion is the part of a function that was written in one source file.
type pagePortion struct {
	Source int `json:"f"` // in Strings
	pageSizes
}

func newPage(title string, totals size.Totals, opts Options) page {
	p := page{
		Title: ir.Printable(title), New: totals, Gzip: true, Top: max(0, opts.Top), Selected: size.None,
		ByGeneric: opts.grouping() == size.ByGeneric, grouping: opts.grouping(),
		Notes: []pageNote{}, Files: []pageFile{}, Charges: []pageCharge{},
	}
	p.intern("")
	start := url.Values{}
	if p.grouping >= size.ByFile {
		p.grouping = size.ByUnit
		start.Set("view", "Sources")
	}
	if opts.Metric == size.GzipMetric {
		start.Set("bytes", "gzip")
	}
	if opts.Data {
		start.Set("view", dataArea)
	}
	p.Start = start.Encode()
	for _, v := range opts.Verdicts {
		p.Notes = append(p.Notes, pageNote{ir.Printable(v.String()), &v.Passed})
	}
	return p
}

// intern returns the place of a text in Strings.
func (p *page) intern(s string) int { return p.texts.Place(s) }

func (p *page) addNotes(notes []string) {
	for _, note := range notes {
		p.Notes = append(p.Notes, pageNote{Text: ir.Printable(note)})
	}
}

// add appends a row, and returns its place.
func (p *page) add(row pageRow) int {
	p.Rows = append(p.Rows, row)
	return len(p.Rows) - 1
}

// The areas are the boxes at the top of the map. Code and Data are those sections, to the byte.
const (
	codeArea   = "Code"
	dataArea   = "Data"
	customArea = "Custom sections"
	importArea = "Imports"
	otherArea  = "Other"
	// In a diff of outlined builds, this has all that only the outliner did, in whatever section.
	outliningArea = "Outlining"
)

func areaOf(kind schema.Kind, name string) string {
	isHeaderOf := func(id ir.SectionID) bool {
		return kind == schema.HeaderRow && strings.HasPrefix(name, id.String()+" ")
	}
	switch {
	case kind == schema.FunctionRow || isHeaderOf(ir.CodeSection):
		return codeArea
	case kind == schema.DataRow || kind == schema.PieceRow || isHeaderOf(ir.DataSection):
		return dataArea
	case kind == schema.CustomRow:
		return customArea
	}
	return otherArea
}
