package report

// The rows named "other", which make each box of a diff's page change by what
// the text report says.

import (
	"slices"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// A ledger keeps, for each box, the change that its rows do not yet account for.
// A box goes by the place of its name in Strings.
type ledger struct{ ordered.Map[int, pageSizes] }

func (l *ledger) add(box, delta, gzipDelta int) {
	owed := l.At(box)
	owed.Delta += delta
	owed.GzipDelta += gzipDelta
}

// settle adds a row for what each box is owed. place puts it in that box.
func (m diffRowMaker) settle(l ledger, place func(row *pageRow, box int)) {
	for i, owed := range l.Values {
		if owed.Delta == 0 && (!m.Gzip || owed.GzipDelta == 0) {
			continue
		}
		row := pageRow{Name: string(schema.OtherRow), Kind: m.intern(string(schema.OtherRow)), pageSizes: owed}
		place(&row, l.Keys[i])
		switch m.texts.Keys[row.Area] {
		case dataArea:
			row.Hint = m.intern("data that changed and that no function is known to need, and headers")
		case outliningArea:
			row.Name, row.Hint = m.diff.Rest(nil).Name, m.intern(m.diff.restNote())
		default:
			row.Hint = m.intern(m.diff.restNote() + "; under gzip, also what compresses differently")
		}
		m.add(row)
	}
}

func (m diffRowMaker) settleGroups(byPiece bool) {
	var code, data ledger
	for _, c := range m.diff.Groups(m.grouping) {
		code.add(m.intern(c.Name), c.Delta(), c.GzipDelta())
	}
	for _, c := range m.diff.Data {
		if segment := segmentGroup(c.Name); byPiece && segment != "" {
			data.add(m.intern(segment), c.Delta(), c.GzipDelta())
		}
	}
	function, inData := m.intern(string(schema.FunctionRow)), m.intern(dataArea)
	for _, row := range m.Rows[m.new.first:] {
		switch {
		case row.Delta == 0 && row.GzipDelta == 0:
		case row.Kind == function:
			code.add(row.Groups[0], -row.Delta, -row.GzipDelta)
		case row.Area == inData && len(row.Groups) > 1 && data.Has(row.Groups[0]):
			data.add(row.Groups[0], -row.Delta, -row.GzipDelta)
		}
	}
	within := func(area string) func(*pageRow, int) {
		return func(row *pageRow, group int) { row.Area, row.Groups = m.intern(area), []int{group} }
	}
	m.settle(code, within(codeArea))
	m.settle(data, within(dataArea))
}

func (m diffRowMaker) settleAreas() {
	var areas ledger
	if m.diff.Outlined() {
		edits := slices.DeleteFunc(m.diff.Rows(), func(c size.Change) bool { return c.Kind == schema.OtherRow })
		for _, c := range edits {
			areas.add(m.intern(areaOf(c.Kind, c.Name)), c.Delta(), c.GzipDelta())
		}
		rest := m.diff.Rest(edits)
		areas.add(m.intern(outliningArea), rest.Delta(), rest.GzipDelta())
	} else {
		for _, r := range m.diff.New.Rows() {
			areas.add(m.intern(areaOf(r.Kind, r.Name)), r.Bytes, r.Gzip)
		}
		for _, r := range m.diff.Old.Rows() {
			areas.add(m.intern(areaOf(r.Kind, r.Name)), -r.Bytes, -r.Gzip)
		}
	}
	for _, row := range m.Rows[m.new.first:] {
		areas.add(row.Area, -row.Delta, -row.GzipDelta)
	}
	m.settle(areas, func(row *pageRow, area int) { row.Area = area })
}

// addSourceChanges divides each function, and its change, among its source files.
func (m diffRowMaker) addSourceChanges() {
	var sources ledger
	for _, c := range m.diff.Groups(size.ByFile) {
		sources.add(m.intern(c.Name), c.Delta(), c.GzipDelta())
	}
	for f, shares := range m.diff.Shares(size.ByFile) {
		row := &m.Rows[m.placeOf(f)]
		row.Portions = slice.Map(shares, func(c size.Change) pagePortion {
			if row.Status == 0 {
				return pagePortion{m.intern(c.Name), pageSizes{Bytes: c.New, Gzip: c.NewGzip}}
			}
			sources.add(m.intern(c.Name), -c.Delta(), -c.GzipDelta())
			return pagePortion{m.intern(c.Name), sizesOf(c)}
		})
	}
	m.settle(sources, func(row *pageRow, source int) {
		row.Area, row.OnlyInSources, row.Portions = m.intern(codeArea), true, []pagePortion{{source, row.pageSizes}}
	})
}
