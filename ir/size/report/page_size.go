package report

// The rows of the page for a report.

import (
	"cmp"
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/ir/size/internal/static"
)

func (v sizeView) page(opts Options) page {
	p := newPage(cmp.Or(v.File, "Size report"), v.Totals, opts)
	p.addNotes(v.pageNotes(opts))
	p.rowsOf(v.Report).addAll()
	return p
}

// pageNotes leaves out what outlining would save, which the page has among its totals.
func (v sizeView) pageNotes(opts Options) []string {
	r := *v.Report
	r.HasPotential = false
	return sizeView{&r}.notes(opts)
}

func (v setView) page(opts Options) page {
	p := newPage(cmp.Or(v.Name, "Size report"), v.Totals(), opts)
	p.addNotes(v.notes())
	for _, r := range v.Reports {
		p.inFile(fileOf(r), p.rowsOf(r).addAll)
	}
	p.shortenFileNames()
	return p
}

// A rowMaker adds the rows of one report to a page.
type rowMaker struct {
	*page
	report *size.Report
	first  int // the place of its first function
	// rowOfSegment returns the name that a segment is counted under.
	rowOfSegment func(name string) string
}

// rowsOf returns a maker whose functions are the next rows to be added.
func (p *page) rowsOf(r *size.Report) rowMaker { return rowMaker{p, r, len(p.Rows), symbol.Stem} }

func (m rowMaker) link(id size.ID) rowLink {
	if id == size.None {
		return 0
	}
	return rowLink(m.first + int(id) + 1)
}

func (m rowMaker) module(module int) int { return m.intern(sizeView{m.report}.moduleName(module)) }

func (m rowMaker) addAll() {
	m.addFunctions()
	for _, r := range m.report.Rows() {
		if r.Function != nil || r.Kind == schema.DataRow && m.report.HasPieces {
			continue
		}
		row := m.plainRow(r.Kind, r.Name)
		row.Bytes, row.Gzip = r.Bytes, r.Gzip
		row.Module = m.module(r.Module)
		m.add(row)
	}
	m.addPieces()
}

// plainRow returns a row that is neither a function nor a piece.
func (p *page) plainRow(kind schema.Kind, name string) pageRow {
	label := size.Row{Kind: kind, Name: name}.Label()
	return pageRow{Name: ir.Printable(label), Kind: p.intern(string(kind)), Area: p.intern(areaOf(kind, name))}
}

func (m rowMaker) addFunctions() {
	r := m.report
	m.Savings = m.Savings || r.HasPotential
	m.Sources = m.Sources || len(r.Files) > 0
	m.Gzip = m.Gzip && r.HasGzipShares
	m.Rows = slices.Grow(m.Rows, len(r.Functions)+len(r.Pieces))
	for i := range r.Functions {
		f := &r.Functions[i]
		row := m.functionRow(f)
		row.Bytes, row.Gzip, row.Retained, row.Saving = f.Bytes, f.Gzip, f.Retained, f.Saving
		m.Saving += f.Saving
		row.Reason = m.intern(reason(f))
		row.From, row.Dominator, row.Calls = m.link(f.From), m.link(f.Dominator), slice.Map(f.Calls, m.link)
		if len(r.Files) > 0 && !f.Imported() {
			for _, share := range r.Shares(f, size.ByFile) {
				sizes := pageSizes{Bytes: share.Bytes, Gzip: share.Gzip, Saving: share.Saving}
				row.Portions = append(row.Portions, pagePortion{m.intern(share.Name), sizes})
			}
		}
		m.add(row)
	}
}

// functionRow says what a function is, without its sizes and links.
func (m rowMaker) functionRow(f *size.Function) pageRow {
	row := pageRow{Name: ir.Printable(f.Name), Module: m.module(f.Module), Hint: m.intern(m.report.Hint(f))}
	if f.Imported() {
		row.Kind, row.Area = m.intern("import"), m.intern(importArea)
		return row
	}
	row.Kind, row.Area = m.intern(string(schema.FunctionRow)), m.intern(codeArea)
	groups := f.Groups()
	row.Groups = slice.Map(groups[m.grouping:], m.intern)
	return row
}

// addPieces adds the pieces and the imported strings, and returns the place of each.
func (m rowMaker) addPieces() map[*size.Piece]int {
	places := make(map[*size.Piece]int, len(m.report.Pieces))
	for _, pieces := range [][]size.Piece{m.report.Pieces, m.report.ImportedStrings} {
		for i := range pieces {
			piece := &pieces[i]
			row := m.pieceRow(piece)
			row.From = m.link(piece.From)
			row.Users, row.Calls = slice.Map(piece.Users, m.link), slice.Map(piece.Functions, m.link)
			row.Reason = m.intern(reasonOfPiece(piece))
			if !piece.Imported() {
				row.Bytes, row.Gzip = piece.Bytes, piece.Gzip
			}
			places[piece] = m.add(row)
		}
	}
	return places
}

// pieceRow says what a piece is, without its sizes and links. It lies in the box
// of its segment, if that has a name, and there in the box of its kind.
func (m rowMaker) pieceRow(piece *size.Piece) pageRow {
	row := pageRow{Name: ir.Printable(piece.Label()), Kind: m.intern(string(schema.PieceRow))}
	row.Module = m.module(piece.Module)
	if piece.Imported() {
		row.Area, row.Hint = m.intern(importArea), m.intern("imported, and counted with the import section")
		return row
	}
	row.Area = m.intern(dataArea)
	if piece.Kind != static.String {
		row.Name += fmt.Sprintf(" at %#x", piece.Address)
	}
	if segment := segmentGroup(m.rowOfSegment(m.report.Data[piece.Segment].Name)); segment != "" {
		row.Groups = append(row.Groups, m.intern(segment))
	}
	row.Groups = append(row.Groups, m.intern(kindGroup(piece.Kind)))
	return row
}

// segmentGroup returns the name of a segment's box, or "" for one that has only a number.
func segmentGroup(name string) string {
	if name == ir.DataSection.String() {
		return ""
	}
	return name
}

func kindGroup(kind static.Kind) string {
	switch kind {
	case static.String:
		return "strings"
	case static.Functions:
		return "tables of functions"
	case static.Compressed:
		return "already compressed"
	}
	return string(kind)
}

// reasonOfPiece is as reason is for a function.
func reasonOfPiece(piece *size.Piece) string {
	switch {
	case piece.From == size.None:
		return ""
	case piece.Imported():
		return "used by the one above"
	case slices.Contains(piece.Users, piece.From):
		return "inferred: the one above has its address"
	}
	return "inferred: in data that the one above uses"
}
