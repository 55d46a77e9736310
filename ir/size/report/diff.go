package report

// A diff, as tables.

import (
	"cmp"
	"fmt"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/ir/size/internal/static"
)

type diffView struct{ *size.Diff }

// restNote says what the last row holds.
func (v diffView) restNote() string {
	if v.Outlined() {
		return "helpers, and all else that only the outliner did otherwise"
	}
	return "headers, and indices and addresses of another width"
}

func (v diffView) title() string {
	name := cmp.Or(v.New.File, "Size")
	if v.Old.File != "" && v.New.File != "" && v.Old.File != v.New.File {
		name = v.Old.File + " → " + name
	}
	if v.Delta() == 0 {
		return name + ": no change in size"
	}
	sign, bytes := display.Signed(v.Delta())[:1], display.Plural(abs(v.Delta()), "byte")
	return fmt.Sprintf("%s: %s%s (%s)", name, sign, bytes, growth(v.Delta(), v.Old.Bytes))
}

func (v diffView) document(opts Options) document {
	if v.Old == nil {
		d := sizeView{v.New}.document(opts)
		d.notes = append(d.notes, v.Notes...)
		return d
	}
	d := document{title: v.title(), notes: append([]string{v.tally()}, v.Notes...)}
	d.add(v.totalTable())
	if opts.Metric == size.GzipMetric && !v.HasGzipShares() {
		d.notes = append(d.notes, noSharesNote)
	}
	if opts.grouping() >= size.ByFile && len(v.Old.Files)+len(v.New.Files) == 0 {
		d.notes = append(d.notes, noFilesNote)
	}
	c := changeLister{[]diffView{v}, opts}
	groups := v.Groups(opts.grouping())
	d.add(c.groups())
	d.add(v.chargeTable(opts))
	d.add(c.changes())
	d.add(c.strings())
	d.add(c.otherPieces())
	if opts.GroupBy == nil && slices.ContainsFunc(groups, func(c size.Change) bool { return saysSomething(c.Name) }) {
		groupsOf := func(diffView) []size.Change { return groups }
		d.add(c.list(table{title: "By group", heading: "Group", aside: true}, groupsOf))
	}
	d.add(c.list(table{title: "By section", heading: "Section", aside: true}, diffView.sections))
	return d
}

func (v diffView) totalTable() table {
	t := table{columns: []string{"Old", "New", "Change", "Percent"}, heading: "Total"}
	for _, m := range measured(v.New.Totals) {
		if old, new := m.Of(v.Old.Totals), m.Of(v.New.Totals); old > 0 {
			t.add(m.String(), "", display.Comma(old), display.Comma(new), display.Signed(new-old), growth(new-old, old))
		}
	}
	return t
}

func (v diffView) tally() string {
	n := map[size.Status]int{}
	for _, c := range v.Functions {
		n[c.Status]++
	}
	n[size.Unchanged] = v.Matched - n[size.Grown] - n[size.Shrunk]
	return tally("Functions", n)
}

func tally(things string, n map[size.Status]int) string {
	count := func(s size.Status) string { return display.Comma(n[s]) }
	return fmt.Sprintf("%s: %s added, %s removed, %s grown, %s shrunk, %s the same size.",
		things, count(size.Added), count(size.Removed), count(size.Grown), count(size.Shrunk), count(size.Unchanged))
}

func (v diffView) showsGzip(opts Options) bool {
	return opts.Metric == size.GzipMetric && v.HasGzipShares()
}

func (v diffView) sections() []size.Change { return v.Sections }

func (v diffView) strings() []size.Change {
	return slice.Filter(v.Pieces, func(c size.Change) bool { return c.Piece.Kind == static.String })
}

func (v diffView) otherPieces() []size.Change {
	return slice.Filter(v.Pieces, func(c size.Change) bool { return c.Piece.Kind != static.String })
}

// A changeLister makes the tables of one diff, or of several together. Among several,
// each row names its file.
type changeLister struct {
	diffs []diffView
	opts  Options
}

func (l changeLister) groups() table {
	if l.opts.GroupBy == nil {
		return table{}
	}
	groupsOf := func(v diffView) []size.Change { return v.Groups(*l.opts.GroupBy) }
	return l.list(table{title: "Groups", heading: "Group"}, groupsOf)
}

func (l changeLister) changes() table {
	rowsOf := func(v diffView) []size.Change { return v.summingRows(Options{Metric: l.opts.Metric}) }
	return l.list(table{title: "Changes", heading: "Name", aside: l.opts.GroupBy != nil}, rowsOf)
}

func (l changeLister) strings() table {
	return l.list(table{title: "Strings", heading: "String", aside: !l.opts.Data}, diffView.strings)
}

func (l changeLister) otherPieces() table {
	return l.list(table{title: "Other data", heading: "Piece", aside: !l.opts.Data}, diffView.otherPieces)
}

