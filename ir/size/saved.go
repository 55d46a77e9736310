package size

// The saved report: JSON that people keep as a baseline for years.
// docs/size-reports.md defines it, and testdata holds one of each schema.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/schema"
)

// Saved is a report in the form that is stored, as JSON.
type Saved struct {
	Schema int    `json:"schema"`
	Kind   string `json:"kind"`
	File   string `json:"file,omitempty"`
	Totals
	Compressors Compressors `json:"compressors"`
	Potential   bool        `json:"potential,omitempty"`
	GzipShares  bool        `json:"gzip_shares,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
	Sections    []Section   `json:"sections"`
	Functions   []*Function `json:"functions"` // largest first
	// Rest has the functions after the top ones, which a diff still needs.
	Rest    []*Function `json:"rest,omitempty"`
	Imports []*Function `json:"imports"`
	Data    []Segment   `json:"data"`
	// Pieces is nil only in a report from before they were saved.
	Pieces          []Piece  `json:"pieces,omitzero"`
	ImportedStrings []Piece  `json:"imported_strings,omitempty"`
	Files           []string `json:"files,omitempty"`
	Modules         []Module `json:"modules"`
}

// Save returns r in the form that is stored. If top is positive, Functions has
// only that many.
func (r *Report) Save(top int) *Saved {
	s := &Saved{
		Schema: schema.Version, Kind: schema.Report, File: r.File, Totals: r.Totals, Compressors: r.Compressors,
		Potential: r.HasPotential, GzipShares: r.HasGzipShares, Notes: r.Notes, Sections: r.Sections,
		ImportedStrings: r.ImportedStrings, Files: r.Files,
		// These lists are written even when empty.
		Functions: append([]*Function{}, r.Largest()...),
		Imports:   append([]*Function{}, r.filter((*Function).Imported)...),
		Data:      append([]Segment{}, r.Data...),
		Modules:   append([]Module{}, r.Modules...),
	}
	if r.HasPieces {
		s.Pieces = append([]Piece{}, r.Pieces...)
	}
	if 0 < top && top < len(s.Functions) {
		s.Functions, s.Rest = s.Functions[:top], s.Functions[top:]
	}
	return s
}

// isJSON reports whether data begins as JSON does, rather than as a module.
func isJSON(data []byte) bool {
	head := bytes.TrimSpace(ir.Text(data[:min(len(data), 1024)]))
	return bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))
}

// Read reads a saved report.
func Read(data []byte) (*Report, error) {
	text := ir.Text(data)
	// A member of the wrong type does not stop the others from being read, and
	// may only mean that the schema or the kind is another.
	var s Saved
	err := json.Unmarshal(text, &s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: not a saved size report: %w", line, err)
	}
	switch {
	case s.Schema > schema.Version:
		return nil, tooNew(s.Schema, schema.Version)
	case s.Kind == schema.Diff || s.Kind == schema.Why:
		return nil, fmt.Errorf("this is the JSON of a %s, not a report saved by size --format json", s.Kind)
	case s.Kind != schema.Report && (err == nil || s.Schema == 0):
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

func tooNew(version, known int) error {
	return fmt.Errorf("the report has schema %d, and this release reads up to %d: upgrade wasm-outline", version, known)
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
		HasGzipShares: s.GzipShares, HasPieces: s.Pieces != nil, Notes: s.Notes,
		ImportedStrings: s.ImportedStrings, Files: s.Files,
	}
	if len(s.Pieces) > 0 {
		r.Pieces = s.Pieces
	}
	seen := make([]bool, len(listed))
	for _, f := range listed {
		if f == nil || !r.has(f.ID) || seen[f.ID] {
			return nil, errors.New("a function is missing, or is there twice")
		}
		r.Functions[f.ID], seen[f.ID] = *f, true
	}
	for _, check := range []func() error{r.checkReferences, r.checkRanges, r.checkSums} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	for funcs := range r.byModule {
		if r.HasPieces {
			setDialects(funcs)
			continue
		}
		// The release that saved no pieces also left Binaryen's suffixes on names.
		if err := tidyNames(context.Background(), funcs); err != nil {
			return nil, err
		}
	}
	return r, nil
}
