package report

// A set of files, as tables, records and JSON.

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// Set writes the report of a set. That of a single set is its file's, as [Size] writes it.
func Set(w io.Writer, s *size.Set, opts Options) error {
	if s.Single {
		return Size(w, s.Reports[0], opts)
	}
	return write(w, setView{s}, opts)
}

type setView struct{ *size.Set }

func (v setView) title() string {
	bytes, files := display.Plural(v.Totals().Bytes, "byte"), display.Plural(len(v.Reports), "file")
	return cmp.Or(v.Name, "Size") + ": " + bytes + " in " + files
}

// notes gathers those of the files.
func (v setView) notes() (notes []string) {
	for _, r := range v.Reports {
		for _, note := range r.Notes {
			notes = append(notes, r.File+": "+note)
		}
	}
	return notes
}

func (v setView) document(opts Options) document {
	d := document{title: v.title(), notes: v.notes()}
	d.add(v.fileTable(opts))
	if len(v.Reports) == 1 {
		own := sizeView{v.Reports[0]}.document(opts)
		d.tables, d.notes = append(d.tables, own.tables...), own.notes
		return d
	}
	t := tabulator{Totals: v.Totals(), opts: opts, gzip: true, ofSet: true}
	var groups, rows []entry
	isListed := func(g entry) bool { return opts.GroupBy != nil || saysSomething(g.Name) }
	for _, r := range v.Reports {
		file := sizeView{r}
		groups = append(groups, slice.Filter(file.groups(opts.grouping()), isListed)...)
		rows = append(rows, file.rows(opts)...)
		t.gzip, t.savings = t.gzip && file.showsGzip(opts), t.savings || r.HasPotential
	}
	if opts.Metric == size.GzipMetric && !t.gzip {
		d.notes = append(d.notes, noSharesNote)
	}
	d.add(t.list(table{title: "Groups", heading: "Group", aside: opts.GroupBy == nil}, groups))
	d.add(t.list(table{title: "Functions, data and sections", heading: "Name", aside: opts.GroupBy != nil}, rows))
	if t.savings {
		d.notes = append(d.notes, savingNote(slice.Sum(rows, func(e entry) int { return e.saving }), t.Code))
	}
	return d
}

func (v setView) fileTable(opts Options) table {
	metrics := measured(v.Totals())
	t := table{title: "Files", heading: "File", columns: slice.Map(metrics, size.Metric.String)}
	add := func(name, note string, reports ...*size.Report) {
		totals := (&size.Set{Reports: reports}).Totals()
		t.add(name, note, slice.Map(metrics, func(m size.Metric) string { return display.Comma(m.Of(totals)) })...)
	}
	reports := largestFirst(slices.Clone(v.Reports), func(r *size.Report) int { return r.Bytes })
	n := t.rowsToList(len(reports), opts)
	for _, r := range reports[:n] {
		add(r.File, "", r)
	}
	if n < len(reports) {
		add("", more(len(reports)-n), reports[n:]...)
	}
	if len(reports) > 1 {
		add("", "total", reports...)
	}
	return t
}

// records gives each file's own records, with its path before them.
func (v setView) records(opts Options) [][]string {
	var joined fileRecords
	for _, r := range v.Reports {
		joined.add(r.File, sizeView{r}.records(opts))
	}
	return joined.records()
}

// fileRecords joins the records of several files, whose columns may differ.
type fileRecords struct {
	columns ordered.Map[string, struct{}]
	rows    [][]string
}

// add takes a header and the records under it.
func (j *fileRecords) add(file string, records [][]string) {
	places := slice.Map(append([]string{"file"}, records[0]...), j.columns.Place)
	for _, record := range records[1:] {
		row := make([]string, len(j.columns.Keys))
		for i, field := range append([]string{cell(file)}, record...) {
			row[places[i]] = field
		}
		j.rows = append(j.rows, row)
	}
}

func (j *fileRecords) records() [][]string {
	records := [][]string{j.columns.Keys}
	for _, row := range j.rows {
		records = append(records, append(row, make([]string, len(j.columns.Keys)-len(row))...))
	}
	return records
}

func (v setView) writeJSON(w io.Writer, opts Options) error {
	return writeNestedJSON(w, struct {
		Schema int    `json:"schema"`
		Kind   string `json:"kind"`
		*jsonSide
		Budgets []size.Verdict `json:"budgets,omitempty"`
	}{schema.SetVersion, schema.Set, sideOfSet(v.Set), opts.Verdicts},
		"files", slice.Map(v.Reports, func(r *size.Report) view { return sizeView{r} }), opts)
}

func sideOfSet(s *size.Set) *jsonSide {
	if s == nil {
		return nil
	}
	return &jsonSide{Name: s.Name, Totals: s.Totals()}
}

// writeNestedJSON writes head with one more member, a list of the views' own
// documents. Those keep their one row to a line.
func writeNestedJSON[T any, V view](w io.Writer, head T, member string, views []V, opts Options) error {
	var text, inner bytes.Buffer
	if err := writeJSON(&text, head); err != nil {
		return err
	}
	text.Truncate(bytes.LastIndex(text.Bytes(), []byte("\n}")))
	fmt.Fprintf(&text, ",\n  %q: [", member)
	opts.Verdicts = nil
	for i, v := range views {
		inner.Reset()
		if err := v.writeJSON(&inner, opts); err != nil {
			return err
		}
		if i > 0 {
			text.WriteByte(',')
		}
		for line := range bytes.SplitSeq(bytes.TrimSpace(inner.Bytes()), []byte("\n")) {
			text.WriteString("\n    ")
			text.Write(line)
		}
	}
	text.WriteString("\n  ]\n}\n")
	_, err := text.WriteTo(w)
	return err
}
