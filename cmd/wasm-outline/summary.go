package main

// The main job's account of a run, for people and as JSON.

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/site"
	"wasm-outline/outline"
)

// summarySchema is the version of the format that --json writes. A new field
// does not change it.
const summarySchema = 1

type summary struct {
	Schema       int               `json:"schema"`
	Input        string            `json:"input"`
	Output       string            `json:"output"`
	Before       summarySizes      `json:"before"`
	After        summarySizes      `json:"after"`
	Update       int               `json:"update,omitempty"`
	Reencoded    int               `json:"reencoded"`
	Helpers      int               `json:"helpers"`
	Sites        int               `json:"sites"`
	Globals      int               `json:"globals"`
	Host         string            `json:"host,omitempty"`
	RAM          int               `json:"ram"`
	Depth        int               `json:"depth"`
	Data         dataSummary       `json:"data"`
	Slowdown     float64           `json:"slowdown,omitempty"`
	Profile      *profileMatch     `json:"profile,omitempty"`
	Verified     bool              `json:"verified"`
	Wrapper      bool              `json:"wrapper"`
	Written      []string          `json:"sideFiles"`
	Dependencies []string          `json:"dependencies,omitempty"`
	Padding      int               `json:"padding,omitempty"`
	Digests      map[string]string `json:"digests,omitempty"`
	Notes        []string          `json:"notes"`
	Seconds      float64           `json:"seconds"`

	onlyTables bool // are packed, if anything is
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

func summarize(plan *site.Plan, m *site.Module) *summary {
	r, opts := m.Result, m.Options
	s := &summary{
		Schema: summarySchema, Input: m.In, Output: cmp.Or(plan.Renamed[m.Out], m.Out),
		Before: summarySizes(r.Before), After: summarySizes(r.After), Update: r.Update, Reencoded: r.Reencoded,
		Helpers: len(r.Helpers), Sites: r.Sites, Globals: r.Globals, Host: r.Host, RAM: r.RAM, Depth: r.Depth,
		Data:     dataSummary{Saved: r.DataSaved, Packed: r.UnpackInstructions > 0, Instructions: r.UnpackInstructions},
		Verified: opts.Verify && m.Changed(), Wrapper: m.Wrapper, Slowdown: r.Slowdown,
		Padding: m.Padding, Digests: m.Digests(),
		Written: append([]string{}, m.Written...),
		Notes:   append(append([]string{}, m.Notes...), r.Notes...),
		Seconds: seconds(m.Took), onlyTables: opts.Implied().Objective != outline.Raw,
	}
	if r.HeldBack && opts.Objective == outline.Raw {
		s.Notes = append(s.Notes, "if only the raw size counts, use --uncompressed")
	}
	if r.NotPacked != "" {
		s.Notes = append(s.Notes, "the data was not packed: "+r.NotPacked)
	}
	if r.Host != "" && slices.Contains([]outline.Target{outline.Compiler, outline.Web, outline.JS}, opts.Target) {
		s.Notes = append(s.Notes, fmt.Sprintf("for %s, consider --target %s", r.Host, targetNames()[r.HostTarget]))
	}
	if len(opts.Profiles) > 0 && !m.Wrapper {
		s.Profile = &profileMatch{r.Profiled, r.Profilable}
	}
	return s
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// print writes the summary for people. RAM and stack matter only to firmware.
func (s *summary) print(w io.Writer, firmware bool) {
	printLine(w, "%s -> %s", infile.Name(s.Input), outputName(s.Output))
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
	fmt.Fprint(w, sizes.Text())
	printLine(w, "  %s, %s, %s, %.3f s", display.Plural(s.Helpers, "helper"), display.Plural(s.Sites, "site"),
		display.Plural(s.Globals, "new global"), s.Seconds)
	printUpdate(w, s.Update)
	if s.Host != "" {
		printLine(w, "  built for %s, and within each of its limits that the input was", s.Host)
	}
	if s.Wrapper {
		printLine(w, "  it is a .NET assembly, which has to keep its bytes")
	} else if s.Helpers == 0 && s.After.Code == s.Before.Code && len(s.Notes) == 0 {
		printLine(w, "  nothing was outlined; wasm-outline explain says why")
	}
	if s.Reencoded > 0 {
		printLine(w, "  re-encoding alone saved %s of code, and outlining %s",
			display.Plural(s.Reencoded, "byte"), display.Comma(s.Before.Code-s.After.Code-s.Reencoded))
	}
	if s.Data.Packed && s.onlyTables {
		printLine(w, "  tables are stored to compress better, and restoring them takes %s instructions at the start",
			display.Comma(s.Data.Instructions))
	} else if s.Data.Packed {
		printLine(w, "  packing the data saved %s, and unpacking it takes %s instructions at the start",
			display.Plural(s.Data.Saved, "byte"), display.Comma(s.Data.Instructions))
	} else if s.Data.Saved > 0 {
		printLine(w, "  rewriting the data segments saved %s", display.Plural(s.Data.Saved, "byte"))
	}
	if firmware {
		printLine(w, "  in an interpreter, what was added takes about %s of RAM, and at most %s more in a call",
			display.Plural(s.RAM, "byte"), display.Plural(s.Depth, "frame"))
	}
	if s.Slowdown > 0 {
		printLine(w, "  the estimated slowdown is %.1f%%", s.Slowdown)
	}
	s.Profile.print(w)
	if s.Verified {
		printLine(w, "  both modules behaved alike in the interpreter")
	}
	printWritten(w, s.Written)
	printNotes(w, s.notesForPeople())
}

func (s *summary) notesForPeople() []string {
	if s.Padding == 0 {
		return s.Notes
	}
	padding := display.Plural(s.Padding, "space")
	return append(slices.Clip(s.Notes), padding+" keep the script's source map true, and compress to almost nothing")
}

func (p *profileMatch) print(w io.Writer) {
	if p != nil {
		printLine(w, "  the profile matched %s of %s",
			display.Comma(p.Matched), display.Plural(p.Functions, "function"))
	}
}

func printUpdate(w io.Writer, bytes int) {
	if bytes > 0 {
		printLine(w, "  the update from the previous release takes about %s", display.Plural(bytes, "byte"))
	}
}

func printWritten(w io.Writer, paths []string) {
	for _, path := range paths {
		printLine(w, "  also wrote %s", outputName(path))
	}
}

func percentChange(before, after int) string {
	if before == after || before == 0 {
		return "none"
	}
	return fmt.Sprintf("%+.1f%%", 100*float64(after-before)/float64(before))
}
