package main

// The main job's account of a run, for people and as JSON.

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

// summarySchema is the version of the format that --json writes. A new field
// does not change it.
const summarySchema = 1

type summary struct {
	Schema    int           `json:"schema"`
	Input     string        `json:"input"`
	Output    string        `json:"output"`
	Before    summarySizes  `json:"before"`
	After     summarySizes  `json:"after"`
	Reencoded int           `json:"reencoded"`
	Helpers   int           `json:"helpers"`
	Sites     int           `json:"sites"`
	Globals   int           `json:"globals"`
	Host      string        `json:"host,omitempty"`
	RAM       int           `json:"ram"`
	Depth     int           `json:"depth"`
	Data      dataSummary   `json:"data"`
	Profile   *profileMatch `json:"profile,omitempty"`
	Verified  bool          `json:"verified"`
	Written   []string      `json:"sideFiles"`
	Notes     []string      `json:"notes"`
	Seconds   float64       `json:"seconds"`
}

type summarySizes struct {
	File   int `json:"file"`
	Code   int `json:"code"`
	Gzip   int `json:"gzip"`
	Brotli int `json:"brotli,omitempty"`
}

type dataSummary struct {
	Saved        int   `json:"saved"`
	Packed       bool  `json:"packed"`
	Instructions int64 `json:"unpackInstructions"`
}

type profileMatch struct {
	Matched   int `json:"matched"`
	Functions int `json:"functions"`
}

func newSummary(in, out string, opts outline.Options, r *outline.Result, side *sideFiles, took time.Duration) *summary {
	s := &summary{
		Schema: summarySchema, Input: in, Output: out,
		Before: summarySizes(r.Before), After: summarySizes(r.After), Reencoded: r.Reencoded,
		Helpers: len(r.Helpers), Sites: r.Sites, Globals: r.Globals, Host: r.Host, RAM: r.RAM, Depth: r.Depth,
		Data:    dataSummary{Saved: r.DataSaved, Packed: r.UnpackInstructions > 0, Instructions: r.UnpackInstructions},
		Written: []string{},
		Notes:   append(append([]string{}, side.notes...), r.Notes...),
		Seconds: float64(took.Milliseconds()) / 1000,
	}
	if r.HeldBack && opts.Objective == outline.Raw {
		s.Notes = append(s.Notes, "if only the raw size counts, use --uncompressed")
	}
	if r.NotPacked != "" {
		s.Notes = append(s.Notes, "the data was not packed: "+r.NotPacked)
	}
	if r.Host != "" && opts.Target == outline.Compiler {
		s.Notes = append(s.Notes, fmt.Sprintf("for %s, consider --target %s", r.Host, targetNames()[r.HostTarget]))
	}
	if len(opts.Profiles) > 0 {
		s.Profile = &profileMatch{r.Profiled, r.Profilable}
	}
	for _, o := range side.outputs(r) {
		s.Written = append(s.Written, o.path)
	}
	return s
}

func (s *summary) json() ([]byte, error) {
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// print writes the summary for people. RAM and stack matter only to firmware.
func (s *summary) print(w io.Writer, firmware bool) {
	var b strings.Builder
	line := func(format string, args ...any) {
		b.WriteString(ir.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	line("%s -> %s", infile.Name(s.Input), outputName(s.Output))
	sizes := display.Table{Left: []int{0}}
	sizes.Add("bytes", "before", "after", "change")
	row := func(name string, before, after int) {
		sizes.Add(name, display.Comma(before), display.Comma(after), percentChange(before, after))
	}
	row("file", s.Before.File, s.After.File)
	row("code", s.Before.Code, s.After.Code)
	row("gzip", s.Before.Gzip, s.After.Gzip)
	if s.After.Brotli > 0 {
		row("brotli", s.Before.Brotli, s.After.Brotli)
	}
	b.WriteString(sizes.Text())
	line("  %s, %s, %s, %.3f s", display.Plural(s.Helpers, "helper"), display.Plural(s.Sites, "site"), display.Plural(s.Globals, "new global"), s.Seconds)
	if s.Host != "" {
		line("  built for %s, and within each of its limits that the input was", s.Host)
	}
	if s.Helpers == 0 && s.After.Code == s.Before.Code && len(s.Notes) == 0 {
		line("  nothing was outlined; wasm-outline explain says why")
	}
	if s.Reencoded > 0 {
		line("  re-encoding alone saved %s of code, and outlining %s",
			display.Plural(s.Reencoded, "byte"), display.Comma(s.Before.Code-s.After.Code-s.Reencoded))
	}
	if s.Data.Packed {
		line("  packing the data saved %s, and unpacking it takes %s instructions at the start",
			display.Plural(s.Data.Saved, "byte"), display.Comma(s.Data.Instructions))
	} else if s.Data.Saved > 0 {
		line("  rewriting the data segments saved %s", display.Plural(s.Data.Saved, "byte"))
	}
	if firmware {
		line("  in an interpreter, what was added takes about %s of RAM, and at most %s more in a call",
			display.Plural(s.RAM, "byte"), display.Plural(s.Depth, "frame"))
	}
	if s.Profile != nil {
		line("  the profile matched %s of %s", display.Comma(s.Profile.Matched), display.Plural(s.Profile.Functions, "function"))
	}
	if s.Verified {
		line("  both modules behaved alike in the interpreter")
	}
	for _, path := range s.Written {
		line("  also wrote %s", outputName(path))
	}
	for _, note := range s.Notes {
		line("note: %s", note)
	}
	io.WriteString(w, b.String()) //nolint:errcheck // The work is done, whether or not anyone listens.
}

func percentChange(before, after int) string {
	if before == after || before == 0 {
		return "none"
	}
	return fmt.Sprintf("%+.1f%%", 100*float64(after-before)/float64(before))
}
