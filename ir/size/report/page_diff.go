package report

// The rows of the page for a diff: all that the new file has, and all that went.

import (
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

func (v diffView) page(opts Options) page {
	if v.Old == nil {
		p := sizeView{v.New}.page(opts)
		p.addNotes(v.Notes)
		return p
	}
	p := newPage(v.title(), v.New.Totals, opts)
	p.Old, p.Tally = &v.Old.Totals, v.tally()
	p.addNotes(v.Notes)
	p.addDiff(v)
	return p
}

func (v setDiffView) page(opts Options) page {
	p := newPage(v.whole().title(), v.New.Totals(), opts)
	p.Old, p.Tally = new(v.Old.Totals()), v.tally()
	p.addNotes(v.Notes)
	for _, c := range v.Files {
		p.inFile(changedFileOf(c), func() { p.addFileChange(c) })
	}
	p.shortenFileNames()
	return p
}

// addFileChange adds a pair's rows. All those of any other file came with it, or went.
func (p *page) addFileChange(c size.FileChange) {
	if c.Diff != nil {
		p.addDiff(diffView{c.Diff})
		return
	}
	changeOf := func(s pageSizes) pageSizes {
		if c.New == nil {
			return pageSizes{Delta: -s.Bytes, GzipDelta: -s.Gzip}
		}
		return pageSizes{s.Bytes, s.Gzip, s.Bytes, s.Gzip, s.Saving}
	}
	m := p.rowsOf(c.Report())
	m.addAll()
	for i := m.first; i < len(p.Rows); i++ {
		row := &p.Rows[i]
		if row.Bytes > 0 {
			row.pageSizes, row.Status = changeOf(row.pageSizes), p.intern(string(c.Status()))
		}
		for k := range row.Portions {
			row.Portions[k].pageSizes = changeOf(row.Portions[k].pageSizes)
		}
	}
}

// A diffRowMaker adds the rows of a diff. Those of the old report have no links.
type diffRowMaker struct {
	*page
	diff     diffView
	old, new rowMaker
	removed  map[*size.Function]int // their places
}

func (p *page) addDiff(v diffView) {
	m := diffRowMaker{p, v, p.rowsOf(v.Old), p.rowsOf(v.New), map[*size.Function]int{}}
	m.old.rowOfSegment, m.new.rowOfSegment = v.RowOfSegment, v.RowOfSegment
	byPiece := v.Old.HasPieces && v.New.HasPieces
	m.new.addFunctions()
	p.Gzip = p.Gzip && v.HasGzipShares()
	m.markFunctions()
	m.addPlainRows(byPiece)
	if byPiece {
		m.markPieces(m.new.addPieces())
	}
	m.settleGroups(byPiece)
	m.settleAreas()
	m.addCharges()
	if len(v.Old.Files)+len(v.New.Files) > 0 {
		p.Sources = true
		m.addSourceChanges()
	}
}

func (m diffRowMaker) mark(place int, c size.Change) {
	row := &m.Rows[place]
	row.Status = m.intern(string(c.Status))
	if c.Piece == nil || !c.Piece.Imported() {
		row.Delta, row.GzipDelta = c.Delta(), c.GzipDelta()
	}
	if c.NeededBy != nil {
		row.NeededBy = rowLink(m.placeOf(c.NeededBy) + 1)
	}
}

// placeOf returns the row of a function that is in the new build, or was removed.
func (m diffRowMaker) placeOf(f *size.Function) int {
	if place, ok := m.removed[f]; ok {
		return place
	}
	return m.new.first + int(f.ID)
}

func (m diffRowMaker) markFunctions() {
	for _, c := range m.diff.Functions {
		if c.After == nil {
			m.removed[c.Before] = m.add(m.old.functionRow(c.Before))
		}
	}
	for _, c := range m.diff.Functions {
		place := m.placeOf(c.Function())
		m.mark(place, c)
		m.Rows[place].Name = ir.Printable(c.Name)
		if c.After != nil && c.Before != nil && c.Before.Name != c.Name {
			m.Rows[place].Hint = m.intern(joinNotes("was "+c.Before.Name, m.diff.New.Hint(c.After)))
		}
	}
}

func (m diffRowMaker) markPieces(places map[*size.Piece]int) {
	for _, c := range m.diff.Pieces {
		if c.Status == size.Removed {
			places[c.Piece] = m.add(m.old.pieceRow(c.Piece))
		}
		m.mark(places[c.Piece], c)
	}
}

func (m diffRowMaker) addCharges() {
	for _, c := range m.diff.Charges() {
		all := slices.Concat([]size.Change{c.Cause}, c.Functions, c.Pieces)
		sizes := pageSizes{Delta: c.Delta(), GzipDelta: slice.Sum(all, size.Change.GzipDelta)}
		m.Charges = append(m.Charges, pageCharge{rowLink(m.placeOf(c.Cause.Function()) + 1), sizes})
	}
}

// addPlainRows adds the sections and headers, and the segments unless pieces stand in for them.
func (m diffRowMaker) addPlainRows(byPiece bool) {
	isPlain := func(kind schema.Kind) bool {
		return kind != schema.FunctionRow && kind != schema.OtherRow && (kind != schema.DataRow || !byPiece)
	}
	places := map[size.Row]int{}
	placeOf := func(kind schema.Kind, name string) int {
		key := size.Row{Kind: kind, Name: name}
		if _, ok := places[key]; !ok {
			places[key] = m.add(m.plainRow(kind, name))
		}
		return places[key]
	}
	for _, r := range m.diff.New.Rows() {
		if isPlain(r.Kind) {
			if r.Kind == schema.DataRow {
				r.Name = m.diff.RowOfSegment(r.Name)
			}
			place := placeOf(r.Kind, r.Name)
			m.Rows[place].Bytes += r.Bytes
			m.Rows[place].Gzip += r.Gzip
		}
	}
	for _, c := range m.diff.Rows() {
		if isPlain(c.Kind) {
			m.mark(placeOf(c.Kind, c.Name), c)
		}
	}
}
