package report

// The rows of the page for a diff: all that the new file has, and all that went.

import (
	"wasm-outline/internal/display"
	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/ir/size/internal/static"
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
		p.inFile(c.Report().File, func() { p.addFileChange(c) })
	}
	return p
}

// addFileChange adds a pair's rows, or one for a file that came or went.
func (p *page) addFileChange(c size.FileChange) {
	if c.Diff != nil {
		p.addDiff(diffView{c.Diff})
		return
	}
	old, new := c.Sizes()
	p.add(pageRow{
		Name: ir.Printable(c.Report().File), Kind: p.intern("file"), Area: p.intern("Files"),
		Status:    p.intern(string(c.Status())),
		pageSizes: pageSizes{Bytes: new.Bytes, Gzip: new.Gzip, Delta: c.Delta(), GzipDelta: new.Gzip - old.Gzip},
	})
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
	byPiece := v.Old.HasPieces && v.New.HasPieces
	m.new.addFunctions()
	p.Gzip = p.Gzip && v.HasGzipShares()
	m.markFunctions()
	m.addPlainRows(byPiece)
	if byPiece {
		m.markPieces(m.new.addPieces())
	}
	m.settleGroups(byPiece)
	m.settleAreas(byPiece)
	if len(v.New.Files) > 0 {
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
		if c.After != nil && c.Before != nil && c.Before.Name != c.After.Name {
			m.Rows[place].Hint = m.intern(joinNotes("was "+c.Before.Name, m.diff.New.Hint(c.After)))
		}
	}
}

// mostChurn is the share of a box's data that may both come and go before its
// pieces are shown as one row. A table that was edited is one piece removed and
// another added, and those would drown out all else.
const mostChurn = 0.1

func (m diffRowMaker) markPieces(places map[*size.Piece]int) {
	type box struct {
		segment string
		kind    static.Kind
	}
	var boxes ordered.Map[box, []size.Change]
	for _, c := range m.diff.Pieces {
		b := box{kind: c.Piece.Kind}
		if !c.Piece.Imported() {
			b.segment = segmentGroup(m.sideOf(c).report.Data[c.Piece.Segment].Name)
		}
		changes := boxes.At(b)
		*changes = append(*changes, c)
	}
	for _, changes := range boxes.Values {
		came := slice.Sum(changes, func(c size.Change) int { return c.New })
		went := slice.Sum(changes, func(c size.Change) int { return c.Old })
		churns := float64(min(came, went)) > mostChurn*float64(max(came, went))
		if churns && changes[0].Piece.Kind != static.String {
			m.addChurn(changes, came, went)
			continue
		}
		for _, c := range changes {
			if c.Status == size.Removed {
				places[c.Piece] = m.add(m.old.pieceRow(c.Piece))
			}
			m.mark(places[c.Piece], c)
		}
	}
}

// sideOf returns the maker for the build that has a piece.
func (m diffRowMaker) sideOf(c size.Change) rowMaker {
	if c.Status == size.Removed {
		return m.old
	}
	return m.new
}

// addChurn adds one row for the pieces of a box that came and went.
func (m diffRowMaker) addChurn(changes []size.Change, came, went int) {
	first := changes[0]
	row := m.sideOf(first).pieceRow(first.Piece)
	row.Name, row.Kind = kindGroup(first.Piece.Kind)+" that changed", m.intern(string(schema.OtherRow))
	row.Hint = m.intern("pieces of " + display.Plural(came, "byte") + " came, and of " + display.Comma(went) + " went")
	row.Delta, row.GzipDelta = came-went, slice.Sum(changes, size.Change.GzipDelta)
	m.add(row)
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
			place := placeOf(r.Kind, r.Whole())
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
