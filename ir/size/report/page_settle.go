package report

// The rows named "other", which make each box of a diff's page change by what
// the text report says.

import (
	"path"
	"slices"

	"wasm-outline/internal/ordered"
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
func (m diffRowMaker) settle(l ledger, hint string, place func(row *pageRow, box int)) {
	for i, owed := range l.Values {
		if owed.Delta != 0 || m.Gzip && owed.GzipDelta != 0 {
			row := pageRow{Name: otherName, Kind: m.intern(otherName), Hint: m.intern(hint), pageSizes: owed}
			place(&row, l.Keys[i])
			m.add(row)
		}
	}
}

const (
	otherOnPage     = otherNote + "; under gzip, also what compresses differently"
	otherDataOnPage = "data that changed and that no function is known to need, and headers"
)

func (m diffRowMaker) settleGroups(byPiece bool) {
	var code, data ledger
	for _, c := range m.diff.Groups(m.grouping) {
		code.add(m.intern(c.Name), c.Delta(), c.GzipDelta())
	}
	for _, c := range m.diff.Data {
		// A segment that came or went may only have gained or lost its name.
		if segment := segmentGroup(c.Name); byPiece && segment != "" && c.Old > 0 && c.New > 0 {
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
	m.settle(code, otherOnPage, within(codeArea))
	m.settle(data, otherDataOnPage, within(dataArea))
}

func (m diffRowMaker) settleAreas(byPiece bool) {
	var areas ledger
	for _, r := range m.diff.New.Rows() {
		areas.add(m.intern(areaOf(r.Kind, r.Name)), r.Bytes, r.Gzip)
	}
	for _, r := range m.diff.Old.Rows() {
		areas.add(m.intern(areaOf(r.Kind, r.Name)), -r.Bytes, -r.Gzip)
	}
	for _, row := range m.Rows[m.new.first:] {
		areas.add(row.Area, -row.Delta, -row.GzipDelta)
	}
	m.settle(areas, otherOnPage, func(row *pageRow, area int) {
		row.Area = area
		if byPiece && area == m.intern(dataArea) {
			row.Hint = m.intern(otherDataOnPage)
		}
	})
}

// addSourceChanges divides each function's change among its source files.
func (m diffRowMaker) addSourceChanges() {
	var sources ledger
	changedByBase := map[string]string{}
	for _, c := range m.diff.Groups(size.ByFile) {
		sources.add(m.intern(c.Name), c.Delta(), c.GzipDelta())
		changedByBase[path.Base(c.Name)] = c.Name
	}
	for _, c := range m.diff.Functions {
		row := &m.Rows[m.placeOf(c.Function())]
		for i := range row.Portions {
			portion := &row.Portions[i]
			portion.Delta, portion.GzipDelta = portion.Bytes, portion.Gzip
		}
		if c.Before != nil {
			for _, share := range m.diff.Old.Shares(c.Before, size.ByFile) {
				if !sources.Has(m.intern(share.Name)) && changedByBase[path.Base(share.Name)] != "" {
					share.Name = changedByBase[path.Base(share.Name)] // It was built in another folder.
				}
				m.subtractShare(row, share)
			}
		}
		for _, portion := range row.Portions {
			sources.add(portion.Source, -portion.Delta, -portion.GzipDelta)
		}
	}
	m.settle(sources, otherOnPage, func(row *pageRow, source int) {
		row.Area, row.OnlyInSources, row.Portions = m.intern(codeArea), true, []pagePortion{{source, row.pageSizes}}
	})
}

// subtractShare takes what a function had in a source file from the portion that
// stands for that file now.
func (m diffRowMaker) subtractShare(row *pageRow, share size.Group) {
	source := m.intern(share.Name)
	i := slices.IndexFunc(row.Portions, func(p pagePortion) bool { return p.Source == source })
	if i < 0 {
		hasName := func(p pagePortion) bool { return path.Base(m.texts.Keys[p.Source]) == path.Base(share.Name) }
		i = slices.IndexFunc(row.Portions, hasName)
	}
	if i < 0 && share.Name == schema.NoFileGroup && len(row.Portions) > 0 {
		i = 0 // The old build has no debug information.
	}
	if i < 0 {
		i = len(row.Portions)
		row.Portions = append(row.Portions, pagePortion{Source: source})
	}
	row.Portions[i].Delta -= share.Bytes
	row.Portions[i].GzipDelta -= share.Gzip
}
