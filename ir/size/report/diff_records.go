package report

// A diff, as records and as JSON.

import (
	"cmp"
	"io"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/schema"
	"wasm-outline/ir/size/internal/static"
)

func (v diffView) records(opts Options) [][]string {
	records := [][]string{changeHeader()}
	addSum := func(kind, name string, changes []size.Change) {
		if len(changes) > 0 {
			delta := itoa(slice.Sum(changes, size.Change.Delta))
			gzipDelta := itoa(slice.Sum(changes, size.Change.GzipDelta))
			records = append(records, []string{kind, name, "", "", "", delta, "", "", gzipDelta})
		}
	}
	isOther := func(c size.Change) bool { return c.Kind == schema.OtherRow }
	changes := v.summingRows(opts)
	other := slice.Filter(changes, isOther)
	changes = slices.DeleteFunc(changes, isOther)
	listed := top(changes, opts)
	records = append(records, slice.Map(listed, v.record)...)
	addSum(moreRow, more(len(changes)-len(listed)), changes[len(listed):])
	addSum(string(schema.OtherRow), v.Rest(nil).Name, other)
	dropUnless(v.showsGzip(opts), records, "gzip_delta")
	return dropEmpty(records, "hint", "needed_by")
}

func changeHeader() []string {
	return []string{"kind", "name", "status", "old", "new", "delta", "hint", "needed_by", "gzip_delta"}
}

func (v diffView) record(c size.Change) []string {
	return []string{
		string(c.Kind), cell(c.Name), string(c.Status), itoa(c.Old), itoa(c.New), itoa(c.Delta()),
		cell(v.hintOf(c)), cell(neederOf(c)), itoa(c.GzipDelta()),
	}
}

// summingRows lists changes that sum to the file's: with groups in place of
// functions, and pieces in place of data, if the options say so.
func (v diffView) summingRows(opts Options) []size.Change {
	pieces := opts.Data && v.Old != nil && v.Old.HasPieces && v.New.HasPieces
	changes := slices.DeleteFunc(v.Rows(), func(c size.Change) bool {
		isReplaced := c.Kind == schema.FunctionRow && opts.GroupBy != nil || c.Kind == schema.DataRow && pieces
		return isReplaced || c.Kind == schema.OtherRow
	})
	if opts.GroupBy != nil {
		changes = append(v.Groups(*opts.GroupBy), changes...)
	}
	if pieces {
		// Imported strings are counted with their section.
		changes = append(changes, slice.Filter(v.Pieces, func(c size.Change) bool { return !c.Piece.Imported() })...)
	}
	if other := v.Rest(changes); other.New != 0 || v.showsGzip(opts) && other.NewGzip != 0 {
		changes = append(changes, other)
	}
	return changes
}

func (v diffView) hintOf(c size.Change) string {
	switch {
	case c.After != nil:
		return v.New.Hint(c.After)
	case c.Before != nil:
		return v.Old.Hint(c.Before)
	}
	return ""
}

func neederOf(c size.Change) string {
	if c.NeededBy == nil {
		return ""
	}
	return c.NeededBy.Name
}

type jsonChange struct {
	Name      string      `json:"name"`
	Delta     int         `json:"delta"`
	Status    size.Status `json:"status"`
	Old       int         `json:"old"`
	New       int         `json:"new"`
	GzipDelta *int        `json:"gzip,omitempty"`
	Custom    bool        `json:"custom,omitempty"`
	OldName   string      `json:"old_name,omitempty"` // where it differs
	OldIndex  *uint32     `json:"old_index,omitempty"`
	Index     *uint32     `json:"index,omitempty"`
	Module    int         `json:"module,omitempty"`
	Hint      string      `json:"hint,omitempty"`
	NeededBy  string      `json:"needed_by,omitempty"`
	Kind      static.Kind `json:"kind,omitempty"`
	Text      string      `json:"text,omitempty"`
}

