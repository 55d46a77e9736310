package size

// The reports of several files, and their saved form, which holds each file's
// saved report whole. docs/size-budgets.md defines it.

import (
	"encoding/json"
	"errors"
	"fmt"

	"wasm-outline/ir"
	"wasm-outline/ir/size/internal/schema"
)

// A Set is the reports of several files, such as the modules in a folder.
type Set struct {
	Name string // a label for the reader, such as the folder's name
	// Reports each have as File their path within the set, with forward slashes.
	Reports []*Report
	// Single says that the set stands for one file that was named by itself, and
	// is shown and saved as that file's report. A folder with one module is not single.
	Single bool
}

// SetOf returns the single set of one report.
func SetOf(r *Report) *Set { return &Set{Name: r.File, Reports: []*Report{r}, Single: true} }

// Totals adds up the files. A compressed size is 0 unless every file has it.
func (s *Set) Totals() Totals {
	var sum Totals
	for _, r := range s.Reports {
		sum = Totals{sum.Bytes + r.Bytes, sum.Code + r.Code, sum.Gzip + r.Gzip, sum.Brotli + r.Brotli}
	}
	for _, r := range s.Reports {
		if r.Gzip == 0 {
			sum.Gzip = 0
		}
		if r.Brotli == 0 {
			sum.Brotli = 0
		}
	}
	return sum
}

// ReadSet reads a saved set, or a saved report as a single set.
func ReadSet(data []byte) (*Set, error) {
	r, reportErr := Read(data)
	if reportErr == nil {
		return SetOf(r), nil
	}
	text := ir.Text(data)
	var saved struct {
		Schema int               `json:"schema"`
		Kind   string            `json:"kind"`
		Name   string            `json:"name"`
		Bytes  int               `json:"bytes"`
		Files  []json.RawMessage `json:"files"`
	}
	err := json.Unmarshal(text, &saved)
	switch {
	case saved.Kind == schema.SetDiff:
		return nil, errors.New("this is the JSON of a diff, not a saved size report")
	case saved.Kind != schema.Set:
		return nil, reportErr
	case saved.Schema > schema.SetVersion:
		return nil, tooNew(saved.Schema, schema.SetVersion)
	case err != nil || saved.Schema < 1 || len(saved.Files) == 0:
		return nil, errors.New(`the saved report is damaged: it needs a "schema", its "bytes" and a list of "files"`)
	}
	s := &Set{Name: saved.Name, Reports: make([]*Report, len(saved.Files))}
	for i, file := range saved.Files {
		if s.Reports[i], err = Read(file); err != nil {
			return nil, fmt.Errorf("file %d of %d: %w", i+1, len(saved.Files), err)
		}
	}
	if s.Totals().Bytes != saved.Bytes {
		return nil, fmt.Errorf("the saved report is damaged: its files do not sum to its %d bytes", saved.Bytes)
	}
	return s, nil
}