// A changeIn is a row of one diff.
type changeIn struct {
	size.Change
	diff diffView
}

// list fills a table with the largest changes, and sums the rest.
func (l changeLister) list(t table, changesOf func(diffView) []size.Change) table {
	var changes, last []changeIn
	showsGzip, several := true, len(l.diffs) > 1
	for _, v := range l.diffs {
		showsGzip = showsGzip && v.showsGzip(l.opts)
		for _, c := range changesOf(v) {
			if c.Kind == schema.OtherRow && !several {
				last = append(last, changeIn{c, v})
			} else {
				changes = append(changes, changeIn{c, v})
			}
		}
	}
	t.columns = []string{"Change", "Old", "New", "Status"}
	deltas := []func(changeIn) int{changeIn.Delta}
	if showsGzip {
		t.columns = slices.Insert(t.columns, 0, "Gzip")
		deltas = slices.Insert(deltas, 0, changeIn.GzipDelta)
	}
	sums := func(changes ...changeIn) []string {
		return slice.Map(deltas, func(delta func(changeIn) int) string {
			return display.Signed(slice.Sum(changes, delta))
		})
	}
	largestFirst(changes, func(c changeIn) int { return abs(deltas[0](c)) })
	n := t.rowsToList(len(changes), l.opts)
	for _, c := range changes[:n] {
		name, note, figures := c.Label(), c.diff.restNote(), sums(c)
		if c.Piece != nil {
			name = shorten(name, longestText)
		}
		if c.Kind != schema.OtherRow {
			note = c.diff.noteOn(c.Change)
			figures = append(figures, sizeOrBlank(c.Old), sizeOrBlank(c.New), string(c.Status))
		}
		if several {
			note = joinNotes(c.diff.New.File, note)
		}
		t.add(name, note, figures...)
	}
	if rest := changes[n:]; len(rest) > 0 {
		t.add("", more(len(rest)), sums(rest...)...)
	}
	for _, c := range last {
		note := c.diff.restNote()
		if showsGzip {
			note += "; all else that compresses differently"
		}
		t.add(c.Name, note, sums(c)...)
	}
	return t
}

// chargeTable lists the functions that brought others or data in, or let them go.
func (v diffView) chargeTable(opts Options) table {
	t := table{title: "With what they need", heading: "Function", aside: opts.GroupBy != nil}
	t.columns = []string{"In all", "Own", "Functions", "Data", "Status"}
	charges := v.Charges()
	n := opts.limit(len(charges), asideRows)
	for _, c := range charges[:n] {
		j := newJSONCharge(c)
		figures := slice.Map([]int{j.Delta, j.Own, j.Functions, j.Data}, display.Signed)
		t.add(j.Name, needsOf(c), append(figures, statusOfCharge(c))...)
	}
	if rest := charges[n:]; len(rest) > 0 {
		t.add("", more(len(rest)), display.Signed(slice.Sum(rest, size.Charge.Delta)))
	}
	return t
}

// statusOfCharge says what changed about a function, which may be only what it needs.
func statusOfCharge(c size.Charge) string {
	switch {
	case c.Cause.Status != size.Unchanged:
		return string(c.Cause.Status)
	case c.Delta() < 0:
		return "needs less"
	case c.Delta() > 0:
		return "needs more"
	}
	return "needs as much"
}

// needsOf names the largest things that came or went with a function.
func needsOf(c size.Charge) string {
	needs := largestFirst(slices.Concat(c.Functions, c.Pieces), func(c size.Change) int { return abs(c.Delta()) })
	return firstFew(needs, func(c size.Change) string {
		switch {
		case c.Piece == nil || c.Piece.Kind == static.String:
			return c.Label()
		case c.Old > 0 && c.New > 0:
			return fmt.Sprintf("a table %s from %s to %s bytes", c.Status, display.Comma(c.Old), display.Comma(c.New))
		case c.Status == size.Added:
			return "a new table of " + display.Plural(c.New, "byte")
		}
		return "an old table of " + display.Plural(c.Old, "byte")
	})
}

func (v diffView) noteOn(c size.Change) (note string) {
	switch {
	case c.After != nil && c.Before != nil && c.Before.Name != c.Name:
		note = joinNotes("was "+c.Before.Name, noteOn(v.New, c.After))
	case c.After != nil:
		note = noteOn(v.New, c.After)
	case c.Before != nil:
		note = noteOn(v.Old, c.Before)
	}
	if c.Piece != nil && c.NeededBy == nil {
		return noUserNote
	}
	if c.NeededBy == nil {
		return note
	}
	need := "needed by " + shorten(neederOf(c), longestName)
	if c.Status == size.Removed {
		need = "was " + need
	}
	return joinNotes(note, need)
}
