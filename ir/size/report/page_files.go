package report

// What the page says of each file of a set.

import (
	"fmt"
	"strings"

	"wasm-outline/internal/display"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
)

type pageFile struct {
	Name string `json:"name"`
	// ShortName is the shortest end of its path that no other file has.
	ShortName string `json:"shortName"`
	// History says whether it came, went, or had another name.
	History string   `json:"history"`
	Totals  []string `json:"totals"`
}

func fileOf(r *size.Report) pageFile {
	file := pageFile{Name: r.File}
	for _, m := range measured(r.Totals) {
		file.Totals = append(file.Totals, totalOf(m, r.Totals))
	}
	return file
}

func changedFileOf(c size.FileChange) pageFile {
	file := pageFile{Name: c.Report().File}
	if c.Diff == nil {
		file.History = string(c.Status())
	} else if name := oldName(c); name != "" {
		file.History = "was " + name
	}
	old, new := c.Sizes()
	for _, m := range measured(c.Report().Totals) {
		total := totalOf(m, new)
		if c.Diff == nil || m.Of(old) > 0 { // A baseline may lack the brotli size.
			total += fmt.Sprintf(" (%s)", display.Signed(m.Of(new)-m.Of(old)))
		}
		file.Totals = append(file.Totals, total)
	}
	return file
}

func totalOf(m size.Metric, totals size.Totals) string {
	return display.Comma(m.Of(totals)) + " " + m.String()
}

// inFile gives the rows that add makes to a file of a set.
func (p *page) inFile(file pageFile, add func()) {
	first := len(p.Rows)
	add()
	for i := first; i < len(p.Rows); i++ {
		p.Rows[i].File = p.intern(file.Name)
	}
	file.Name, file.History = ir.Printable(file.Name), ir.Printable(file.History)
	p.Files = append(p.Files, file)
}

// shortenFileNames is for when all files have been added.
func (p *page) shortenFileNames() {
	sharers := map[string]int{} // of each end of a path
	for _, file := range p.Files {
		for end := file.Name; end != ""; _, end, _ = strings.Cut(end, "/") {
			sharers[end]++
		}
	}
	for i, file := range p.Files {
		p.Files[i].ShortName = file.Name
		for end := file.Name; sharers[end] == 1; _, end, _ = strings.Cut(end, "/") {
			p.Files[i].ShortName = end
		}
	}
}
