// Package report renders the reports and diffs of package size as text, JSON,
// CSV, Markdown or a page of HTML.
//
// Names come from a module, and so from anyone. Every format keeps them as
// text: no terminal, spreadsheet, Markdown renderer or browser acts on one.
package report

import (
	"bufio"
	"encoding/csv"
	"io"
	"path/filepath"
	"strings"

	"wasm-outline/internal/infile"
	"wasm-outline/ir/size"
)

// A Format is a way to write a report.
type Format uint8

// The formats.
const (
	Text     Format = iota
	JSON            // of a report: what size.Read reads
	CSV             // rows that sum to the file's size, or to its change
	Markdown        // fits a pull-request comment
	HTML            // one file that works offline
)

// FormatOf returns the format that a file's extension stands for.
func FormatOf(path string) (format Format, known bool) {
	format, known = map[string]Format{
		".txt": Text, ".json": JSON, ".csv": CSV, ".md": Markdown, ".markdown": Markdown, ".html": HTML, ".htm": HTML,
	}[strings.ToLower(filepath.Ext(infile.PlainName(path)))]
	return format, known
}

// Options say what to write. The zero value is text, of a length to be read.
type Options struct {
	Format Format
	// Top is the most rows in a table; the rest are summed in one more. 0 leaves
	// that to the format, and [All] lists everything.
	Top int
	// GroupBy, if set, puts groups first, and in CSV in place of functions.
	GroupBy *size.Grouping
	// Data puts the pieces of the data first, and in CSV in place of segments.
	Data bool
	// Metric, if it is gzip, shows rows by their shares of that size, and sorts them so.
	Metric size.Metric
	// Verdicts are the budgets that were checked.
	Verdicts []size.Verdict
	// Width, if positive, cuts the lines of a table in text to fit a terminal.
	Width int
}

// All is the Top that lists every row.
const All = -1

func (o Options) grouping() size.Grouping {
	if o.GroupBy == nil {
		return size.ByUnit
	}
	return *o.GroupBy
}

// limit returns how many of n rows to list, given what the format would choose.
func (o Options) limit(n, usual int) int {
	switch {
	case o.Top > 0:
		return min(n, o.Top)
	case o.Top == 0 && usual != All:
		return min(n, usual)
	}
	return n
}

// top returns the first of some rows, as many as a format that lists all is asked for.
func top[T any](rows []T, opts Options) []T { return rows[:opts.limit(len(rows), All)] }

// Size writes a report.
func Size(w io.Writer, r *size.Report, opts Options) error {
	return write(w, sizeView{r}, opts)
}

// Diff writes the changes between two reports.
func Diff(w io.Writer, d *size.Diff, opts Options) error {
	return write(w, diffView{d}, opts)
}

// A view is something to report, in the form that each format starts from.
type view interface {
	document(Options) document // text and Markdown
	records(Options) [][]string
	writeJSON(io.Writer, Options) error
	page(Options) page
}

func write(w io.Writer, v view, opts Options) (err error) {
	// A buffer keeps the first error, so the writers need not look at each.
	b := bufio.NewWriter(w)
	switch opts.Format {
	case JSON:
		err = v.writeJSON(b, opts)
	case CSV:
		err = csv.NewWriter(b).WriteAll(v.records(opts))
	case Markdown:
		_, err = b.Write(fitComment(v, opts))
	case HTML:
		err = writeHTML(b, v.page(opts))
	default:
		writeText(b, v.document(opts), opts)
	}
	if err != nil {
		return err
	}
	return b.Flush()
}
