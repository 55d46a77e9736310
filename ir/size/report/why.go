package report

// The paths that keep functions alive, as tables, records and JSON.

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
)

// Why writes the paths that keep alive the functions that a user means by a name, as
// [size.Report.Find] reads it. Just one file of the set must have them.
func Why(w io.Writer, s *size.Set, name string, opts Options) error {
	diffOf := func(r *size.Report) *size.Diff { return size.Compare(nil, r) }
	return writeWhy(w, slice.Map(s.Reports, diffOf), name, opts)
}

// DiffWhy is [Why] with the change at each step. Functions that the new build lacks
// are looked for in the old.
func DiffWhy(w io.Writer, d *size.SetDiff, name string, opts Options) error {
	diffOf := func(c size.FileChange) *size.Diff { return cmp.Or(c.Diff, size.Compare(nil, c.Report())) }
	return writeWhy(w, slice.Map(d.Files, diffOf), name, opts)
}

func writeWhy(w io.Writer, diffs []*size.Diff, name string, opts Options) error {
	var found whyView
	var files []string
	var notFound error
	for _, d := range diffs {
		if v, err := findIn(d, name); err != nil {
			notFound = err
		} else {
			found, files = v, append(files, d.New.File)
		}
	}
	switch len(files) {
	case 0:
		return notFound
	case 1:
		return write(w, found, opts)
	}
	return fmt.Errorf("%q is in %s; name one of them alone", name, strings.Join(files, " and "))
}

// A whyView is some functions of a report. With a diff, that is the side that has them.
type whyView struct {
	*size.Report
	funcs   []*size.Function
	diff    *size.Diff // may be nil
	changes map[*size.Function]size.Change
}

func findIn(d *size.Diff, name string) (v whyView, err error) {
	v.Report = d.New
	v.funcs, err = d.New.Find(name)
	if d.Old == nil {
		return v, err
	}
	if err != nil {
		if gone, _ := d.Old.Find(name); gone != nil {
			v.Report, v.funcs, err = d.Old, gone, nil
		}
	}
	v.diff, v.changes = d, map[*size.Function]size.Change{}
	for _, c := range d.Functions {
		v.changes[c.Before], v.changes[c.After] = c, c
	}
	return v, err
}

// changeOf returns the zero Change if there is no diff.
func (v whyView) changeOf(f *size.Function) size.Change {
	if v.diff == nil {
		return size.Change{}
	}
	return cmp.Or(v.changes[f], size.Change{Status: size.Unchanged})
}

const inferredNote = "An inferred step rests on a constant that looks like the function's slot in the table."

func (v whyView) title() string {
	one, many := "stays", "stay"
	if v.diff != nil && v.Report != v.diff.New {
		one, many = "was there", "were there"
	}
	if len(v.funcs) == 1 {
		return "Why " + v.funcs[0].Name + " " + one
	}
	return "Why " + display.Plural(len(v.funcs), "function") + " of that name " + many
}

func (v whyView) document(opts Options) document {
	d := document{title: v.title()}
	n, inferred := opts.limit(len(v.funcs), asideRows), false
	for _, f := range v.funcs[:n] {
		t := table{columns: []string{"Bytes", "Retained"}, heading: "Function"}
		if v.diff != nil {
			t.columns = append(t.columns, "Change", "Status")
		}
		add := func(step *size.Function, reason string) {
			c := v.changeOf(step)
			figures := []string{
				display.Comma(step.Bytes), display.Comma(step.Retained), display.Signed(c.Delta()), string(c.Status),
			}
			note := joinNotes(v.Modules[step.Module].Name, reason)
			if step.Hint != "" {
				note += "; " + step.Hint
			}
			t.add(step.Name, note, figures[:len(t.columns)]...)
		}
		for _, step := range v.Why(f) {
			add(step, reason(step))
			inferred = inferred || step.Inferred
		}
		if !f.Reachable() {
			add(f, "unreachable: nothing keeps it alive")
		}
		d.add(t)
	}
	if n < len(v.funcs) {
		d.notes = append(d.notes, fmt.Sprintf("%s have that name.", more(len(v.funcs)-n)))
	}
	if inferred {
		d.notes = append(d.notes, inferredNote)
	}
	return d
}