func (v diffView) jsonChange(c size.Change) jsonChange {
	j := jsonChange{
		Name: c.Name, Delta: c.Delta(), Status: c.Status, Old: c.Old, New: c.New, GzipDelta: v.ifGzip(c.GzipDelta()),
		Custom: c.Kind == schema.CustomRow, Hint: v.hintOf(c), NeededBy: neederOf(c),
	}
	if f := c.Before; f != nil {
		j.OldIndex, j.Module = &f.Index, f.Module
		if f.Name != c.Name {
			j.OldName = f.Name
		}
	}
	if f := c.After; f != nil {
		j.Index, j.Module = &f.Index, f.Module
	}
	if p := c.Piece; p != nil {
		j.Kind, j.Text, j.Module = p.Kind, p.Text, p.Module
	}
	return j
}

func (v diffView) ifGzip(delta int) *int {
	if !v.HasGzipShares() {
		return nil
	}
	return &delta
}

type jsonCharge struct {
	Name      string      `json:"name"`
	Delta     int         `json:"delta"`
	Status    size.Status `json:"status"`
	Own       int         `json:"own"`
	Functions int         `json:"functions"`
	Data      int         `json:"data"`
}

func newJSONCharge(c size.Charge) jsonCharge {
	return jsonCharge{
		c.Cause.Name, c.Delta(), c.Cause.Status,
		c.Cause.Delta(), slice.Sum(c.Functions, size.Change.Delta), slice.Sum(c.Pieces, size.Change.Delta),
	}
}

// A jsonSide is the totals of a file, or of a set.
type jsonSide struct {
	File string `json:"file,omitempty"`
	Name string `json:"name,omitempty"`
	size.Totals
	Compressors size.Compressors `json:"compressors,omitzero"`
}

func side(r *size.Report) *jsonSide {
	if r == nil {
		return nil
	}
	return &jsonSide{File: r.File, Totals: r.Totals, Compressors: r.Compressors}
}

// A jsonDiffHead begins the diff of two files, and that of two sets.
type jsonDiffHead struct {
	Schema  int            `json:"schema"`
	Kind    string         `json:"kind"`
	Bytes   int            `json:"bytes"`
	Delta   int            `json:"delta"`
	Old     *jsonSide      `json:"old"`
	New     *jsonSide      `json:"new"`
	Budgets []size.Verdict `json:"budgets,omitempty"`
	Notes   []string       `json:"notes,omitempty"`
}

func newDiffHead(version int, kind string, old, new *jsonSide, opts Options, notes []string) jsonDiffHead {
	return jsonDiffHead{version, kind, new.Bytes, new.Bytes - cmp.Or(old, new).Bytes, old, new, opts.Verdicts, notes}
}

type jsonDiff struct {
	jsonDiffHead
	Sections  []jsonChange `json:"sections"`
	Functions []jsonChange `json:"functions"`
	Data      []jsonChange `json:"data"`
	Other     int          `json:"other"`
	Outlined  bool         `json:"outlined,omitempty"`
	OtherGzip *int         `json:"other_gzip,omitempty"`
	Groups    []jsonChange `json:"groups"`
	Strings   []jsonChange `json:"strings"`
	Pieces    []jsonChange `json:"pieces"`
	Charges   []jsonCharge `json:"charges"`
}

func (v diffView) writeJSON(w io.Writer, opts Options) error {
	listed := func(changes []size.Change) []jsonChange { return slice.Map(top(changes, opts), v.jsonChange) }
	left := v.Functions[opts.limit(len(v.Functions), All):]
	return writeJSON(w, jsonDiff{
		jsonDiffHead: newDiffHead(schema.Version, schema.Diff, side(v.Old), side(v.New), opts, v.Notes),
		Sections:     slice.Map(v.Sections, v.jsonChange),
		Functions:    listed(v.Functions),
		Data:         slice.Map(v.Data, v.jsonChange),
		Other:        v.Other + slice.Sum(left, size.Change.Delta),
		OtherGzip:    v.ifGzip(v.OtherGzip + slice.Sum(left, size.Change.GzipDelta)),
		Outlined:     v.Outlined(),
		Groups:       listed(v.Groups(opts.grouping())),
		Strings:      listed(v.strings()),
		Pieces:       listed(v.otherPieces()),
		Charges:      slice.Map(top(v.Charges(), opts), newJSONCharge),
	})
}
