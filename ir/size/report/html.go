package report

// The page: its markup, style and scripts from the folder page, and its rows as
// JSON. The scripts put text in only as text nodes, and the page's policy lets
// no other script run and nothing be fetched.

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/size"
)

var (
	//go:embed page/body.html
	pageBody string
	//go:embed page/style.css
	pageStyle string
	//go:embed page/tree.js
	treeScript string
	//go:embed page/treemap.js
	treemapScript string
	//go:embed page/page.js
	pageScript string
)

func writeHTML(w io.Writer, p page) error {
	// A browser hashes a script after it has dropped the CRs of a Windows checkout.
	script := strings.ReplaceAll("\n\"use strict\";\n"+treeScript+treemapScript+pageScript, "\r", "")
	hash := sha256.Sum256([]byte(script))
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
%s<script id="data" type="application/json">`, base64.StdEncoding.EncodeToString(hash[:]), html.EscapeString(p.Title), pageStyle, pageBody)
	// The encoder escapes < and >, so no name can end the element.
	if err := json.NewEncoder(w).Encode(p); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "</script>\n<script>%s</script>\n</html>\n", script)
	return err
}

// A page is what the scripts read.
type page struct {
	Title    string        `json:"title"`
	New      size.Totals   `json:"new"`
	Old      *size.Totals  `json:"old,omitempty"`
	Savings  bool          `json:"savings"`
	Grouping size.Grouping `json:"grouping"`
	Top      int           `json:"top"`
	Selected size.ID       `json:"selected"`
	Notes    []pageNote    `json:"notes"`
	// Strings holds the text that many rows share. The first is empty.
	Strings []string `json:"strings"`
	// Rows begin with the functions, by ID.
	Rows []pageRow `json:"rows"`

	places map[string]int
}

type pageNote struct {
	Text   string `json:"text"`
	Passed *bool  `json:"passed,omitempty"`
}

// A pageRow has short keys, as there may be a hundred thousand. tree.js names them again.
type pageRow struct {
	Name      string    `json:"n"`
	Kind      int       `json:"k"` // in Strings, as are the next five
	Module    int       `json:"m,omitempty"`
	Groups    [3]int    `json:"g,omitzero"`
	Reason    int       `json:"w,omitempty"`
	Hint      int       `json:"h,omitempty"`
	Status    int       `json:"t,omitempty"`
	Bytes     int       `json:"b,omitempty"`
	Delta     int       `json:"d,omitempty"`
	Retained  int       `json:"r,omitempty"`
	Saving    int       `json:"s,omitempty"`
	From      size.ID   `json:"f,omitempty"` // 1 + the ID, as is the next
	Dominator size.ID   `json:"o,omitempty"`
	Calls     []size.ID `json:"c,omitempty"`
}

func (p *page) intern(s string) int {
	place, ok := p.places[s]
	if !ok {
		place, p.places[s] = len(p.Strings), len(p.Strings)
		p.Strings = append(p.Strings, ir.Printable(s))
	}
	return place
}

// newPage makes the rows of r's functions.
func newPage(r *size.Report, opts Options) page {
	p := page{
		Title: ir.Printable(cmp.Or(r.File, "Size report")), New: r.Totals, Savings: r.HasPotential, Grouping: opts.grouping(),
		Top: max(0, opts.Top), Selected: size.None, Notes: []pageNote{}, Strings: []string{""}, places: map[string]int{"": 0},
		Rows: make([]pageRow, 0, len(r.Functions)+len(r.Data)+len(r.Sections)),
	}
	for _, v := range opts.Verdicts {
		p.Notes = append(p.Notes, pageNote{ir.Printable(v.String()), &v.Passed})
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		row := p.functionRow(r, f)
		row.Bytes, row.Retained, row.Saving = f.Bytes, f.Retained, f.Saving
		row.Reason, row.From, row.Dominator, row.Calls = p.intern(reason(f)), f.From+1, f.Dominator+1, f.Calls
		p.Rows = append(p.Rows, row)
	}
	return p
}

func (p *page) functionRow(r *size.Report, f *size.Function) pageRow {
	row := pageRow{Name: ir.Printable(f.Name), Kind: p.intern("import"), Module: p.intern(r.Modules[f.Module].Name), Hint: p.intern(r.Hint(f))}
	if f.Source != size.FromImport {
		row.Kind = p.intern(string(size.FunctionRow))
		for i, group := range f.Groups() {
			row.Groups[i] = p.intern(group)
		}
	}
	return row
}

func (v sizeView) page(opts Options) page {
	p := newPage(v.Report, opts)
	for _, r := range v.Rows() {
		if r.Function == nil {
			row := pageRow{Name: ir.Printable(r.Label()), Kind: p.intern(string(r.Kind)), Bytes: r.Bytes}
			if r.Module != size.OwnSection {
				row.Module = p.intern(v.Modules[r.Module].Name)
			}
			p.Rows = append(p.Rows, row)
		}
	}
	return p
}

func (v diffView) page(opts Options) (p page) {
	defer func() {
		for _, note := range v.Notes {
			p.Notes = append(p.Notes, pageNote{Text: ir.Printable(note)})
		}
	}()
	if v.Old == nil {
		return sizeView{v.New}.page(opts)
	}
	p = newPage(v.New, opts)
	p.Title, p.Old = ir.Printable(v.title()), &v.Old.Totals

	places := map[size.Row]int{}
	rowOf := func(kind size.Kind, name string) *pageRow {
		key := size.Row{Kind: kind, Name: name}
		if _, ok := places[key]; !ok {
			places[key], p.Rows = len(p.Rows), append(p.Rows, pageRow{Name: ir.Printable(key.Label()), Kind: p.intern(string(kind))})
		}
		return &p.Rows[places[key]]
	}
	for _, r := range v.New.Rows() {
		if r.Function == nil {
			rowOf(r.Kind, r.Whole()).Bytes += r.Bytes
		}
	}
	for _, c := range v.Rows() {
		var row *pageRow
		switch {
		case c.After != nil:
			row = &p.Rows[c.After.ID]
			row.Hint = p.intern(v.noteOn(c))
		case c.Before != nil:
			p.Rows = append(p.Rows, p.functionRow(v.Old, c.Before))
			row = &p.Rows[len(p.Rows)-1]
		default:
			if row = rowOf(c.Kind, c.Name); c.Kind == size.OtherRow {
				row.Hint = p.intern(otherNote)
			}
		}
		row.Delta, row.Status = c.Delta(), p.intern(string(c.Status))
	}
	return p
}