// reason puts a function's Via in words, for a list that has its From just above.
func reason(f *size.Function) string {
	name, isExport := strings.CutPrefix(f.Via, "export ")
	switch {
	case f.Via == "":
		return ""
	case f.Via == "export":
		return "exported"
	case isExport:
		return "exported as " + name
	case f.Via == "start":
		return "the start function"
	case f.Via == "call":
		return "called by the one above"
	case f.Via == "ref.func":
		return "referred to by the one above"
	case f.Via == "data" && f.From == size.None:
		return "inferred: in data whose address is exported"
	case f.Via == "data":
		return "inferred: in data that the one above uses"
	case f.Inferred:
		return "inferred: the one above has its slot in " + f.Via
	case f.From == size.None:
		return "in " + f.Via
	}
	return "in " + f.Via + ", which the one above uses"
}

func (v whyView) records(opts Options) [][]string {
	header := []string{"function", "step", "name", "via", "bytes", "retained", "inferred", "hint"}
	if v.diff != nil {
		header = append(header, "status", "delta")
	}
	records := [][]string{header}
	for _, f := range top(v.funcs, opts) {
		add := func(i int, step *size.Function, via string) {
			c, inferred := v.changeOf(step), ""
			if step.Inferred {
				inferred = "true"
			}
			record := []string{
				cell(f.Name), itoa(i), cell(step.Name), cell(via), itoa(step.Bytes), itoa(step.Retained),
				inferred, cell(v.Hint(step)), string(c.Status), itoa(c.Delta()),
			}
			records = append(records, record[:len(header)])
		}
		for i, step := range v.Why(f) {
			add(i, step, step.Via)
		}
		if !f.Reachable() {
			add(0, f, "unreachable")
		}
	}
	return dropEmpty(records, "inferred", "hint")
}

func (v whyView) writeJSON(w io.Writer, opts Options) error {
	type step struct {
		Name     string      `json:"name"`
		Bytes    int         `json:"bytes"`
		Retained int         `json:"retained"`
		Index    uint32      `json:"index"`
		Module   int         `json:"module,omitempty"`
		Via      string      `json:"via,omitempty"`
		Inferred bool        `json:"inferred,omitempty"`
		Hint     string      `json:"hint,omitempty"`
		Gzip     int         `json:"gzip,omitempty"`
		Status   size.Status `json:"status,omitempty"`
		Delta    int         `json:"delta,omitempty"`
	}
	type answer struct {
		step
		Path []step `json:"path"`
	}
	stepTo := func(f *size.Function) step {
		c := v.changeOf(f)
		return step{
			f.Name, f.Bytes, f.Retained, f.Index, f.Module, f.Via, f.Inferred, v.Hint(f), f.Gzip, c.Status, c.Delta(),
		}
	}
	answers := slice.Map(top(v.funcs, opts), func(f *size.Function) answer {
		return answer{stepTo(f), slice.Map(v.Why(f), stepTo)}
	})
	return writeJSON(w, struct {
		Schema    int            `json:"schema"`
		Kind      string         `json:"kind"`
		Bytes     int            `json:"bytes"`
		Sections  []size.Section `json:"sections"`
		Functions []answer       `json:"functions"`
		Budgets   []size.Verdict `json:"budgets,omitempty"`
	}{schema.Version, schema.Why, v.Bytes, v.Sections, answers, opts.Verdicts})
}

// page is the whole report or diff, opened at the first function. Only the old report
// has the path of one that was removed.
func (v whyView) page(opts Options) page {
	var whole view = sizeView{v.Report}
	if v.diff != nil && v.Report == v.diff.New {
		whole = diffView{v.diff}
	}
	p := whole.page(opts)
	if len(v.funcs) > 0 {
		p.Selected = v.funcs[0].ID
	}
	return p
}
