package size

// The saved report: JSON that people keep as a baseline for years.
// docs/size-reports.md defines it, and testdata holds one of each schema.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"wasm-outline/ir"
)

// Schema is the version of the JSON that this release writes, for reports and
// for diffs. It grows when an older release would misread the format.
const Schema = 1

// Saved is a report in the form that is stored, as JSON.
type Saved struct {
	Schema int    `json:"schema"`
	Kind   string `json:"kind"`
	File   string `json:"file,omitempty"`
	Totals
	Compressors Compressors `json:"compressors"`
	Potential   bool        `json:"potential,omitempty"`
	Sections    []Section   `json:"sections"`
	Functions   []*Function `json:"functions"` // largest first
	// Rest has the functions after the top ones, which a diff still needs.
	Rest    []*Function `json:"rest,omitempty"`
	Imports []*Function `json:"imports"`
	Data    []Segment   `json:"data"`
	Modules []Module    `json:"modules"`
}

const savedKind = "size"

// Save returns r in the form that is stored. If top is positive, Functions has
// only that many.
func (r *Report) Save(top int) *Saved {
	s := &Saved{
		Schema: Schema, Kind: savedKind, File: r.File, Totals: r.Totals, Compressors: r.Compressors, Potential: r.HasPotential,
		Sections: r.Sections, Functions: r.Largest(), Data: append([]Segment{}, r.Data...), Modules: append([]Module{}, r.Modules...),
		Imports: append([]*Function{}, r.filter(func(f *Function) bool { return f.Source == FromImport })...),
	}
	if 0 < top && top < len(s.Functions) {
		s.Functions, s.Rest = s.Functions[:top], s.Functions[top:]
	}
	return s
}

// IsSaved reports whether data begins as JSON does, rather than as a module.
func IsSaved(data []byte) bool {
	head, _ := ir.Text(data[:min(len(data), 1024)])
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))
}

// Read reads a saved report.
func Read(data []byte) (*Report, error) {
	text, err := ir.Text(data)
	if err != nil {
		return nil, err
	}
	// A member of the wrong type does not stop the others from being read, and
	// may only mean that the schema or the kind is another.
	var s Saved
	err = json.Unmarshal(text, &s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: not a saved size report: %w", line, err)
	}
	switch {
	case s.Schema > Schema:
		return nil, fmt.Errorf("the report has schema %d, and this release reads up to %d: upgrade wasm-outline", s.Schema, Schema)
	case s.Kind == "diff" || s.Kind == "why":
		return nil, fmt.Errorf("this is the JSON of a %s, not a report saved by size --format json", s.Kind)
	case s.Kind != savedKind && (err == nil || s.Schema == 0):
		return nil, errors.New("this JSON is not a report saved by size --format json")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	var r *Report
	if err == nil {
		r, err = s.report()
	}
	if err != nil {
		return nil, fmt.Errorf("the saved report is damaged: %w", err)
	}
	return r, nil
}

// report checks all that the rest of the package relies on.
func (s *Saved) report() (*Report, error) {
	if s.Schema < 1 {
		return nil, errors.New(`"schema" is missing`)
	}
	listed := slices.Concat(s.Functions, s.Rest, s.Imports)
	r := &Report{
		File: s.File, Totals: s.Totals, Compressors: s.Compressors, HasPotential: s.Potential,
		Modules: s.Modules, Sections: s.Sections, Data: s.Data, Functions: make([]Function, len(listed)),
	}
	seen := make([]bool, len(listed))
	for _, f := range listed {
		if f == nil || !r.has(f.ID) || seen[f.ID] {
			return nil, errors.New("a function is missing, or is there twice")
		}
		r.Functions[f.ID], seen[f.ID] = *f, true
	}
	if err := r.checkReferences(); err != nil {
		return nil, err
	}
	return r, r.checkSums()
}

func (r *Report) has(id ID) bool { return 0 <= id && int(id) < len(r.Functions) }

func (r *Report) checkReferences() error {
	unknown := func(id ID) bool { return !r.has(id) }
	for _, m := range r.Modules {
		if slices.ContainsFunc(m.Table, unknown) {
			return errors.New("a table holds a function that is missing")
		}
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		if slices.ContainsFunc(f.Calls, unknown) || f.From != None && unknown(f.From) || f.Dominator != None && unknown(f.Dominator) {
			return fmt.Errorf("function %d refers to one that is missing", f.ID)
		}
		if f.Name == "" || f.Fingerprint == (Fingerprint{}) && f.Source != FromImport {
			return fmt.Errorf("function %d lacks its name or its fingerprint", f.ID)
		}
	}
	if slices.ContainsFunc(r.Sections, func(s Section) bool { return s.Name == "" && !s.Custom }) ||
		slices.ContainsFunc(r.Data, func(s Segment) bool { return s.Name == "" }) {
		return errors.New("a section or a data segment lacks its name")
	}
	if r.loops(func(f *Function) ID { return f.From }) || r.loops(func(f *Function) ID { return f.Dominator }) {
		return errors.New(`"from" or "dominator" goes round in a circle`)
	}
	return nil
}

// loops reports whether following parent from some function never ends.
func (r *Report) loops(parent func(*Function) ID) bool {
	walk := make([]int, len(r.Functions)) // 1 + the function whose walk first came by
	for i := range r.Functions {
		id := ID(i)
		for ; id != None && walk[id] == 0; id = parent(&r.Functions[id]) {
			walk[id] = i + 1
		}
		if id != None && walk[id] == i+1 {
			return true
		}
	}
	return false
}

func (r *Report) checkSums() error {
	ok := r.Bytes >= headerBytes
	inRange := func(least, most int, values ...int) {
		ok = ok && least <= slices.Min(values) && slices.Max(values) <= most
	}
	inRange(0, math.MaxInt32, r.Bytes, r.Code, r.Gzip, r.Brotli)
	for _, s := range r.Sections {
		inRange(0, r.Bytes, s.Bytes)
		inRange(OwnSection, len(r.Modules)-1, s.Module)
	}
	for _, s := range r.Data {
		inRange(1, r.Bytes, s.Bytes)
		inRange(0, len(r.Modules)-1, s.Module)
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		if f.Source == FromImport {
			inRange(0, 0, f.Bytes)
		} else {
			inRange(1, r.Bytes, f.Bytes, f.Retained)
		}
		inRange(-r.Bytes, r.Bytes, f.Saving)
		inRange(0, len(r.Modules)-1, f.Module)
	}
	if !ok {
		return errors.New("a size or a module's number is out of range")
	}
	sections, rows := 0, 0
	for _, s := range r.Sections {
		sections += s.Bytes
	}
	for _, row := range r.Rows() {
		rows += max(0, row.Bytes)
	}
	if sections != r.Bytes || rows != r.Bytes {
		return fmt.Errorf("its rows do not sum to its %d bytes", r.Bytes)
	}
	return nil
}
